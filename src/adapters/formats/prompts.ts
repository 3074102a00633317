/** Classifies user messages whose meaning depends on the preceding records: subagent tasks and corrections. */
import { type SessionInfo, TITLE_RANK } from "../../core/session.ts";
import { isSetupCommand } from "../../core/title.ts";
import type { Turn } from "../../core/turn.ts";
import type { Sink } from "../types.ts";
import { createForwardingSink, toRetractedTurn } from "./sinks.ts";

/** Plain JSON, because it is stored in a cursor. */
export interface PromptState {
  /** Set until a subagent's first turn. If that turn is a user message, the parent agent wrote it. */
  taskSession?: Pick<SessionInfo, "id" | "identity">;
  /** Set by the adapter when the user interrupts a reply or rejects a call. The next prompt is then a correction. */
  isAfterInterrupt?: boolean;
}

/** Returns the state before the first turn of `session`. */
export function createPromptState({ id, identity, parent }: SessionInfo): PromptState {
  return parent ? { taskSession: { id, identity } } : {};
}

/** Returns the label for `prompt` if it is the first after an interrupt. A setup command does not count. */
export function takeCorrectionLabel(state: PromptState, prompt: string): "correction" | undefined {
  if (!state.isAfterInterrupt || prompt === "" || isSetupCommand(prompt)) return undefined;
  state.isAfterInterrupt = undefined;
  return "correction";
}

function classifyTurn(sink: Sink, state: PromptState, turn: Turn): Turn {
  if (turn.replaceOnly || turn.text.trim() === "") return turn;
  const { taskSession } = state;
  state.taskSession = undefined;
  if (turn.role === "assistant") state.isAfterInterrupt = undefined;
  if (turn.role !== "user" || turn.label) return turn;

  if (taskSession) {
    sink.selectSession({ ...taskSession, title: turn.text, titleRank: TITLE_RANK.prompt });
    return toRetractedTurn(turn);
  }
  const label = takeCorrectionLabel(state, turn.text);
  return label ? { ...turn, label } : turn;
}

/** Wraps `sink` so that a subagent's task becomes its title, and a prompt after an interrupt is labelled. */
export function createPromptSink(sink: Sink, state: PromptState): Sink {
  return { ...createForwardingSink(sink, () => {}), addTurn: (turn) => sink.addTurn(classifyTurn(sink, state, turn)) };
}
