import { configureDailyJob } from "../../app/setup.ts";
import { logMessage } from "../../lib/log.ts";
import { formatDailyStatus } from "../../render/integrations.ts";
import { formatNotice } from "../../render/notices/index.ts";
import { formatPath } from "../../render/text.ts";
import { type CommandContext, EXIT } from "../context.ts";
import { CLI_NOTICE_HINTS } from "../hints.ts";
import { printJson, printLines } from "../terminal.ts";

export async function runCommand({ app, flags, renderOptions }: CommandContext): Promise<number> {
  const { step, status } = await configureDailyJob(app, flags.daily as "on" | "off" | "status");
  if (step?.outcome === "changed") logMessage("info", formatNotice(step.notice, CLI_NOTICE_HINTS));
  if (step?.outcome === "blocked") logMessage("warn", formatNotice(step.notice, CLI_NOTICE_HINTS));
  if (flags.json) printJson(status);
  else printLines(`daily job: ${formatDailyStatus(status, (path) => formatPath(path, renderOptions))}`);
  // A missing scheduler is not a failure, since the background process of ordinary runs then does the job.
  return step?.outcome === "blocked" && status.state !== "unscheduled" ? EXIT.failure : EXIT.ok;
}
