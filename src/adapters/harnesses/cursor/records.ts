/**
 * Parsing shared by Cursor's three storage formats. One chat can be in two of them and transcripts have no IDs, so
 * turns are keyed by their text. Only a call's result turn has an ID, because its output may arrive later.
 */
import type { SessionInfo } from "../../../core/session.ts";
import {
  asObject,
  asObjects,
  asText,
  asTime,
  getContentText,
  isObject,
  type JsonObject,
  tryParseJson,
} from "../../../lib/json.ts";
import { parseAnswerText } from "../../formats/answer-texts.ts";
import { toContentBlocks } from "../../formats/messages.ts";
import { createPromptSink, createPromptState, type PromptState } from "../../formats/prompts.ts";
import { createForwardingSink } from "../../formats/sinks.ts";
import { getTagContent } from "../../formats/tags.ts";
import {
  addCompletedCall,
  getErrorFlagStatus,
  getExitStatus,
  type ToolCall,
  type ToolResult,
} from "../../formats/tool-calls.ts";
import { describeCall, type ToolNames } from "../../formats/tool-names.ts";
import type { Sink } from "../../types.ts";

export interface CursorParserState extends PromptState {
  /** The time of the latest prompt, which replies inherit. */
  time?: number;
}

/** The `tool-result` parts of a chat, by call ID. */
export type ResultParts = Map<unknown, JsonObject>;

const TOOLS: ToolNames = {
  shell: ["Shell", "run_terminal_command", "run_terminal_cmd"],
  reads: ["Read", "ReadFile", "read_file"],
  changes: ["Write", "StrReplace", "Edit", "Delete", "edit_file", "search_replace", "write", "delete_file"],
  pathArguments: ["path", "targetFile", "relativeWorkspacePath", "target_file", "file_path"],
  questions: ["AskQuestion", "ask_question"],
  plans: ["CreatePlan", "create_plan"],
};

const PROMPT_TIME = /^\w+, (.+ [AP]M) \(UTC(?:([+-])(\d{1,2})(?::?(\d\d))?)?\)$/;
const CONTEXT_BLOCK = /<([a-z]+_[a-z_]+|rules|timestamp)(?: [^>\n]*)?>[\s\S]*?<\/\1>/g;
const SHELL_OUTPUT_HEADER = /^Exit code: (-?\d+)\s+Command output:\s+/;

export function parseCursorCall(name: unknown, input: unknown): ToolCall {
  return describeCall(TOOLS, asText(name)?.replace(/_v2$/, "") ?? "tool", input);
}

/** Selects `session`, and returns the state before its first message. */
export function beginSession(sink: Sink, session: SessionInfo): CursorParserState {
  sink.selectSession(session);
  return createPromptState(session);
}

/** Wraps `sink` to remove the IDs of `cmd` and `file` turns. An output then links to the latest `cmd` turn. */
export function createCursorSink(sink: Sink, state: CursorParserState): Sink {
  const promptSink = createPromptSink(sink, state);
  return {
    ...createForwardingSink(sink, () => {}),
    addTurn(turn) {
      if (turn.role === "cmd" || turn.role === "file") promptSink.addTurn({ ...turn, id: undefined });
      else promptSink.addTurn({ ...turn, command: turn.command && {} });
    },
  };
}

function listStrings(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(listStrings) : [];
}

/** `result` is a string, content parts, or an object whose fields depend on the tool. */
export function parseResult(result: unknown, call: ToolCall): ToolResult {
  if (isObject(result)) {
    const output = asText(result.output) ?? asText(result.contents) ?? listStrings(result).join("\n");
    return { output, status: getExitStatus(result.exitCodeV2 ?? result.exitCode) };
  }
  const text = getContentText(result);
  return {
    output: text.replace(SHELL_OUTPUT_HEADER, ""),
    status: getExitStatus(SHELL_OUTPUT_HEADER.exec(text)?.[1]),
    answers: parseAnswerText(text, call.questions),
  };
}

/** Parses a timestamp such as `Monday, Sep 14, 2026, 9:15 AM (UTC+3)`. */
function parsePromptTime(text: string): number | undefined {
  const match = PROMPT_TIME.exec(getTagContent(text, "timestamp") ?? "");
  if (!match) return undefined;
  const [, localTime, sign = "+", hours = "0", minutes = "00"] = match;
  return asTime(`${localTime} GMT${sign}${hours.padStart(2, "0")}${minutes}`);
}

function extractUserText(text: string): string {
  // A context block can quote `<user_query>`, so only top-level blocks count.
  const blocks = [...text.matchAll(CONTEXT_BLOCK)];
  if (blocks.length === 0 || !text.trimStart().startsWith("<"))
    return (getTagContent(text, "user_query") ?? text).trim();
  return blocks
    .filter(([, tag]) => tag === "user_query")
    .map(([block]) => getTagContent(block, "user_query")?.trim())
    .join("\n");
}

function addAssistantPart(sink: Sink, part: JsonObject, time: number | undefined, resultParts?: ResultParts): void {
  if (part.type === "text") sink.addTurn({ role: "assistant", text: asText(part.text) ?? "", time });
  else if (part.type === "reasoning") sink.addTurn({ role: "thinking", text: asText(part.text) ?? "", time });
  else if (part.type === "tool-call" || part.type === "tool_use") {
    const id = asText(part.toolCallId);
    const input = part.args ?? part.input;
    const call = { ...parseCursorCall(part.toolName ?? part.name, tryParseJson(input) ?? input), id, time };
    const resultPart = resultParts?.get(id);
    const result = parseResult(resultPart?.result, call);
    addCompletedCall(sink, call, { ...result, status: result.status ?? getErrorFlagStatus(resultPart?.isError) });
  }
}

/** Results are looked up at their call, so that each output directly follows its `cmd` turn even in a parallel batch. */
export function indexResultParts(messages: JsonObject[]): ResultParts {
  const parts = messages.flatMap(({ content }) => asObjects(content)).filter(({ type }) => type === "tool-result");
  return new Map(parts.map((part) => [part.toolCallId, part]));
}

/** Parses a message of the CLI's store or of a transcript. A transcript has no `resultParts`. */
export function parseMessage(
  message: JsonObject,
  state: CursorParserState,
  target: Sink,
  resultParts?: ResultParts,
): void {
  const { role, content, providerOptions } = message;
  const sink = createCursorSink(target, state);
  if (asObject(asObject(providerOptions).cursor).isSummary) {
    sink.addTurn({ role: "summary", text: getContentText(content), time: state.time });
  } else if (role === "user") {
    const text = getContentText(content);
    state.time = parsePromptTime(text) ?? state.time;
    sink.addTurn({ role, text: extractUserText(text), time: state.time });
  } else if (role === "assistant") {
    for (const part of toContentBlocks(content)) addAssistantPart(sink, part, state.time, resultParts);
  }
}
