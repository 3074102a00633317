/** Writes one batch of one session's turns. A known key keeps its turn number, and a new key takes the next one. */
import type { CallStatus } from "../../core/turn.ts";
import type { SqliteConnection } from "../../lib/sqlite-connection.ts";
import { deleteCommand } from "../commands.ts";
import { deleteFileAccess } from "../files.ts";
import type { DocId, SessionId, TurnNumber } from "../ids.ts";
import { CONVERSATION, PARTITIONS, type Partition } from "../schema.ts";
import { addForkHash } from "../session-writes.ts";
import { setOutputTruncated } from "../truncated-outputs.ts";
import { type SessionBatch, WriteMode } from "./batch.ts";
import { BLOCK_BYTES, type Block, DecodedBlock, packBlocks } from "./block.ts";
import { insertBlock } from "./block-table.ts";
import { DetailWriter } from "./detail-writer.ts";
import {
  DocFlag,
  type DocTable,
  getPartitionForRole,
  getRoleCode,
  getSizeClass,
  MAX_TURNS,
  packDocMetadata,
  STATUS_FLAGS,
  unpackRoleCode,
  unpackSizeClass,
  unpackStatus,
} from "./doc-table.ts";
import type { DocTables } from "./session-reader.ts";
import {
  isNativeKey,
  packDocAddress,
  type TurnTable,
  UNKNOWN_KEY,
  unpackDocId,
  unpackPartition,
} from "./turn-table.ts";

const USER = getRoleCode("user");
const ASSISTANT = getRoleCode("assistant");
const CMD = getRoleCode("cmd");
const FILE = getRoleCode("file");
const SUMMARY = getRoleCode("summary");
const TOOL = getRoleCode("tool");

/** What one read of a source remembers about one session between batches. */
export interface SessionReadState {
  /** By text key, how many turns with that text this read has seen. */
  duplicateCounts: Map<number, number>;
  lastCommandTurn?: TurnNumber;
  /** Whether this read has stored a prompt, and has not passed a reply since. */
  hasUnansweredPrompt?: boolean;
}

export interface TurnWriterOptions {
  sessionId: SessionId;
  turnTable: TurnTable;
  docTables: DocTables;
  readState: SessionReadState;
  /** "continuation" follows stored turns; "recovery" appends every turn under the key that it has. */
  readKind: "fromStart" | "continuation" | "recovery";
  /** The time of turns that have none and follow none that has. */
  defaultTime: number;
}

export class TurnWriter {
  /** By partition, the bytes of the turns whose text was not stored before. */
  readonly newTurnBytes: Record<Partition, number> = [0, 0];
  /** By partition, the bytes of all new docs. */
  readonly newDocBytes: Record<Partition, number> = [0, 0];
  /** See `SessionStats.lastReplyDoc`. */
  lastReplyDoc = 0;
  hasExceededTurnLimit = false;

  /** By turn index. Undefined for a turn that is not in the index. */
  private readonly turnNumbers: (TurnNumber | undefined)[] = [];
  /** By turn index, whether the turn got a new doc. */
  private readonly isStored: boolean[] = [];
  /** By content hash, the stored turns whose keys were lost to corruption. Undefined if there are none. */
  private readonly unkeyedTurns?: Map<number, TurnNumber[]>;
  private previousTime = 0;

  constructor(
    private readonly store: SqliteConnection,
    private readonly batch: SessionBatch,
    private readonly options: TurnWriterOptions,
  ) {
    const { turnTable, readKind } = options;
    if (readKind === "fromStart" && turnTable.findTurn(UNKNOWN_KEY)) {
      const turns = Array.from({ length: turnTable.turnCount }, (_, index) => index + 1);
      const unkeyed = turns.filter((turn) => turnTable.getKey(turn) === UNKNOWN_KEY);
      this.unkeyedTurns = Map.groupBy(unkeyed, (turn) => turnTable.getContentHash(turn));
    }
  }

  write(): void {
    const { docTables, turnTable } = this.options;
    const initialTurnCount = turnTable.turnCount;
    const firstDocIds = PARTITIONS.map((partition) => docTables[partition].count);
    for (let turnIndex = 0; turnIndex < this.batch.keys.length; turnIndex++) this.writeTurn(turnIndex);
    turnTable.save();
    for (const partition of PARTITIONS) this.writeBlocks(partition, firstDocIds[partition] as DocId);
    new DetailWriter(this.store, this.batch, this.options, {
      turnNumbers: this.turnNumbers,
      isStored: this.isStored,
      initialTurnCount,
      setStatus: (turn, status) => this.setStatus(turn, status),
    }).write();
  }

  private writeTurn(turnIndex: number): void {
    const { turnTable, readKind } = this.options;
    this.previousTime = this.batch.times[turnIndex] || this.previousTime;
    const key = this.resolveKey(this.batch.keys[turnIndex] as number);
    let turn = readKind === "recovery" ? undefined : (turnTable.findTurn(key) ?? this.restoreKey(turnIndex, key));
    let isStored: boolean;
    if (turn !== undefined) {
      isStored = this.shouldReplace(turn, turnIndex);
      if (isStored) this.replaceTurn(turn, turnIndex, key);
      else this.setStatus(turn, unpackStatus(this.batch.flags[turnIndex] as number));
    } else {
      isStored = this.canAppend(turnIndex);
      if (isStored) turn = this.appendTurn(turnIndex, key);
    }
    this.turnNumbers.push(turn);
    this.isStored.push(isStored);
    this.trackLastReply(this.batch.roleCodes[turnIndex] as number, isStored);
  }

  /** A prompt that a later read stores has a higher doc ID than its stored reply, and must still count as answered. */
  private trackLastReply(roleCode: number, isStored: boolean): void {
    const { readState, docTables } = this.options;
    if (roleCode === USER && isStored) readState.hasUnansweredPrompt = true;
    if (roleCode === ASSISTANT && (isStored || readState.hasUnansweredPrompt)) {
      this.lastReplyDoc = docTables[CONVERSATION].count;
      readState.hasUnansweredPrompt = false;
    }
  }

  /** Makes the key of a repeated text unique, by subtracting the number of its earlier occurrences. */
  private resolveKey(key: number): number {
    const { turnTable, readState, readKind } = this.options;
    if (isNativeKey(key) || readKind === "recovery") return key;
    let duplicateCount = readState.duplicateCounts.get(key) ?? 0;
    if (readKind === "continuation") {
      while (turnTable.findTurn(key - duplicateCount)) duplicateCount++;
    }
    readState.duplicateCounts.set(key, duplicateCount + 1);
    return key - duplicateCount;
  }

  /** Assigns `key` to the first turn that has the same content and lost its key. */
  private restoreKey(turnIndex: number, key: number): TurnNumber | undefined {
    const { turnTable } = this.options;
    const contentHash = this.batch.contentHashes[turnIndex] as number;
    const turn = this.unkeyedTurns?.get(contentHash)?.shift();
    if (turn) turnTable.setTurn(turn, key, contentHash, turnTable.getDocAddress(turn));
    return turn;
  }

  private canAppend(turnIndex: number): boolean {
    const writeMode = this.batch.writeModes[turnIndex];
    if (writeMode === WriteMode.replaceOnly) return false;
    // The full version of a placeholder may be stored without its key, and match only when that version is read.
    if (writeMode === WriteMode.placeholder && this.unkeyedTurns?.values().some((turns) => turns.length > 0)) {
      return false;
    }
    this.hasExceededTurnLimit = this.options.turnTable.turnCount >= MAX_TURNS;
    return !this.hasExceededTurnLimit;
  }

  private shouldReplace(turn: TurnNumber, turnIndex: number): boolean {
    const { batch } = this;
    const [docTable, docId] = this.locateDoc(turn);
    const flags = batch.flags[turnIndex] as number;
    const storedFlags = docTable.getFlags(docId);
    const newFlags = flags & ~storedFlags & ~STATUS_FLAGS;
    if (this.options.turnTable.getContentHash(turn) === batch.contentHashes[turnIndex]) {
      return newFlags !== 0 || (storedFlags & ~flags & DocFlag.selfInvocation) !== 0;
    }
    const storedMetadata = docTable.getMetadata(docId);
    const storedSizeClass = unpackSizeClass(storedMetadata);
    // Only a turn whose text was lost to corruption has size class 0.
    if (batch.writeModes[turnIndex] === WriteMode.placeholder) return storedSizeClass === 0;
    // Some harnesses shorten old tool outputs in their transcripts. The longer version stays.
    const isShortenedOutput =
      batch.roleCodes[turnIndex] === TOOL &&
      unpackRoleCode(storedMetadata) === TOOL &&
      getSizeClass(batch.byteLengths[turnIndex] as number) < storedSizeClass;
    return !isShortenedOutput || (newFlags & DocFlag.edits) !== 0;
  }

  private appendTurn(turnIndex: number, key: number): TurnNumber {
    const { batch, options } = this;
    const turn = options.turnTable.turnCount + 1;
    const startTime = turn === 1 ? batch.info.started : undefined;
    const time = this.previousTime || startTime || options.defaultTime;
    const partition = this.addDoc(turn, turnIndex, key, batch.flags[turnIndex] as number, time);
    this.newTurnBytes[partition] += batch.byteLengths[turnIndex] as number;
    return turn;
  }

  private replaceTurn(turn: TurnNumber, turnIndex: number, key: number): void {
    const { store, batch } = this;
    const { sessionId } = this.options;
    const [docTable, docId] = this.locateDoc(turn);
    const storedRoleCode = unpackRoleCode(docTable.getMetadata(docId));
    if (storedRoleCode === CMD) deleteCommand(store, sessionId, turn);
    if (storedRoleCode === FILE) deleteFileAccess(store, sessionId, turn);
    if (storedRoleCode === TOOL) setOutputTruncated(store, sessionId, turn, false);
    const wasTextLost = unpackSizeClass(docTable.getMetadata(docId)) === 0;
    docTable.markSuperseded(docId);

    let flags = batch.flags[turnIndex] as number;
    const keepsStatus = storedRoleCode === TOOL && batch.roleCodes[turnIndex] === TOOL && !(flags & STATUS_FLAGS);
    if (keepsStatus) flags |= docTable.getFlags(docId) & STATUS_FLAGS;
    const partition = this.addDoc(turn, turnIndex, key, flags, batch.times[turnIndex] || docTable.getTime(docId));
    if (wasTextLost) this.newTurnBytes[partition] += batch.byteLengths[turnIndex] as number;
  }

  private addDoc(turn: TurnNumber, turnIndex: number, key: number, flags: number, time: number): Partition {
    const { store, batch } = this;
    const { sessionId, turnTable, docTables } = this.options;
    const roleCode = batch.roleCodes[turnIndex] as number;
    const contentHash = batch.contentHashes[turnIndex] as number;
    const byteLength = batch.byteLengths[turnIndex] as number;
    const partition = getPartitionForRole(roleCode);
    const metadata = packDocMetadata(sessionId, roleCode, getSizeClass(byteLength));
    const docId = docTables[partition].add(metadata, turn, flags, time);
    turnTable.setTurn(turn, key, contentHash, packDocAddress(partition, docId));
    this.newDocBytes[partition] += byteLength;

    // A fork's copy starts at turn 1 or includes a prompt or a summary, so these turns suffice to detect it.
    const identifiesFork = turn === 1 || roleCode === USER || roleCode === SUMMARY;
    if (identifiesFork && isNativeKey(key)) addForkHash(store, sessionId, key);
    if (turn === 2) addForkHash(store, sessionId, -(turnTable.getContentHash(1) * 2 ** 20 + contentHash));
    return partition;
  }

  private locateDoc(turn: TurnNumber): [DocTable, DocId] {
    const address = this.options.turnTable.getDocAddress(turn);
    return [this.options.docTables[unpackPartition(address)], unpackDocId(address)];
  }

  private setStatus(turn: TurnNumber, status: CallStatus | null | undefined): void {
    if (!status) return;
    const [docTable, docId] = this.locateDoc(turn);
    docTable.setStatus(docId, status);
  }

  private writeBlocks(partition: Partition, firstDocId: DocId): void {
    const { batch } = this;
    const isStored = this.isStored.filter(
      (_, index) => getPartitionForRole(batch.roleCodes[index] as number) === partition,
    );
    let docId: number = firstDocId;
    let start = 0;
    for (const block of batch.blocks[partition]) {
      const isSlotStored = isStored.slice(start, start + block.turnCount);
      start += block.turnCount;
      for (const { turnCount, data } of filterBlock(block, isSlotStored, BLOCK_BYTES[partition])) {
        insertBlock(this.store, partition, this.options.sessionId, [docId, data]);
        docId += turnCount;
      }
    }
  }
}

/** Returns blocks that hold only the turns for which `isSlotStored` is true. */
function filterBlock(block: Block, isSlotStored: boolean[], blockBytes: number): Block[] {
  if (!isSlotStored.includes(false)) return [block];
  if (!isSlotStored.includes(true)) return [];
  const decoded = new DecodedBlock(block.data);
  const turns = isSlotStored.flatMap((isStored, slot) => (isStored ? decoded.getTurn(slot) : []));
  return packBlocks(turns, blockBytes);
}
