/** Dispatches the records of a Codex rollout by type. */
import { TITLE_RANK } from "../../../core/session.ts";
import { asObject, asObjects, asText, asTime, getContentText, type JsonObject } from "../../../lib/json.ts";
import { createForwardingSink, toRetractedTurn } from "../../formats/sinks.ts";
import { addCompletedCall } from "../../formats/tool-calls.ts";
import { createLinePrefixMatcher, type JsonlFormat } from "../../readers/jsonl.ts";
import type { Sink, Source } from "../../types.ts";
import {
  type CodexParserState,
  type RecordContext,
  readAgentMessage,
  readPrompt,
  readReasoning,
  readReply,
  readUserMessage,
  readUserShellCommand,
  updateSession,
} from "./messages.ts";
import { parseRolloutFileName } from "./storage.ts";
import {
  createCallState,
  getCommandText,
  getItemStatus,
  readCall,
  readCallOutput,
  readCommandItem,
  readMcpItem,
  readPatchItem,
} from "./tool-calls.ts";

const SUMMARY_PREAMBLE = /^Another language model started.*\n?/;
const COPIED_HISTORY_END = "You are the newly spawned agent.";
const SKIPPED_RECORD =
  /^\{"timestamp":"[^"]*",(?:"ordinal":\d+,)?"type":"(?:turn_context"|world_state"|token_usage_record"|\w+","payload":\{"type":"(?:token_count"|task_complete"|additional_tools"|message",(?:"id":"[^"]*",)?"role":"developer"|reasoning",(?:"id":"[^"]*",)?"summary":\[\],"content":null))/;
const SKIPPED_RECORD_PREFIX_BYTES = 224;
/** The subagents that Codex runs for itself on copies of the user's sessions, with a title for each. */
const INTERNAL_SESSION_TITLES = new Map<unknown, string>([
  ["guardian", "Approval review"],
  ["compact", "Compaction"],
  ["memory_consolidation", "Memory consolidation"],
]);

function readModelItem(context: RecordContext, item: JsonObject): void {
  const { state, sink, time } = context;
  switch (item.type) {
    case "message":
      if (item.role === "user") readUserMessage(context, item);
      else if (item.role === "assistant") readReply(context, item.content);
      break;
    case "reasoning":
      for (const part of [...asObjects(item.summary), ...asObjects(item.content)]) readReasoning(context, part.text);
      break;
    case "agent_message":
      readAgentMessage(context, item);
      break;
    case "function_call":
    case "custom_tool_call":
    case "local_shell_call":
      readCall(state.calls, sink, item, time);
      break;
    case "function_call_output":
    case "custom_tool_call_output":
    case "local_shell_call_output":
      if (state.inCopiedHistory && asText(item.output)?.startsWith(COPIED_HISTORY_END)) state.inCopiedHistory = false;
      else readCallOutput(state.calls, sink, item, time);
      break;
    case "web_search_call": {
      const { query, queries, url, pattern } = asObject(item.action);
      addCompletedCall(sink, { tool: "web_search", time, input: [queries ?? query, url, pattern] }, "");
    }
  }
}

/** Older files have an event type for each kind; newer ones wrap an item in `item_completed`. */
function readUiItem(context: RecordContext, item: JsonObject): void {
  const { state, sink, time } = context;
  switch (item.type) {
    case "user_message":
    case "UserMessage":
      readPrompt(context, [getContentText(item.message ?? item.content)]);
      break;
    case "agent_message":
    case "AgentMessage":
      readReply(context, item.message ?? item.content);
      break;
    case "agent_reasoning":
    case "agent_reasoning_raw_content":
    case "Reasoning":
      for (const text of [item.text, item.summary_text, item.raw_content].flat()) readReasoning(context, text);
      break;
    case "exec_command_end":
    case "CommandExecution":
      if (item.source === "user_shell") {
        readUserShellCommand(context, getCommandText(item.command), {
          output: getContentText(item.aggregated_output),
          status: getItemStatus(item),
        });
      } else readCommandItem(state.calls, sink, item, time);
      break;
    case "patch_apply_end":
    case "FileChange":
      readPatchItem(state.calls, sink, item, time);
      break;
    case "McpToolCall":
      readMcpItem(state.calls, sink, item, time);
      break;
    case "turn_aborted":
      state.isAfterInterrupt = item.reason === "interrupted";
      break;
    case "thread_name_updated":
      if (item.thread_id === state.session?.id) updateSession(context, { title: asText(item.thread_name) });
  }
}

/** If the header is lost, the session ID comes from the file name. */
function readHeader(header: JsonObject, state: CodexParserState, sink: Sink, path: string): void {
  const { id: fileNameId, part } = parseRolloutFileName(path);
  const id = asText(header.id) ?? fileNameId;
  if (!id) return;
  const { subagent } = asObject(header.source);
  const parent = asText(header.parent_thread_id) ?? asText(asObject(asObject(subagent).thread_spawn).parent_thread_id);
  const project = asText(header.cwd);
  const internalTitle = INTERNAL_SESSION_TITLES.get(asObject(subagent).other ?? subagent);
  state.session = { id, part };
  state.hasProject = project !== undefined;
  state.isSubagent = parent !== undefined && subagent !== "review";
  state.isInternal = internalTitle !== undefined;
  state.startTime = asTime(header.timestamp);
  if (typeof header.subagent_history_start_ordinal === "number")
    state.firstOwnOrdinal = header.subagent_history_start_ordinal;
  sink.selectSession({
    id,
    part,
    parent,
    project,
    branch: asText(asObject(header.git).branch),
    started: state.startTime,
  });
  if (internalTitle)
    sink.selectSession({ id, isInternal: true, title: internalTitle, titleRank: TITLE_RANK.generated });
}

/** An internal session adds no turns, and retracts the prompts and replies that adapter version 1 stored. */
function createRetractingSink(target: Sink): Sink {
  const sink = createForwardingSink(target, () => {});
  sink.addTurn = (turn) => {
    if (turn.role !== "tool") target.addTurn(toRetractedTurn(turn));
  };
  return sink;
}

function parseRecord(record: JsonObject, state: CodexParserState, target: Sink, { path }: Source): void {
  const { type, ordinal } = record;
  const payload = asObject(record.payload);
  if (!state.session) {
    // Early files have no envelope: a bare header, then bare items.
    const bareHeader = type === undefined ? record : {};
    readHeader(type === "session_meta" ? payload : bareHeader, state, target, path);
    if (!state.session || type === "session_meta") return;
  }
  if (typeof ordinal === "number" && ordinal < (state.firstOwnOrdinal ?? 0)) return;

  const sink = state.isInternal ? createRetractingSink(target) : target;
  const time = asTime(record.timestamp) ?? state.startTime;
  const context: RecordContext = { state, sink, time, view: type === "event_msg" ? "ui" : "model" };
  if (type === "response_item") {
    if (asObject(record.metadata).compaction_output !== true) readModelItem(context, payload);
  } else if (type === "event_msg") {
    readUiItem(context, payload.type === "item_completed" ? asObject(payload.item) : payload);
  } else if (type === "compacted") {
    sink.addTurn({ role: "summary", text: getContentText(payload.message).replace(SUMMARY_PREAMBLE, ""), time });
  } else if (type === "session_meta") state.inCopiedHistory ||= payload.id !== state.session.id;
  else if (record.payload === undefined) readModelItem(context, record);
}

export const rolloutRecords: JsonlFormat<CodexParserState> = {
  createState: () => ({ unmatchedHashes: { model: [], ui: [] }, calls: createCallState() }),
  shouldSkipLine: createLinePrefixMatcher(SKIPPED_RECORD, SKIPPED_RECORD_PREFIX_BYTES),
  parseRecord,
};
