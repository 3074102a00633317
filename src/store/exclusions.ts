/** The index's record of which exclude rules it complies with, and of the sources that hold titles of other sessions. */
import type { ExcludableSession } from "../core/exclusions.ts";
import type { SqliteConnection } from "../lib/sqlite-connection.ts";
import type { SessionId } from "./ids.ts";
import { TurnTable } from "./turns/turn-table.ts";

export interface StoredSessionKey extends ExcludableSession {
  rowId: SessionId;
  harness: string;
  turnCount: number;
}

/** Includes the sessions without turns, whose rows may hold a title. */
export function listStoredSessionKeys(store: SqliteConnection): StoredSessionKey[] {
  return store.queryRows(
    `SELECT id AS rowId, harness, native_id AS id, identity, coalesce(parent, '') AS parent,
       coalesce(project, '') AS project, turn_count AS turnCount FROM sessions`,
  );
}

export function listTurnKeys(store: SqliteConnection, { rowId, turnCount }: StoredSessionKey): number[] {
  const turnTable = new TurnTable(store, rowId, turnCount);
  return Array.from({ length: turnCount }, (_, index) => turnTable.getKey(index + 1));
}

/** Whether the index has a row for the session or for one of its subagents. */
export function hasSessionOrSubagent(store: SqliteConnection, harness: string, session: ExcludableSession): boolean {
  const sql = `SELECT 1 FROM sessions WHERE native_id = ?1 AND harness = ?2 AND identity = ?3
    UNION ALL SELECT 1 FROM sessions WHERE parent = ?1 AND +harness = ?2 AND ?3 = '' LIMIT 1`;
  return store.queryValue(sql, session.id, harness, session.identity ?? "") !== undefined;
}

export function listAppliedRuleHashes(store: SqliteConnection): string[] {
  return store.queryColumn("SELECT rule_hash FROM applied_exclude_rules");
}

export function saveAppliedRuleHashes(store: SqliteConnection, ruleHashes: string[]): void {
  store.run("DELETE FROM applied_exclude_rules");
  for (const ruleHash of ruleHashes) store.run("INSERT OR IGNORE INTO applied_exclude_rules VALUES (?)", ruleHash);
}

export function addTitleSource(store: SqliteConnection, turnKey: number, sourceId: number): void {
  store.run("INSERT OR IGNORE INTO title_sources VALUES (?, ?)", turnKey, sourceId);
}

export function listTitleSources(store: SqliteConnection): { turnKey: number; sourceId: number; path: string }[] {
  return store.queryRows(
    "SELECT turn_key AS turnKey, source AS sourceId, path FROM title_sources JOIN sources ON sources.id = source",
  );
}

/** A cursor may hold the text of a title that is now excluded. */
export function clearCursor(store: SqliteConnection, sourceId: number): void {
  store.run("UPDATE sources SET cursor = NULL WHERE id = ?", sourceId);
}

/** The writer saves no cursor for a file in which it skipped a session or a title. */
export function listSourceIdsWithoutCursor(store: SqliteConnection): Set<number> {
  return new Set(store.queryColumn<number>("SELECT id FROM sources WHERE cursor IS NULL"));
}

export function countSessions(store: SqliteConnection): number {
  return store.queryValue<number>("SELECT count(*) FROM sessions WHERE turn_count > 0") ?? 0;
}
