/** Writes a session's own rows: its ref, its metadata, its sources and its fork hashes. */
import { type SessionInfo, TITLE_RANK } from "../core/session.ts";
import { getSessionKey } from "../core/session-key.ts";
import { isTaskPrompt } from "../core/title.ts";
import { computeHash52 } from "../core/turn-key.ts";
import type { SqliteConnection } from "../lib/sqlite-connection.ts";
import { indexTitle } from "./fulltext/titles.ts";
import type { SessionId } from "./ids.ts";
import { listProjects } from "./sessions.ts";
import type { SessionBatch } from "./turns/batch.ts";
import { MAX_SESSIONS, NO_SESSION } from "./turns/doc-table.ts";
import { TurnTable } from "./turns/turn-table.ts";

export interface SessionState {
  id: SessionId;
  turnCount: number;
  lastSourceId: number | null;
}

type SessionKey = Pick<SessionInfo, "id" | "identity">;

const REF_CHARS = 8;
const MIN_REF_CHARS = 4;
const LONG_REF_CHARS = 12;
const HASHED_REF_CHARS = 10;
/** Excludes version 7, whose first digits are a timestamp. */
const RANDOM_UUID = /^(?:T-|session_)?([0-9a-f]{8})-[0-9a-f]{4}-[0-689a-f][0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}$/i;
const SHORT_ID = /^[A-Za-z0-9][\w-]{3,11}$/;
const MATCHES_SESSION_KEY = "native_id = ? AND harness = ? AND identity = ?";

/** Yields refs in order of preference. People recognise a random ID by its prefix; other IDs may share a prefix. */
export function* generateRefs(harness: string, { id, identity }: SessionKey): Generator<string> {
  const alphanumericId = id.replace(/[^A-Za-z0-9]/g, "");
  const shortRef = RANDOM_UUID.exec(id)?.[1] ?? (SHORT_ID.test(id) ? id : alphanumericId.slice(-REF_CHARS));
  if (shortRef.length >= MIN_REF_CHARS) yield shortRef;
  if (alphanumericId.length > LONG_REF_CHARS) yield alphanumericId.slice(-LONG_REF_CHARS);
  for (let seed = 0; ; seed++) {
    const hexHash = computeHash52(getSessionKey(harness, { id, identity }), seed).toString(16);
    yield hexHash.padStart(HASHED_REF_CHARS, "0").slice(-HASHED_REF_CHARS);
  }
}

export function findSession(store: SqliteConnection, harness: string, key: SessionKey): SessionState | undefined {
  const columns = "id, turn_count AS turnCount, last_source_id AS lastSourceId";
  const sql = `SELECT ${columns} FROM sessions WHERE ${MATCHES_SESSION_KEY}`;
  return store.queryRow(sql, key.id, harness, key.identity ?? "");
}

export function findRef(store: SqliteConnection, harness: string, key: SessionKey): string | undefined {
  return store.queryValue(`SELECT ref FROM sessions WHERE ${MATCHES_SESSION_KEY}`, key.id, harness, key.identity ?? "");
}

/** Returns the known project whose path has the SHA-256 `hash`. */
export function findProjectByHash(store: SqliteConnection, hash: string): string | undefined {
  return listProjects(store).find((project) => Bun.SHA256.hash(project, "hex") === hash);
}

/** `previousRef` is the ref that the session had in an earlier index. */
export function createSession(
  store: SqliteConnection,
  harness: string,
  key: SessionKey,
  previousRef?: string,
): SessionState {
  const candidateRefs = generateRefs(harness, key);
  let ref: string = previousRef ?? candidateRefs.next().value;
  while (store.queryValue("SELECT 1 FROM sessions WHERE ref = ?", ref)) ref = candidateRefs.next().value;
  const sql = "INSERT INTO sessions (harness, native_id, identity, ref) VALUES (?, ?, ?, ?)";
  const id = store.insert(sql, harness, key.id, key.identity ?? "", ref);
  if (id > MAX_SESSIONS) throw new Error(`the index has reached its limit of ${MAX_SESSIONS} sessions`);
  return { id, turnCount: 0, lastSourceId: null };
}

/** Index format 1 stored prompts as titles without ranking them. Such a title would hide the fallback title. */
function clearUnrankedTitle(store: SqliteConnection, id: SessionId): void {
  const row = store.queryRow<{ title: string; isPromptCopy: number }>(
    `SELECT title, title_rank = ?2 AND title = first_prompt AS isPromptCopy FROM sessions
     WHERE id = ?1 AND prompt_rank < 0 AND title_rank BETWEEN ?2 AND ?3`,
    id,
    TITLE_RANK.prompt,
    TITLE_RANK.default,
  );
  if (!row || (!row.isPromptCopy && isTaskPrompt(row.title))) return;
  store.run("UPDATE sessions SET title = NULL, title_rank = -1 WHERE id = ?", id);
  indexTitle(store, id);
}

/**
 * Whether a source other than `sourceId` has provided the session's turns, or the archive is about to: it reserves a
 * row without turns or title.
 */
export function hasOtherSource(store: SqliteConnection, harness: string, key: SessionKey, sourceId: number): boolean {
  const sql = `SELECT iif(turn_count = 0, title IS NULL, last_source_id IS NOT ?) FROM sessions WHERE ${MATCHES_SESSION_KEY}`;
  return store.queryValue(sql, sourceId, key.id, harness, key.identity ?? "") === 1;
}

/** Call before the batch's turns are written. A session that a local source holds has no `machine`, and its local project. */
export function updateSessionMetadata(store: SqliteConnection, id: SessionId, batch: SessionBatch): void {
  const { info, firstPrompt } = batch;
  if (firstPrompt) clearUnrankedTitle(store, id);
  store.run(
    `UPDATE sessions SET parent = coalesce(?2, parent), branch = coalesce(?4, branch),
       project = coalesce(iif(?12 IS NOT NULL AND machine IS NULL AND turn_count > 0, project, NULL), ?3, project),
       title = iif(?6 >= title_rank, ?5, title), title_rank = max(title_rank, coalesce(?6, -1)),
       started = coalesce(min(started, ?7), started, ?7), updated = coalesce(max(updated, ?8), updated, ?8),
       first_prompt = iif(?10 > prompt_rank, ?9, coalesce(first_prompt, ?9)),
       prompt_rank = max(prompt_rank, coalesce(?10, -1)), is_internal = max(is_internal, ?11),
       machine = iif(turn_count = 0 OR ?12 IS NULL, ?12, machine)
     WHERE id = ?1`,
    id,
    info.parent ?? null,
    info.project ?? null,
    info.branch ?? null,
    info.title ?? null,
    info.title ? (info.titleRank ?? 1) : null,
    info.started ?? null,
    info.updated ?? null,
    firstPrompt?.text ?? null,
    firstPrompt?.rank ?? null,
    info.isInternal ?? false,
    info.machine ?? null,
  );
  if (info.title) indexTitle(store, id);
  if (info.project) store.run("INSERT OR IGNORE INTO projects VALUES (?)", info.project);
  for (const branch of batch.branches) store.run("INSERT OR IGNORE INTO session_branches VALUES (?, ?)", id, branch);
}

export function linkSessionToSource(
  store: SqliteConnection,
  id: SessionId,
  sourceId: number,
  isDeleted: boolean,
): void {
  store.run("INSERT OR REPLACE INTO session_sources VALUES (?, ?, ?)", id, sourceId, isDeleted);
}

export function markDeletedFromSource(
  store: SqliteConnection,
  harness: string,
  key: SessionKey,
  sourceId: number,
): void {
  const id = findSession(store, harness, key)?.id ?? NO_SESSION;
  store.run("UPDATE session_sources SET is_deleted = 1 WHERE session = ? AND source = ?", id, sourceId);
}

/** Returns whether the source at `path` still holds the session, or undefined if the session was never read from it. */
export function getSourceLinkState(
  store: SqliteConnection,
  harness: string,
  path: string,
  key: SessionKey,
): "present" | "deleted" | undefined {
  const sql = `SELECT iif(is_deleted, 'deleted', 'present') FROM session_sources
    WHERE session = ? AND source = (SELECT id FROM sources WHERE harness = ? AND path = ?)`;
  return store.queryValue(sql, findSession(store, harness, key)?.id ?? NO_SESSION, harness, path);
}

/** Two sessions with the same hash get `may_have_fork`. A search compares only such sessions. */
export function addForkHash(store: SqliteConnection, id: SessionId, hash: number): void {
  if (store.run("INSERT OR IGNORE INTO fork_hashes VALUES (?, ?)", hash, id) > 0) return;
  const otherId = store.queryValue<SessionId>("SELECT session FROM fork_hashes WHERE hash = ?", hash) as SessionId;
  if (otherId === id) return;
  // A statement that updates two rows would open a savepoint, which makes FTS5 flush a segment.
  for (const sessionId of [id, otherId]) store.run("UPDATE sessions SET may_have_fork = 1 WHERE id = ?", sessionId);
}

export function addPendingTitle(store: SqliteConnection, turnKey: number, title: string): void {
  store.run("INSERT OR REPLACE INTO pending_titles VALUES (?, ?)", turnKey, title);
}

/** Assigns each pending title to the untitled session that holds its turn. Call it once every source has been read. */
export function resolvePendingTitles(store: SqliteConnection): void {
  const titlesByTurnKey = new Map(store.queryTuples<[number, string]>("SELECT turn_key, title FROM pending_titles"));
  if (titlesByTurnKey.size === 0) return;
  const sessionsSql = "SELECT id, turn_count FROM sessions WHERE title_rank <= 1";
  for (const [id, turnCount] of store.queryTuples<[SessionId, number]>(sessionsSql)) {
    const turnTable = new TurnTable(store, id, turnCount);
    let title: string | undefined;
    for (let turn = turnCount; turn >= 1 && !title; turn--) title = titlesByTurnKey.get(turnTable.getKey(turn));
    if (!title) continue;
    store.run("UPDATE sessions SET title = ?, title_rank = 1 WHERE id = ?", title, id);
    indexTitle(store, id);
  }
  // A title may have been read before its session was found to be excluded, so none may remain in a free page.
  store.db.run("PRAGMA secure_delete = ON; DELETE FROM pending_titles; PRAGMA secure_delete = OFF");
}
