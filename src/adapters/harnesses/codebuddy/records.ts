/** Parses CodeBuddy's records, which are items of OpenAI's Agents SDK. */
import { basename, dirname } from "node:path";
import { type SessionInfo, TITLE_RANK } from "../../../core/session.ts";
import { asObject, asObjects, asText, asTime, getContentText, type JsonObject } from "../../../lib/json.ts";
import { getCallStatus } from "../../formats/call-status.ts";
import {
  addCall,
  addResult,
  addText,
  findPendingCall,
  type MessageContext,
  toContentBlocks,
} from "../../formats/messages.ts";
import { createPromptSink, createPromptState, type PromptState } from "../../formats/prompts.ts";
import { getTagContent, stripTags } from "../../formats/tags.ts";
import type { PendingToolCalls } from "../../formats/tool-calls.ts";
import { createJsonlReader } from "../../readers/jsonl.ts";
import type { Sink, Source } from "../../types.ts";
import { isInSubagentsDirectory } from "../claude/sidecars.ts";
import { extractUserText } from "../claude/text.ts";
import { CLAUDE_TOOLS, getLongOutput } from "../claude/tool-results.ts";

interface CodeBuddyParserState extends PromptState {
  session: SessionInfo;
  pendingCalls: PendingToolCalls;
}

/** The field and the rank of each type of title. Despite its name, a `summary` describes the session in one line. */
const TITLE_RECORDS = new Map<unknown, [field: string, rank: number]>([
  ["custom-title", ["customTitle", TITLE_RANK.custom]],
  ["ai-title", ["aiTitle", TITLE_RANK.generated]],
  ["topic", ["topic", TITLE_RANK.default]],
  ["summary", ["summary", TITLE_RANK.prompt]],
]);
const INTERRUPT_TEXT = "Interrupted by user";
const SHELL_FOOTER = /(?:\n*Stderr: \(empty\))?\nExit Code: (\S+)(?:\n(?:Signal|Wall Time): .*)*\s*$/;
const SHELL_HEADER = /^(?:Command: [\s\S]*?\n)?Stdout: (?:\(empty\)\s*)?/;
const ANSWER_LINE = /^ ?· (.*?) → (.*)$/gm;

function createState({ path }: Source): CodeBuddyParserState {
  const parent = isInSubagentsDirectory(path) ? basename(dirname(dirname(path))) : undefined;
  const session = { id: basename(path, ".jsonl"), parent, identity: parent };
  return { ...createPromptState(session), session, pendingCalls: [] };
}

function addToolResult(context: MessageContext, record: JsonObject, path: string): void {
  const text = asText(asObject(record.output).text) ?? getContentText(record.output);
  const call = findPendingCall(context, record.callId);
  const { error, rawResponse } = asObject(asObject(record.providerData).toolResult);
  const fullText = text.startsWith("<persisted-output>")
    ? getLongOutput(text, {}, path)
    : stripTags(text, "system-reminder");
  const exitCode = call?.command && (asObject(rawResponse).exitCode ?? SHELL_FOOTER.exec(fullText)?.[1]);
  addResult(context, record.callId, {
    output: call?.command ? fullText.replace(SHELL_FOOTER, "").replace(SHELL_HEADER, "") : fullText,
    status: getCallStatus(call, Boolean(error) || record.status === "incomplete", exitCode),
    answers: call?.questions && Object.fromEntries(Array.from(text.matchAll(ANSWER_LINE), (match) => match.slice(1))),
  });
}

function addMessage(context: MessageContext, record: JsonObject, state: PromptState): void {
  const { isSummary, isCompactInternal, skipRun, isMeta, teammateMessage, agent } = asObject(record.providerData);
  const text = getContentText(record.content);
  if (isSummary) addText(context, "summary", (getTagContent(text, "conversation_history_summary") ?? text).trim());
  // A compaction without a model only repeats the earlier turns.
  else if (isCompactInternal || agent === "compact") return;
  else if (text === INTERRUPT_TEXT) state.isAfterInterrupt = true;
  else if (text.startsWith("<bash-input>")) addText(context, "cmd", getTagContent(text, "bash-input"));
  else if (record.role === "assistant") addText(context, "assistant", text);
  else if (record.role === "user" && !skipRun && !isMeta && !teammateMessage) {
    const parts = toContentBlocks(record.content).map((block) => extractUserText(asText(block.text) ?? ""));
    const prompt = parts.filter(Boolean).join("\n");
    addText(context, "user", getTagContent(prompt, "user_query")?.trim() ?? prompt);
  }
}

function parseRecord(record: JsonObject, state: CodeBuddyParserState, sink: Sink, { path }: Source): void {
  const { session, pendingCalls } = state;
  session.project ??= asText(record.cwd);
  const [titleField, titleRank] = TITLE_RECORDS.get(record.type) ?? [];
  sink.selectSession({ ...session, title: titleField && asText(record[titleField]), titleRank });

  const context: MessageContext = {
    sink: createPromptSink(sink, state),
    pendingCalls,
    tools: CLAUDE_TOOLS,
    id: asText(record.id),
    time: asTime(record.timestamp),
  };
  if (record.type === "message") addMessage(context, record, state);
  else if (record.type === "reasoning") {
    addText(context, "thinking", getContentText(asObjects(record.rawContent)) || getContentText(record.content));
  } else if (record.type === "function_call") addCall(context, record.callId, record.name, record.arguments);
  else if (record.type === "function_call_result") addToolResult(context, record, path);
}

export const readSession = createJsonlReader({ createState, parseRecord });
