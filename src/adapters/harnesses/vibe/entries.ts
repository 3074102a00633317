/** Converts the history entries of Mistral Vibe 3 into turns. An `effect` is a tool call together with its result. */
import type { CallStatus } from "../../../core/turn.ts";
import { asObject, asText, asTime, getContentText, type JsonObject } from "../../../lib/json.ts";
import { parseAnswerList } from "../../formats/answers.ts";
import type { PromptState } from "../../formats/prompts.ts";
import { addCompletedCall, getExitStatus, type ToolCall, type ToolResult } from "../../formats/tool-calls.ts";
import type { Sink } from "../../types.ts";
import { describeVibeCall } from "./session.ts";

const EFFECT_STATUSES = new Map<unknown, CallStatus>([
  ["completed", "ok"],
  ["failed", "failed"],
  ["skipped", "failed"],
  ["cancelled", "failed"],
]);
const AGENT_MESSAGE_HEADER = /^Agent (?:task|message|result) from [^\n]+:\n/;

function parseEffectState(call: ToolCall, effectState: JsonObject): ToolResult {
  const { content, structured_content } = asObject(effectState.output);
  const fields = asObject(structured_content ?? effectState.output);
  const texts = [fields.stdout, fields.stderr, fields.content, asObject(effectState.error).message, effectState.reason];
  const output = texts.flatMap((text) => asText(text) ?? []).join("\n");
  return {
    output: output || getContentText(content) || getContentText(effectState.outputText),
    status: getExitStatus(fields.returncode) ?? EFFECT_STATUSES.get(effectState.status),
    answers: call.questions && parseAnswerList(fields.answers),
  };
}

export function addEntry(entry: JsonObject, state: PromptState, sink: Sink): void {
  const id = asText(entry.id);
  const time = asTime(entry.createdAt);
  const text = asText(entry.text) ?? getContentText(entry.content);
  if (entry.type === "effect") {
    const { toolName, input } = asObject(entry.detail);
    const effectState = asObject(entry.state);
    const call = { ...describeVibeCall(asText(toolName) ?? "tool", input), id, time };
    addCompletedCall(sink, call, parseEffectState(call, effectState));
    if (effectState.status === "cancelled" || effectState.status === "skipped") state.isAfterInterrupt = true;
  } else if (entry.type === "reasoning") sink.addTurn({ id, role: "thinking", text, time });
  else if (entry.kind === "summary")
    sink.addTurn({ id, role: "summary", text: asText(asObject(entry.details).summary) ?? "", time });
  else if (entry.role === "assistant") sink.addTurn({ id, role: "assistant", text, time });
  else if (entry.role === "user" && state.taskSession)
    sink.addTurn({ id, role: "user", text: text.replace(AGENT_MESSAGE_HEADER, ""), time });
  else if (entry.role === "user" && entry.source !== "harness" && !AGENT_MESSAGE_HEADER.test(text))
    sink.addTurn({ id, role: "user", text, time });
}
