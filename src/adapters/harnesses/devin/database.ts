/**
 * A session's `message_nodes` form a forest. Devin CLI copies the conversation into a new tree whenever its system
 * prompt changes or it compacts, and runs each subagent in a tree of its own.
 */
import type { SessionInfo } from "../../../core/session.ts";
import {
  asObject,
  asText,
  asTime,
  getContentText,
  isObject,
  type JsonObject,
  tryParseJson,
} from "../../../lib/json.ts";
import { getCallStatus } from "../../formats/call-status.ts";
import { addChatMessage, addResult, findPendingCall, type MessageContext } from "../../formats/messages.ts";
import { createPromptSink, createPromptState } from "../../formats/prompts.ts";
import type { ToolNames } from "../../formats/tool-names.ts";
import { listColumns, queryFingerprint, queryRows, reportBadRecords, requireSchema } from "../../readers/sqlite.ts";
import type { DatabaseFormat, Sink } from "../../types.ts";

interface MessageNode {
  id: string;
  message: JsonObject;
  time?: number;
  rootId: unknown;
}

const TOOLS: ToolNames = { shell: ["exec"], reads: ["read"], changes: ["edit", "write"], pathArguments: ["file_path"] };
const SESSION_COLUMNS = ["id", "title", "working_directory", "created_at", "last_activity_at"];
const NODE_COLUMNS = ["node_id", "parent_node_id", "chat_message", "created_at", "metadata"];

const getExtension = (metadata: unknown, name: string): unknown => asObject(asObject(metadata).extensions)[name];

/** Returns each conversation's messages, without copies. The first conversation is the session's own. */
function listConversations(rows: JsonObject[], sink: Sink): MessageNode[][] {
  const rootIdsByNode = new Map<unknown, unknown>();
  /** For a tree that continues an earlier one: the root of the conversation's first tree. */
  const firstRootIds = new Map<unknown, unknown>();
  const nodesByMessageId = new Map<string, MessageNode>();
  let badRecordCount = 0;
  for (const row of rows) {
    const rootId = rootIdsByNode.get(row.parent_node_id) ?? row.node_id;
    rootIdsByNode.set(row.node_id, rootId);
    const message = tryParseJson(row.chat_message);
    if (!isObject(message)) {
      badRecordCount++;
      continue;
    }
    const id = asText(message.message_id) ?? `node-${row.node_id}`;
    const [priorNodeId] = [getExtension(tryParseJson(row.metadata), "compact/prior_node_ids")].flat();
    const earlierRootId = nodesByMessageId.get(id)?.rootId ?? rootIdsByNode.get(priorNodeId);
    if (earlierRootId !== undefined && earlierRootId !== rootId && !firstRootIds.has(rootId))
      firstRootIds.set(rootId, firstRootIds.get(earlierRootId) ?? earlierRootId);
    if (message.role !== "system" && !nodesByMessageId.has(id))
      nodesByMessageId.set(id, { id, message, time: asTime(row.created_at), rootId });
  }
  reportBadRecords(sink, badRecordCount);
  return [...Map.groupBy(nodesByMessageId.values(), ({ rootId }) => firstRootIds.get(rootId) ?? rootId).values()];
}

function addToolMessage(context: MessageContext, { tool_call_id: callId, content, metadata }: JsonObject): void {
  const exitCode = asObject(asObject(getExtension(metadata, "chisel/terminal_output")).exit).exit_code;
  const { success } = asObject(getExtension(metadata, "chisel/tool_result_meta"));
  const isError = typeof success === "boolean" ? !success : undefined;
  const status = getCallStatus(findPendingCall(context, callId), isError, exitCode);
  addResult(context, callId, { output: getContentText(content), status });
}

function addConversation(target: Sink, session: SessionInfo, nodes: MessageNode[]): void {
  target.selectSession(session);
  const sink = createPromptSink(target, createPromptState(session));
  const context: MessageContext = { sink, pendingCalls: [], tools: TOOLS };
  for (const { id, message, time } of nodes) {
    Object.assign(context, { id, time });
    if (message.role === "tool") addToolMessage(context, message);
    else addChatMessage(context, message, (text) => text);
  }
}

export const devinDatabaseFormat: DatabaseFormat = {
  listSessions(db) {
    requireSchema(db, { sessions: SESSION_COLUMNS, message_nodes: ["session_id", ...NODE_COLUMNS] });
    // Deleting a session only marks it as hidden.
    const condition = listColumns(db, "sessions").includes("hidden") ? "WHERE hidden IS NOT 1" : "";
    return queryRows(db, `SELECT id, title, last_activity_at FROM sessions ${condition}`).map((row) => ({
      id: String(row.id),
      rowFingerprint: `${row.last_activity_at} ${row.title}`,
      updated: asTime(row.last_activity_at) ?? 0,
    }));
  },
  getFingerprint: (db, id) =>
    queryFingerprint(db, "SELECT count(*), max(node_id) FROM message_nodes WHERE session_id = ?", id),
  readRows: (db, id) => ({
    sessions: queryRows(db, `SELECT ${SESSION_COLUMNS} FROM sessions WHERE id = ?`, id),
    message_nodes: queryRows(db, `SELECT ${NODE_COLUMNS} FROM message_nodes WHERE session_id = ? ORDER BY node_id`, id),
  }),
  parseRows({ sessions, message_nodes: nodeRows = [] }, _source, sink) {
    const row = sessions?.[0];
    if (!row) return;
    const [id, project] = [String(row.id), asText(row.working_directory)];
    const [mainNodes = [], ...subagents] = listConversations(nodeRows, sink);
    for (const nodes of subagents) addConversation(sink, { id: `${id}:${nodes[0]?.id}`, parent: id, project }, nodes);
    // Last, because the database reader tracks the session that was selected last.
    addConversation(sink, { id, project, title: asText(row.title), started: asTime(row.created_at) }, mainNodes);
  },
};
