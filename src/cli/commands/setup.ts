import { runSetup } from "../../app/setup.ts";
import { printChecklist } from "../checklist.ts";
import { type CommandContext, EXIT } from "../context.ts";

const CLOSING_LINE = "hark --uninstall removes the skills, /find, the daily job, the hooks and the MCP entries.";

export async function runCommand(context: CommandContext): Promise<number> {
  const steps = await runSetup(context.app, { ollama: context.flags.ollama });
  printChecklist(context, steps, CLOSING_LINE);
  return EXIT.ok;
}
