import type { InsertRow } from "./database.ts";
import { createTextBlock } from "./fixture.ts";

const TIME_COLUMNS = "time_created INTEGER, time_updated INTEGER";
const SESSION_COLUMNS = `id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT, title TEXT, ${TIME_COLUMNS}`;

export const V1_SCHEMA = `
  CREATE TABLE session (${SESSION_COLUMNS});
  CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, ${TIME_COLUMNS}, data TEXT);
  CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, ${TIME_COLUMNS}, data TEXT);
  CREATE TABLE session_message (id TEXT PRIMARY KEY, session_id TEXT, type TEXT, seq INTEGER, ${TIME_COLUMNS}, data TEXT);
  CREATE INDEX message_session ON message (session_id);
  CREATE INDEX part_session ON part (session_id);
  CREATE INDEX session_message_session ON session_message (session_id);
  CREATE TABLE credential (id TEXT PRIMARY KEY, value TEXT);`;

export const V2_SCHEMA = `
  CREATE TABLE session_v2 (${SESSION_COLUMNS});
  CREATE TABLE session_part (message_id TEXT, session_id TEXT, ordinal INTEGER, ${TIME_COLUMNS}, data TEXT);
  CREATE INDEX session_part_session ON session_part (session_id);`;

export type V1Message = [id: string, data: object, ...parts: object[]];

export const createTimeColumns = (time: number) => ({ time_created: time, time_updated: time });
export const createToolPart = (name: string, input: object, output: string, metadata = {}) => ({
  type: "tool",
  tool: name,
  callID: `call_${name}`,
  state: { status: "completed", input, output, metadata: { output, ...metadata } },
});

export function insertV1Messages(insert: InsertRow, session_id: string, start: number, ...messages: V1Message[]) {
  for (const [messageIndex, [id, data, ...parts]] of messages.entries()) {
    insert("message", { id, session_id, ...createTimeColumns(start + messageIndex), data });
    for (const [partIndex, part] of parts.entries()) {
      insert("part", {
        id: `prt_${id}_${partIndex}`,
        message_id: id,
        session_id,
        ...createTimeColumns(start + messageIndex),
        data: part,
      });
    }
  }
}

/** Adds a prompt after the session's last message. */
export function insertPrompt(insert: InsertRow, sessionId: string, time: number, prompt: string) {
  insertV1Messages(insert, sessionId, time, [`msg_${Bun.randomUUIDv7()}`, { role: "user" }, createTextBlock(prompt)]);
}
