/**
 * Converts a Gemini chat into turns. Replaying its edits would give the model's last context instead of the history,
 * so removals and rewinds are ignored, and every message ever written is kept.
 */
import { type SessionInfo, TITLE_RANK } from "../../../core/session.ts";
import type { Role } from "../../../core/turn.ts";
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
  getReplyText,
  getThoughtText,
  listFunctionCalls,
  listFunctionResponses,
  parseFunctionResponse,
  stripReferencedFiles,
  toParts,
} from "../../formats/gemini-parts.ts";
import { type PromptState, takeCorrectionLabel } from "../../formats/prompts.ts";
import { startsWithAny, stripTags } from "../../formats/tags.ts";
import { addCompletedCall, getExitStatus, type ToolCall, type ToolResult } from "../../formats/tool-calls.ts";
import { describeCall, type ToolNames } from "../../formats/tool-names.ts";
import { InvalidRecordError } from "../../readers/jsonl.ts";
import type { Sink } from "../../types.ts";

/** What the chat's path says about its session. */
type ChatLocation = Pick<SessionInfo, "project" | "parent">;

interface GeminiParserState extends ChatLocation, PromptState {
  sink: Sink;
  sessionId?: string;
  hasTaskTitle?: boolean;
  messageIds: Set<unknown>;
  callsById: Map<string, ToolCall | "completed">;
  /** A compression repeats the latest messages under new IDs, so only their text identifies the copies. */
  textHashes: Set<number | bigint>;
  inCopiedHistory?: boolean;
}

const SHELL_TOOL = "run_shell_command";
const TOOL_NAMES: ToolNames = {
  shell: [SHELL_TOOL],
  reads: ["read_file", "read_many_files"],
  changes: ["replace", "write_file"],
  pathArguments: ["file_path", "absolute_path", "include", "paths"],
  questions: ["ask_user"],
};
const INJECTED_PREFIXES = ["<session_context>", "<loaded_context>", "<hook_context>", "[System: "];
const BUILT_IN_PROMPTS = new Set(["Please continue.", "System: Please continue."]);
const INTERRUPTED_REPLY = "[The previous response was interrupted before it completed.]";
const BUILT_IN_REPLIES = new Set([
  "Got it. Thanks for the additional context!",
  "Got it. Thanks for the context!",
  INTERRUPTED_REPLY,
]);
const CANCELLATION_NOTICE = "Request cancelled.";
const STATE_SNAPSHOT = /^(?:<scratchpad>[\s\S]*?<\/scratchpad>\s*)?<state_snapshot>([\s\S]*)/;
const SNAPSHOT_SECTION_TAG = /<\/?[a-z]+(?:_[a-z]+)+>/g;
const USER_SHELL_COMMAND =
  /^I ran the following shell command:\n```\w*\n([\s\S]*?)\n```\n\nThis produced the following result:\n```\n([\s\S]*?)\n?```$/;
const OUTPUT_PREFIX = /^(?:Output too large\. .*\n+)?(?:<untrusted_context>\n?)?(?:Output: (?:\(empty\))?)?/;
const OUTPUT_SUFFIX = /\nProcess Group PGID: \d+|\n?<\/untrusted_context>$/g;
/** The last lines of a command's result. Current versions omit the exit code if it is 0. */
const EXIT_CODE_TRAILER = /\nExit Code: (\S+)(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*\s*$/;
const UNFINISHED_COMMAND = /^Command (?:was (?:automatically )?cancelled|moved to background|is running in background)/;
const PLAN_FEEDBACK = /^Plan rejected\. User feedback: ([\s\S]*?)\n\nThe plan is stored at:/;

function buildCall(storedCall: JsonObject, id: string, messageTime?: number): ToolCall {
  const call = describeCall(TOOL_NAMES, asText(storedCall.name) ?? "tool", asObject(storedCall.args));
  return { ...call, id, time: asTime(storedCall.timestamp) ?? messageTime };
}

function parseResult(call: ToolCall, response: JsonObject): ToolResult {
  const result = parseFunctionResponse(response);
  // A hook's text follows the exit code, and would hide it.
  result.output = stripTags(result.output, "hook_context").replace(OUTPUT_PREFIX, "").replace(OUTPUT_SUFFIX, "");
  // The shell tool itself succeeds whatever the command's exit code.
  if (call.command && result.status === "ok") {
    const exitCode = EXIT_CODE_TRAILER.exec(result.output)?.[1] ?? 0;
    result.status = UNFINISHED_COMMAND.test(result.output) ? undefined : getExitStatus(exitCode);
  }
  if (call.questions) result.answers = asObject(asObject(tryParseJson(result.output)).answers);
  if (call.tool === "exit_plan_mode") result.correction = PLAN_FEEDBACK.exec(result.output)?.[1];
  return result;
}

function completeCall(state: GeminiParserState, id: string, call: ToolCall, response: JsonObject): void {
  addCompletedCall(state.sink, call, parseResult(call, response));
  state.callsById.set(id, "completed");
}

/** A call is written several times as it runs, and its `result` may also contain the results of its siblings. */
function readCall(state: GeminiParserState, storedCall: JsonObject, id: string, time?: number): void {
  if (storedCall.status === "cancelled") state.isAfterInterrupt = true;
  if (state.callsById.get(id) === "completed") return;
  const call = buildCall(storedCall, id, time);
  const response = listFunctionResponses(toParts(storedCall.result)).find((candidate) => (candidate.id ?? id) === id);
  if (response) completeCall(state, id, call, response);
  else if (!state.callsById.has(id)) {
    addCompletedCall(state.sink, call, "");
    state.callsById.set(id, call);
  }
}

/** Returns false if `text` is one of a compression's copies. The first new prompt ends the copies. */
function registerText(state: GeminiParserState, role: Role, text: string): boolean {
  const hash = Bun.hash(role + text);
  if (state.textHashes.has(hash)) return !state.inCopiedHistory;
  state.textHashes.add(hash);
  if (role === "user") state.inCopiedHistory = false;
  return true;
}

function extractUserText(content: unknown): string {
  const texts = toParts(content).map((part) => stripTags(getContentText(part.text), "hook_context"));
  return stripReferencedFiles(texts.filter((text) => text && !startsWithAny(text, INJECTED_PREFIXES)).join("\n"));
}

function readPrompt(state: GeminiParserState, text: string, id?: string, time?: number): void {
  const { sink, sessionId } = state;
  if (!state.parent) {
    sink.addTurn({ id, role: "user", text, time, label: takeCorrectionLabel(state, text) });
  } else if (sessionId && !state.hasTaskTitle) {
    // A subagent's prompt was written by its parent, whose call contains it.
    state.hasTaskTitle = true;
    sink.selectSession({ id: sessionId, title: text, titleRank: TITLE_RANK.prompt });
  }
}

function readUserMessage(state: GeminiParserState, message: JsonObject, id?: string, time?: number): void {
  const { sink } = state;
  for (const response of listFunctionResponses(toParts(message.content))) {
    const callId = asText(response.id);
    if (!callId) continue;
    const call = state.callsById.get(callId) ?? buildCall(response, callId, time);
    if (call !== "completed") completeCall(state, callId, call, response);
  }

  const sentText = extractUserText(message.content);
  const text = extractUserText(message.displayContent) || sentText;
  if (text === "" || BUILT_IN_PROMPTS.has(text) || !registerText(state, "user", sentText)) return;
  const snapshot = STATE_SNAPSHOT.exec(text)?.[1];
  const [, command, output = ""] = USER_SHELL_COMMAND.exec(text) ?? [];
  if (snapshot) {
    sink.addTurn({ id, role: "summary", text: snapshot.replace(SNAPSHOT_SECTION_TAG, "").trim(), time });
    state.inCopiedHistory = true;
  } else if (command) addCompletedCall(sink, { id, tool: SHELL_TOOL, command, time }, output);
  else readPrompt(state, text, id, time);
}

function readReply(state: GeminiParserState, message: JsonObject, id?: string, time?: number): void {
  if (state.inCopiedHistory && message.model === undefined) return;
  const { sink } = state;
  const parts = toParts(message.content);
  const thoughts = asObjects(message.thoughts).map(({ subject, description }) =>
    [asText(subject), asText(description)].filter(Boolean).join(": "),
  );
  const thinking = thoughts.join("\n") || getThoughtText(parts);
  const text = getReplyText(parts, "");
  state.isAfterInterrupt = text === INTERRUPTED_REPLY;
  if (thinking) sink.addTurn({ id: id && `${id}:thinking`, role: "thinking", text: thinking, time });
  if (text && !BUILT_IN_REPLIES.has(text) && registerText(state, "assistant", text))
    sink.addTurn({ id, role: "assistant", text, time });

  const toolCalls = asObjects(message.toolCalls);
  const storedCalls = toolCalls.length > 0 ? toolCalls : listFunctionCalls(parts);
  for (const [index, call] of storedCalls.entries()) readCall(state, call, asText(call.id) ?? `${id}:${index}`, time);
}

function readMessage(state: GeminiParserState, message: JsonObject): void {
  const id = asText(message.id);
  const time = asTime(message.timestamp);
  if (id) state.messageIds.add(id);
  if (message.type === "user") readUserMessage(state, message, id, time);
  else if (message.type === "gemini") readReply(state, message, id, time);
  else if (message.content === CANCELLATION_NOTICE) state.isAfterInterrupt = true;
}

/** Reads the header, a `$set` that updates it, or the single object of a `.json` chat. */
function readSessionFields(state: GeminiParserState, fields: JsonObject): void {
  const { sink, parent } = state;
  if (!state.sessionId) {
    state.sessionId = asText(fields.sessionId);
    if (!state.sessionId) return;
    const project = state.project ?? asText([fields.directories].flat()[0]);
    // After a restore, the chat's directory may belong to another project of the same name.
    const isConfirmed = project !== undefined && Bun.SHA256.hash(project, "hex") === fields.projectHash;
    const projectHash = isConfirmed ? undefined : asText(fields.projectHash);
    sink.selectSession({ id: state.sessionId, parent, project, projectHash, started: asTime(fields.startTime) });
  }
  // A subagent's `summary` is its result.
  const title = parent ? undefined : asText(fields.summary);
  if (title) sink.selectSession({ id: state.sessionId, title });
  if (!Array.isArray(fields.messages)) return;
  for (const message of asObjects(fields.messages)) {
    if (!state.messageIds.has(message.id)) readMessage(state, message);
  }
  state.inCopiedHistory = false;
}

/** Returns a function that takes the records of one file, in order from the first. */
export function createChatParser(sink: Sink, location: ChatLocation): (record: JsonObject) => void {
  const state: GeminiParserState = {
    ...location,
    sink,
    messageIds: new Set(),
    callsById: new Map(),
    textHashes: new Set(),
  };
  return (record) => {
    if (record.$patch) state.inCopiedHistory &&= !asObject(record.$patch).removeIds;
    else if (typeof record.id !== "string") readSessionFields(state, asObject(record.$set ?? record));
    else if (state.sessionId) readMessage(state, record);
    else throw new InvalidRecordError("message record before the session header");
  };
}
