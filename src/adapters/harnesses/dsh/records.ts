/** Parses a DeepSeek Harness log: a header, then events. */
import { TITLE_RANK } from "../../../core/session.ts";
import {
  asObject,
  asObjects,
  asText,
  asTime,
  getContentText,
  type JsonObject,
  tryParseJson,
} from "../../../lib/json.ts";
import {
  addResult,
  addText,
  findPendingCall,
  listBlockTexts,
  type MessageContext,
  toContentBlocks,
} from "../../formats/messages.ts";
import { createPromptSink, createPromptState, type PromptState } from "../../formats/prompts.ts";
import { describeEditorCall } from "../../formats/text-editor.ts";
import {
  addCompletedCall,
  beginCall,
  buildScopedId,
  getErrorFlagStatus,
  type PendingToolCalls,
  type ToolCall,
  type ToolResult,
} from "../../formats/tool-calls.ts";
import { describeCall, type ToolNames } from "../../formats/tool-names.ts";
import { createJsonlReader, createLinePrefixMatcher } from "../../readers/jsonl.ts";
import type { Sink } from "../../types.ts";

interface DshParserState extends PromptState {
  sessionId?: string;
  /** A subagent's events before this time are a copy of its parent's. */
  ownEventsStart?: number;
  pendingCalls: PendingToolCalls;
}

const TOOLS: ToolNames = {
  shell: ["bash", "pwsh"],
  reads: ["read", "read_image"],
  changes: ["write", "edit"],
  pathArguments: ["file_path", "path"],
  questions: ["ask_user_question"],
  plans: ["exit_plan_mode"],
};
/** A `fallback` title is only the start of the first prompt. */
const TITLE_RANKS = new Map<unknown, number>([
  ["user", TITLE_RANK.custom],
  ["provider", TITLE_RANK.generated],
]);
const SKIPPED_RECORD = /^\{"type":"(?:request\/|assistant\/chunk"|[a-z-]+-chunks")/;
const SKIPPED_RECORD_PREFIX_BYTES = 32;
/** A command that succeeded has no such line. */
const FAILURE_LINE = /(?:^|\n)\[(?:exit code: (?!0\])|timed out|killed by signal).*\]$/;
const BACKGROUND_PREFIX = "started background ";

function describeDshCall({ name, arguments: args }: JsonObject): ToolCall {
  const tool = asText(name) ?? "tool";
  const input = tryParseJson(args) ?? args;
  return tool === "str_replace_editor" ? describeEditorCall(tool, input) : describeCall(TOOLS, tool, input);
}

function parseResult(
  { content, isError }: JsonObject,
  call: ToolCall | PendingToolCalls[number] | undefined,
): ToolResult {
  const output = getContentText(content);
  if (call?.command && FAILURE_LINE.test(output)) return { output, status: "failed" };
  if (call?.command && output.startsWith(BACKGROUND_PREFIX)) return { output };
  const answers = asObjects(call?.questions && asObject(tryParseJson(output)).answers);
  return {
    output,
    status: getErrorFlagStatus(isError),
    answers: Object.fromEntries(answers.map(({ id, selected, custom }) => [id, [selected, custom].flat()])),
  };
}

function addEvent(context: MessageContext, type: unknown, data: JsonObject, state: PromptState): void {
  const { sink, pendingCalls, time } = context;
  const message = asObject(data.message);
  switch (type) {
    case "user/message":
      if (asObject(data.source).kind === "user")
        addText({ ...context, id: asText(data.id) }, "user", getContentText(data.content));
      break;
    case "assistant/message": {
      const blocks = toContentBlocks(message.content);
      const messageContext = { ...context, id: asText(message.id) };
      addText(messageContext, "thinking", listBlockTexts(blocks, "reasoning", "text").join("\n"));
      addText(messageContext, "assistant", listBlockTexts(blocks, "text").join("\n"));
      break;
    }
    case "tool/call":
      beginCall(sink, pendingCalls, {
        ...describeDshCall(data),
        id: buildScopedId(`${data.turn}.${data.step}`, String(data.callId)),
        time,
      });
      break;
    case "tool/result": {
      // Older formats wrap the result in a block.
      const result = asObjects(message.content).find((block) => block.type === "tool-result") ?? message;
      const callId = result.toolCallId ?? asObject(message.source).callId;
      addResult(context, callId, parseResult(result, findPendingCall(context, callId)));
      break;
    }
    // A call that a `run_code` script made.
    case "tool/ptc-dispatch":
    case "tool/code-dispatch": {
      const call = { ...describeDshCall(data), id: asText(data.subCallId), time };
      addCompletedCall(sink, call, parseResult(data, call));
      break;
    }
    case "compaction/summary":
      addText(context, "summary", getContentText(data.summary));
      break;
    case "turn/end":
      if (asObject(asObject(data.reason).reason).kind === "user") state.isAfterInterrupt = true;
  }
}

function parseHeader(header: JsonObject, state: DshParserState, sink: Sink): void {
  state.sessionId = asText(header.id);
  if (!state.sessionId) return;
  // A fork also has a `parentSession`.
  const parent = header.origin === "subagent" ? asText(header.parentSession) : undefined;
  const session = { id: state.sessionId, parent, project: asText(header.cwd), started: asTime(header.createdAt) };
  sink.selectSession(session);
  Object.assign(state, createPromptState(session));
  if (parent && (header.isSeeded || header.seedLength)) state.ownEventsStart = session.started;
}

function parseRecord(record: JsonObject, state: DshParserState, sink: Sink): void {
  if (record.type === "session") parseHeader(record, state, sink);
  const { sessionId, pendingCalls, ownEventsStart = 0 } = state;
  const time = asTime(record.time);
  // Any other `surfaceOp` replaces earlier events with a shortened copy.
  if (!sessionId || (record.surfaceOp ?? "append") !== "append" || (time ?? ownEventsStart) < ownEventsStart) return;
  const data = asObject(record.data);
  const titleRank = record.type === "session/title" ? TITLE_RANKS.get(asObject(data.source).kind) : undefined;
  if (titleRank) sink.selectSession({ id: sessionId, title: asText(data.title), titleRank });
  else addEvent({ sink: createPromptSink(sink, state), pendingCalls, tools: TOOLS, time }, record.type, data, state);
}

export const readSession = createJsonlReader<DshParserState>({
  createState: () => ({ pendingCalls: [] }),
  shouldSkipLine: createLinePrefixMatcher(SKIPPED_RECORD, SKIPPED_RECORD_PREFIX_BYTES),
  parseRecord,
});
