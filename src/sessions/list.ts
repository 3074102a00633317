/** Lists recent sessions. */

import { createNotice, type Notice } from "../core/notice.ts";
import type { Mask } from "../core/secrets.ts";
import type { IndexContext } from "../store/context.ts";
import type { Store } from "../store/database.ts";
import { listRecentSessions, listSessionRows, type SessionRow } from "../store/sessions.ts";
import { findAnnotation } from "./annotations.ts";
import type { OutputBudget, SearchResult, SessionView } from "./result.ts";
import type { Scope } from "./scope.ts";
import { buildSessionView } from "./views.ts";

export interface ListOptions {
  limit: number;
  /** Replaces the subagents of a listed parent with a count on that parent. */
  collapseSubagents?: boolean;
  /** Replaces the sessions with the same harness, project, branch and title with a count on the newest. */
  collapseRepeats?: boolean;
  excludedSessionIds?: Set<number>;
  budget?: OutputBudget;
  mask: Mask;
}

interface ListEntry {
  row: SessionRow;
  repeatCount: number;
}

const ROWS_PER_BATCH = 32;

/** Returns the highest ancestor of `sessionId` in `parentIds`. The depth is bounded, since parents may form a cycle. */
export function findRootSession(parentIds: Map<number, number | null>, sessionId: number): number {
  let rootId = sessionId;
  for (let depth = 0; depth < parentIds.size; depth++) {
    const parentId = parentIds.get(rootId);
    if (!parentId || !parentIds.has(parentId)) break;
    rootId = parentId;
  }
  return rootId;
}

/** Yields the rows of `ids` in that order. They are loaded in batches, since a list needs only the first few. */
function* readRows(store: Store, ids: number[]): Generator<SessionRow> {
  for (let start = 0; start < ids.length; start += ROWS_PER_BATCH) {
    const batchIds = ids.slice(start, start + ROWS_PER_BATCH);
    const rowsById = new Map(listSessionRows(store, { ids: batchIds }).map((row) => [row.id, row]));
    for (const id of batchIds) yield rowsById.get(id) as SessionRow;
  }
}

/** Returns the first `limit` entries, each with the number of repeats among the `rows` before the next entry. */
function takeEntries(
  rows: Iterable<SessionRow>,
  limit: number,
  isCollapsible: (row: SessionRow) => boolean,
): ListEntry[] {
  const entriesByKey = new Map<string | number, ListEntry>();
  for (const row of rows) {
    const key = isCollapsible(row) ? JSON.stringify([row.harness, row.project, row.branch, row.title]) : row.id;
    const entry = entriesByKey.get(key);
    if (entry) entry.repeatCount++;
    else if (entriesByKey.size < limit) entriesByKey.set(key, { row, repeatCount: 0 });
    else break;
  }
  return [...entriesByKey.values()];
}

/** `callerCount` is the number of omitted sessions: the calling one and its subagents. */
export function listCallerNotices(callerCount: number): Notice[] {
  return callerCount > 0 ? [createNotice("sessions.callerExcluded", { subagentCount: callerCount - 1 })] : [];
}

export function listSessions(context: IndexContext, scope: Scope, options: ListOptions): Omit<SearchResult, "query"> {
  const { limit, collapseSubagents, collapseRepeats, excludedSessionIds, budget, mask } = options;
  const matchingSessions = listRecentSessions(context.store, scope.filter).filter(
    ([id]) => !excludedSessionIds?.has(id),
  );
  const parentIds = new Map(matchingSessions.filter(([id]) => !scope.callerSessionIds.has(id)));
  // By insertion order, a parent takes the position of its most recent subagent.
  const subagentCounts = new Map<number, number>();
  for (const id of parentIds.keys()) {
    const rootId = collapseSubagents ? findRootSession(parentIds, id) : id;
    subagentCounts.set(rootId, (subagentCounts.get(rootId) ?? 0) + (rootId === id ? 0 : 1));
  }

  const isCollapsible = (row: SessionRow): boolean =>
    Boolean(collapseRepeats && row.title && !findAnnotation(context, row));
  const entries = takeEntries(readRows(context.store, [...subagentCounts.keys()]), limit, isCollapsible);
  const sessions: SessionView[] = [];
  let remainingChars = budget?.maxChars ?? Infinity;
  for (const { row, repeatCount } of entries) {
    const view = buildSessionView(context, row, mask);
    view.subagents = subagentCounts.get(row.id) || undefined;
    view.repeats = repeatCount || undefined;
    remainingChars -= budget?.measureListEntry(view, sessions.length === 0) ?? 0;
    if (remainingChars < 0 && sessions.length > 0) break;
    sessions.push(view);
  }

  return {
    notes: listCallerNotices(matchingSessions.length - parentIds.size),
    sessions,
    total: { sessions: subagentCounts.size, hits: 0 },
    isExactMatch: sessions.length > 0,
    limitForAll: sessions.length < subagentCounts.size ? subagentCounts.size : undefined,
  };
}
