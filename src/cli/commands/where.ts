import { getStatusReport } from "../../app/status.ts";
import { formatNotices } from "../../render/notices/index.ts";
import { renderStatusReport } from "../../render/status.ts";
import { type CommandContext, EXIT } from "../context.ts";
import { printJson, printLines } from "../terminal.ts";

export async function runCommand({ app, flags, renderOptions }: CommandContext): Promise<number> {
  const report = await getStatusReport(app);
  if (flags.json) {
    const { storage, ...indexReport } = report;
    printJson({ ...indexReport, notes: formatNotices(report.notes, renderOptions.hints), ...storage });
  } else {
    printLines(...renderStatusReport(report, renderOptions));
  }
  return EXIT.ok;
}
