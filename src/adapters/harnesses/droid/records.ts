/** Parses a Droid session file: a header line, then messages of Anthropic blocks. */
import { basename } from "node:path";
import { type SessionInfo, TITLE_RANK } from "../../../core/session.ts";
import { asObject, asText, asTime, getContentText, type JsonObject, tryParseJson } from "../../../lib/json.ts";
import { getCallStatus } from "../../formats/call-status.ts";
import {
  addBlocks,
  addResult,
  addText,
  findPendingCall,
  type MessageContext,
  toContentBlocks,
} from "../../formats/messages.ts";
import { createPromptSink, createPromptState, type PromptState } from "../../formats/prompts.ts";
import { toRetractedTurn } from "../../formats/sinks.ts";
import { startsWithAny, stripTags } from "../../formats/tags.ts";
import { addCompletedCall, getExitStatus, type PendingToolCalls } from "../../formats/tool-calls.ts";
import type { ToolNames } from "../../formats/tool-names.ts";
import { createJsonlReader } from "../../readers/jsonl.ts";
import type { Sink } from "../../types.ts";

const TOOLS: ToolNames = {
  shell: ["Execute"],
  reads: ["Read"],
  changes: ["Edit", "Create", "MultiEdit"],
  pathArguments: ["file_path", "path"],
  questions: ["AskUser"],
  plans: ["ExitSpecMode"],
};
const INJECTED_ID_PREFIXES = ["context-", "__internal__system-reminder__"];
const INTERRUPT_NOTICES = ["Request interrupted by user", "Request cancelled by user"];
const REJECTION_OUTPUT = /^(?:Error: )?(?:Tool execution cancelled by user|Plan not approved)/;
const EXIT_CODE_FOOTER = /\[Process exited with code (-?\d+)\]\s*$/;

interface DroidParserState extends PromptState {
  sessionId: string;
  sessionEmitted?: boolean;
  pendingCalls: PendingToolCalls;
}

/** Parses sections of `N. [question] TEXT` followed by a line `[answer] TEXT`. */
function parseAnswers(output: string): JsonObject {
  const answers: JsonObject = {};
  for (const section of output.split(/^\d+\. \[question\] /m)) {
    const [question = "", answer] = section.split("\n[answer] ");
    if (answer) answers[question] = answer.trim();
  }
  return answers;
}

function addToolResult(context: MessageContext, block: JsonObject, state: DroidParserState): void {
  const call = findPendingCall(context, block.tool_use_id);
  const output = getContentText(block.content);
  addResult(context, block.tool_use_id, {
    output,
    status: getCallStatus(call, block.is_error ?? false, EXIT_CODE_FOOTER.exec(output)?.[1]),
    answers: call?.questions && parseAnswers(output),
  });
  if (REJECTION_OUTPUT.test(output)) state.isAfterInterrupt = true;
}

/** The user's `!command` is stored as a text block that holds JSON. Returns undefined for any other `text`. */
function parseShellRecord(text: string): JsonObject | undefined {
  if (!text.startsWith("{") || !text.includes("bash_result")) return undefined;
  const record = asObject(tryParseJson(text));
  return record.type === "bash_result" ? record : undefined;
}

function addShellRecord({ sink, id, time }: MessageContext, { command, stdout, stderr, exitCode }: JsonObject): void {
  const result = { output: [stdout, stderr].filter(asText).join("\n"), status: getExitStatus(exitCode) };
  addCompletedCall(sink, { id, tool: "shell", command: asText(command), time }, result);
}

function addMessage(context: MessageContext, message: JsonObject, state: DroidParserState): void {
  const { sink, id, time } = context;
  if (message.visibility === "llm_only" || message.hiddenFromUserViews || message.hookEventName) return;
  if (startsWithAny(id ?? "", INJECTED_ID_PREFIXES)) return;
  const otherBlocks: JsonObject[] = [];
  for (const block of toContentBlocks(message.content)) {
    const text = asText(block.text) ?? "";
    const shellRecord = parseShellRecord(text);
    if (shellRecord) addShellRecord(context, shellRecord);
    else if (block.type === "tool_result") addToolResult(context, block, state);
    else if (message.role === "user" && INTERRUPT_NOTICES.includes(text)) {
      sink.addTurn(toRetractedTurn({ id: id && `${id}:user`, role: "user", text, time }));
      state.isAfterInterrupt = true;
    } else otherBlocks.push(block);
  }
  for (const thinking of [message.chatCompletionReasoningContent, message.openaiReasoningSummary]) {
    otherBlocks.push({ type: "thinking", thinking });
  }
  addBlocks(context, message.role, otherBlocks, (text) => stripTags(text, "system-reminder", "system-notification"));
}

function parseHeader(id: string, header: JsonObject): SessionInfo {
  const title = asText(header.sessionTitle) ?? asText(header.title);
  return {
    id,
    parent: asText(header.callingSessionId),
    project: asText(header.cwd),
    title: title === "New Session" ? undefined : title,
    titleRank: header.isSessionTitleManuallySet ? TITLE_RANK.custom : TITLE_RANK.default,
  };
}

function parseRecord(record: JsonObject, state: DroidParserState, sink: Sink): void {
  if (record.type === "session_start") {
    const session = parseHeader(state.sessionId, record);
    sink.selectSession(session);
    Object.assign(state, createPromptState(session));
  } else if (!state.sessionEmitted) sink.selectSession({ id: state.sessionId });
  state.sessionEmitted = true;

  const context: MessageContext = {
    sink: createPromptSink(sink, state),
    pendingCalls: state.pendingCalls,
    tools: TOOLS,
    id: asText(record.id),
    time: asTime(record.timestamp),
  };
  if (record.type === "message") addMessage(context, asObject(record.message), state);
  else if (record.type === "compaction_state" && (record.summaryKind ?? "llm_summary") === "llm_summary") {
    addText(context, "summary", asText(record.summaryText));
  }
}

export const readSessionFile = createJsonlReader<DroidParserState>({
  createState: ({ path }) => ({ sessionId: basename(path, ".jsonl"), pendingCalls: [] }),
  parseRecord,
});
