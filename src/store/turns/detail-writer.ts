/** Writes the rows that describe a batch's turns: commands, file accesses, edits and truncated outputs. */
import type { CallStatus } from "../../core/turn.ts";
import type { SqliteConnection } from "../../lib/sqlite-connection.ts";
import { type CommandOutcome, findLastCommandTurn, insertCommand, saveCommandOutcome } from "../commands.ts";
import { deleteEdits, insertEdit } from "../edits.ts";
import { insertFileAccess } from "../files.ts";
import type { TurnNumber } from "../ids.ts";
import { setOutputTruncated } from "../truncated-outputs.ts";
import type { CommandResult, SessionBatch } from "./batch.ts";
import { DocFlag } from "./doc-table.ts";
import type { TurnWriterOptions } from "./turn-writer.ts";

/** The result of `TurnWriter` for a batch. The arrays are indexed by turn index. */
interface WrittenTurns {
  turnNumbers: (TurnNumber | undefined)[];
  isStored: boolean[];
  /** The session's turn count before the batch. */
  initialTurnCount: number;
  setStatus(turn: TurnNumber, status: CallStatus | null | undefined): void;
}

export class DetailWriter {
  constructor(
    private readonly store: SqliteConnection,
    private readonly batch: SessionBatch,
    private readonly options: TurnWriterOptions,
    private readonly turns: WrittenTurns,
  ) {}

  write(): void {
    this.writeCommands();
    this.writeFileAccesses();
    this.writeEdits();
    for (const turnIndex of this.batch.truncatedTurnIndexes) {
      const turn = this.findStoredTurn(turnIndex);
      if (turn) setOutputTruncated(this.store, this.options.sessionId, turn, true);
    }
  }

  private writeCommands(): void {
    const { store, batch } = this;
    const { sessionId, readState } = this.options;
    // Collected first: a result whose command is not in this batch follows a command of an earlier one.
    const outcomesByTurn = this.collectCommandOutcomes();
    for (const [turn, { status }] of outcomesByTurn) this.turns.setStatus(turn, status);
    for (const [turnIndex, hash] of batch.commands) {
      const turn = this.turns.turnNumbers[turnIndex];
      readState.lastCommandTurn = turn;
      if (!turn || !this.turns.isStored[turnIndex]) continue;
      insertCommand(store, sessionId, turn, hash, outcomesByTurn.get(turn));
      outcomesByTurn.delete(turn);
    }
    for (const [turn, outcome] of outcomesByTurn) saveCommandOutcome(store, sessionId, turn, outcome);
  }

  /** Merges the results of each command, by its turn number. A placeholder and the final output are two results. */
  private collectCommandOutcomes(): Map<TurnNumber, CommandOutcome> {
    const outcomesByTurn = new Map<TurnNumber, CommandOutcome>();
    for (const result of this.batch.commandResults) {
      const turn = this.findCommandTurn(result);
      if (!turn) continue;
      const earlier = outcomesByTurn.get(turn);
      const outputTurn = result.outputIndex === undefined ? undefined : this.turns.turnNumbers[result.outputIndex];
      outcomesByTurn.set(turn, {
        status: result.status ?? earlier?.status ?? null,
        outputTurn: outputTurn ?? earlier?.outputTurn ?? null,
      });
    }
    return outcomesByTurn;
  }

  private findCommandTurn({ commandIndex, commandKey }: CommandResult): TurnNumber | undefined {
    const { sessionId, turnTable, readState, readKind } = this.options;
    if (commandIndex !== undefined) return this.turns.turnNumbers[commandIndex];
    if (commandKey !== undefined) return turnTable.findTurn(commandKey);
    if (readKind === "continuation") readState.lastCommandTurn ??= findLastCommandTurn(this.store, sessionId);
    return readState.lastCommandTurn;
  }

  private writeFileAccesses(): void {
    for (const [turnIndex, path] of this.batch.fileAccesses) {
      const turn = this.findStoredTurn(turnIndex);
      const isChange = ((this.batch.flags[turnIndex] as number) & DocFlag.fileChange) !== 0;
      if (turn) insertFileAccess(this.store, this.options.sessionId, turn, path, isChange);
    }
  }

  private writeEdits(): void {
    const { store, batch } = this;
    const { sessionId } = this.options;
    const hasFailed = (turnIndex: number): boolean => ((batch.flags[turnIndex] as number) & DocFlag.failed) !== 0;
    // A separate pass, since one turn can hold several edits of one file.
    for (const [turnIndex, , path] of batch.edits) {
      const turn = this.turns.turnNumbers[turnIndex];
      const isOutdated = this.turns.isStored[turnIndex] || hasFailed(turnIndex);
      if (turn && turn <= this.turns.initialTurnCount && isOutdated) deleteEdits(store, sessionId, turn, path);
    }
    for (const [turnIndex, editIndex, path, lineHashes] of batch.edits) {
      const turn = this.findStoredTurn(turnIndex);
      if (turn && !hasFailed(turnIndex)) insertEdit(store, { sessionId, turn, editIndex, path, lineHashes });
    }
  }

  /** Returns the turn's number if this batch gave it a new doc. */
  private findStoredTurn(turnIndex: number): TurnNumber | undefined {
    return this.turns.isStored[turnIndex] ? this.turns.turnNumbers[turnIndex] : undefined;
  }
}
