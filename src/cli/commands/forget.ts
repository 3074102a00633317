import { type ForgetReport, forgetByRef } from "../../app/forget.ts";
import { UsageError } from "../../lib/errors.ts";
import { logMessage } from "../../lib/log.ts";
import { renderForgetReport, renderForgetWarning } from "../../render/maintenance.ts";
import { formatNotices } from "../../render/notices/index.ts";
import { askConfirmation, canAskUser } from "../confirm.ts";
import { type CommandContext, EXIT } from "../context.ts";
import { printJson, printLines } from "../terminal.ts";

async function confirmForget({ flags, renderOptions }: CommandContext, report: ForgetReport): Promise<void> {
  if (flags.yes) return;
  if (!canAskUser())
    throw new UsageError(`--forget cannot be undone; to confirm, run: hark --forget ${report.ref} --yes`);
  logMessage("warn", renderForgetWarning(report, renderOptions));
  if (!(await askConfirmation("Forget it?"))) throw new Error("nothing was forgotten");
}

export async function runCommand(context: CommandContext): Promise<number> {
  const { app, flags, renderOptions } = context;
  const report = await forgetByRef(app, { ref: flags.forget ?? "", confirm: (plan) => confirmForget(context, plan) });
  if (flags.json) {
    const notes = formatNotices(report.notes, renderOptions.hints);
    printJson({ forgotten: [report.ref, ...report.subagentRefs], forks: report.forkRefs, notes });
  } else {
    printLines(...renderForgetReport(report, renderOptions));
  }
  return EXIT.ok;
}
