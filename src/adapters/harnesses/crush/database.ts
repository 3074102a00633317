/** The `sessions` and `messages` tables of a Crush database. */
import { basename, dirname } from "node:path";
import type { SessionInfo } from "../../../core/session.ts";
import { asObjects, asText, asTime, type JsonObject, tryParseJson } from "../../../lib/json.ts";
import { createPromptSink, createPromptState } from "../../formats/prompts.ts";
import { queryFingerprint, queryRows, reportBadRecords, requireSchema } from "../../readers/sqlite.ts";
import type { DatabaseFormat, Source } from "../../types.ts";
import { type CrushParserState, parseMessage } from "./records.ts";

const PLACEHOLDER_TITLES: unknown[] = ["Untitled Session", "New Session"];

/** `source.metadata` is the project that `projects.json` lists for the database. */
function buildSessionInfo(row: JsonObject, source: Source): SessionInfo {
  const directory = dirname(source.path);
  return {
    id: String(row.id),
    parent: asText(row.parent_session_id),
    project: source.metadata ?? (basename(directory) === ".crush" ? dirname(directory) : undefined),
    title: PLACEHOLDER_TITLES.includes(row.title) ? undefined : asText(row.title),
    started: asTime(row.created_at),
    updated: asTime(row.updated_at),
  };
}

export const crushDatabaseFormat: DatabaseFormat = {
  listSessions(db) {
    requireSchema(db, {
      sessions: ["id", "title", "updated_at"],
      messages: ["id", "session_id", "role", "parts", "created_at", "updated_at"],
    });
    // Crush generates each title in an internal session.
    return queryRows(db, "SELECT id, title, updated_at FROM sessions WHERE id NOT LIKE 'title-%'").map((row) => ({
      id: String(row.id),
      rowFingerprint: `${row.updated_at} ${row.title}`,
      updated: asTime(row.updated_at) ?? 0,
    }));
  },
  // A streaming reply updates its row, and timestamps have a resolution of one second.
  getFingerprint: (db, id) =>
    queryFingerprint(
      db,
      "SELECT count(*), max(updated_at), total(length(parts)) FROM messages WHERE session_id = ?",
      id,
    ),
  readRows: (db, id) => ({
    sessions: queryRows(db, "SELECT * FROM sessions WHERE id = ?", id),
    messages: queryRows(db, "SELECT * FROM messages WHERE session_id = ? ORDER BY created_at, rowid", id),
  }),
  parseRows({ sessions, messages = [] }, source, sink) {
    const sessionRow = sessions?.[0];
    if (!sessionRow) return;
    const session = buildSessionInfo(sessionRow, source);
    sink.selectSession(session);
    const state: CrushParserState = { ...createPromptState(session), pendingCalls: [] };
    const promptSink = createPromptSink(sink, state);
    let badRecordCount = 0;
    for (const row of messages) {
      const parts = tryParseJson(row.parts);
      if (parts === undefined) badRecordCount++;
      const isSummary = row.is_summary_message === 1 || row.id === sessionRow.summary_message_id;
      const role = isSummary ? "summary" : row.role;
      parseMessage(
        { id: String(row.id), role, time: asTime(row.created_at), parts: asObjects(parts) },
        state,
        promptSink,
      );
    }
    reportBadRecords(sink, badRecordCount);
  },
};
