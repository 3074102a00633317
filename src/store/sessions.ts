/** Reads sessions. A row with no turns, such as a title whose transcript was never found, is left out everywhere. */

import type { SQLQueryBindings } from "bun:sqlite";
import { LOCAL_MACHINE } from "../core/machine.ts";
import { IN_JSON_ARRAY, type SqliteConnection } from "../lib/sqlite-connection.ts";
import type { Store } from "./database.ts";
import type { SessionId } from "./ids.ts";
import { type DocTables, openDocTables, SessionReader } from "./turns/session-reader.ts";

export interface SessionRow {
  id: SessionId;
  harness: string;
  nativeId: string;
  identity: string;
  ref: string;
  parent: string | null;
  project: string | null;
  /** The latest branch; see `listBranches`. */
  branch: string | null;
  /** Null for this machine. */
  machine: string | null;
  title: string | null;
  started: number;
  updated: number;
  turnCount: number;
}

const ROW_COLUMNS = `id, harness, native_id AS nativeId, identity, ref, parent, project, branch, machine,
  coalesce(title, first_prompt) AS title, started, updated, turn_count AS turnCount`;

/** A session must satisfy every field that is set. */
export interface SessionFilter {
  harnesses?: string[];
  projects?: string[];
  excludedProjects?: string[];
  /** Any branch that the session was on. */
  branch?: string;
  machine?: string;
  /** Inclusive bounds in milliseconds since the epoch. The session must have been active between them. */
  since?: number;
  until?: number;
  ids?: SessionId[];
  mayHaveFork?: true;
}

/** The time bounds select the sessions whose span overlaps them. */
function buildWhereClause(filter: SessionFilter): [sql: string, values: SQLQueryBindings[]] {
  // A unary plus keeps SQLite from choosing that column's index over a more selective one.
  const conditions: [sql: string, value: unknown][] = [
    [`id ${IN_JSON_ARRAY}`, filter.ids],
    [`+harness ${IN_JSON_ARRAY}`, filter.harnesses],
    [`project ${IN_JSON_ARRAY}`, filter.projects],
    [`NOT coalesce(project, '') ${IN_JSON_ARRAY}`, filter.excludedProjects],
    ["(may_have_fork != 0) = ?", filter.mayHaveFork],
    ["EXISTS (SELECT 1 FROM session_branches AS b WHERE b.session = s.id AND b.branch = ?)", filter.branch],
    [`coalesce(machine, '${LOCAL_MACHINE}') = ?`, filter.machine],
    [filter.ids ? "+updated >= ?" : "updated >= ?", filter.since],
    ["started <= ?", filter.until],
  ];
  const activeConditions = conditions.filter(([, value]) => value !== undefined);
  return [
    ["turn_count > 0", "NOT is_internal", ...activeConditions.map(([sql]) => sql)].join(" AND "),
    activeConditions.map(([, value]) => (Array.isArray(value) ? JSON.stringify(value) : (value as SQLQueryBindings))),
  ];
}

function hasTurnBetween(store: Store, docTables: DocTables, id: SessionId, since: number, until: number): boolean {
  const reader = new SessionReader(store, id, docTables);
  const sinceSecond = since - (since % 1000);
  for (let turn = 1; turn <= reader.turnCount; turn++) {
    const time = reader.getTime(turn);
    if (time >= sinceSecond && time <= until) return true;
  }
  return false;
}

/** Lists the sessions that started before the filter's range, ended after it, and have no turn within it. */
function findIdleSessionIds(store: Store, filter: SessionFilter): Set<SessionId> {
  const { since, until } = filter;
  if (since === undefined || until === undefined) return new Set();
  const [where, values] = buildWhereClause(filter);
  const sql = `SELECT id FROM sessions AS s WHERE ${where} AND started < ? AND updated > ?`;
  return store.withSnapshot(() => {
    const docTables = openDocTables(store);
    const spanningIds = store.queryColumn<SessionId>(sql, ...values, since, until);
    return new Set(spanningIds.filter((id) => !hasTurnBetween(store, docTables, id, since, until)));
  });
}

/** Newest first. */
export function listSessionRows(store: Store, filter: SessionFilter): SessionRow[] {
  const [where, values] = buildWhereClause(filter);
  const idleIds = findIdleSessionIds(store, filter);
  const sql = `SELECT ${ROW_COLUMNS} FROM sessions AS s WHERE ${where} ORDER BY updated DESC, id`;
  return store.queryRows<SessionRow>(sql, ...values).filter(({ id }) => !idleIds.has(id));
}

/** Newest first. `parentId` is null unless the session is a subagent whose parent is indexed. */
export function listRecentSessions(store: Store, filter: SessionFilter): [id: SessionId, parentId: SessionId | null][] {
  const [where, values] = buildWhereClause(filter);
  const idleIds = findIdleSessionIds(store, filter);
  const parentIdSql = `CASE WHEN parent IS NOT NULL THEN
    (SELECT max(id) FROM sessions AS p WHERE p.native_id = s.parent AND p.harness = s.harness AND p.turn_count > 0) END`;
  const sql = `SELECT id, ${parentIdSql} FROM sessions AS s WHERE ${where} ORDER BY updated DESC, id`;
  return store.queryTuples<[SessionId, SessionId | null]>(sql, ...values).filter(([id]) => !idleIds.has(id));
}

export interface SessionStats {
  id: SessionId;
  harness: string;
  turnCount: number;
  conversationBytes: number;
  toolOutputBytes: number;
  /** The prompts with a lower doc ID have a reply. It is 0 if there is no reply. */
  lastReplyDoc: number;
  mayHaveFork: number;
  started: number;
  updated: number;
}

/**
 * Lists what ranking needs, for thousands of sessions at a time. The time bounds need only overlap a session's span,
 * since a search then filters each doc by its own time.
 */
export function listSessionStats(store: Store, filter: SessionFilter): SessionStats[] {
  const [where, values] = buildWhereClause(filter);
  const columns = `id, harness, turn_count AS turnCount, conversation_bytes AS conversationBytes,
    tool_output_bytes AS toolOutputBytes, last_reply_doc AS lastReplyDoc, may_have_fork AS mayHaveFork, started, updated`;
  return store.queryRows(`SELECT ${columns} FROM sessions AS s WHERE ${where}`, ...values);
}

export interface SessionGroup {
  harness: string;
  project: string | null;
  isSubagent: boolean;
  ids: SessionId[];
}

/** Groups the sessions whose span overlaps the filter's time bounds. */
export function listSessionGroups(store: Store, filter: SessionFilter): SessionGroup[] {
  const [where, values] = buildWhereClause(filter);
  const sql = `SELECT harness, project, parent IS NOT NULL, json_group_array(id) FROM sessions AS s WHERE ${where}
    GROUP BY 1, 2, 3`;
  return store
    .queryTuples<[string, string | null, number, string]>(sql, ...values)
    .map(([harness, project, isSubagent, ids]) => ({
      harness,
      project,
      isSubagent: isSubagent === 1,
      ids: JSON.parse(ids),
    }));
}

/** Sessions are rarely deleted, so this also approximates their count. */
export function getMaxSessionId(store: Store): SessionId {
  return store.queryValue<SessionId>("SELECT max(id) FROM sessions") ?? 0;
}

export function listProjects(store: SqliteConnection): string[] {
  return store.queryColumn("SELECT path FROM projects");
}

export function listHarnesses(store: Store): string[] {
  return store.queryColumn("SELECT DISTINCT harness FROM sessions ORDER BY harness");
}

/** Lists every branch that the session was on, in alphabetical order. */
export function listBranches(store: SqliteConnection, id: SessionId): string[] {
  return store.queryColumn("SELECT branch FROM session_branches WHERE session = ?", id);
}

/** Newest first. An exact match of a ref takes precedence over one of a native ID. */
export function findSessionsByRefOrId(store: Store, refOrId: string, match: "exact" | "prefix"): SessionRow[] {
  const prefixRange = "BETWEEN ?1 AND ?1 || char(1114111)";
  const conditions =
    match === "exact" ? ["ref = ?1", "native_id = ?1"] : [`(ref ${prefixRange} OR native_id ${prefixRange})`];
  for (const condition of conditions) {
    const sql = `SELECT ${ROW_COLUMNS} FROM sessions WHERE ${condition} AND turn_count > 0 ORDER BY +updated DESC`;
    const rows = store.queryRows<SessionRow>(sql, refOrId);
    if (rows.length > 0) return rows;
  }
  return [];
}

export function findSessionIdByKey(
  store: Store,
  harness: string,
  nativeId: string,
  identity: string,
): SessionId | undefined {
  const sql = "SELECT id FROM sessions WHERE native_id = ? AND harness = ? AND identity = ?";
  return store.queryValue(sql, nativeId, harness, identity);
}

export function listSessionsInSource(store: Store, path: string): SessionRow[] {
  const sql = "SELECT session FROM session_sources WHERE source IN (SELECT id FROM sources WHERE path = ?)";
  return listSessionRows(store, { ids: store.queryColumn<SessionId>(sql, path) });
}

/** Lists the subagents of the session with `nativeId`, at every depth. */
export function listSubagentIds(store: Store, harness: string, nativeId: string): SessionId[] {
  return store.queryColumn(
    `WITH RECURSIVE descendants (id, native_id) AS (
       VALUES (NULL, ?1) UNION
       SELECT s.id, s.native_id FROM descendants
       JOIN sessions AS s ON s.parent = descendants.native_id AND +s.harness = ?2
     ) SELECT id FROM descendants WHERE id IS NOT NULL`,
    nativeId,
    harness,
  );
}

/** Lists a session's sources in the order in which they were first read. */
export function listSessionSources(store: Store, id: SessionId): { path: string; isDeleted: number }[] {
  const sql = `SELECT path, is_deleted AS isDeleted FROM session_sources JOIN sources ON sources.id = source
    WHERE session = ? ORDER BY source`;
  return store.queryRows(sql, id);
}

/** Pairs each session with each source that still holds it, or with null if there is none. */
export function listSessionSourceLinks(
  store: Store,
): [id: SessionId, harness: string, sourceId: number | null, machine: string | null][] {
  return store.queryTuples(
    `SELECT id, harness, source, machine FROM sessions LEFT JOIN session_sources ON session = id AND NOT is_deleted
     WHERE turn_count > 0`,
  );
}

export function countTurns(store: Store): number {
  return store.queryValue<number>("SELECT sum(turn_count) FROM sessions") ?? 0;
}
