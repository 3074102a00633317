import type { SessionInfo } from "../../core/session.ts";
import type { Turn } from "../../core/turn.ts";
import type { Sink } from "../types.ts";

/** Returns a sink that forwards every call to `sink`, and also passes each selected session to `onSession`. */
export function createForwardingSink(sink: Sink, onSession: (info: SessionInfo) => void): Sink {
  return {
    selectSession(info) {
      onSession(info);
      sink.selectSession(info);
    },
    addTurn: (turn) => sink.addTurn(turn),
    setTitleByTurnId: (turnId, title) => sink.setTitleByTurnId(turnId, title),
    markDeleted: (session) => sink.markDeleted(session),
    reportProblem: (reason) => sink.reportProblem(reason),
    markContinuation: () => sink.markContinuation(),
    saveCheckpoint: (cursor) => sink.saveCheckpoint(cursor),
  };
}

/**
 * Converts a turn that an earlier adapter version stored as part of the conversation, although the harness wrote it.
 * The result turns the stored copy into tool output under the same number, and adds nothing to a new session.
 */
export function toRetractedTurn({ id, role, text, time, previous }: Turn): Turn {
  return {
    id,
    role: "tool",
    label: "harness text",
    text,
    time,
    replaceOnly: true,
    previous: previous ?? { role, text },
  };
}
