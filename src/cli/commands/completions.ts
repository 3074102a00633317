import { renderCompletionScript, type Shell } from "../completions.ts";
import { type CommandContext, EXIT } from "../context.ts";
import { printLines } from "../terminal.ts";

export async function runCommand({ flags }: CommandContext): Promise<number> {
  printLines(renderCompletionScript(flags.completions as Shell));
  return EXIT.ok;
}
