/** Parses the `history` array of a Continue session. */
import type { CallStatus } from "../../../core/turn.ts";
import { asObject, asObjects, asText, getContentText, type JsonObject } from "../../../lib/json.ts";
import { addText, buildCall, type MessageContext } from "../../formats/messages.ts";
import { createPromptSink, type PromptState } from "../../formats/prompts.ts";
import { addCompletedCall, type ToolResult } from "../../formats/tool-calls.ts";
import type { ToolNames } from "../../formats/tool-names.ts";
import type { Sink } from "../../types.ts";

const TOOLS: ToolNames = {
  shell: ["Bash", "run_terminal_command"],
  reads: ["Read", "read_file"],
  changes: [
    "Write",
    "Edit",
    "MultiEdit",
    "create_new_file",
    "edit_existing_file",
    "single_find_and_replace",
    "multi_edit",
  ],
  pathArguments: ["filepath", "file_path"],
  questions: ["AskQuestion"],
};
const ANSWER_OUTPUT = /^User (?:selected option \d+|provided custom answer|answered): "([\s\S]*)"$/;

function getStatus(callState: JsonObject): CallStatus | undefined {
  if (callState.status === "errored") return "failed";
  if (callState.status !== "done") return undefined;
  // The editor marks a call `done` whatever its exit code, and describes the outcome in the output item.
  const outcome = asText(asObjects(callState.output)[0]?.status) ?? "";
  if (/^Command (?:failed|timed out)/.test(outcome)) return "failed";
  return outcome === "" || outcome === "Command completed" ? "ok" : undefined;
}

function parseResult(callState: JsonObject): ToolResult {
  const output = asObjects(callState.output)
    .flatMap((item) => asText(item.content) ?? [])
    .join("\n");
  return { output, status: getStatus(callState), edits: callState.status === "canceled" ? [] : undefined };
}

/** A call is stored in the message and again, with its output, in a call state. Either may be missing. */
function listCallStates(item: JsonObject, message: JsonObject): JsonObject[] {
  const callStates = asObjects(item.toolCallStates ?? [item.toolCallState]);
  const statelessCalls = asObjects(message.toolCalls).filter(
    (call) => !callStates.some(({ toolCallId }) => toolCallId === call.id),
  );
  return [...callStates, ...statelessCalls.map((toolCall) => ({ toolCall }))];
}

/** The editor repeats each output in a `tool` message, which is used only if `callState` has none. */
function addCallState(context: MessageContext, callState: JsonObject, toolMessageTexts: Map<unknown, string>): void {
  const toolCall = asObject(callState.toolCall);
  const { name, arguments: rawArguments } = asObject(toolCall.function);
  const callId = callState.toolCallId ?? toolCall.id;
  const call = buildCall(context, callId, asText(name)?.replace(/^builtin_/, ""), callState.parsedArgs ?? rawArguments);
  const result = parseResult(callState);
  const answer = call.questions && ANSWER_OUTPUT.exec(result.output)?.[1];
  const output = result.output || (toolMessageTexts.get(callId) ?? "");
  addCompletedCall(context.sink, call, { ...result, output, answers: answer ? { 0: answer } : undefined });
}

/** Returns the text of each `tool` message that directly follows `history[index]`, by call ID. */
function getToolMessageTexts(history: JsonObject[], index: number): Map<unknown, string> {
  const texts = new Map<unknown, string>();
  for (let nextIndex = index + 1; nextIndex < history.length; nextIndex++) {
    const { role, toolCallId, content } = asObject(history[nextIndex]?.message);
    if (role !== "tool") break;
    texts.set(toolCallId, getContentText(content));
  }
  return texts;
}

export function parseHistory(history: JsonObject[], sink: Sink): void {
  const promptState: PromptState = {};
  const sessionContext: MessageContext = { sink: createPromptSink(sink, promptState), pendingCalls: [], tools: TOOLS };
  for (const [index, item] of history.entries()) {
    const message = asObject(item.message);
    const context = { ...sessionContext, id: asText(message.id) };
    const { role } = message;
    const summary = asText(item.conversationSummary);
    const text = getContentText(message.content);
    if (role === "user" || role === "thinking") addText(context, role, text);
    else if (role === "assistant") {
      addText(context, "thinking", asText(asObject(item.reasoning).text));
      if (text !== summary) addText(context, "assistant", text);
      const toolMessageTexts = getToolMessageTexts(history, index);
      for (const callState of listCallStates(item, message)) {
        addCallState(context, callState, toolMessageTexts);
        if (callState.status === "canceled") promptState.isAfterInterrupt = true;
      }
    }
    addText(context, "summary", summary);
  }
}
