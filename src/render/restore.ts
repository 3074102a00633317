/** The report of `--restore`, as lines of text. */

import type { RestoreReport } from "../app/restore.ts";
import { formatCount } from "../lib/text.ts";
import { formatNotice } from "./notices/index.ts";
import type { RenderOptions } from "./options.ts";
import { formatPath } from "./text.ts";

const MAX_LISTED_FILES = 20;

export function renderRestoreReport({ restored, present, files }: RestoreReport, options: RenderOptions): string[] {
  const totals = [`hark: restored ${formatCount(restored, "file")}`];
  const unrestoredCount = files.length - restored - present;
  if (present > 0) totals.push(`${present} already in place`);
  if (unrestoredCount > 0) totals.push(`${unrestoredCount} not restored`);

  // Failures come first, and are never omitted.
  const failedFiles = files.filter(({ state }) => state === "failed");
  const otherFiles = files.filter(({ state }) => state !== "failed" && state !== "present");
  const fileLines = [...failedFiles, ...otherFiles.slice(0, MAX_LISTED_FILES)].map(({ state, path, note }) => {
    const noteSuffix = note ? `: ${formatNotice(note, options.hints)}` : "";
    return `  ${state.padEnd(8)} ${formatPath(path, options)}${noteSuffix}`;
  });
  const omittedCount = otherFiles.length - MAX_LISTED_FILES;
  if (omittedCount > 0) fileLines.push(`  and ${omittedCount} more; --json lists every file`);
  return [totals.join("; "), ...fileLines];
}
