/** The report of `--sync`, as lines of text. */
import type { MachineReport, SyncReport } from "../app/sync.ts";
import { createNotice } from "../core/notice.ts";
import { formatCount } from "../lib/text.ts";
import { formatNotice } from "./notices/index.ts";
import type { RenderOptions } from "./options.ts";
import { formatBytes, renderNotes } from "./text.ts";

function renderMachine(report: MachineReport, { hints }: RenderOptions): string[] {
  const { machine, error, files, bytes, removed, sessions } = report;
  const changes = [
    files > 0 && `pulled ${formatBytes(bytes)} in ${formatCount(files, "file")}`,
    removed > 0 && `removed ${formatCount(removed, "session")} that it forgot or excluded`,
  ].filter(Boolean);
  const summary = `hark: ${machine}: ${changes.join("; ") || "nothing new"}; ${formatCount(sessions, "session")} in all`;
  if (!error) return [summary];
  const failure = `hark: ${formatNotice(createNotice("sync.failed", { machine, reason: error }), hints)}`;
  return changes.length > 0 ? [summary, failure] : [failure];
}

export function renderSyncReport(report: SyncReport, options: RenderOptions): string[] {
  return [
    ...report.machines.flatMap((machine) => renderMachine(machine, options)),
    ...renderNotes(report.notes, options),
  ];
}
