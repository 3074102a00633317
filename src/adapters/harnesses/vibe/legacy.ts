/** Parses `messages.jsonl` of Mistral Vibe 2: OpenAI chat messages without times. */
import { basename, dirname } from "node:path";
import type { CallStatus } from "../../../core/turn.ts";
import { asObject, asObjects, asText, getContentText, type JsonObject, tryParseJson } from "../../../lib/json.ts";
import { addResult, addText, findPendingCall, type MessageContext } from "../../formats/messages.ts";
import { createPromptSink, createPromptState, type PromptState } from "../../formats/prompts.ts";
import { getTagContent } from "../../formats/tags.ts";
import { addCompletedCall, beginCall, getExitStatus, type PendingToolCalls } from "../../formats/tool-calls.ts";
import { createJsonlReader } from "../../readers/jsonl.ts";
import type { SourceReader } from "../../types.ts";
import { describeVibeCall, readSessionInfo, TOOLS } from "./session.ts";

interface VibeParserState extends PromptState {
  pendingCalls: PendingToolCalls;
}

const EXIT_CODE_LINE = /\nreturncode: (-?\d+)\s*$/;
/** A result is a `field: value` line for each field, and these repeat the call or are empty. */
const REDUNDANT_SHELL_FIELDS = /^(?:command: [\s\S]*?\n)?stdout: |(?:\nstderr: )?\nreturncode: -?\d+\s*$/g;

function addToolResult(context: MessageContext, message: JsonObject, state: PromptState): void {
  const text = getContentText(message.content);
  const isCancelled = text.startsWith("<user_cancellation>");
  const error = text.startsWith("<tool_error>") ? getTagContent(text, "tool_error") : undefined;
  const isCommand = findPendingCall(context, message.tool_call_id)?.command !== undefined;
  let status: CallStatus | undefined = isCommand ? getExitStatus(EXIT_CODE_LINE.exec(text)?.[1]) : "ok";
  if (isCancelled || error !== undefined) status = "failed";
  const output = error ?? (isCommand ? text.replace(REDUNDANT_SHELL_FIELDS, "") : text);
  addResult(context, message.tool_call_id, { output: isCancelled ? "" : output, status });
  if (isCancelled) state.isAfterInterrupt = true;
}

function addMessage(context: MessageContext, message: JsonObject, state: PromptState): void {
  const { sink, pendingCalls, id } = context;
  const text = getContentText(message.content);
  const { command, output_text, exit_code } = asObject(message.manual_shell);
  if (message.context_boundary === "compaction")
    addText(context, "summary", (getTagContent(text, "compaction_summary") ?? text).trim());
  else if (command) {
    const result = { output: asText(output_text) ?? "", status: getExitStatus(exit_code) };
    addCompletedCall(sink, { id, tool: "bash", command: asText(command) }, result);
  } else if (message.role === "tool") addToolResult(context, message, state);
  else if (message.injected) return;
  else if (message.role === "user") addText(context, "user", asText(message.input_text) ?? text);
  else if (message.role === "assistant") {
    addText(context, "thinking", asText(message.reasoning_content));
    addText(context, "assistant", text);
    for (const call of asObjects(message.tool_calls)) {
      const { name, arguments: args } = asObject(call.function);
      beginCall(sink, pendingCalls, { ...describeVibeCall(String(name), tryParseJson(args)), id: String(call.id) });
    }
  }
}

export const readMessages: SourceReader = (request, target) => {
  const directory = dirname(request.source.path);
  const session = readSessionInfo(directory);
  // A fork, and the continuation of a compacted session, also name a parent.
  const isSubagent = basename(dirname(directory)) === "agents";
  const parentDirectory = dirname(dirname(directory));
  session.parent = isSubagent ? readSessionInfo(parentDirectory).id : undefined;
  target.selectSession(session);
  const readLines = createJsonlReader<VibeParserState>({
    createState: () => ({ ...createPromptState(session), pendingCalls: [] }),
    parseRecord(message, state, sink) {
      const { pendingCalls } = state;
      const id = asText(message.message_id);
      addMessage({ sink: createPromptSink(sink, state), pendingCalls, tools: TOOLS, id }, message, state);
    },
  });
  return readLines(request, target);
};
