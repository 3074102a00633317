/**
 * A doc is one stored version of a turn, and its ID is its FTS5 row ID. Three packed arrays for each partition let a
 * search filter and score bare row IDs with no join.
 */
import { type CallStatus, ROLES, type Role } from "../../core/turn.ts";
import type { SqliteConnection } from "../../lib/sqlite-connection.ts";
import type { DocId, SessionId, TurnNumber } from "../ids.ts";
import { CONVERSATION, PARTITIONS, type Partition, TOOL_OUTPUT } from "../schema.ts";
import type { StoredTurn } from "./block.ts";
import { PagedUint32Array } from "./paged-array.ts";

const TURN_BITS = 23;
export const MAX_TURNS = 2 ** TURN_BITS - 1;
export const MAX_SESSIONS = 2 ** 23 - 1;
/** The session ID of a doc that was superseded by a newer version, or whose session was deleted. */
export const NO_SESSION = 0;
const MAX_UINT32 = 2 ** 32 - 1;

export const getRoleCode = (role: Role): number => ROLES.indexOf(role);
const FIRST_TOOL_OUTPUT_ROLE = getRoleCode("tool");
export const getPartitionForRole = (roleCode: number): Partition =>
  roleCode >= FIRST_TOOL_OUTPUT_ROLE ? TOOL_OUTPUT : CONVERSATION;

/** A size class is a 6-bit logarithm of a length, in steps of a third of a doubling. */
export const getSizeClass = (bytes: number): number => Math.min(63, Math.round(3 * Math.log2(bytes + 1)));
export const estimateBytes = (sizeClass: number): number => 2 ** (sizeClass / 3);

/** Packs `sessionId` (bits 9-31), `roleCode` (bits 6-8) and `sizeClass` (bits 0-5) into one uint32. */
export const packDocMetadata = (sessionId: SessionId, roleCode: number, sizeClass: number): number =>
  ((sessionId << 9) | (roleCode << 6) | sizeClass) >>> 0;
export const unpackSessionId = (metadata: number): SessionId => metadata >>> 9;
export const unpackRoleCode = (metadata: number): number => (metadata >>> 6) & 7;
export const unpackSizeClass = (metadata: number): number => metadata & 63;

/** The bits of `DocTable.getFlags`. A command's status is set on both its `cmd` doc and its output doc. */
export const DocFlag = { ok: 1, failed: 2, label: 4, fileChange: 8, edits: 16, selfInvocation: 32 } as const;
export const STATUS_FLAGS = DocFlag.ok | DocFlag.failed;

export function getDocFlags(turn: Omit<StoredTurn, "text">): number {
  let flags: number = turn.status ? DocFlag[turn.status] : 0;
  if (turn.label) flags |= DocFlag.label;
  if (turn.role === "file" && turn.label === "changed") flags |= DocFlag.fileChange;
  if (turn.edits) flags |= DocFlag.edits;
  if (turn.isSelfInvocation) flags |= DocFlag.selfInvocation;
  return flags;
}

export function unpackStatus(flags: number): CallStatus | undefined {
  if (flags & DocFlag.failed) return "failed";
  return flags & DocFlag.ok ? "ok" : undefined;
}

export interface PartitionStats {
  docCount: number;
  /** The docs with a lower ID are in the FTS5 table. */
  indexedCount: number;
  /** The uncompressed size of all text. */
  bytes: number;
}

export function getPartitionStats(store: SqliteConnection, partition: Partition): PartitionStats {
  const sql = "SELECT doc_count AS docCount, indexed_count AS indexedCount, bytes FROM partitions WHERE id = ?";
  return store.queryRow<PartitionStats>(sql, partition) as PartitionStats;
}

const DOC_COLUMNS = ["metadata", "turnsAndFlags", "times"] as const;

/** Returns the ID of the paged array that stores `column`. */
function getDocArrayId(partition: Partition, column: (typeof DOC_COLUMNS)[number]): number {
  return DOC_COLUMNS.indexOf(column) * PARTITIONS.length + partition;
}

export class DocTable {
  /** The only array that every search reads for every match. */
  private readonly metadata: PagedUint32Array;
  /** The turn number (bits 0-22) and the flags (bits 23-31). */
  private readonly turnsAndFlags: PagedUint32Array;
  /** Seconds since the epoch. */
  private times: PagedUint32Array;

  constructor(
    private readonly store: SqliteConnection,
    readonly partition: Partition,
  ) {
    const { docCount } = getPartitionStats(store, partition);
    this.metadata = new PagedUint32Array(store, "doc_tables", getDocArrayId(partition, "metadata"), docCount);
    this.turnsAndFlags = new PagedUint32Array(store, "doc_tables", getDocArrayId(partition, "turnsAndFlags"), docCount);
    this.times = new PagedUint32Array(store, "doc_tables", getDocArrayId(partition, "times"), docCount);
  }

  get count(): number {
    return this.metadata.length;
  }

  getMetadata(docId: DocId): number {
    return this.metadata.get(docId);
  }

  /** Returns the metadata of each of `docIds`, in the same order. */
  listMetadata(docIds: Uint32Array): Uint32Array {
    return this.metadata.getMany(docIds);
  }

  /** For a scan of all docs: the metadata and the times of the page that starts at `firstDocId`. */
  getPage(firstDocId: DocId): { metadata: Uint32Array; seconds: Uint32Array } {
    return { metadata: this.metadata.getPage(firstDocId), seconds: this.times.getPage(firstDocId) };
  }

  getSessionId(docId: DocId): SessionId {
    return unpackSessionId(this.getMetadata(docId));
  }

  getTurnNumber(docId: DocId): TurnNumber {
    return this.turnsAndFlags.get(docId) & MAX_TURNS;
  }

  getFlags(docId: DocId): number {
    return this.turnsAndFlags.get(docId) >>> TURN_BITS;
  }

  getStatus(docId: DocId): CallStatus | undefined {
    return unpackStatus(this.getFlags(docId));
  }

  /**
   * Returns milliseconds since the epoch, rounded down to a second. A turn with no time of its own has that of the
   * turn before it, or else its session's.
   */
  getTime(docId: DocId): number {
    return 1000 * this.times.get(docId);
  }

  /** Returns the new doc's ID. */
  add(metadata: number, turn: TurnNumber, flags: number, timeMs: number): DocId {
    const docId = this.count;
    this.metadata.set(docId, metadata);
    this.turnsAndFlags.set(docId, turn | (flags << TURN_BITS));
    this.setTime(docId, timeMs);
    return docId;
  }

  setFlags(docId: DocId, flags: number): void {
    if (flags !== this.getFlags(docId)) this.turnsAndFlags.set(docId, this.getTurnNumber(docId) | (flags << TURN_BITS));
  }

  setStatus(docId: DocId, status: CallStatus): void {
    this.setFlags(docId, (this.getFlags(docId) & ~STATUS_FLAGS) | DocFlag[status]);
  }

  setTime(docId: DocId, timeMs: number): void {
    this.times.set(docId, Math.min(MAX_UINT32, Math.max(0, Math.floor(timeMs / 1000))));
  }

  /** Sets every doc's time to 0. Format 1 has no such array. */
  resetTimes(): void {
    this.times = new PagedUint32Array(this.store, "doc_tables", getDocArrayId(this.partition, "times"), 0);
    for (let docId = 0; docId < this.count; docId++) this.times.set(docId, 0);
  }

  /** Excludes the doc from every search. */
  markSuperseded(docId: DocId): void {
    this.metadata.set(docId, packDocMetadata(NO_SESSION, 0, 0));
  }

  save(): void {
    this.metadata.save();
    this.turnsAndFlags.save();
    this.times.save();
  }
}
