import { configureHooks } from "../../app/setup.ts";
import { hasBlockedStep, renderChecklist, toStepView } from "../../render/checklist.ts";
import { renderHookStatuses } from "../../render/integrations.ts";
import { formatPath } from "../../render/text.ts";
import { type CommandContext, EXIT } from "../context.ts";
import { CLI_NOTICE_HINTS } from "../hints.ts";
import { printJson, printLines } from "../terminal.ts";

export async function runCommand({ app, flags, renderOptions }: CommandContext): Promise<number> {
  const { steps, statuses } = await configureHooks(app, flags.hooks as "on" | "off" | "status");
  const stepViews = steps.map((step) => toStepView(step, CLI_NOTICE_HINTS));
  if (flags.json) printJson({ hooks: statuses, steps: stepViews });
  else if (steps.length > 0) printLines(...renderChecklist(stepViews));
  else printLines(...renderHookStatuses(statuses, (path) => formatPath(path, renderOptions)));
  return hasBlockedStep(steps) ? EXIT.failure : EXIT.ok;
}
