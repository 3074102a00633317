/** Parses a Copilot event log, which interleaves the events of the session and of its subagents. */
import { basename, dirname } from "node:path";
import { type SessionInfo, TITLE_RANK } from "../../../core/session.ts";
import { asObject, asObjects, asText, asTime, type JsonObject, tryParseJson } from "../../../lib/json.ts";
import { getCallStatus } from "../../formats/call-status.ts";
import { addCall, addResult, addText, findPendingCall, type MessageContext } from "../../formats/messages.ts";
import { createPromptSink, type PromptState } from "../../formats/prompts.ts";
import type { PendingToolCalls, ToolResult } from "../../formats/tool-calls.ts";
import type { ToolNames } from "../../formats/tool-names.ts";
import { readOptionalYaml } from "../../readers/config-files.ts";
import { createJsonlReader, createLinePrefixMatcher } from "../../readers/jsonl.ts";
import type { Sink, Source } from "../../types.ts";
import { EVENTS_FILE, getWorkspacePath } from "./paths.ts";

const QUESTION_TOOL = "ask_user";
const PLAN_TOOL = "exit_plan_mode";
export const TOOLS: ToolNames = {
  shell: ["bash", "powershell", "local_shell"],
  reads: ["view"],
  changes: ["create", "edit"],
  pathArguments: ["path"],
  questions: [QUESTION_TOOL],
  plans: [PLAN_TOOL],
};

/** System prompts, and the conversation snapshots around a compaction, are most of a log's bytes. */
const SKIPPED_EVENT = /^\{"type":"(?:system|model)\./;
const EVENT_TYPE_BYTES = 16;
const SUMMARY_SECTION_TAG = /^<[a-z_]+>|<\/[a-z_]+>$/gm;
const EXIT_CODE_FOOTER = /<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>$/;
const SUCCESS_FOOTER = /\n?<shellId: \S+ completed with exit code 0>$/;
const ANSWER_OUTPUT = /^User (?:selected|responded):\s*([\s\S]+)/;
const FEEDBACK_OUTPUT = /^(?:The user rejected this tool call|Plan not approved)\. User feedback:([\s\S]+)/;
const PLAN_FEEDBACK_SUFFIX = "Please update the plan based on this feedback and try again.";

interface CopilotParserState extends PromptState {
  sessionId: string;
  project?: string;
  branch?: string;
  /** The subagent whose events are being read, or `sessionId`. */
  agentId?: string;
  /** Two event types can hold the same reasoning text. */
  lastReasoningHash?: string;
  pendingCalls: PendingToolCalls;
}

function readWorkspace({ path }: Source): JsonObject {
  return basename(path) === EVENTS_FILE ? readOptionalYaml(getWorkspacePath(path)) : {};
}

function selectAgent(state: CopilotParserState, sink: Sink, agentId: string, fields?: Partial<SessionInfo>): void {
  const { sessionId, project, branch } = state;
  // A fork copies its subagents' events under the same agent IDs.
  const key = agentId === sessionId ? { id: sessionId } : { id: agentId, identity: sessionId, parent: sessionId };
  sink.selectSession({ ...key, project, branch, ...fields });
  state.agentId = agentId;
}

function addReasoning(context: MessageContext, state: CopilotParserState, text: string | undefined): void {
  if (!text) return;
  const hash = Bun.hash(text).toString(36);
  if (hash !== state.lastReasoningHash) addText(context, "thinking", text);
  state.lastReasoningHash = hash;
}

/** Renames the arguments that hold a question or a plan to the names that `describeCall` reads. */
function addToolCall(context: MessageContext, callId: unknown, tool: unknown, input: unknown): void {
  if (tool !== QUESTION_TOOL && tool !== PLAN_TOOL) {
    addCall(context, callId, tool, input);
    return;
  }
  const { message, summary, ...args } = asObject(tryParseJson(input));
  addCall(context, callId, tool, { question: message, plan: summary, ...args });
}

function parseResult(data: JsonObject, call: PendingToolCalls[number] | undefined): ToolResult {
  const output = asText(asObject(data.result).content) ?? asText(asObject(data.error).message) ?? "";
  const exitCode = asObject(data.shellExecution).exitCode ?? EXIT_CODE_FOOTER.exec(output)?.[1];
  const isError = typeof data.success === "boolean" ? !data.success : undefined;
  const answer = call?.questions && ANSWER_OUTPUT.exec(output)?.[1];
  return {
    output: output.replace(SUCCESS_FOOTER, ""),
    status: getCallStatus(call, isError, exitCode),
    answers: answer ? { 0: answer } : undefined,
    correction: FEEDBACK_OUTPUT.exec(output)?.[1]?.replace(PLAN_FEEDBACK_SUFFIX, "").trim(),
  };
}

function addToolResult(context: MessageContext, data: JsonObject): void {
  const { sink, id, time } = context;
  const call = findPendingCall(context, data.toolCallId);
  for (const fileEdit of asObjects(data.fileEdits)) {
    const path = asText(fileEdit.path);
    // A path in the call's label already has its `file` turn.
    if (path && !call?.label?.includes(basename(path))) {
      sink.addTurn({ id: id && `${id}:${path}`, role: "file", text: path, label: "changed", time });
    }
  }
  addResult(context, data.toolCallId, parseResult(data, call));
}

function parseEvent(event: JsonObject, state: CopilotParserState, sink: Sink): void {
  const data = asObject(event.data);
  const agentId = asText(event.agentId) ?? state.sessionId;
  const isSubagent = agentId !== state.sessionId;
  if (agentId !== state.agentId) selectAgent(state, sink, agentId);
  const context: MessageContext = {
    sink: isSubagent ? sink : createPromptSink(sink, state),
    pendingCalls: state.pendingCalls,
    tools: TOOLS,
    id: asText(event.id),
    time: asTime(event.timestamp),
  };

  switch (event.type) {
    case "session.start":
    case "session.resume":
    case "session.context_changed": {
      if (isSubagent) break;
      const { cwd, branch } = asObject(data.context ?? data);
      state.project = asText(cwd) ?? state.project;
      state.branch = asText(branch) ?? state.branch;
      selectAgent(state, sink, agentId, { started: asTime(data.startTime) });
      break;
    }
    case "subagent.started":
      if (isSubagent) selectAgent(state, sink, agentId, { title: asText(data.agentDescription) });
      break;
    case "user.message":
      if ((data.source ?? "user") === "user" && !data.isAutopilotContinuation && !isSubagent) {
        addText(context, "user", asText(data.content));
      }
      break;
    case "abort":
      state.isAfterInterrupt = true;
      break;
    case "assistant.reasoning":
      addReasoning(context, state, asText(data.content));
      break;
    case "assistant.message":
      addReasoning(context, state, asText(data.reasoningText));
      addText(context, "assistant", asText(data.content));
      for (const call of asObjects(data.toolRequests)) addToolCall(context, call.toolCallId, call.name, call.arguments);
      break;
    case "session.task_complete":
      addText(context, "assistant", asText(data.summary));
      break;
    case "tool.user_requested":
    case "tool.execution_start":
      if (!findPendingCall(context, data.toolCallId))
        addToolCall(context, data.toolCallId, data.toolName, data.arguments);
      break;
    case "tool.execution_complete":
      addToolResult(context, data);
      break;
    case "session.compaction_complete":
      addText(context, "summary", asText(data.summaryContent)?.replace(SUMMARY_SECTION_TAG, "").trim());
      break;
  }
}

export const readEventLog = createJsonlReader<CopilotParserState>({
  createState(source) {
    const { path } = source;
    const { cwd, branch } = readWorkspace(source);
    const sessionId = basename(path) === EVENTS_FILE ? basename(dirname(path)) : basename(path, ".jsonl");
    return { sessionId, project: asText(cwd), branch: asText(branch), pendingCalls: [] };
  },
  shouldSkipLine: createLinePrefixMatcher(SKIPPED_EVENT, EVENT_TYPE_BYTES),
  parseRecord: parseEvent,
  finishRead(state, sink, source) {
    const { name, summary, user_named: isUserNamed } = readWorkspace(source);
    const titleRank = isUserNamed === true ? TITLE_RANK.custom : TITLE_RANK.default;
    selectAgent(state, sink, state.sessionId, { title: asText(name) ?? asText(summary), titleRank });
  },
});
