/** Adds to the results of `--file` what each session did with that file. */
import { createNotice, type Notice } from "../core/notice.ts";
import { formatLineRange, parseFileLocation } from "../sessions/file-location.ts";
import { listMatchingFileAccesses } from "../sessions/path-filters.ts";
import type { OutputBudget, SessionView } from "../sessions/result.ts";
import type { IndexContext } from "../store/context.ts";

/** The width of `, changed at #123456` on a session's line. */
const FILE_ACTIVITY_CHARS = 20;

export function reserveFileActivity(budget: OutputBudget): OutputBudget {
  return {
    ...budget,
    measureSession: (session, isFirst) => budget.measureSession(session, isFirst) + FILE_ACTIVITY_CHARS,
    measureListEntry: (session, isFirst) => budget.measureListEntry(session, isFirst) + FILE_ACTIVITY_CHARS,
  };
}

/** Sets `file` on each of `sessions` to its last change of the file, or else to its last read. */
export function addFileActivity(context: IndexContext, sessions: SessionView[], input: string): void {
  const accessesByRef = Map.groupBy(listMatchingFileAccesses(context, input), ({ ref }) => ref);
  for (const session of sessions) {
    const accesses = accessesByRef.get(session.ref);
    const access = accesses?.findLast(({ operation }) => operation === "changed") ?? accesses?.at(-1);
    if (access) session.file = { operation: access.operation, turn: access.turn };
  }
}

export function listFileNotices(input: string): Notice[] {
  const { path, range } = parseFileLocation(input);
  return range ? [createNotice("app.fileHasLine", { path, lines: formatLineRange(range) })] : [];
}
