/** recall has a table of sessions, and an FTS5 table of their prompts and replies, without timestamps. */
import type { Database } from "bun:sqlite";
import { toExternalTurn } from "../adapters/external-turns.ts";
import { asText, asTime, type JsonObject } from "../lib/json.ts";
import { type ExternalSession, inferSessionFromPath, listTableRows, toHarnessName } from "./external-session.ts";

/** Maps each session ID to the rowids of its messages, in ascending order. */
function loadMessageRowids(db: Database): Map<string, number[]> {
  const sql = "SELECT session_id AS sessionId, json_group_array(rowid) AS rowidsJson FROM messages GROUP BY session_id";
  const rowidsBySession = new Map<string, number[]>();
  for (const { sessionId, rowidsJson } of db.query<{ sessionId: string; rowidsJson: string }, []>(sql).iterate()) {
    const rowids: number[] = JSON.parse(rowidsJson);
    rowidsBySession.set(
      sessionId,
      rowids.sort((a, b) => a - b),
    );
  }
  return rowidsBySession;
}

export function listRecallSessions(db: Database): ExternalSession[] {
  const rowidsBySession = loadMessageRowids(db);
  const messageQuery = db.query<JsonObject, [number]>("SELECT role, text FROM messages WHERE rowid = ?");
  return listTableRows(db, "sessions").map((row): ExternalSession => {
    // The first releases read only Claude Code, and stored no path.
    const harness = toHarnessName(asText(row.source) ?? "claude");
    const sessionId = String(row.session_id);
    const path = asText(row.file_path) ?? `recall:${sessionId}`;
    // recall's ID is the file's name, unless the file contained a session ID.
    const inferredInfo = inferSessionFromPath(harness, path.endsWith(`${sessionId}.jsonl`) ? path : sessionId);
    const modified = asTime(row.mtime);
    return {
      harness,
      path,
      info: { ...inferredInfo, project: asText(row.project), started: asTime(row.timestamp), updated: modified },
      modified,
      *readTurns() {
        for (const rowid of rowidsBySession.get(sessionId) ?? []) {
          const { role, text } = messageQuery.get(rowid) ?? {};
          yield toExternalTurn(role, text);
        }
      },
    };
  });
}
