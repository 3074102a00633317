/** The reports of `--exclude`, `--unexclude` and `--unforget`, as lines of text. */
import type { ExcludePlan, ExcludeReport, UnexcludeReport } from "../app/exclude.ts";
import type { UnforgetReport } from "../app/forget.ts";
import { formatCount } from "../lib/text.ts";
import { formatNotices } from "./notices/index.ts";
import type { RenderOptions } from "./options.ts";
import { renderNotes } from "./text.ts";

export function renderExcludeWarning(plan: ExcludePlan, { hints }: RenderOptions): string {
  const { pattern, sessionCount, irrecoverableCount } = plan;
  const lines = [`excluding ${pattern} deletes ${formatCount(sessionCount, "session")} from hark`];
  if (irrecoverableCount > 0) {
    lines.push(`hark holds the only copy of ${irrecoverableCount} of them, which --unexclude cannot bring back`);
  }
  return [...lines, ...formatNotices(plan.notes, hints)].join("\n  ");
}

export function renderExcludeReport(report: ExcludeReport, options: RenderOptions): string[] {
  const { pattern, removed, hidden, notes } = report;
  return [
    `hark: excluded ${pattern}; removed ${formatCount(removed, "session")}, and the rule hides ${hidden}`,
    ...renderNotes(notes, options),
  ];
}

export function renderUnexcludeReport({ pattern, restored, notes }: UnexcludeReport, options: RenderOptions): string[] {
  return [
    `hark: removed the rule ${pattern}; indexed ${formatCount(restored, "session")}`,
    ...renderNotes(notes, options),
  ];
}

export function renderUnforgetReport({ ref, restored, notes }: UnforgetReport, options: RenderOptions): string[] {
  return [
    `hark: ${ref} is no longer forgotten; indexed ${formatCount(restored, "session")}`,
    ...renderNotes(notes, options),
  ];
}
