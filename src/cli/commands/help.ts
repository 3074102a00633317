/** `--help` and `-h`. */
import { type CommandContext, EXIT } from "../context.ts";
import { renderHelp, SHORT_HELP } from "../help.ts";
import { printLines } from "../terminal.ts";

export async function runCommand({ flags, renderOptions }: CommandContext): Promise<number> {
  printLines(flags.help ? renderHelp(renderOptions.columns) : SHORT_HELP);
  return EXIT.ok;
}
