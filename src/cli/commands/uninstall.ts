import { runUninstall } from "../../app/setup.ts";
import { hasBlockedStep } from "../../render/checklist.ts";
import { printChecklist } from "../checklist.ts";
import { type CommandContext, EXIT } from "../context.ts";

const CLOSING_LINE = "Nothing comes back until you run hark --setup. The hark program itself is yours to remove.";

export async function runCommand(context: CommandContext): Promise<number> {
  const steps = await runUninstall(context.app);
  printChecklist(context, steps, CLOSING_LINE);
  return hasBlockedStep(steps) ? EXIT.failure : EXIT.ok;
}
