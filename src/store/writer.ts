/** Adds batches to the index, each together with its source's cursor. It never removes a turn. */
import type { Exclusions } from "../core/exclusions.ts";
import type { Store } from "./database.ts";
import { addTitleSource, hasSessionOrSubagent, saveAppliedRuleHashes } from "./exclusions.ts";
import type { SessionId } from "./ids.ts";
import { buildMarkerBatch } from "./logged-prompts.ts";
import { PARTITIONS, type Partition } from "./schema.ts";
import {
  addPendingTitle,
  createSession,
  findProjectByHash,
  findSession,
  hasOtherSource,
  linkSessionToSource,
  markDeletedFromSource,
  type SessionState,
  updateSessionMetadata,
} from "./session-writes.ts";
import { getOrCreateSourceId, markUnfinished, saveCursor, saveReadResult } from "./sources.ts";
import { type Batch, isLoggedPromptKey, type SessionBatch } from "./turns/batch.ts";
import { MAX_TURNS } from "./turns/doc-table.ts";
import { type DocTables, openDocTables } from "./turns/session-reader.ts";
import { isNativeKey, TurnTable } from "./turns/turn-table.ts";
import { type SessionReadState, TurnWriter, type TurnWriterOptions } from "./turns/turn-writer.ts";

const MAX_CACHED_TURN_TABLES = 4;

export interface SourceDescriptor {
  harness: string;
  path: string;
  /** The version of the adapter that reads the source. */
  version: number;
  fingerprint: number;
  size: number;
  /** The modification time, in milliseconds since the epoch. */
  modified: number;
  /** A database's cursor holds only hashes, whereas a file's cursor may hold transcript text. */
  isDatabase?: boolean;
  /** A prompt log's cursor holds no text either. */
  isPromptLog?: boolean;
}

/** The state of one read of one source, from its first batch to its last. */
export class SourceReadState {
  sourceId?: number;
  readonly sessionStates = new Map<SessionId, SessionReadState>();
  /** Whether this read passes over stored turns. A later read could not count duplicates from a cursor among them. */
  isRereadingStoredTurns = false;
  /** Set when this read may not follow the stored turns, and must be repeated from the start of the source. */
  mustRestart = false;
  hasExcludedContent = false;
  readonly problems = new Set<string>();

  constructor(readonly file: SourceDescriptor) {}
}

export class Writer {
  private readonly docTables: DocTables;
  private readonly unsavedBytes: Record<Partition, number> = [0, 0];
  /** In order of last use. */
  private readonly turnTables = new Map<SessionId, TurnTable>();

  /** The caller holds the write lock and a transaction, and calls `save` before each commit. */
  constructor(
    private readonly store: Store,
    private readonly exclusions: Exclusions,
  ) {
    this.docTables = openDocTables(store);
  }

  write(read: SourceReadState, batch: Batch): void {
    const { store, exclusions } = this;
    const { harness, path, version } = read.file;
    read.sourceId ??= getOrCreateSourceId(store, harness, path, version);
    for (const sessionBatch of batch.sessions) {
      const { info } = sessionBatch;
      if (info.projectHash) info.project = findProjectByHash(store, info.projectHash) ?? info.project;
      if (exclusions.isExcluded(harness, sessionBatch.info)) {
        this.skipSession(read, sessionBatch);
      } else if (!read.mustRestart && !exclusions.isUnattributable(sessionBatch.info)) {
        this.writeSession(read, read.sourceId, sessionBatch, batch.isContinuation);
      }
    }
    for (const [turnKey, title] of batch.titles) {
      addTitleSource(store, turnKey, read.sourceId);
      if (exclusions.isTitleExcluded(turnKey, path)) read.hasExcludedContent = true;
      else addPendingTitle(store, turnKey, title);
    }
    for (const info of batch.deletedSessions) markDeletedFromSource(store, harness, info, read.sourceId);
    this.saveSourceProgress(read, read.sourceId, batch);
  }

  /** Appends turns from a corrupt index to `session`, under the keys that they have. */
  writeRecoveredTurns(session: SessionState, batch: SessionBatch, defaultTime: number): void {
    updateSessionMetadata(this.store, session.id, batch);
    const readState = { duplicateCounts: new Map() };
    this.writeTurns(session, batch, { readState, readKind: "recovery", defaultTime }, null);
  }

  save(): void {
    for (const partition of PARTITIONS) {
      this.docTables[partition].save();
      const sql = "UPDATE partitions SET doc_count = ?, bytes = bytes + ? WHERE id = ?";
      this.store.run(sql, this.docTables[partition].count, this.unsavedBytes[partition], partition);
      this.unsavedBytes[partition] = 0;
    }
  }

  private skipSession(read: SourceReadState, { info, keys }: SessionBatch): void {
    const { store, exclusions } = this;
    const { harness, path } = read.file;
    read.hasExcludedContent = true;
    exclusions.recordExcluded(harness, info, { sourcePaths: [path], turnKeys: keys });
    // A prompt log or a subagent may have been stored before its project was known. This requests a purge.
    if (exclusions.rules.length > 0 && hasSessionOrSubagent(store, harness, info)) saveAppliedRuleHashes(store, []);
  }

  private saveSourceProgress(read: SourceReadState, sourceId: number, { cursor, end }: Batch): void {
    const { version, fingerprint, size, isDatabase, isPromptLog } = read.file;
    if (read.mustRestart) {
      saveCursor(this.store, sourceId, undefined, version);
      return;
    }
    if (!end && isDatabase && cursor === undefined) {
      // The saved cursor stays valid: it only makes a later read repeat the sessions of this batch.
      markUnfinished(this.store, sourceId);
    } else if (!end || end.outcome === "read") {
      const mayHoldExcludedText = read.hasExcludedContent && !isDatabase && !isPromptLog;
      const isAmongStoredTurns = read.isRereadingStoredTurns && !end;
      saveCursor(this.store, sourceId, mayHoldExcludedText || isAmongStoredTurns ? undefined : cursor, version);
    }
    if (end) {
      const problems = [...end.problems, ...read.problems];
      // A database's problems are sessions that could not be read, whereas a file's are lines that never will be.
      const readFailed = end.outcome === "failed" || (isDatabase === true && end.problems.length > 0);
      const savedFingerprint = end.outcome === "delayed" ? 0 : fingerprint;
      saveReadResult(this.store, sourceId, { fingerprint: savedFingerprint, size, problems, readFailed });
    }
  }

  private writeSession(read: SourceReadState, sourceId: number, batch: SessionBatch, isContinuation: boolean): void {
    const { store } = this;
    const { harness, modified } = read.file;
    if (batch.info.isPromptLog && hasOtherSource(store, harness, batch.info, sourceId)) return;
    const session = findSession(store, harness, batch.info) ?? createSession(store, harness, batch.info);
    const followsOtherSource = isContinuation && session.turnCount > 0 && session.lastSourceId !== sourceId;
    if (followsOtherSource && !batch.keys.every(isNativeKey)) {
      // Another copy of this file may have added the same turns. Only counting duplicates from the start can tell.
      read.mustRestart = true;
      return;
    }
    updateSessionMetadata(store, session.id, batch);
    if (batch.keys.length === 0 && batch.commandResults.length === 0) return;

    linkSessionToSource(store, session.id, sourceId, false);
    let readState = read.sessionStates.get(session.id);
    if (!readState) {
      readState = { duplicateCounts: new Map() };
      read.sessionStates.set(session.id, readState);
      read.isRereadingStoredTurns ||= !isContinuation && session.turnCount > 0;
    }
    const readKind = isContinuation ? "continuation" : "fromStart";
    const defaultTime = batch.info.updated ?? Math.round(modified);
    if (!batch.info.isPromptLog && session.turnCount > 0 && isLoggedPromptKey(this.getTurnTable(session).getKey(1))) {
      this.writeTurns(session, buildMarkerBatch(batch), { readState, readKind: "fromStart", defaultTime }, sourceId);
    }
    const { hasExceededTurnLimit } = this.writeTurns(session, batch, { readState, readKind, defaultTime }, sourceId);
    if (hasExceededTurnLimit) read.problems.add(`turns past the limit of ${MAX_TURNS} in one session were left out`);
  }

  private writeTurns(
    session: SessionState,
    batch: SessionBatch,
    options: Pick<TurnWriterOptions, "readState" | "readKind" | "defaultTime">,
    sourceId: number | null,
  ): TurnWriter {
    const { store, docTables } = this;
    const turnTable = this.getTurnTable(session);
    const turnWriter = new TurnWriter(store, batch, { ...options, sessionId: session.id, turnTable, docTables });
    turnWriter.write();
    for (const partition of PARTITIONS) this.unsavedBytes[partition] += turnWriter.newDocBytes[partition];

    // In a source without timestamps, new turns date from the file's modification time.
    const isUpdatedNow = batch.info.updated === undefined && turnTable.turnCount > session.turnCount;
    store.run(
      `UPDATE sessions SET conversation_bytes = conversation_bytes + ?2, tool_output_bytes = tool_output_bytes + ?3,
         last_reply_doc = max(last_reply_doc, ?4), turn_count = ?5, last_source_id = ?6,
         updated = iif(?7, ?8, updated), started = coalesce(started, ?8)
       WHERE id = ?1`,
      session.id,
      ...PARTITIONS.map((partition) => turnWriter.newTurnBytes[partition]),
      turnWriter.lastReplyDoc,
      turnTable.turnCount,
      sourceId,
      isUpdatedNow,
      options.defaultTime,
    );
    return turnWriter;
  }

  private getTurnTable({ id, turnCount }: SessionState): TurnTable {
    const turnTable = this.turnTables.get(id) ?? new TurnTable(this.store, id, turnCount);
    this.turnTables.delete(id);
    this.turnTables.set(id, turnTable);
    if (this.turnTables.size > MAX_CACHED_TURN_TABLES) {
      this.turnTables.delete(this.turnTables.keys().next().value as SessionId);
    }
    return turnTable;
  }
}
