/** The `conversations` table of a Forge database. */
import { asText, isObject, tryParseJson } from "../../../lib/json.ts";
import {
  parseSqliteTimestamp,
  queryFingerprint,
  queryRows,
  reportBadRecords,
  requireSchema,
} from "../../readers/sqlite.ts";
import type { DatabaseFormat } from "../../types.ts";
import { parseConversation } from "./records.ts";

const COLUMNS = ["conversation_id", "title", "context", "created_at", "updated_at"];

export const forgeDatabaseFormat: DatabaseFormat = {
  listSessions(db) {
    requireSchema(db, { conversations: COLUMNS });
    // A conversation with no messages has no `updated_at`.
    const sql = "SELECT conversation_id, title, updated_at FROM conversations WHERE updated_at IS NOT NULL";
    return queryRows(db, sql).map((row) => ({
      id: String(row.conversation_id),
      rowFingerprint: `${row.updated_at} ${row.title}`,
      updated: parseSqliteTimestamp(row.updated_at) ?? 0,
    }));
  },
  // Every save sets `updated_at`, with nanoseconds.
  getFingerprint: (db, id) =>
    queryFingerprint(db, "SELECT updated_at FROM conversations WHERE conversation_id = ?", id),
  readRows: (db, id) => ({
    conversations: queryRows(db, `SELECT ${COLUMNS} FROM conversations WHERE conversation_id = ?`, id),
  }),
  parseRows({ conversations }, _source, sink) {
    const row = conversations?.[0];
    if (!row) return;
    const context = tryParseJson(row.context);
    if (!isObject(context)) return reportBadRecords(sink, 1);
    const session = {
      id: String(row.conversation_id),
      title: asText(row.title),
      started: parseSqliteTimestamp(row.created_at),
      updated: parseSqliteTimestamp(row.updated_at),
    };
    parseConversation(session, context, sink);
  },
};
