import { restoreTranscripts } from "../../app/restore.ts";
import { formatNotice } from "../../render/notices/index.ts";
import { renderRestoreReport } from "../../render/restore.ts";
import { type CommandContext, EXIT } from "../context.ts";
import { printJson, printLines } from "../terminal.ts";

export async function runCommand({ app, flags, renderOptions }: CommandContext): Promise<number> {
  const report = await restoreTranscripts(app, flags.restore ?? "");
  if (flags.json) {
    const files = report.files.map((file) => ({
      ...file,
      note: file.note && formatNotice(file.note, renderOptions.hints),
    }));
    printJson({ ...report, files });
  } else {
    printLines(...renderRestoreReport(report, renderOptions));
  }
  return report.complete ? EXIT.ok : EXIT.failure;
}
