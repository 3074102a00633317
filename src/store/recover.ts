/** Copies what can be read of a corrupt index into a new one, under the same refs and turn numbers. */
import type { Exclusions } from "../core/exclusions.ts";
import type { SessionInfo } from "../core/session.ts";
import type { CallStatus } from "../core/turn.ts";
import type { SqliteConnection } from "../lib/sqlite-connection.ts";
import { type CommandRow, listCommands, saveCommandOutcome } from "./commands.ts";
import { scanReadableRows, tryOrUndefined } from "./corrupt-index.ts";
import type { Store } from "./database.ts";
import type { SessionId, TurnNumber } from "./ids.ts";
import { CorruptTurnReader, type RecoveredTurn } from "./recover-turns.ts";
import { createSession, findSession, linkSessionToSource, type SessionState } from "./session-writes.ts";
import { listBranches } from "./sessions.ts";
import { getOrCreateSourceId, type SourceRow } from "./sources.ts";
import { packTurns, type SessionBatch, WriteMode } from "./turns/batch.ts";
import { UNKNOWN_KEY } from "./turns/turn-table.ts";
import { Writer } from "./writer.ts";

const MAX_BATCH_TURNS = 512;
const MAX_BATCH_CHARS = 4 * 1024 * 1024;

export interface RecoveredSession {
  /** The ID in the corrupt index. */
  id: SessionId;
  harness: string;
  ref?: string;
  info: SessionInfo;
  firstPrompt?: SessionBatch["firstPrompt"];
  /** Undefined if the session's row is lost, and only an SQL index still names the session. */
  turnCount?: number;
}

/** Whether `session` can be read again, from the archive or from one of the `sourcePaths` that it was read from. */
export type CanReingest = (session: RecoveredSession, sourcePaths: string[]) => boolean;

export interface RecoveryLosses {
  /** The sessions that lost turns or metadata, and cannot be read again. */
  incompleteRefs: string[];
  /** Whether sessions may be missing altogether. */
  mayLackSessions: boolean;
}

type SessionColumns = Record<"harness" | "native_id" | "identity" | "ref", string> &
  Record<"parent" | "project" | "branch" | "title" | "first_prompt" | "machine", string | null> &
  Record<"id" | "turn_count" | "title_rank" | "prompt_rank" | "is_internal", number> &
  Record<"started" | "updated", number | null>;

function parseSessionRow(row: SessionColumns): RecoveredSession {
  const { id, harness, ref, identity } = row;
  const info: SessionInfo = {
    id: row.native_id,
    identity,
    titleRank: row.title_rank,
    isInternal: row.is_internal === 1,
  };
  for (const field of ["parent", "project", "branch", "title", "machine"] as const)
    info[field] = row[field] ?? undefined;
  for (const field of ["started", "updated"] as const) info[field] = row[field] ?? undefined;
  const firstPrompt = row.first_prompt ? { text: row.first_prompt, rank: row.prompt_rank } : undefined;
  return { id, harness, ref, info, firstPrompt, turnCount: row.turn_count };
}

/** Where a session's row is lost, the table's two unique indexes still hold its ref and its key. */
function recoverSessions(corruptIndex: SqliteConnection): { sessions: RecoveredSession[]; isComplete: boolean } {
  const readIndex = <Tuple>(columns: string, indexNumber: number): Tuple[] | undefined => {
    const sql = `SELECT ${columns} FROM sessions INDEXED BY sqlite_autoindex_sessions_${indexNumber}`;
    return tryOrUndefined(() => corruptIndex.queryTuples<Tuple>(sql));
  };
  const refsById = new Map(readIndex<[SessionId, string]>("id, ref", 1));
  const keys = readIndex<[SessionId, string, string, string]>("id, native_id, harness, identity", 2);
  const sessionsById = new Map<SessionId, RecoveredSession>();
  for (const [id, nativeId, harness, identity] of keys ?? []) {
    sessionsById.set(id, { id, harness, ref: refsById.get(id), info: { id: nativeId, identity } });
  }
  let hasUnreadableRows = false;
  const rows = scanReadableRows<SessionColumns>(corruptIndex, "sessions", () => {
    hasUnreadableRows = true;
  });
  for (const row of rows) sessionsById.set(row.id, parseSessionRow(row));

  const hasValidKey = ({ harness, info }: RecoveredSession): boolean =>
    [harness, info.id, info.identity].every((value) => typeof value === "string");
  const sessions = [...sessionsById.values()].filter(hasValidKey).sort((a, b) => a.id - b.id);
  return { sessions, isComplete: keys !== undefined || !hasUnreadableRows };
}

function mapStatusesByTurn(commands: CommandRow[]): Map<TurnNumber, CallStatus> {
  const statusesByTurn = new Map<TurnNumber, CallStatus>();
  for (const { turn, outputTurn, status } of commands) {
    if (status === null) continue;
    statusesByTurn.set(turn, status);
    if (outputTurn !== null) statusesByTurn.set(outputTurn, status);
  }
  return statusesByTurn;
}

class IndexRecovery {
  readonly incompleteRefs: string[] = [];
  private readonly writer: Writer;
  private readonly turnReader: CorruptTurnReader;
  /** By source ID in the corrupt index. */
  private readonly sources = new Map<number, { newId: number; path: string }>();
  /** Format 1 lacks some tables, so their absence is no loss. */
  private readonly isFormat1: boolean;

  constructor(
    private readonly corruptIndex: SqliteConnection,
    private readonly store: Store,
    exclusions: Exclusions,
    private readonly canReingest: CanReingest,
  ) {
    this.writer = new Writer(store, exclusions);
    this.turnReader = new CorruptTurnReader(corruptIndex);
    const checksumSql = "SELECT checksum IS NULL FROM doc_tables LIMIT 1";
    this.isFormat1 = tryOrUndefined(() => corruptIndex.queryValue(checksumSql)) === 1;
  }

  /** The cursors and fingerprints are not copied, so the next refresh reads every source again. */
  copySources(): void {
    for (const { id, harness, path, version } of scanReadableRows<SourceRow>(this.corruptIndex, "sources")) {
      const newId = tryOrUndefined(() => getOrCreateSourceId(this.store, harness, path, version));
      if (newId !== undefined) this.sources.set(id, { newId, path });
    }
  }

  copySession(recovered: RecoveredSession): void {
    const session = createSession(this.store, recovered.harness, recovered.info, recovered.ref);
    const { sourcePaths, hasAllSources } = this.copySourceLinks(recovered.id, session.id);
    const canReingest = this.canReingest(recovered, sourcePaths);
    const branches = tryOrUndefined(() => listBranches(this.corruptIndex, recovered.id));
    const commands = tryOrUndefined(() => listCommands(this.corruptIndex, recovered.id));
    const turnsOutcome = this.copyTurns(recovered, session, branches ?? [], commands ?? [], canReingest);
    const hasCommands = turnsOutcome !== "unnumbered" && commands !== undefined;
    if (hasCommands) for (const command of commands) saveCommandOutcome(this.store, session.id, command.turn, command);
    const hasMetadata =
      recovered.turnCount !== undefined && hasAllSources && (this.isFormat1 || (branches && hasCommands));
    const isComplete = recovered.turnCount === 0 || (turnsOutcome === "complete" && hasMetadata);
    if (!isComplete && !canReingest) this.incompleteRefs.push(recovered.ref ?? recovered.info.id);
  }

  save(): void {
    this.writer.save();
  }

  private copySourceLinks(oldId: SessionId, newId: SessionId): { sourcePaths: string[]; hasAllSources: boolean } {
    const sql = "SELECT source, is_deleted FROM session_sources WHERE session = ?";
    const links = tryOrUndefined(() => this.corruptIndex.queryTuples<[number, number]>(sql, oldId));
    const sourcePaths: string[] = [];
    for (const [oldSourceId, isDeleted] of links ?? []) {
      const source = this.sources.get(oldSourceId);
      if (source) linkSessionToSource(this.store, newId, source.newId, isDeleted !== 0);
      if (source && !isDeleted) sourcePaths.push(source.path);
    }
    return { sourcePaths, hasAllSources: links?.every(([oldSourceId]) => this.sources.has(oldSourceId)) ?? false };
  }

  private copyTurns(
    recovered: RecoveredSession,
    session: SessionState,
    branches: string[],
    commands: CommandRow[],
    canReingest: boolean,
  ): "complete" | "partial" | "unnumbered" {
    const { turnReader } = this;
    const locations = turnReader.locateTurns(recovered.id, recovered.turnCount);
    // A later read could not match a turn that has lost both its key and its text, and would add it again.
    const hasUnmatchableTurn = locations?.some(
      (location) => location.key === UNKNOWN_KEY && turnReader.readTurn(location).isLost,
    );
    if (!locations || (hasUnmatchableTurn && canReingest)) {
      // A read of the transcript restores the original numbers, which an order by time might not.
      this.writeTurns(recovered, session, branches, canReingest ? [] : turnReader.readUnnumberedTurns(recovered.id));
      return "unnumbered";
    }
    // A command's status is stored twice, so it survives the loss of the doc table.
    const statusesByTurn = mapStatusesByTurn(commands);
    const turns = locations.values().map((location, index) => {
      const recoveredTurn = turnReader.readTurn(location);
      recoveredTurn.turn.status ??= statusesByTurn.get(index + 1);
      return recoveredTurn;
    });
    return this.writeTurns(recovered, session, branches, turns) > 0 ? "partial" : "complete";
  }

  /** Returns the number of turns whose text is lost. */
  private writeTurns(
    { info, firstPrompt }: RecoveredSession,
    session: SessionState,
    branches: string[],
    turns: Iterable<RecoveredTurn>,
  ): number {
    let bufferedTurns: RecoveredTurn[] = [];
    let bufferedChars = 0;
    let lostTurnCount = 0;
    const flushTurns = (): void => {
      const packed = packTurns(
        bufferedTurns.map((turn) => ({ ...turn, writeMode: WriteMode.normal })),
        info,
      );
      // With length 0, a lost turn is replaced by any version of it, even a placeholder.
      for (const [index, { isLost }] of bufferedTurns.entries()) if (isLost) packed.byteLengths[index] = 0;
      const started = info.started ?? bufferedTurns[0]?.turn.time;
      const updated = info.updated ?? bufferedTurns.at(-1)?.turn.time;
      const batch: SessionBatch = {
        ...packed,
        info: { ...info, started, updated },
        firstPrompt,
        branches: info.branch ? [...branches, info.branch] : branches,
        commandResults: [],
      };
      this.writer.writeRecoveredTurns(session, batch, updated ?? Date.now());
      session.turnCount += bufferedTurns.length;
      bufferedTurns = [];
      bufferedChars = 0;
    };
    for (const recoveredTurn of turns) {
      bufferedTurns.push(recoveredTurn);
      bufferedChars += recoveredTurn.turn.text.length;
      if (recoveredTurn.isLost) lostTurnCount++;
      if (bufferedTurns.length === MAX_BATCH_TURNS || bufferedChars >= MAX_BATCH_CHARS) flushTurns();
    }
    flushTurns();
    return lostTurnCount;
  }
}

export function recoverRows(
  corruptIndex: SqliteConnection,
  store: Store,
  exclusions: Exclusions,
  canReingest: CanReingest,
): RecoveryLosses {
  return store.withTransaction(() => {
    const recovery = new IndexRecovery(corruptIndex, store, exclusions, canReingest);
    recovery.copySources();
    const { sessions, isComplete } = recoverSessions(corruptIndex);
    for (const session of sessions) {
      const { harness, info } = session;
      if (!exclusions.isExcluded(harness, info) && !findSession(store, harness, info)) recovery.copySession(session);
    }
    recovery.save();
    return { incompleteRefs: recovery.incompleteRefs, mayLackSessions: !isComplete };
  });
}
