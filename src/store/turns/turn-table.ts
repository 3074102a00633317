/** Maps a session's turn numbers to each turn's key, content hash and current doc. */
import type { SqliteConnection } from "../../lib/sqlite-connection.ts";
import type { DocAddress, DocId, SessionId, TurnNumber } from "../ids.ts";
import type { Partition } from "../schema.ts";
import { PAGE_LENGTH, PagedUint32Array } from "./paged-array.ts";

/** An entry is a key (a float64), a content hash and a doc address. */
export const UINT32S_PER_TURN = 4;
const KEY_LOW_FIELD = 0;
const KEY_HIGH_FIELD = 1;
const CONTENT_HASH_FIELD = 2;
const DOC_ADDRESS_FIELD = 3;

/** The key of a turn whose text was recovered from a corrupt index, but whose key was not. */
export const UNKNOWN_KEY = 0;
/** A few linear scans are faster than building a Map, and an append needs only a few lookups. */
const MAX_LINEAR_SCANS = 48;

/** Packs `docId` (bits 1-31) and `partition` (bit 0) into one uint32. */
export const packDocAddress = (partition: Partition, docId: DocId): DocAddress => 2 * docId + partition;
export const unpackPartition = (address: DocAddress): Partition => (address & 1) as Partition;
export const unpackDocId = (address: DocAddress): DocId => address >>> 1;

/** Keys from native IDs are positive. Keys from a turn's text are negative, and decrease by 1 with each duplicate. */
export const isNativeKey = (key: number): boolean => key > 0;

/** Two views of the same 8 bytes. */
const keyAsFloat64 = new Float64Array(1);
const keyAsUint32s = new Uint32Array(keyAsFloat64.buffer);

export class TurnTable {
  private readonly entries: PagedUint32Array;
  private turnsByKey?: Map<number, TurnNumber>;
  private scanCount = 0;

  constructor(store: SqliteConnection, sessionId: SessionId, turnCount: number) {
    this.entries = new PagedUint32Array(store, "turn_tables", sessionId, UINT32S_PER_TURN * turnCount);
  }

  get turnCount(): number {
    return this.entries.length / UINT32S_PER_TURN;
  }

  hasTurn(turn: TurnNumber): boolean {
    return turn >= 1 && turn <= this.turnCount;
  }

  getKey(turn: TurnNumber): number {
    keyAsUint32s[0] = this.getField(turn, KEY_LOW_FIELD);
    keyAsUint32s[1] = this.getField(turn, KEY_HIGH_FIELD);
    return keyAsFloat64[0] as number;
  }

  getContentHash(turn: TurnNumber): number {
    return this.getField(turn, CONTENT_HASH_FIELD);
  }

  getDocAddress(turn: TurnNumber): DocAddress {
    return this.getField(turn, DOC_ADDRESS_FIELD);
  }

  findTurn(key: number): TurnNumber | undefined {
    if (this.scanCount++ < MAX_LINEAR_SCANS) return this.scanForKey(key);
    if (!this.turnsByKey) {
      this.turnsByKey = new Map();
      for (let turn = 1; turn <= this.turnCount; turn++) this.turnsByKey.set(this.getKey(turn), turn);
    }
    return this.turnsByKey.get(key);
  }

  /** `turn` may be `turnCount + 1`, which appends. */
  setTurn(turn: TurnNumber, key: number, contentHash: number, address: DocAddress): void {
    const start = UINT32S_PER_TURN * (turn - 1);
    keyAsFloat64[0] = key;
    this.entries.set(start + KEY_LOW_FIELD, keyAsUint32s[0] as number);
    this.entries.set(start + KEY_HIGH_FIELD, keyAsUint32s[1] as number);
    this.entries.set(start + CONTENT_HASH_FIELD, contentHash);
    this.entries.set(start + DOC_ADDRESS_FIELD, address);
    this.turnsByKey?.set(key, turn);
  }

  save(): void {
    this.entries.save();
  }

  private getField(turn: TurnNumber, field: number): number {
    return this.entries.get(UINT32S_PER_TURN * (turn - 1) + field);
  }

  private scanForKey(key: number): TurnNumber | undefined {
    keyAsFloat64[0] = key;
    const [low, high] = keyAsUint32s;
    const { length } = this.entries;
    for (let pageStart = 0; pageStart < length; pageStart += PAGE_LENGTH) {
      const page = this.entries.getPage(pageStart);
      const pageLength = Math.min(PAGE_LENGTH, length - pageStart);
      for (let offset = 0; offset < pageLength; offset += UINT32S_PER_TURN) {
        if (page[offset] === low && page[offset + 1] === high) return (pageStart + offset) / UINT32S_PER_TURN + 1;
      }
    }
    return undefined;
  }
}
