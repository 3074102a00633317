/** The session tables of an OpenClaw agent's database. It also holds credentials, so every query names its columns. */
import type { Database } from "bun:sqlite";
import { TITLE_RANK } from "../../../core/session.ts";
import { asText, asTime, isObject, type JsonObject, tryParseJson } from "../../../lib/json.ts";
import { logDebug } from "../../../lib/log.ts";
import { openReadOnly } from "../../../lib/sqlite.ts";
import { createPromptState } from "../../formats/prompts.ts";
import {
  createDatabaseReader,
  listColumns,
  queryFingerprint,
  queryRows,
  reportBadRecords,
  requireSchema,
} from "../../readers/sqlite.ts";
import type { DatabaseFormat } from "../../types.ts";
import { entryFormat } from "./records.ts";

/** A key is a conversation, and a window is one of its sessions. The key's name describes only the current one. */
const SELECT_SESSIONS = `
  SELECT w.session_id, w.created_at, coalesce(w.transcript_updated_at, w.updated_at) AS updated_at, n.label,
    coalesce(n.display_name, w.display_name) AS display_name,
    (SELECT p.session_id FROM session_windows p WHERE p.session_key = w.spawned_by AND p.created_at <= w.created_at
      ORDER BY p.created_at DESC LIMIT 1) AS parent_session_id
  FROM session_windows w
  LEFT JOIN session_nodes n ON n.session_key = w.session_key AND n.current_session_id = w.session_id`;

/** A frame that does not decode is reported as a bad record. */
function decodeEvent({ event_json, event_zstd }: JsonObject): unknown {
  if (!(event_zstd instanceof Uint8Array)) return event_json;
  try {
    return Bun.zstdDecompressSync(event_zstd).toString();
  } catch (error) {
    logDebug("cannot decompress an OpenClaw event", error);
    return null;
  }
}

function readEvents(db: Database, id: string): JsonObject[] {
  const columns = listColumns(db, "transcript_events").includes("event_zstd") ? "event_json, event_zstd" : "event_json";
  const rows = queryRows(db, `SELECT ${columns} FROM transcript_events WHERE session_id = ? ORDER BY seq`, id);
  return rows.map((row) => ({ event_json: decodeEvent(row) }));
}

export const databaseFormat: DatabaseFormat = {
  listSessions(db) {
    requireSchema(db, {
      session_nodes: ["session_key", "current_session_id", "label", "display_name"],
      session_windows: ["session_id", "session_key", "transcript_updated_at", "spawned_by", "display_name"],
      transcript_events: ["session_id", "seq", "event_json"],
    });
    // Cold storage removes a session's events and keeps its window.
    const sql = `${SELECT_SESSIONS} WHERE EXISTS (SELECT 1 FROM transcript_events e WHERE e.session_id = w.session_id)`;
    return queryRows(db, sql).map((row) => ({
      id: String(row.session_id),
      rowFingerprint: `${row.updated_at} ${row.label} ${row.display_name}`,
      updated: asTime(row.updated_at) ?? 0,
    }));
  },
  getFingerprint: (db, id) =>
    queryFingerprint(db, "SELECT count(*), max(seq) FROM transcript_events WHERE session_id = ?", id),
  readRows: (db, id) => ({
    session_windows: queryRows(db, `${SELECT_SESSIONS} WHERE w.session_id = ?`, id),
    transcript_events: readEvents(db, id),
  }),
  parseRows({ session_windows: windowRows, transcript_events: eventRows = [] }, source, sink) {
    const row = windowRows?.[0];
    if (!row) return;
    const entries = eventRows.map(({ event_json }) => tryParseJson(event_json)).filter(isObject);
    const session = {
      id: String(row.session_id),
      parent: asText(row.parent_session_id),
      project: asText(entries[0]?.cwd),
      title: asText(row.label) ?? asText(row.display_name),
      titleRank: row.label ? TITLE_RANK.custom : TITLE_RANK.generated,
      started: asTime(row.created_at),
    };
    sink.selectSession(session);
    const state = { ...entryFormat.createState(source), ...createPromptState(session), sessionId: session.id };
    for (const entry of entries) entryFormat.parseRecord(entry, state, sink, source);
    reportBadRecords(sink, eventRows.length - entries.length);
  },
};

export const readDatabase = createDatabaseReader(databaseFormat);

/** OpenClaw resumes by key. Returns undefined if `sessionId` is not the current session of any key. */
export function findSessionKey(path: string, sessionId: string): string | undefined {
  try {
    using db = openReadOnly(path);
    const [row] = queryRows(db, "SELECT session_key FROM session_nodes WHERE current_session_id = ?", sessionId);
    return asText(row?.session_key);
  } catch (error) {
    logDebug(`cannot read the key of session ${sessionId} from ${path}`, error);
    return undefined;
  }
}
