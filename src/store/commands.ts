/** The shell commands of each session, with their status and their output turn. */
import type { CallStatus } from "../core/turn.ts";
import type { SqliteConnection } from "../lib/sqlite-connection.ts";
import type { SessionId, TurnNumber } from "./ids.ts";

export interface CommandRow {
  /** The `cmd` turn. */
  turn: TurnNumber;
  /** Equal for reruns of a command; see `hashCommand`. */
  hash: number;
  status: CallStatus | null;
  /** Null if the command printed nothing or its result was not recorded. */
  outputTurn: TurnNumber | null;
}

export type CommandOutcome = Pick<CommandRow, "status" | "outputTurn">;

const SELECT_COMMANDS = "SELECT turn, hash, status, output_turn AS outputTurn FROM commands WHERE session = ?1";

export function listCommands(store: SqliteConnection, sessionId: SessionId): CommandRow[] {
  return store.queryRows(`${SELECT_COMMANDS} ORDER BY turn`, sessionId);
}

/** Finds the command whose `cmd` turn or output turn is `turn`. */
export function findCommand(store: SqliteConnection, sessionId: SessionId, turn: TurnNumber): CommandRow | undefined {
  const sql = `${SELECT_COMMANDS} AND (turn = ?2 OR output_turn = ?2) ORDER BY turn DESC LIMIT 1`;
  return store.queryRow(sql, sessionId, turn);
}

/** Finds the first later run of `command` that succeeded. */
export function findSuccessfulRerun(
  store: SqliteConnection,
  sessionId: SessionId,
  command: Pick<CommandRow, "turn" | "hash">,
): CommandRow | undefined {
  const sql = `${SELECT_COMMANDS} AND turn > ?2 AND hash = ?3 AND status = 'ok' ORDER BY turn LIMIT 1`;
  return store.queryRow(sql, sessionId, command.turn, command.hash);
}

export function findLastCommandTurn(store: SqliteConnection, sessionId: SessionId): TurnNumber | undefined {
  return store.queryValue("SELECT max(turn) FROM commands WHERE session = ?", sessionId);
}

export function insertCommand(
  store: SqliteConnection,
  sessionId: SessionId,
  turn: TurnNumber,
  hash: number,
  outcome?: CommandOutcome,
): void {
  const sql = "INSERT OR REPLACE INTO commands VALUES (?, ?, ?, ?, ?)";
  store.run(sql, sessionId, turn, hash, outcome?.status ?? null, outcome?.outputTurn ?? null);
}

export function deleteCommand(store: SqliteConnection, sessionId: SessionId, turn: TurnNumber): void {
  store.run("DELETE FROM commands WHERE session = ? AND turn = ?", sessionId, turn);
}

/** A null field of `outcome` keeps the stored value. */
export function saveCommandOutcome(
  store: SqliteConnection,
  sessionId: SessionId,
  turn: TurnNumber,
  outcome: CommandOutcome,
): void {
  const sql = `UPDATE commands SET status = coalesce(?, status), output_turn = coalesce(?, output_turn)
    WHERE session = ? AND turn = ?`;
  store.run(sql, outcome.status, outcome.outputTurn, sessionId, turn);
}

/** Lists the `cmd` turns and the output turns of the session's failed commands. */
export function listFailedCommandTurns(store: SqliteConnection, sessionId: SessionId): Set<TurnNumber | null> {
  const sql = "SELECT turn, output_turn FROM commands WHERE session = ? AND status = 'failed'";
  return new Set(store.queryTuples<[TurnNumber, TurnNumber | null]>(sql, sessionId).flat());
}
