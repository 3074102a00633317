/** Parsing shared by the two logs of a Grok session, `updates.jsonl` and `chat_history.jsonl`. */
import type { Role, Turn } from "../../../core/turn.ts";
import { getContentText, type JsonObject } from "../../../lib/json.ts";
import { parseAnswerText } from "../../formats/answer-texts.ts";
import type { PromptState } from "../../formats/prompts.ts";
import { endCall, type PendingToolCalls, type ToolResult } from "../../formats/tool-calls.ts";
import type { ToolNames } from "../../formats/tool-names.ts";
import type { Sink } from "../../types.ts";

export interface GrokLogState extends PromptState {
  sessionId: string;
  pendingCalls: PendingToolCalls;
  /** How often each text hash occurred in the current window of `TEXTS_PER_WINDOW` texts. */
  countsByHash: Record<string, number>;
  textCount: number;
  /** The message that the next chunk may extend. `isEmitted` is false while the sink lacks its current text. */
  pendingMessage?: { turn: Turn; promptIndex?: unknown; isEmitted: boolean };
}

export const PLAN_TOOL = "exit_plan_mode";
export const TOOLS: ToolNames = {
  shell: ["run_terminal_command", "run_terminal_cmd", "bash", "monitor"],
  reads: ["read_file", "read", "hashline_read"],
  changes: ["search_replace", "write", "edit", "hashline_edit"],
  pathArguments: ["target_file", "file_path", "filePath", "path"],
  questions: ["ask_user_question"],
};

/** Bounds the size of `countsByHash`, which is stored in the cursor. */
const TEXTS_PER_WINDOW = 500;
const SUMMARY_PREFIX = "This session is being continued from a previous conversation";
const SUMMARY_FOOTER = "\n\nFull verbatim rollouts of previous segments";
const PLAN_FEEDBACK_OUTPUT = /^The user wants to revise the plan\. The user said:\n([\s\S]+)/;
/** The output of a call that the user rejected with a message, which follows as a prompt. */
const REJECTION_PREFIX = "The user elected to avoid running the ";

/**
 * The logs share no message IDs, and a later chunk needs an ID to extend its message. The ID is therefore a hash of
 * the message's initial `text`, which is the same in both logs, and that hash's occurrence number.
 */
export function createTextTurn(state: GrokLogState, role: Role, text: string, time?: number): Turn {
  state.textCount++;
  if (state.textCount % TEXTS_PER_WINDOW === 0) state.countsByHash = {};
  const windowIndex = Math.floor(state.textCount / TEXTS_PER_WINDOW);
  const hash = Bun.hash(`${state.sessionId} ${role} ${text.trim()}`).toString(36);
  const occurrence = (state.countsByHash[hash] ?? 0) + 1;
  state.countsByHash[hash] = occurrence;
  return { id: `${hash}:${windowIndex}:${occurrence}`, role, text, time };
}

export function extractSummary(chatItem: JsonObject): string | undefined {
  const text = getContentText(chatItem.content);
  if (chatItem.synthetic_reason !== "compaction_meta" || !text.startsWith(SUMMARY_PREFIX)) return undefined;
  const [summary = ""] = text.split(SUMMARY_FOOTER, 1);
  return summary.replace(/^.*earlier portion of the conversation\.\s*/, "");
}

export function findCall(state: GrokLogState, callId: string): PendingToolCalls[number] | undefined {
  return state.pendingCalls.findLast(({ id }) => id === callId);
}

/** Ends a call, with the answers and the feedback that `result.output` holds. */
export function addToolResult(
  sink: Sink,
  state: GrokLogState,
  callId: string,
  result: ToolResult,
  time?: number,
): void {
  const { output } = result;
  const answers = parseAnswerText(output, findCall(state, callId)?.questions);
  const correction = PLAN_FEEDBACK_OUTPUT.exec(output)?.[1];
  endCall(sink, state.pendingCalls, callId, { ...result, answers, correction }, time);
  if (output.startsWith(REJECTION_PREFIX)) state.isAfterInterrupt = true;
}
