/** The `sessions` and `messages` tables of a Hermes database. */
import type { Database } from "bun:sqlite";
import { asText, asTime } from "../../../lib/json.ts";
import { listColumns, queryFingerprint, queryRows, requireSchema } from "../../readers/sqlite.ts";
import type { DatabaseFormat } from "../../types.ts";
import { parseMessages } from "./records.ts";

/** Other columns hold the system prompt, the model's settings and chat account IDs. */
const COLUMNS = {
  sessions: ["id", "source", "parent_session_id", "started_at", "title", "cwd", "git_branch"],
  messages: ["role", "content", "tool_calls", "tool_call_id", "timestamp", "reasoning"],
};

/** Older schemas lack some columns. */
function buildSelect(db: Database, table: keyof typeof COLUMNS): string {
  const columns = listColumns(db, table).filter((column) => COLUMNS[table].includes(column));
  return `SELECT ${columns.join()} FROM ${table}`;
}

export const databaseFormat: DatabaseFormat = {
  listSessions(db) {
    requireSchema(db, {
      sessions: ["id", "started_at"],
      messages: ["id", "session_id", "role", "content", "timestamp"],
    });
    const sql = `SELECT s.*, (SELECT max(timestamp) FROM messages WHERE session_id = s.id) AS updated
      FROM (${buildSelect(db, "sessions")}) s`;
    return queryRows(db, sql).map((row) => ({
      id: String(row.id),
      rowFingerprint: `${row.updated} ${row.title} ${row.cwd} ${row.git_branch}`,
      updated: asTime(row.updated) ?? 0,
    }));
  },
  getFingerprint: (db, id) => queryFingerprint(db, "SELECT count(*), max(id) FROM messages WHERE session_id = ?", id),
  readRows: (db, id) => ({
    sessions: queryRows(db, `${buildSelect(db, "sessions")} WHERE id = ?`, id),
    messages: queryRows(db, `${buildSelect(db, "messages")} WHERE session_id = ? ORDER BY id`, id),
  }),
  parseRows({ sessions, messages = [] }, _source, sink) {
    const row = sessions?.[0];
    if (!row) return;
    const session = {
      id: String(row.id),
      // A branch, and the continuation of a compacted session, also name a parent.
      parent: row.source === "subagent" ? asText(row.parent_session_id) : undefined,
      project: asText(row.cwd),
      branch: asText(row.git_branch),
      title: asText(row.title),
      started: asTime(row.started_at),
    };
    sink.selectSession(session);
    parseMessages(messages, session, sink);
  },
};
