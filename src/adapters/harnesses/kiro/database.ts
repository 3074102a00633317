/** The conversation tables of `data.sqlite3`. Its other tables hold credentials, and are never read. */
import type { Database } from "bun:sqlite";
import { asObject, asObjects, asText, asTime, isObject, type JsonObject, tryParseJson } from "../../../lib/json.ts";
import { addText, type MessageContext } from "../../formats/messages.ts";
import { createPromptSink, type PromptState } from "../../formats/prompts.ts";
import { listColumns, queryRows, reportBadRecords, requireSchema } from "../../readers/sqlite.ts";
import type { DatabaseFormat } from "../../types.ts";
import { addKiroCall, addKiroResult, TOOLS } from "./tools.ts";

/** A session's key in the cursor is a JSON array: its row's directory and, in `conversations_v2`, its conversation ID. */
const listKeyValues = (rowKey: string): string[] => JSON.parse(rowKey);

function readConversationRows(db: Database, rowKey: string): JsonObject[] {
  const keyValues = listKeyValues(rowKey);
  const source =
    keyValues.length > 1 ? "conversations_v2 WHERE key = ? AND conversation_id = ?" : "conversations WHERE key = ?";
  return queryRows(db, `SELECT * FROM ${source}`, ...keyValues);
}

function listSessions(db: Database): ReturnType<DatabaseFormat["listSessions"]> {
  const hasV2Table = listColumns(db, "conversations_v2").length > 0;
  if (hasV2Table) requireSchema(db, { conversations_v2: ["key", "conversation_id", "value", "updated_at"] });
  else requireSchema(db, { conversations: ["key", "value"] });
  const v2Rows = hasV2Table
    ? queryRows(db, "SELECT json_array(key, conversation_id) AS id, updated_at FROM conversations_v2")
    : [];
  const v1Rows =
    listColumns(db, "conversations").length > 0
      ? queryRows(db, "SELECT json_array(key) AS id, length(value) AS size FROM conversations")
      : [];
  return [...v2Rows, ...v1Rows].map((row) => ({
    id: String(row.id),
    rowFingerprint: String(row.updated_at ?? row.size),
    updated: asTime(row.updated_at) ?? 0,
  }));
}

/** `user.content` and `assistant` are Rust enums: objects whose only key names the variant. */
function parseExchange(context: MessageContext, exchange: JsonObject, promptState: PromptState): void {
  const user = asObject(exchange.user);
  const [variant, userFields] = Object.entries(asObject(user.content))[0] ?? [];
  const { prompt, tool_use_results: results } = asObject(userFields);
  context.time = asTime(user.timestamp) ?? context.time;
  for (const { tool_use_id: callId, content, status } of asObjects(results)) {
    const parts = asObjects(content).map((part) => part.Text ?? part.Json);
    addKiroResult(context, callId, parts, status === "Error");
  }
  if (variant === "CancelledToolUses") promptState.isAfterInterrupt = true;
  addText(context, "user", asText(prompt));

  const reply = asObject(Object.values(asObject(exchange.assistant))[0]);
  context.time = asTime(asObject(exchange.request_metadata).stream_end_timestamp_ms) ?? context.time;
  addText({ ...context, id: asText(reply.message_id) }, "assistant", asText(reply.content));
  for (const { id, name, args } of asObjects(reply.tool_uses)) addKiroCall(context, id, name, args);
}

export const kiroDatabaseFormat: DatabaseFormat = {
  listSessions,
  getFingerprint: (db, rowKey) => String(asText(readConversationRows(db, rowKey)[0]?.value)?.length),
  readRows: (db, rowKey) => ({ conversations: readConversationRows(db, rowKey) }),
  parseRows({ conversations }, _source, sink) {
    const row = conversations?.[0];
    if (!row) return;
    const conversation = tryParseJson(row.value);
    if (!isObject(conversation)) return reportBadRecords(sink, 1);
    sink.selectSession({
      id: asText(row.conversation_id) ?? String(conversation.conversation_id),
      project: asText(row.key),
      started: asTime(row.created_at),
      updated: asTime(row.updated_at),
    });
    const promptState: PromptState = {};
    const context: MessageContext = { sink: createPromptSink(sink, promptState), pendingCalls: [], tools: TOOLS };
    // Early Amazon Q releases store an exchange as a `[user, assistant]` pair.
    for (const exchange of [conversation.history].flat()) {
      const fields = Array.isArray(exchange) ? { user: exchange[0], assistant: exchange[1] } : asObject(exchange);
      parseExchange(context, fields, promptState);
    }
  },
};
