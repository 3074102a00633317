/** The `sessions` and `messages` tables of goose's database. */
import { type SessionInfo, TITLE_RANK } from "../../../core/session.ts";
import { asObject, asObjects, asText, asTime, type JsonObject, tryParseJson } from "../../../lib/json.ts";
import { createPromptSink, createPromptState } from "../../formats/prompts.ts";
import { listColumns, queryFingerprint, queryRows, reportBadRecords, requireSchema } from "../../readers/sqlite.ts";
import type { DatabaseFormat } from "../../types.ts";
import { type GooseParserState, parseMessage } from "./records.ts";

/** A date and a counter, so it collides between machines. Legacy IDs end in a time of day, or are names. */
const SEQUENTIAL_ID = /^\d{8}_\d{1,5}$/;
const FINGERPRINT_COLUMNS = ["id", "name", "description", "created_at", "updated_at"];
/** These rows are archived, and other columns (`extension_data`, `recipe_json`) hold MCP servers' credentials. */
const SESSION_COLUMNS = [...FINGERPRINT_COLUMNS, "user_set_name", "working_dir", "session_type", "parent_session_id"];
const PLACEHOLDER_TITLES: unknown[] = ["CLI Session", "New Chat"];

/** SQLite writes UTC with no zone designator, which JavaScript would parse as local time. */
function parseUtcTime(value: unknown): number | undefined {
  return asTime(typeof value === "string" ? value.replace(/^(\S+)[ T]([\d:.]+)$/, "$1T$2Z") : value);
}

/** Identifies a legacy session by the time of its first message, the only start time that the import preserves. */
export function buildLegacyIdentity(firstMessageTime: unknown): string {
  return `${asTime(firstMessageTime)}`;
}

function buildSessionInfo(row: JsonObject, firstMessage: JsonObject): SessionInfo {
  const id = String(row.id);
  const project = asText(row.working_dir);
  const started = parseUtcTime(row.created_at);
  const title = asText(row.name) ?? asText(row.description);
  return {
    id,
    identity: SEQUENTIAL_ID.test(id) ? `${started} ${project}` : buildLegacyIdentity(firstMessage.created_timestamp),
    parent: row.session_type === "sub_agent" ? asText(row.parent_session_id) : undefined,
    project,
    title: PLACEHOLDER_TITLES.includes(title) ? undefined : title,
    // Either rank overrides the stale title in an imported legacy file.
    titleRank: row.user_set_name ? TITLE_RANK.custom : TITLE_RANK.generated,
    started,
    updated: parseUtcTime(row.updated_at),
  };
}

export const gooseDatabaseFormat: DatabaseFormat = {
  listSessions(db) {
    requireSchema(db, {
      sessions: ["id", "created_at", "updated_at"],
      messages: ["id", "session_id", "role", "content_json", "created_timestamp"],
    });
    const columns = listColumns(db, "sessions").filter((name) => FINGERPRINT_COLUMNS.includes(name));
    return queryRows(db, `SELECT ${columns} FROM sessions`).map((row) => ({
      id: String(row.id),
      rowFingerprint: Object.values(row).join(" "),
      updated: parseUtcTime(row.updated_at) ?? 0,
    }));
  },
  // Compaction deletes and reinserts a session's messages without updating its row in `sessions`.
  getFingerprint: (db, id) => queryFingerprint(db, "SELECT count(*), max(id) FROM messages WHERE session_id = ?", id),
  readRows(db, id) {
    const columns = listColumns(db, "sessions").filter((name) => SESSION_COLUMNS.includes(name));
    return {
      sessions: queryRows(db, `SELECT ${columns} FROM sessions WHERE id = ?`, id),
      messages: queryRows(db, "SELECT * FROM messages WHERE session_id = ? ORDER BY created_timestamp, id", id),
    };
  },
  parseRows({ sessions, messages = [] }, _source, sink) {
    const sessionRow = sessions?.[0];
    if (!sessionRow || !messages[0]) return;
    const session = buildSessionInfo(sessionRow, messages[0]);
    sink.selectSession(session);
    const promptSink = createPromptSink(sink, createPromptState(session));
    const state: GooseParserState = { pendingCalls: [] };
    let badRecordCount = 0;
    for (const row of messages) {
      const content = tryParseJson(row.content_json);
      if (content === undefined) badRecordCount++;
      const metadata = asObject(tryParseJson(row.metadata_json));
      parseMessage(
        { role: row.role, time: asTime(row.created_timestamp), blocks: asObjects(content), metadata },
        state,
        promptSink,
      );
    }
    reportBadRecords(sink, badRecordCount);
  },
};
