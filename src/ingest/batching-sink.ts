/** The sink that adapters write to. It buffers turns, and delivers them as hashed and compressed batches. */

import type { Sink } from "../adapters/types.ts";
import { type SessionInfo, TITLE_RANK } from "../core/session.ts";
import { getSessionKey } from "../core/session-key.ts";
import { findFallbackTitle, isTaskPrompt } from "../core/title.ts";
import type { Turn } from "../core/turn.ts";
import { getNativeKey } from "../core/turn-key.ts";
import {
  type Batch,
  type CommandResult,
  type PendingTurn,
  packTurns,
  type SessionBatch,
  WriteMode,
} from "../store/turns/batch.ts";
import type { StoredTurn } from "../store/turns/block.ts";
import { getTurnKey, KEYED_OUTPUT_LIMITS, normalizeTitle, normalizeTurn } from "./normalize.ts";

const BATCH_CHARS = 1024 * 1024;
/** Approximately what a turn costs in memory apart from its text. */
const TURN_OVERHEAD_CHARS = 100;
/** Even a short text may be a slice that retains a long line, so each checkpoint counts towards the batch size. */
const CHECKPOINT_OVERHEAD_CHARS = BATCH_CHARS / 16;
const INHERITED_FIELDS = ["identity", "part", "parent", "project", "projectHash", "branch", "machine"] as const;

/** One session's part of the next batch. */
class PendingSession {
  readonly info: SessionInfo;
  private readonly turns: PendingTurn[] = [];
  /** Usually none of these is stored. Kept apart, they force no other turn to be recompressed. */
  private readonly replaceOnlyTurns: PendingTurn[] = [];
  private readonly turnIndexesById = new Map<string, number>();
  private readonly branches = new Set<string>();
  private readonly commandResults: CommandResult[] = [];
  private lastCommandIndex?: number;

  constructor(id: string) {
    this.info = { id };
  }

  updateInfo(update: SessionInfo): void {
    const { info } = this;
    for (const field of INHERITED_FIELDS) info[field] = update[field] || info[field];
    info.isInternal ||= update.isInternal;
    info.isPromptLog ||= update.isPromptLog;
    if (update.branch) this.branches.add(update.branch);
    const title = update.title && normalizeTitle(update.title);
    const { titleRank = TITLE_RANK.default } = update;
    // Several harnesses copy the first prompt into the title, even if that is `hi`.
    const isUsable = title && (titleRank > TITLE_RANK.default || isTaskPrompt(title));
    if (isUsable && titleRank >= (info.titleRank ?? 0)) Object.assign(info, { title, titleRank });
    this.extendTimeSpan(update.started, update.updated ?? update.started);
  }

  addTurn(rawTurn: Turn): void {
    const turn = normalizeTurn(rawTurn, this.info.project);
    if (rawTurn.replaceOnly) {
      if (turn.text) this.replaceOnlyTurns.push(this.createPendingTurn(rawTurn, turn, WriteMode.replaceOnly));
      return;
    }
    const turnIndex = turn.text ? this.bufferTurn(rawTurn, turn) : undefined;
    if (turn.role === "cmd") this.lastCommandIndex = turnIndex;
    if (rawTurn.command) this.addCommandResult(rawTurn.command.turnId, { outputIndex: turnIndex, status: turn.status });
  }

  pack(): SessionBatch {
    const { info, turns, commandResults } = this;
    const packedTurns = packTurns([...turns, ...this.replaceOnlyTurns], info);
    const fallbackTitle = findFallbackTitle(
      turns.map(({ turn }) => turn),
      info.branch,
    );
    const firstPrompt = fallbackTitle && { ...fallbackTitle, text: normalizeTitle(fallbackTitle.text) };
    return { ...packedTurns, info, commandResults, branches: [...this.branches], firstPrompt };
  }

  /** Returns the turn's index in the batch. */
  private bufferTurn(rawTurn: Turn, turn: StoredTurn): number {
    const { id, isPlaceholder } = rawTurn;
    this.extendTimeSpan(turn.time, turn.time);
    const existingIndex = id ? this.turnIndexesById.get(id) : undefined;
    if (existingIndex !== undefined && isPlaceholder) {
      // A call that printed nothing ends with a second placeholder, which has the status.
      const existingTurn = (this.turns[existingIndex] as PendingTurn).turn;
      existingTurn.status = turn.status ?? existingTurn.status;
      return existingIndex;
    }
    const turnIndex = existingIndex ?? this.turns.length;
    if (id) this.turnIndexesById.set(id, turnIndex);
    const writeMode = isPlaceholder ? WriteMode.placeholder : WriteMode.normal;
    this.turns[turnIndex] = this.createPendingTurn(rawTurn, turn, writeMode);
    return turnIndex;
  }

  private createPendingTurn(rawTurn: Turn, turn: StoredTurn, writeMode: number): PendingTurn {
    // Otherwise `packTurns` computes the same key from bytes that it has anyway.
    const isKeyedByStoredText = !rawTurn.id && !rawTurn.previous && turn.text.length <= KEYED_OUTPUT_LIMITS.headChars;
    const key = isKeyedByStoredText ? undefined : getTurnKey(rawTurn, this.info.project, this.info.part);
    return { turn, key, writeMode };
  }

  private addCommandResult(commandTurnId: string | undefined, result: CommandResult): void {
    if (result.outputIndex === undefined && !result.status) return;
    result.commandIndex = commandTurnId ? this.turnIndexesById.get(commandTurnId) : this.lastCommandIndex;
    if (commandTurnId && result.commandIndex === undefined) result.commandKey = getNativeKey(commandTurnId);
    this.commandResults.push(result);
  }

  private extendTimeSpan(start: number | undefined, end: number | undefined): void {
    const { info } = this;
    if (start !== undefined && (info.started === undefined || start < info.started)) info.started = start;
    if (end !== undefined && (info.updated === undefined || end > info.updated)) info.updated = end;
  }
}

export class BatchingSink implements Sink {
  private sessionsByKey = new Map<string, PendingSession>();
  private currentSession?: PendingSession;
  private bufferedChars = 0;
  private titles: Batch["titles"] = [];
  private deletedSessions: Batch["deletedSessions"] = [];
  private isContinuation = false;
  private readonly problems: string[] = [];

  constructor(private readonly deliverBatch: (batch: Batch) => void | Promise<void>) {}

  selectSession(info: SessionInfo): void {
    const key = getSessionKey("", info);
    this.currentSession = this.sessionsByKey.get(key) ?? new PendingSession(info.id);
    this.sessionsByKey.set(key, this.currentSession);
    this.currentSession.updateInfo(info);
  }

  addTurn(turn: Turn): void {
    if (!this.currentSession) throw new Error("addTurn was called before selectSession");
    this.currentSession.addTurn(turn);
    if (turn.text) this.bufferedChars += turn.text.length + TURN_OVERHEAD_CHARS;
  }

  setTitleByTurnId(turnId: string, title: string): void {
    this.titles.push([getNativeKey(turnId), normalizeTitle(title)]);
  }

  markDeleted(session: Pick<SessionInfo, "id" | "identity">): void {
    this.deletedSessions.push(session);
  }

  reportProblem(reason: string): void {
    this.problems.push(reason);
  }

  markContinuation(): void {
    this.isContinuation = true;
  }

  async saveCheckpoint(cursor: unknown): Promise<void> {
    this.bufferedChars += CHECKPOINT_OVERHEAD_CHARS;
    if (this.bufferedChars >= BATCH_CHARS) await this.deliverBatch(this.takeBatch(cursor));
  }

  async end(outcome: NonNullable<Batch["end"]>["outcome"], cursor?: unknown): Promise<void> {
    await this.deliverBatch({ ...this.takeBatch(cursor), end: { outcome, problems: this.problems } });
  }

  private takeBatch(cursor: unknown): Batch {
    const batch: Batch = {
      sessions: Array.from(this.sessionsByKey.values(), (session) => session.pack()),
      isContinuation: this.isContinuation,
      titles: this.titles,
      deletedSessions: this.deletedSessions,
      cursor: JSON.stringify(cursor),
    };
    this.sessionsByKey = new Map();
    this.titles = [];
    this.deletedSessions = [];
    this.bufferedChars = 0;
    if (this.currentSession) {
      const { id, identity, part, project, projectHash, machine } = this.currentSession.info;
      this.selectSession({ id, identity, part, project, projectHash, machine });
    }
    return batch;
  }
}
