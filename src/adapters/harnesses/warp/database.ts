/** The agent tables of `warp.sqlite`. Columns are selected by name, because `conversation_data` holds a server token. */
import type { Database } from "bun:sqlite";
import { asObject, asObjects, asText, type JsonObject, tryParseJson } from "../../../lib/json.ts";
import { createPromptSink, createPromptState } from "../../formats/prompts.ts";
import { listColumns, parseSqliteTimestamp, queryRows, requireSchema } from "../../readers/sqlite.ts";
import type { DatabaseFormat, Sink } from "../../types.ts";
import { findTitle, listMessages, parseMessages } from "./tasks.ts";

const CONVERSATION_QUERY = `
  SELECT conversation_id, last_modified_at,
    iif(json_valid(conversation_data), json_extract(conversation_data, '$.parent_conversation_id'), NULL) AS parent_id
  FROM agent_conversations WHERE conversation_id = ?`;

/** Warp's tables need not have an index on `conversation_id`, so each is grouped once per connection. */
const rowIdsByConnection = new WeakMap<Database, Map<string, Map<unknown, JsonObject[]>>>();

/** Returns `columns` of the rows of `table` that belong to the conversation `id`, in insertion order. */
function queryConversationRows(db: Database, table: string, columns: string, id: string): JsonObject[] {
  const groupsByTable = rowIdsByConnection.getOrInsert(db, new Map());
  const groups = groupsByTable.getOrInsertComputed(table, () =>
    Map.groupBy(queryRows(db, `SELECT rowid AS row_id, conversation_id FROM ${table}`), (row) => row.conversation_id),
  );
  const rowIds = JSON.stringify(groups.get(id)?.map((row) => row.row_id) ?? []);
  const condition = "rowid IN (SELECT value FROM json_each(?)) AND conversation_id = ?";
  return queryRows(db, `SELECT ${columns} FROM ${table} WHERE ${condition} ORDER BY rowid`, rowIds, id);
}

function readPromptRows(db: Database, id: string): JsonObject[] {
  if (listColumns(db, "ai_queries").length === 0) return [];
  return queryConversationRows(db, "ai_queries", "start_ts, input, working_directory", id);
}

function addPromptRow(sink: Sink, row: JsonObject): void {
  for (const { Query: query } of asObjects(tryParseJson(row.input)))
    sink.addTurn({ role: "user", text: asText(asObject(query).text) ?? "", time: parseSqliteTimestamp(row.start_ts) });
}

export const warpDatabaseFormat: DatabaseFormat = {
  listSessions(db) {
    requireSchema(db, {
      agent_conversations: ["conversation_id", "conversation_data", "last_modified_at"],
      agent_tasks: ["conversation_id", "task"],
    });
    return queryRows(db, "SELECT conversation_id, last_modified_at FROM agent_conversations").map((row) => ({
      id: String(row.conversation_id),
      rowFingerprint: String(row.last_modified_at),
      updated: parseSqliteTimestamp(row.last_modified_at) ?? 0,
    }));
  },
  getFingerprint: (db, id) => JSON.stringify(queryConversationRows(db, "agent_tasks", "length(task)", id)),
  readRows: (db, id) => ({
    agent_conversations: queryRows(db, CONVERSATION_QUERY, id),
    agent_tasks: queryConversationRows(db, "agent_tasks", "CAST(task AS BLOB) AS task", id).map(({ task }) => ({
      task: (task as Uint8Array | null)?.toBase64(),
    })),
    ai_queries: readPromptRows(db, id),
  }),
  parseRows(
    { agent_conversations: conversationRows, agent_tasks: taskRows = [], ai_queries: promptRows = [] },
    _source,
    sink,
  ) {
    const row = conversationRows?.[0];
    if (!row) return;
    const tasks = taskRows.map(({ task }) => Buffer.from(asText(task) ?? "", "base64"));
    const messages = listMessages(tasks);
    const session = {
      id: String(row.conversation_id),
      parent: asText(row.parent_id),
      project: messages.find(({ directory }) => directory)?.directory ?? asText(promptRows[0]?.working_directory),
      title: findTitle(tasks),
      updated: parseSqliteTimestamp(row.last_modified_at),
    };
    sink.selectSession(session);
    const promptState = createPromptState(session);
    const promptSink = createPromptSink(sink, promptState);
    parseMessages(messages, session.id, promptState, promptSink);
    if (messages.length === 0) for (const promptRow of promptRows) addPromptRow(promptSink, promptRow);
  },
};
