/** Parses Hermes's message rows. They get no turn IDs, because a retry or an undo reinserts all of them. */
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
import { getCallStatus } from "../../formats/call-status.ts";
import { addResult, addText, buildCall, findPendingCall, type MessageContext } from "../../formats/messages.ts";
import { createPromptSink, createPromptState, type PromptState } from "../../formats/prompts.ts";
import { startsWithAny } from "../../formats/tags.ts";
import { beginCall, buildScopedId } from "../../formats/tool-calls.ts";
import type { ToolNames } from "../../formats/tool-names.ts";
import type { Sink } from "../../types.ts";

const TOOLS: ToolNames = {
  shell: ["terminal"],
  reads: ["read_file"],
  changes: ["write_file", "replace"],
  pathArguments: ["path"],
  questions: ["clarify"],
};
const MULTIPART_PREFIX = "\0json:";
const INJECTED_PREFIXES = ["[System note:", "[System:", "[SYSTEM:", "[IMPORTANT:", "[Note:", "[Runtime note:"];
const TASK_LIST_PREFIX = "[Your active task list was preserved";
const INTERRUPT_PREFIX = "Operation interrupted";
const SKILL_CALL = /^\[IMPORTANT: The user has invoked the "([^"\n]+)"/;
const SKILL_INSTRUCTION =
  /(?:alongside the skill invocation|\nUser instruction): ([\s\S]*?)(?:\n\n\[(?:Runtime note:|Loaded as part)|$)/;
const SUMMARY =
  /^(?:\[CONTEXT COMPACTION.*|\[CONTEXT SUMMARY\]:)([\s\S]*?)(?:\n--- END OF CONTEXT SUMMARY.*([\s\S]*))?$/;
/** Precedes a summary that was appended to a copy of an earlier message. */
const MERGED_SUMMARY_DELIMITER = "[END OF PRIOR CONTEXT — COMPACTION SUMMARY BELOW]";
const QUEUED_PROMPT = /\s*\[OUT-OF-BAND USER MESSAGE.*\n([\s\S]*?)\n\[\/OUT-OF-BAND USER MESSAGE\]\s*/;
const OUTPUT_FIELDS = ["output", "content", "diff", "error"];
/** The rows of one compaction are inserted together. */
const MAX_COMPACTION_SECONDS = 1;

interface HermesMessage {
  row: JsonObject;
  text: string;
  summary?: string;
  calls: JsonObject[];
}

function parseRow(row: JsonObject): HermesMessage {
  const content = asText(row.content) ?? "";
  const text = content.startsWith(MULTIPART_PREFIX)
    ? getContentText(tryParseJson(content.slice(MULTIPART_PREFIX.length)))
    : content;
  const calls = asObjects(tryParseJson(row.tool_calls));
  const match = row.role !== "tool" && SUMMARY.exec(text.split(MERGED_SUMMARY_DELIMITER).at(-1)?.trimStart() ?? "");
  return match ? { row, calls, summary: match[1]?.trim(), text: match[2]?.trim() ?? "" } : { row, calls, text };
}

/**
 * Compaction inserts the first and last messages again around its summary, with their original time or the summary's.
 * It may shorten arguments and outputs, so those are compared by call ID.
 */
function removeCompactionCopies(messages: HermesMessage[]): HermesMessage[] {
  const summaryTimes = messages.flatMap(({ row, summary }) => (summary === undefined ? [] : Number(row.timestamp)));
  if (summaryTimes.length === 0) return messages;
  const timesByKey = new Map<string, Set<number>>();
  return messages.map((message) => {
    const { row, text, calls } = message;
    const key = row.role === "tool" ? `tool ${row.tool_call_id}` : `${row.role} ${calls.map(({ id }) => id)} ${text}`;
    const time = Number(row.timestamp);
    const times = timesByKey.get(key) ?? new Set();
    const isNearSummary = (summaryTime: number): boolean => Math.abs(summaryTime - time) < MAX_COMPACTION_SECONDS;
    const isCopy = times.has(time) || (times.size > 0 && summaryTimes.some(isNearSummary));
    timesByKey.set(key, times.add(time));
    return isCopy ? { row: { timestamp: time }, text: "", calls: [], summary: message.summary } : message;
  });
}

function extractUserText(text: string): string {
  const skillName = SKILL_CALL.exec(text)?.[1];
  if (skillName) return `/${skillName} ${SKILL_INSTRUCTION.exec(text)?.[1] ?? ""}`.trim();
  if (text.startsWith(TASK_LIST_PREFIX)) return "";
  if (!startsWithAny(text, INJECTED_PREFIXES)) return text;
  // A note may precede the typed text.
  const noteEnd = text.lastIndexOf("]\n\n");
  return noteEnd < 0 || text.trimEnd().endsWith("]") ? "" : text.slice(noteEnd + 1).trim();
}

function addToolCall(context: MessageContext, storedCall: JsonObject): void {
  const { name, arguments: argumentsJson } = asObject(storedCall.function);
  const args = tryParseJson(argumentsJson) ?? argumentsJson;
  // `patch` takes either one replacement or a patch for several files.
  const isReplacement = name === "patch" && !asObject(args).patch;
  const call = buildCall(context, undefined, isReplacement ? "replace" : name, args);
  const id = buildScopedId(Bun.hash.xxHash32(String(argumentsJson)), String(storedCall.id));
  beginCall(context.sink, context.pendingCalls, { ...call, id, tool: asText(name) ?? call.tool });
}

function addToolResult(context: MessageContext, { row, text }: HermesMessage): void {
  const content = text.replace(QUEUED_PROMPT, "");
  const parsedContent = content.startsWith("{") ? tryParseJson(content) : undefined;
  const fields = asObject(parsedContent);
  const outputs = OUTPUT_FIELDS.map((name) => fields[name]).filter((value) => typeof value === "string");
  const call = findPendingCall(context, row.tool_call_id);
  const isError = isObject(parsedContent) ? Boolean(fields.error) || fields.success === false : undefined;
  addResult(context, row.tool_call_id, {
    output: outputs.length > 0 ? outputs.join("\n").trim() : content,
    // A command that moved to the background has the exit code 0.
    status: getCallStatus(call, isError, fields.session_id ? undefined : fields.exit_code),
    answers: call?.questions && { 0: fields.user_response },
  });
  addText(context, "user", QUEUED_PROMPT.exec(text)?.[1]);
}

function addMessage(context: MessageContext, message: HermesMessage, state: PromptState): void {
  const { row, text, summary, calls } = message;
  addText(context, "summary", summary);
  if (row.role === "user") addText(context, "user", extractUserText(text));
  else if (row.role === "tool") addToolResult(context, message);
  else if (row.role === "assistant" && text.startsWith(INTERRUPT_PREFIX)) state.isAfterInterrupt = true;
  else if (row.role === "assistant") {
    addText(context, "thinking", asText(row.reasoning));
    addText(context, "assistant", text);
    for (const call of calls) addToolCall(context, call);
  }
}

export function parseMessages(rows: JsonObject[], session: SessionInfo, sink: Sink): void {
  const state = createPromptState(session);
  const context: MessageContext = { sink: createPromptSink(sink, state), pendingCalls: [], tools: TOOLS };
  for (const message of removeCompactionCopies(rows.map(parseRow))) {
    addMessage({ ...context, time: asTime(message.row.timestamp) }, message, state);
  }
}
