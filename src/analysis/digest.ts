/** What was done in a time range, by session and day. */
import { createNotice, type Notice } from "../core/notice.ts";
import { createMask } from "../core/secrets.ts";
import { formatLocalDate, getCalendarRange } from "../lib/time.ts";
import { findRootSession, listCallerNotices } from "../sessions/list.ts";
import type { SessionView } from "../sessions/result.ts";
import { type Filters, resolveScope, type Scope } from "../sessions/scope.ts";
import { buildSessionView } from "../sessions/views.ts";
import type { IndexContext } from "../store/context.ts";
import type { Store } from "../store/database.ts";
import { listRecentSessions, listSessionRows, type SessionFilter, type SessionRow } from "../store/sessions.ts";
import { openDocTables } from "../store/turns/session-reader.ts";
import { type Activity, mergeActivities, readDailyActivities } from "./activity.ts";
import { findCopiedDocs } from "./fork-copies.ts";

export interface DigestRequest {
  filters: Filters;
  /** The maximum number of sessions; the newest are kept. */
  limit?: number;
  reveal?: boolean;
  /** For a front end that lists only this many of a session's last commits on each day. Earlier ones may lack their SHA. */
  shaCount?: number;
}

/** `--json` prints it. Both activities include the work of the session's subagents. */
export interface DigestSession extends SessionView {
  activity: Activity;
  /** By local date, in ascending order. */
  days: (Activity & { date: string })[];
}

export interface Digest {
  since?: number;
  until?: number;
  /** Newest first. */
  sessions: DigestSession[];
  /** Includes the sessions beyond the limit. */
  sessionCount: number;
  notes: Notice[];
}

/** Without a start, the range begins on the day before its end. A single session is covered whole. */
function addDefaultStart({ filter, isSingleSession }: Scope, { latest }: Filters): SessionFilter {
  if (filter.since !== undefined || isSingleSession || latest) return filter;
  return { ...filter, since: getCalendarRange(Math.min(filter.until ?? Infinity, Date.now()), "day", -1).start };
}

/** Lets the reader of an empty digest widen its range in one step. */
function listEarlierActivityNotices(store: Store, filter: SessionFilter, callerIds: Set<number>): Notice[] {
  if (filter.since === undefined) return [];
  const earlierSessions = listRecentSessions(store, { ...filter, since: undefined, until: filter.since });
  const ids = earlierSessions.filter(([id]) => !callerIds.has(id)).map(([id]) => id);
  const row = listSessionRows(store, { ids }).find(({ updated }) => updated < (filter.since as number));
  return row ? [createNotice("sessions.earlierActivity", { date: formatLocalDate(row.updated) })] : [];
}

export function buildDigest(context: IndexContext, { filters, limit, reveal, shaCount }: DigestRequest): Digest {
  const { store } = context;
  const scope = resolveScope(context, filters);
  const filter = addDefaultStart(scope, filters);
  const { since, until } = filter;
  const matchingSessions = listRecentSessions(store, filter);
  const parentIds = new Map(matchingSessions.filter(([id]) => !scope.callerSessionIds.has(id)));
  const rows = listSessionRows(store, { ids: [...parentIds.keys()] });
  const rowsByRoot = Map.groupBy(rows, ({ id }) => findRootSession(parentIds, id));

  const mask = createMask(reveal);
  const range = { start: since ?? 0, end: until ?? Infinity };
  const options = {
    store,
    docTables: openDocTables(store),
    range,
    copiedDocs: findCopiedDocs(store, filter),
    mask,
    shaCount,
  };
  const sessions: DigestSession[] = [];
  let sessionCount = rowsByRoot.size;
  for (const [rootId, groupRows] of rowsByRoot) {
    if (sessions.length === limit) break;
    const activities = groupRows.flatMap((row) => readDailyActivities(row, options));
    if (activities.length === 0) {
      sessionCount--;
      continue;
    }
    const activitiesByDate = Map.groupBy(activities, ({ start }) => formatLocalDate(Date.parse(start)));
    const days = Array.from(activitiesByDate, ([date, group]) => ({ date, ...mergeActivities(group) }));
    sessions.push({
      ...buildSessionView(context, groupRows.find(({ id }) => id === rootId) as SessionRow, mask),
      subagents: groupRows.length - 1 || undefined,
      activity: mergeActivities(activities),
      days: days.sort((a, b) => (a.date < b.date ? -1 : 1)),
    });
  }

  const notes = listCallerNotices(matchingSessions.length - parentIds.size);
  if (sessions.length === 0) notes.push(...listEarlierActivityNotices(store, filter, scope.callerSessionIds));
  return { since, until, sessions, sessionCount, notes };
}
