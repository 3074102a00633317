/** Converts Claude Code's `user`, `assistant` and `attachment` records into turns. */
import { TITLE_RANK } from "../../../core/session.ts";
import { isTaskPrompt } from "../../../core/title.ts";
import type { Turn } from "../../../core/turn.ts";
import { asObject, asObjects, asText, getContentText, type JsonObject } from "../../../lib/json.ts";
import { toContentBlocks } from "../../formats/messages.ts";
import { takeCorrectionLabel } from "../../formats/prompts.ts";
import { toRetractedTurn } from "../../formats/sinks.ts";
import { getTagContent, getUnescapedTagContent, startsWithAny } from "../../formats/tags.ts";
import { beginCall, endCall } from "../../formats/tool-calls.ts";
import { describeCall, type ToolNames } from "../../formats/tool-names.ts";
import type { Sink } from "../../types.ts";
import {
  markReplied,
  removeEmittedPrompts,
  removeQueuedText,
  removeRepeatedPrompt,
  takeQueuedTurns,
} from "./prompt-queue.ts";
import { type ClaudeParserState, updateSession } from "./state.ts";
import {
  extractApprovedPlan,
  extractCompactionSummary,
  extractTeammateTask,
  extractUserText,
  isCompactionSummary,
  isInterruptMarker,
  isRetractedText,
} from "./text.ts";
import { parseToolResult } from "./tool-results.ts";

/** One message record being converted. */
export interface RecordContext {
  record: JsonObject;
  state: ClaudeParserState;
  sink: Sink;
  path: string;
  tools: ToolNames;
  uuid?: string;
  time?: number;
  /** The number of turn IDs derived from `uuid` so far. */
  turnCount: number;
}

const MAX_BUFFERED_TURNS = 4;
/** Early results are stored in the cursor, which must stay small. The result of an edit is within this length. */
const MAX_EARLY_RESULT_CHARS = 4096;
const MAX_EARLY_RESULTS = 4;

function flushBufferedTurns({ state, sink }: RecordContext): void {
  if (!state.bufferedTurns) return;
  for (const turn of state.bufferedTurns) sink.addTurn(turn);
  state.bufferedTurns = undefined;
}

/** A record's first turn takes its `uuid`, by which old titles and forks refer to it. */
function createTurn(context: RecordContext, role: Turn["role"], text: string, label?: string): Turn {
  const { uuid, time } = context;
  const index = context.turnCount++;
  return { id: uuid && index > 0 ? `${uuid}:${index}` : uuid, role, text, time, label };
}

function emitTurn(context: RecordContext, role: Turn["role"], text: string | undefined, label?: string): void {
  if (!text) return;
  const turn = createTurn(context, role, text, label);
  const { bufferedTurns } = context.state;
  if (!bufferedTurns) context.sink.addTurn(turn);
  else if (bufferedTurns.push(turn) > MAX_BUFFERED_TURNS) flushBufferedTurns(context);
}

function retractUserTurn(context: RecordContext, text: string): void {
  context.sink.addTurn(toRetractedTurn(createTurn(context, "user", text)));
}

export function emitQueuedPrompts(state: ClaudeParserState, sink: Sink, stage: "isSent" | "hasReply"): void {
  for (const turn of takeQueuedTurns(state.promptQueue, stage)) sink.addTurn(turn);
}

function readToolUse(context: RecordContext, block: JsonObject): void {
  const { state, sink, time, uuid } = context;
  const call = describeCall(context.tools, asText(block.name) ?? "tool", asObject(block.input));
  flushBufferedTurns(context);
  const id = asText(block.id) ?? uuid ?? "";
  beginCall(sink, state.pendingCalls, { ...call, id, time });
  const earlyResult = state.earlyResults?.find(([callId]) => callId === id);
  if (!earlyResult) return;
  endCall(sink, state.pendingCalls, id, earlyResult[1]);
  state.earlyResults = state.earlyResults?.filter((entry) => entry !== earlyResult);
}

export function readAssistantRecord(context: RecordContext): void {
  const { record, state } = context;
  const { content, model } = asObject(record.message);
  if (record.isApiErrorMessage === true || model === "<synthetic>") return;
  state.isAfterInterrupt = undefined;
  markReplied(state.promptQueue);
  for (const block of toContentBlocks(content)) {
    if (block.type === "text") emitTurn(context, "assistant", asText(block.text));
    else if (block.type === "thinking") emitTurn(context, "thinking", asText(block.thinking));
    else if (block.type === "tool_use") readToolUse(context, block);
  }
}

function readToolResult(context: RecordContext, block: JsonObject): void {
  const { record, state, sink, path, uuid, time } = context;
  const callId = asText(block.tool_use_id) ?? uuid ?? "";
  const isQuestion = state.pendingCalls.some(({ id, questions }) => id === callId && questions);
  const result = parseToolResult(block, asObject(record.toolUseResult), path, isQuestion);
  if (result.output.length <= MAX_EARLY_RESULT_CHARS && !state.pendingCalls.some(({ id }) => id === callId)) {
    state.earlyResults = [...(state.earlyResults ?? []).slice(1 - MAX_EARLY_RESULTS), [callId, result]];
  }
  endCall(sink, state.pendingCalls, callId, result, time);
  if (result.isRejected) state.isAfterInterrupt = true;
  const reason = result.rejectionReason;
  if (reason?.isTyped) emitTurn(context, "user", reason.text, "correction");
  else if (reason) retractUserTurn(context, reason.text);
}

/** Titles the main session with a task that the user did not type, unless an earlier task exists. */
function setTaskTitle({ state, sink }: RecordContext, title: string | undefined): void {
  if (!title || state.hasTask || state.agentId) return;
  state.hasTask = true;
  updateSession(state, sink, { title, titleRank: TITLE_RANK.prompt });
}

/** A subagent's prompts were written by its parent, whose call contains them. The first becomes the title. */
function readSubagentPrompt({ record, state, sink }: RecordContext, prompt: string): void {
  if (record.parentUuid) return;
  if (prompt === "Warmup") state.isIgnored = state.fileAgentId !== undefined;
  else updateSession(state, sink, { title: prompt, titleRank: TITLE_RANK.prompt });
}

function readPrompt(context: RecordContext, prompt: string): void {
  const { record, state, sink } = context;
  if (record.type === "attachment") {
    if (removeRepeatedPrompt(state.promptQueue, prompt)) return;
  } else {
    emitQueuedPrompts(state, sink, "isSent");
    removeEmittedPrompts(state.promptQueue);
  }
  emitTurn(context, "user", prompt, takeCorrectionLabel(state, prompt));
  state.hasTask ||= isTaskPrompt(prompt);
}

/** Reads text in the main session that has no marker of another origin. */
function readUnmarkedText(context: RecordContext, text: string, firstBlock: string): void {
  const plan = extractApprovedPlan(firstBlock, "planContent" in context.record);
  if (plan) {
    emitTurn(context, "assistant", plan, "plan");
    setTaskTitle(context, /[^\s#].*/.exec(plan)?.[0]);
  } else if (isRetractedText(text)) retractUserTurn(context, text);
  else if (isCompactionSummary(text)) emitTurn(context, "summary", extractCompactionSummary(text));
  else readPrompt(context, text);
}

/** Reads text stored under the user's role: a prompt, a `!` command or its output, or a task notification. */
function readUserText(context: RecordContext, content: unknown, originKind: unknown): void {
  const { state, sink, uuid = "", time } = context;
  const blocks = toContentBlocks(content).flatMap((block) => asText(block.text) ?? []);
  const [firstBlock = ""] = blocks;
  if (blocks.some(isInterruptMarker)) state.isAfterInterrupt = true;
  setTaskTitle(context, extractTeammateTask(firstBlock));

  const text = blocks.map(extractUserText).filter(Boolean).join("\n");
  if (text === "") return;
  if (text.startsWith("<task-notification>")) {
    emitTurn(
      context,
      "tool",
      getUnescapedTagContent(text, "result"),
      getUnescapedTagContent(text, "summary") || "Agent",
    );
  } else if (text.startsWith("<bash-input>")) {
    state.userShellCallId = uuid;
    beginCall(sink, state.pendingCalls, { id: uuid, tool: "Bash", time, command: getTagContent(text, "bash-input") });
  } else if (startsWithAny(text, ["<bash-stdout>", "<bash-stderr>"])) {
    const output =
      `${getUnescapedTagContent(text, "bash-stdout")}\n${getUnescapedTagContent(text, "bash-stderr")}`.trim();
    endCall(sink, state.pendingCalls, state.userShellCallId ?? uuid, output, time);
    state.userShellCallId = undefined;
  } else if (originKind === "human" || (originKind === undefined && !state.agentId)) {
    readUnmarkedText(context, text, firstBlock);
  } else if (state.agentId) readSubagentPrompt(context, text);
}

export function readUserRecord(context: RecordContext): void {
  const { record } = context;
  const { content } = asObject(record.message);
  flushBufferedTurns(context);
  for (const block of asObjects(content)) {
    if (block.type === "tool_result") readToolResult(context, block);
  }
  if (record.isCompactSummary === true) emitTurn(context, "summary", extractCompactionSummary(getContentText(content)));
  else if (record.isMeta !== true) readUserText(context, content, asObject(record.origin).kind);
}

/** A prompt typed while the agent is busy gets an attachment in place of a `user` record. */
export function readAttachmentRecord(context: RecordContext): void {
  const { type, prompt, commandMode = "prompt", origin, isMeta } = asObject(context.record.attachment);
  if (type !== "queued_command") return;
  const originKind = commandMode === "prompt" ? asObject(origin).kind : commandMode;
  if (isMeta !== true) readUserText(context, prompt, originKind);
  // The queue does not record the origin of its entries.
  if (isMeta === true || (originKind ?? "human") !== "human")
    removeQueuedText(context.state.promptQueue, getContentText(prompt));
}
