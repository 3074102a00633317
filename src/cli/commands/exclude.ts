import { type ExcludePlan, excludeProjects } from "../../app/exclude.ts";
import { UsageError } from "../../lib/errors.ts";
import { logMessage } from "../../lib/log.ts";
import { quoteShellArgument } from "../../lib/sanitize.ts";
import { renderExcludeReport, renderExcludeWarning } from "../../render/exclusions.ts";
import { askConfirmation, canAskUser } from "../confirm.ts";
import { type CommandContext, EXIT, printReport } from "../context.ts";

async function confirmExclusion({ flags, renderOptions }: CommandContext, plan: ExcludePlan): Promise<void> {
  if (flags.yes) return;
  const warning = renderExcludeWarning(plan, renderOptions);
  if (!canAskUser()) {
    throw new UsageError(`${warning}\n  to confirm, run: hark --exclude ${quoteShellArgument(plan.pattern)} --yes`);
  }
  logMessage("warn", warning);
  if (!(await askConfirmation("Exclude it?"))) throw new Error("nothing was excluded");
}

export async function runCommand(context: CommandContext): Promise<number> {
  const report = await excludeProjects(context.app, {
    pattern: context.flags.exclude ?? "",
    confirm: (plan) => confirmExclusion(context, plan),
  });
  printReport(context, report, renderExcludeReport);
  return EXIT.ok;
}
