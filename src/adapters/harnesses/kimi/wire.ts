/** Parses `wire.jsonl`, the event log of one agent of a Kimi Code session. */
import { basename, dirname, join } from "node:path";
import { type SessionInfo, TITLE_RANK } from "../../../core/session.ts";
import {
  asObject,
  asText,
  asTime,
  getContentText,
  type JsonObject,
  readOptionalJson,
  readOptionalText,
  tryParseJson,
} from "../../../lib/json.ts";
import {
  addCall,
  addChatMessage,
  addResult,
  addText,
  listBlockTexts,
  type MessageContext,
  toContentBlocks,
} from "../../formats/messages.ts";
import { createPromptSink, type PromptState } from "../../formats/prompts.ts";
import { getUnescapedTagContent, stripTags } from "../../formats/tags.ts";
import { getErrorFlagStatus, type PendingToolCalls } from "../../formats/tool-calls.ts";
import type { ToolNames } from "../../formats/tool-names.ts";
import { createJsonlReader, createLinePrefixMatcher } from "../../readers/jsonl.ts";
import type { Sink, Source } from "../../types.ts";
import { isMainAgentLog } from "./paths.ts";
import { addToolResult, QUESTION_TOOL } from "./results.ts";

const TOOLS: ToolNames = {
  shell: ["Bash"],
  reads: ["Read", "ReadMediaFile"],
  changes: ["Write", "Edit"],
  pathArguments: ["path"],
  questions: [QUESTION_TOOL],
  plans: ["ExitPlanMode"],
};
/** Tool schemas and the system prompt are most of a log's bytes. */
const SKIPPED_RECORD = /^\{"type":"(?:profile|tools|tool_select|llm|usage)\./;
const RECORD_TYPE_BYTES = 24;
/** The user's `!command` and its output are two messages with no call ID, so they are linked by this one. */
const SHELL_CALL_ID = "shell";
const PROMPT_HOOK_SOURCE = "user prompt submit hook";

interface KimiParserState extends PromptState {
  /** Set once the session has been selected in the sink. */
  session?: Pick<SessionInfo, "id" | "parent">;
  /** The text of the current step so far. Its parts are joined into one turn per role. */
  step?: { id: string; assistant?: string; thinking?: string };
  hasTaskTitle?: boolean;
  pendingCalls: PendingToolCalls;
}

function findProjectInSessionIndex(sessionDirectory: string): string | undefined {
  const lines = (readOptionalText(join(sessionDirectory, "..", "..", "..", "session_index.jsonl")) ?? "").split("\n");
  const sessionLine = lines.findLast((line) => line.includes(`"${basename(sessionDirectory)}"`));
  return asText(asObject(tryParseJson(sessionLine)).workDir);
}

function readSessionInfo({ path }: Source): SessionInfo {
  const sessionDirectory = dirname(dirname(dirname(path)));
  const id = basename(sessionDirectory);
  const { cwd, workDir, title, titleKind, isCustomTitle, createdAt } = readOptionalJson(
    join(sessionDirectory, "state.json"),
  );
  const project = asText(cwd) ?? asText(workDir) ?? findProjectInSessionIndex(sessionDirectory);
  // A subagent's name is unique only within its session.
  if (!isMainAgentLog(path)) return { id: `${id}-${basename(dirname(path))}`, parent: id, project };
  return {
    id,
    project,
    // A replaceable title is a copy of the first prompt.
    title: titleKind === "replaceable" ? undefined : asText(title),
    titleRank: titleKind === "custom" || isCustomTitle ? TITLE_RANK.custom : TITLE_RANK.default,
    started: asTime(createdAt),
  };
}

function selectSession(state: KimiParserState, sink: Sink, source: Source): void {
  const session = readSessionInfo(source);
  sink.selectSession(session);
  state.session = { id: session.id, parent: session.parent };
}

function addShellMessage(context: MessageContext, origin: JsonObject, text: string): void {
  if (origin.phase === "input") {
    const id = context.id ?? `${context.time}:${Bun.hash(text).toString(36)}`;
    addCall({ ...context, id }, SHELL_CALL_ID, "Bash", { command: getUnescapedTagContent(text, "bash-input") });
  } else {
    const output =
      `${getUnescapedTagContent(text, "bash-stdout")}\n${getUnescapedTagContent(text, "bash-stderr")}`.trim();
    addResult(context, SHELL_CALL_ID, { output, status: getErrorFlagStatus(origin.isError ?? false) });
  }
}

function joinPromptParts(parts: JsonObject[]): string {
  return listBlockTexts(parts, "text")
    .map((text) => stripTags(text, "system-reminder"))
    .filter(Boolean)
    .join("\n");
}

/** A prompt's content starts with the body of each bundled skill, and may include the output of a hook. */
function addPrompt({ sink, id, time }: MessageContext, message: JsonObject, origin: JsonObject): void {
  const parts = toContentBlocks(message.content);
  const skillCount = Array.isArray(origin.skillActivations) ? origin.skillActivations.length : 0;
  const typedParts = parts.filter((part) => asObject(part.meta).source !== PROMPT_HOOK_SOURCE).slice(skillCount);
  const previous =
    typedParts.length < parts.length ? ({ role: "user", text: joinPromptParts(parts) } as const) : undefined;
  sink.addTurn({ id: id && `${id}:user`, role: "user", text: joinPromptParts(typedParts), time, previous });
}

/** The message's content is the expanded skill or plugin command; what the user typed is in `origin`. */
function formatSlashCommand({ skillName, skillArgs, commandName, commandArgs }: JsonObject): string {
  return `/${asText(skillName) ?? asText(commandName) ?? ""} ${asText(skillArgs) ?? asText(commandArgs) ?? ""}`.trim();
}

function addMessage(context: MessageContext, message: JsonObject, state: KimiParserState): void {
  const origin = asObject(message.origin);
  const { kind = "user" } = origin;
  if (message.role !== "user") addChatMessage(context, message, (text) => text);
  else if (kind === "user") addPrompt(context, message, origin);
  else if (origin.trigger === "user-slash") addText(context, "user", formatSlashCommand(origin));
  else if (kind === "shell_command") addShellMessage(context, origin, getContentText(message.content));
  else if (kind === "system_trigger" && state.session?.parent && !state.hasTaskTitle) {
    context.sink.selectSession({ ...state.session, title: stripTags(getContentText(message.content), "git-context") });
    state.hasTaskTitle = true;
  }
}

function addContentPart(context: MessageContext, event: JsonObject, state: KimiParserState): void {
  const part = asObject(event.part);
  const role = part.type === "think" ? "thinking" : "assistant";
  const text = asText(part.type === "think" ? part.think : part.text);
  const stepId = asText(event.stepUuid);
  if (!text || !stepId) {
    addText(context, role, text);
    return;
  }
  if (state.step?.id !== stepId) state.step = { id: stepId };
  const previousText = state.step[role];
  state.step[role] = previousText ? `${previousText}\n${text}` : text;
  addText({ ...context, id: stepId }, role, state.step[role]);
}

function addLoopEvent(context: MessageContext, event: JsonObject, state: KimiParserState): void {
  if (event.type === "content.part") addContentPart(context, event, state);
  else if (event.type === "step.end") state.step = undefined;
  else if (event.type === "tool.call") {
    // A plan is read from a file, so it is in the call's `display` and not in its arguments.
    const { kind, plan } = asObject(event.display);
    addCall(context, event.toolCallId, event.name, kind === "plan_review" ? { plan } : event.args);
  } else if (event.type === "tool.result") {
    const { output, isError = false } = asObject(event.result);
    addToolResult(context, event.toolCallId, getContentText(output), isError);
  }
}

function parseRecord(record: JsonObject, state: KimiParserState, sink: Sink, source: Source): void {
  if (!state.session) selectSession(state, sink, source);
  const message = asObject(record.message);
  const event = asObject(record.event);
  const context: MessageContext = {
    sink: createPromptSink(sink, state),
    pendingCalls: state.pendingCalls,
    tools: TOOLS,
    id: asText(message.id ?? event.uuid),
    time: asTime(record.time),
  };
  if (record.type === "context.append_message") addMessage(context, message, state);
  else if (record.type === "context.append_loop_event") addLoopEvent(context, event, state);
  else if (record.type === "context.apply_compaction") addText(context, "summary", asText(record.summary));
  else if (record.type === "turn.cancel" && record.target !== "queued" && record.reason !== "aborted") {
    state.isAfterInterrupt = true;
  }
}

export const readWireLog = createJsonlReader<KimiParserState>({
  createState: () => ({ pendingCalls: [] }),
  shouldSkipLine: createLinePrefixMatcher(SKIPPED_RECORD, RECORD_TYPE_BYTES),
  parseRecord,
  finishRead: selectSession,
});
