/**
 * Converts Codex's messages into turns. Most are stored twice, as model input and as a UI event, in either order, and
 * some files have only one view. Messages get no ID, because a Codex migration rewrites the IDs.
 */
import { type SessionInfo, TITLE_RANK } from "../../../core/session.ts";
import type { Role, Turn } from "../../../core/turn.ts";
import { asObject, asText, getContentText, type JsonObject } from "../../../lib/json.ts";
import { toContentBlocks } from "../../formats/messages.ts";
import { type PromptState, takeCorrectionLabel } from "../../formats/prompts.ts";
import { getTagContent, startsWithAny, stripTags } from "../../formats/tags.ts";
import { addCompletedCall, type ToolResult } from "../../formats/tool-calls.ts";
import type { Sink } from "../../types.ts";
import { type CodexCallState, parseOutput } from "./tool-calls.ts";

type View = "model" | "ui";

export interface CodexParserState extends PromptState {
  session?: Pick<SessionInfo, "id" | "part">;
  hasProject?: boolean;
  /** The earliest rollouts have a time only in their header. */
  startTime?: number;
  /** Set if another agent spawned the session, and therefore wrote its prompts. */
  isSubagent?: boolean;
  /** Set for a session that Codex runs for itself, such as an approval review. */
  isInternal?: boolean;
  hasTaskTitle?: boolean;
  /** Records before this ordinal are a copy of the parent's context. */
  firstOwnOrdinal?: number;
  /** Set inside an older version's copy of another session, whose length no header gives. */
  inCopiedHistory?: boolean;
  /** Hashes of the latest texts that appeared in only one view so far. */
  unmatchedHashes: Record<View, number[]>;
  calls: CodexCallState;
}

/** One record being converted. */
export interface RecordContext {
  state: CodexParserState;
  sink: Sink;
  view: View;
  time?: number;
}

const MAX_UNMATCHED_HASHES = 32;
const INJECTED_PREFIXES = [
  "# AGENTS.md instructions",
  "<environment_context>",
  "<user_instructions>",
  "<turn_aborted>",
  "<user_shell_command>",
  "<skill>",
  "<subagent_notification>",
  "<user_action>",
  "<recommended_plugins>",
  "<codex_internal_context",
  "<hook_prompt",
  "<image name=",
  "<image>",
  "</image>",
  "Warning: apply_patch was requested via",
  "Warning: The maximum number of unified exec processes",
];
/** The prompts of `codex review` when it is given no instructions. */
const BUILT_IN_REVIEW_PREFIXES = [
  "Review the code changes against the base branch '",
  "Review the code changes introduced by commit ",
  "Review the current code changes (staged, unstaged",
];
const IDE_REQUEST_HEADING = "## My request for Codex:";
const PLAN_TAG = /^<\/?proposed_plan>\n?/gm;

/** Returns false for the second view of a text. */
function registerView({ state, view }: RecordContext, role: Role, text: string): boolean {
  // The views join the parts of a prompt with different whitespace.
  const hash = Bun.hash.xxHash32(role === "user" ? text.replace(/\s+/g, "") : text, role.length);
  const otherHashes = state.unmatchedHashes[view === "model" ? "ui" : "model"];
  const index = otherHashes.indexOf(hash);
  if (index >= 0) otherHashes.splice(index, 1);
  else if (state.unmatchedHashes[view].push(hash) > MAX_UNMATCHED_HASHES) state.unmatchedHashes[view].shift();
  return index < 0;
}

/** Returns undefined for a blank text, and for the second view of a text. */
function createTurn(context: RecordContext, role: Role, storedText: unknown): Turn | undefined {
  const text = asText(storedText)?.trim();
  return text && registerView(context, role, text) ? { role, text, time: context.time } : undefined;
}

export function updateSession({ state, sink }: RecordContext, fields: Partial<SessionInfo>): void {
  if (state.session) sink.selectSession({ ...state.session, ...fields });
}

/** A prompt that the user did not type still describes the session. */
function setTaskTitle(context: RecordContext, task: string): void {
  if (!context.state.hasTaskTitle) updateSession(context, { title: task, titleRank: TITLE_RANK.prompt });
  context.state.hasTaskTitle = true;
}

export function readPrompt(context: RecordContext, parts: string[]): void {
  const { state, sink } = context;
  const fullText = parts.filter((part) => !startsWithAny(part, INJECTED_PREFIXES)).join("\n");
  const headingOffset = fullText.indexOf(IDE_REQUEST_HEADING);
  const text = headingOffset < 0 ? fullText : fullText.slice(headingOffset + IDE_REQUEST_HEADING.length);
  if (text === "") return;
  if ((state.isSubagent && !state.inCopiedHistory) || startsWithAny(text, BUILT_IN_REVIEW_PREFIXES)) {
    setTaskTitle(context, text);
    return;
  }
  const turn = createTurn(context, "user", text);
  if (turn) sink.addTurn({ ...turn, label: takeCorrectionLabel(state, turn.text) });
}

export function readReply(context: RecordContext, content: unknown): void {
  const turn = createTurn(context, "assistant", stripTags(getContentText(content), "oai-mem-citation"));
  if (!turn) return;
  const text = turn.text.replace(PLAN_TAG, "");
  const isPlan = text !== turn.text;
  context.sink.addTurn(
    isPlan ? { ...turn, text, label: "plan", previous: { role: turn.role, text: turn.text } } : turn,
  );
}

export function readReasoning(context: RecordContext, text: unknown): void {
  const turn = createTurn(context, "thinking", text);
  if (turn) context.sink.addTurn(turn);
}

/** Reads a `!` command. */
export function readUserShellCommand(context: RecordContext, command: string | undefined, result: ToolResult): void {
  if (command && registerView(context, "cmd", command)) {
    addCompletedCall(context.sink, { tool: "shell", command, time: context.time }, result);
  }
}

export function readUserMessage(context: RecordContext, message: JsonObject): void {
  const { state } = context;
  const partKinds = asObject(message.internal_chat_message_metadata_passthrough).content_item_kinds;
  const promptParts: string[] = [];
  for (const [index, part] of toContentBlocks(message.content).entries()) {
    const text = getContentText(part.text);
    const kind = (Array.isArray(partKinds) && asText(partKinds[index])) || "unknown";
    if (text.startsWith("<user_shell_command>")) {
      readUserShellCommand(
        context,
        getTagContent(text, "command")?.trim(),
        parseOutput(getTagContent(text, "result")?.trim()),
      );
    } else if (!state.hasProject && text.startsWith("<environment_context>")) {
      const project = getTagContent(text, "cwd") ?? /^Current working directory: (.+)/m.exec(text)?.[1];
      state.hasProject = project !== undefined;
      updateSession(context, { project });
    } else if (text.startsWith("<turn_aborted>")) state.isAfterInterrupt = true;
    else if (text && (kind === "unknown" || kind.startsWith("user."))) promptParts.push(text);
  }
  readPrompt(context, promptParts);
}

/** Reads a message between agents: a subagent's task, or its result. */
export function readAgentMessage(context: RecordContext, message: JsonObject): void {
  const text = getContentText(message.content);
  const payload = /^Payload:\n([\s\S]*)/m.exec(text)?.[1] ?? text;
  if (text.startsWith("Message Type: NEW_TASK")) setTaskTitle(context, payload || getContentText(message.recipient));
  else
    context.sink.addTurn({
      role: "tool",
      text: payload,
      label: `agent ${getContentText(message.author)}`,
      time: context.time,
    });
}
