/**
 * Parses the messages of opencode and its fork Kilo. An upgrade copies a session into the next storage schema and
 * keeps message and call IDs but not part IDs, so a text turn's ID is its message's plus its index within its role.
 */
import { isSelfInvocation } from "../../../core/self-invocation.ts";
import { asObject, asObjects, asText, getContentText, type JsonObject } from "../../../lib/json.ts";
import { getCallStatus } from "../../formats/call-status.ts";
import { createPromptSink, type PromptState } from "../../formats/prompts.ts";
import { isHarkScript } from "../../formats/scripts.ts";
import { stripTags } from "../../formats/tags.ts";
import {
  addCompletedCall,
  buildScopedId,
  getExitStatus,
  type ToolCall,
  type ToolResult,
} from "../../formats/tool-calls.ts";
import { describeCall, type ToolNames } from "../../formats/tool-names.ts";
import type { Sink } from "../../types.ts";

export interface OpencodeMessage {
  id: string;
  /** The `type` column of the 2.x tables. Earlier schemas have `data.role` instead. */
  type?: unknown;
  time?: number;
  data: JsonObject;
  parts: JsonObject[];
}

const TOOLS: ToolNames = {
  shell: ["bash", "shell", "background_process"],
  reads: ["read"],
  changes: ["edit", "write", "multiedit"],
  pathArguments: ["filePath", "file_path", "path"],
  questions: ["question"],
};
const SCRIPT_TOOL = "execute";
/** Kilo's own search of past sessions, whose output quotes other transcripts. */
const RECALL_TOOL = "kilo_local_recall";

const PLACEHOLDER_TITLE = /^(?:New|Child) session - \d{4}-/;
const SUBAGENT_PREAMBLE = /^You are a subagent spawned by another session\.\s*/;
const MISSING_ATTACHMENT_NOTICE = /^\[Attachment unavailable after migration: .*\]$/gm;
const READ_OUTPUT_HEADER = /^<path>.*<\/path>\s*<type>\w+<\/type>\s*/;
const FEEDBACK_ERROR =
  /The user rejected permission to use this specific tool call with the following feedback: ([\s\S]+)/;

export function parseTitle(value: unknown): string | undefined {
  const title = asText(value);
  return title && !PLACEHOLDER_TITLE.test(title) ? title : undefined;
}

/** `opencode run` quotes an argument that contains a space. */
function unquoteArgument(text: string): string {
  const body = text.slice(1, -1);
  const isQuoted = text.startsWith('"') && text.endsWith('"') && body.includes(" ") && !/(?<!\\)"/.test(body);
  return isQuoted ? body.replaceAll('\\"', '"') : text;
}

const isVisibleText = (part: JsonObject): boolean =>
  part.type === "text" && part.synthetic !== true && part.ignored !== true;
const getVisibleText = ({ parts }: OpencodeMessage): string => getContentText(parts.filter(isVisibleText));

function addPrompt(sink: Sink, message: OpencodeMessage): void {
  const text = (asText(message.data.text) ?? getVisibleText(message))
    .replace(SUBAGENT_PREAMBLE, "")
    .replace(MISSING_ATTACHMENT_NOTICE, "")
    .trim();
  sink.addTurn({ id: message.id, role: "user", text: unquoteArgument(text), time: message.time });
}

function parseResult(state: JsonObject, call: ToolCall): ToolResult {
  const { exit, answers } = asObject(state.metadata);
  const error = asText(state.error) ?? asText(asObject(state.error).message);
  const output = [asText(state.output) ?? getContentText(state.content), error].filter(Boolean).join("\n");
  const isFinished = state.status === "completed" || state.status === "error";
  return {
    // A nested AGENTS.md is appended to the output of `read`.
    output: call.tool === "read" ? stripTags(output, "system-reminder").replace(READ_OUTPUT_HEADER, "") : output,
    status: isFinished ? getCallStatus(call, state.status === "error", exit) : undefined,
    answers: call.questions && Array.isArray(answers) ? Object.fromEntries(answers.entries()) : undefined,
    correction: FEEDBACK_ERROR.exec(error ?? "")?.[1],
  };
}

/** `metadata.toolCalls` lists the calls that the script made, including those whose name it computed. */
function isSelfInvocationScript({ input, metadata }: JsonObject): boolean {
  const nestedCalls = asObjects(asObject(metadata).toolCalls);
  return isHarkScript(input) || nestedCalls.some(({ tool }) => isSelfInvocation({ tool: asText(tool) ?? "" }));
}

function addToolPart(sink: Sink, message: OpencodeMessage, part: JsonObject, partIndex: number): void {
  const { time } = message;
  const tool = asText(part.tool) ?? asText(part.name) ?? "tool";
  const id = buildScopedId(message.id, asText(part.callID) ?? asText(part.id) ?? `${partIndex}`);
  const state = asObject(part.state);
  const call = describeCall(TOOLS, tool, state.input);
  const result = parseResult(state, call);
  if (tool === RECALL_TOOL)
    sink.addTurn({ id, role: "tool", label: tool, text: result.output, time, isSelfInvocation: true });
  else
    addCompletedCall(
      sink,
      { ...call, id, time, isSelfInvocation: tool === SCRIPT_TOOL && isSelfInvocationScript(state) },
      result,
    );
}

function addReply(sink: Sink, message: OpencodeMessage): void {
  const countsByRole = { assistant: 0, thinking: 0 };
  for (const [index, part] of message.parts.entries()) {
    const text = asText(part.text);
    if (part.type === "tool") addToolPart(sink, message, part, index);
    else if (text?.trim() && (isVisibleText(part) || part.type === "reasoning")) {
      const role = part.type === "reasoning" ? "thinking" : "assistant";
      sink.addTurn({ id: `${message.id}:${role}:${countsByRole[role]++}`, role, text, time: message.time });
    }
  }
}

export function parseMessage(message: OpencodeMessage, promptState: PromptState, target: Sink): void {
  const { id, time, data } = message;
  const sink = createPromptSink(target, promptState);
  const type = message.type ?? data.role;
  if (type === "user") addPrompt(sink, message);
  else if (type === "assistant" && data.summary === true) {
    // 2.x stores this summary under the ID of the message that requested it.
    sink.addTurn({
      id: `${asText(data.parentID) ?? id}:summary`,
      role: "summary",
      text: getVisibleText(message),
      time,
    });
  } else if (type === "assistant") {
    addReply(sink, message);
    if (asObject(data.error).name === "MessageAbortedError") promptState.isAfterInterrupt = true;
  } else if (type === "compaction") {
    sink.addTurn({ id: `${id}:summary`, role: "summary", text: asText(data.summary) ?? "", time });
  } else if (type === "shell") {
    const output = asText(asObject(data.output).output) ?? asText(data.output) ?? "";
    addCompletedCall(
      sink,
      { id, tool: "shell", command: asText(data.command), time },
      { output, status: getExitStatus(data.exit) },
    );
  }
}
