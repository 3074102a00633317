/** The files that each session read or changed. A path inside the session's project is relative to it. */
import type { SqliteConnection } from "../lib/sqlite-connection.ts";
import type { SessionId, TurnNumber } from "./ids.ts";

export interface FileAccess {
  /** The `file` turn. */
  turn: TurnNumber;
  operation: "read" | "changed";
  path: string;
}

/** Accepts both separators, since a transcript may come from any OS. */
export function getPortableBasename(path: string): string {
  return path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
}

export interface SessionFileAccess extends FileAccess {
  id: SessionId;
  ref: string;
  project: string | null;
}

/** Lists the accesses to every file that has the basename of `path`, by session and turn. */
export function findFilesByBasename(store: SqliteConnection, path: string): SessionFileAccess[] {
  // A here-document has an edit, but no `file` turn.
  const sql = `SELECT id, ref, project, turn, operation, path FROM (
      SELECT session, turn, operation, path FROM session_files WHERE basename = ?1 UNION ALL
      SELECT session, turn, 'changed', path FROM edits AS e WHERE basename = ?1 AND line_offset = 0
        AND NOT EXISTS (SELECT 1 FROM session_files AS f
          WHERE f.basename = ?1 AND f.session = e.session AND f.operation = 'changed' AND f.path = e.path)
    ) JOIN sessions ON id = session ORDER BY session, turn`;
  return store.queryRows(sql, getPortableBasename(path));
}

export function listFileAccesses(store: SqliteConnection, sessionId: SessionId): FileAccess[] {
  return store.queryRows("SELECT turn, operation, path FROM session_files WHERE session = ? ORDER BY turn", sessionId);
}

export function listFileChanges(store: SqliteConnection, sessionId: SessionId): Omit<FileAccess, "operation">[] {
  const sql = "SELECT turn, path FROM session_files WHERE session = ? AND operation = 'changed' ORDER BY turn";
  return store.queryRows(sql, sessionId);
}

export function insertFileAccess(
  store: SqliteConnection,
  sessionId: SessionId,
  turn: TurnNumber,
  path: string,
  isChange: boolean,
): void {
  const sql = "INSERT OR IGNORE INTO session_files VALUES (?, ?, ?, ?, ?)";
  store.run(sql, sessionId, turn, getPortableBasename(path), isChange ? "changed" : "read", path);
}

export function deleteFileAccess(store: SqliteConnection, sessionId: SessionId, turn: TurnNumber): void {
  store.run("DELETE FROM session_files WHERE session = ? AND turn = ?", sessionId, turn);
}
