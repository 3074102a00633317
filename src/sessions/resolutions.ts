/** A failed command's resolution: its first later run that succeeded, and what changed in between. */
import type { Mask } from "../core/secrets.ts";
import { type CommandRow, findCommand, findSuccessfulRerun } from "../store/commands.ts";
import type { Store } from "../store/database.ts";
import type { SessionRow } from "../store/sessions.ts";
import { SessionReader } from "../store/turns/session-reader.ts";
import { isStateChangingCommand } from "./command-weight.ts";
import type { ResolutionView, TurnView } from "./result.ts";
import { buildTurnView } from "./views.ts";

const MAX_STEPS = 50;
const MAX_STEP_CHARS = 200;

/** `turn` is a failed command or its output. Returns undefined unless the same command later succeeded. */
export function findResolvedCommand(
  store: Store,
  sessionId: number,
  turn: number,
): { failedRun: CommandRow; successfulRun: CommandRow } | undefined {
  const failedRun = findCommand(store, sessionId, turn);
  const successfulRun = failedRun?.status === "failed" ? findSuccessfulRerun(store, sessionId, failedRun) : undefined;
  return failedRun && successfulRun && { failedRun, successfulRun };
}

function isStep(reader: SessionReader, turn: number): boolean {
  const role = reader.getRole(turn);
  if (role === "file") return reader.hasFlag(turn, "fileChange");
  return role === "cmd" && reader.getStatus(turn) !== "failed" && isStateChangingCommand(reader.getTurn(turn).text);
}

/** Returns the resolution of the failed command that `turn` is, or is the output of. */
export function readResolution(store: Store, row: SessionRow, turn: number, mask: Mask): ResolutionView | undefined {
  const resolved = findResolvedCommand(store, row.id, turn);
  if (!resolved) return undefined;
  const reader = new SessionReader(store, row.id);
  const steps: TurnView[] = [];
  let omittedCount = 0;
  for (let stepTurn = resolved.failedRun.turn + 1; stepTurn < resolved.successfulRun.turn; stepTurn++) {
    if (!isStep(reader, stepTurn)) continue;
    if (steps.length < MAX_STEPS)
      steps.push(buildTurnView(row, stepTurn, reader.getTurn(stepTurn), mask, MAX_STEP_CHARS));
    else omittedCount++;
  }
  return { turn: resolved.successfulRun.turn, steps, omitted_steps: omittedCount || undefined };
}
