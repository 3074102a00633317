/** Reads a session's turns from a corrupt index, through whichever of its redundant tables are intact. */
import type { SqliteConnection } from "../lib/sqlite-connection.ts";
import { scanReadableRows, tryOrUndefined } from "./corrupt-index.ts";
import type { DocAddress, DocId, SessionId, TurnNumber } from "./ids.ts";
import { hashStoredTurn } from "./integrity.ts";
import { CONVERSATION, PARTITION_NAMES, PARTITIONS, type Partition } from "./schema.ts";
import { DecodedBlock, type StoredTurn } from "./turns/block.ts";
import type { StoredBlock } from "./turns/block-table.ts";
import { DocTable } from "./turns/doc-table.ts";
import { PAGE_LENGTH, PAGES_PER_ARRAY } from "./turns/paged-array.ts";
import { TurnReader } from "./turns/turn-reader.ts";
import {
  packDocAddress,
  TurnTable,
  UINT32S_PER_TURN,
  UNKNOWN_KEY,
  unpackDocId,
  unpackPartition,
} from "./turns/turn-table.ts";

/** Holds a turn's number until a read of the transcript replaces it. */
const LOST_TEXT = "[lost when the index was damaged]";

export interface RecoveredTurn {
  key: number;
  turn: StoredTurn;
  isLost?: boolean;
}

/** Where a turn's text is stored. Without a `contentHash`, its turn table entry was lost. */
export interface TurnLocation {
  address: DocAddress;
  key: number;
  contentHash?: number;
}

export class CorruptTurnReader {
  private readonly docTables: (DocTable | undefined)[];
  private readonly turnReader: TurnReader;
  private addressesBySession?: Map<SessionId, DocAddress[]>;
  private blockAddressesBySession?: Map<SessionId, DocAddress[]>;

  constructor(private readonly connection: SqliteConnection) {
    this.docTables = PARTITIONS.map((partition) => tryOrUndefined(() => new DocTable(connection, partition)));
    // The content hashes verify the text, so a lost table of block checksums costs nothing.
    this.turnReader = new TurnReader(connection, (_, partition, docId) => this.readUnverifiedBlock(partition, docId));
  }

  /** Returns a location for each turn, in order, or undefined if any turn has none. `turnCount` may be unknown. */
  locateTurns(sessionId: SessionId, turnCount: number | undefined): TurnLocation[] | undefined {
    const count = turnCount ?? this.countTurns(sessionId);
    const turnTable = new TurnTable(this.connection, sessionId, count);
    const locations: TurnLocation[] = [];
    for (let turn = 1; turn <= count; turn++) {
      const location = tryOrUndefined(() => this.readTurnTableEntry(sessionId, turnTable, turn));
      const address = location?.address ?? this.listAddresses(sessionId)[turn - 1];
      if (address === undefined) return undefined;
      locations.push(location ?? { address, key: UNKNOWN_KEY });
    }
    return locations;
  }

  readTurn({ address, key, contentHash }: TurnLocation): RecoveredTurn {
    const partition = unpackPartition(address);
    const turn = tryOrUndefined(() => this.turnReader.readTurn(address));
    if (!turn || (contentHash !== undefined && hashStoredTurn(turn) !== contentHash)) {
      const role = partition === CONVERSATION ? "assistant" : "tool";
      const time = tryOrUndefined(() => this.docTables[partition]?.getTime(unpackDocId(address)));
      return { key, turn: { role, text: LOST_TEXT, time, isSelfInvocation: true }, isLost: true };
    }
    turn.status = tryOrUndefined(() => this.docTables[partition]?.getStatus(unpackDocId(address)));
    return { key, turn };
  }

  /** For a session whose turn numbers are lost: reads all of its blocks, and orders their turns by time. */
  readUnnumberedTurns(sessionId: SessionId): RecoveredTurn[] {
    this.blockAddressesBySession ??= this.scanBlocks();
    const turns = (this.blockAddressesBySession.get(sessionId) ?? []).flatMap((address) => {
      const readTurns = (): StoredTurn[] => {
        const [, data] = this.readUnverifiedBlock(unpackPartition(address), unpackDocId(address));
        return new DecodedBlock(data).listTurns();
      };
      return tryOrUndefined(readTurns) ?? [];
    });
    return turns.sort((a, b) => (a.time ?? 0) - (b.time ?? 0)).map((turn) => ({ key: UNKNOWN_KEY, turn }));
  }

  private countTurns(sessionId: SessionId): number {
    const sql = "SELECT sum(length(data)) FROM turn_tables WHERE id >= ?1 AND id < ?1 + ?2";
    const bytes = tryOrUndefined(() =>
      this.connection.queryValue<number>(sql, sessionId * PAGES_PER_ARRAY, PAGES_PER_ARRAY),
    );
    return bytes ? Math.floor(bytes / 4 / UINT32S_PER_TURN) : this.listAddresses(sessionId).length;
  }

  /** Format 1 has no checksums, so an entry counts only if the doc table or the stored text confirms it. */
  private readTurnTableEntry(sessionId: SessionId, turnTable: TurnTable, turn: TurnNumber): TurnLocation | undefined {
    const address = turnTable.getDocAddress(turn);
    const location = { address, key: turnTable.getKey(turn), contentHash: turnTable.getContentHash(turn) };
    const docTable = this.docTables[unpackPartition(address)];
    const docId = unpackDocId(address);
    const isInDocTable = tryOrUndefined(
      () => docTable?.getSessionId(docId) === sessionId && docTable.getTurnNumber(docId) === turn,
    );
    const isZeroed = location.contentHash === 0 && address === 0;
    return !isZeroed && (isInDocTable || !this.readTurn(location).isLost) ? location : undefined;
  }

  /** Returns the session's doc addresses from the doc tables, indexed by turn number minus 1. */
  private listAddresses(sessionId: SessionId): DocAddress[] {
    this.addressesBySession ??= this.scanDocTables();
    return this.addressesBySession.get(sessionId) ?? [];
  }

  private scanDocTables(): Map<SessionId, DocAddress[]> {
    const addressesBySession = new Map<SessionId, DocAddress[]>();
    const scanPage = (docTable: DocTable, start: DocId): void => {
      for (let docId = start; docId < Math.min(start + PAGE_LENGTH, docTable.count); docId++) {
        const sessionId = docTable.getSessionId(docId);
        const addresses = addressesBySession.get(sessionId) ?? [];
        addressesBySession.set(sessionId, addresses);
        addresses[docTable.getTurnNumber(docId) - 1] = packDocAddress(docTable.partition, docId);
      }
    };
    for (const docTable of this.docTables.filter((table) => table !== undefined)) {
      for (let start = 0; start < docTable.count; start += PAGE_LENGTH) tryOrUndefined(() => scanPage(docTable, start));
    }
    return addressesBySession;
  }

  private scanBlocks(): Map<SessionId, DocAddress[]> {
    const addressesBySession = new Map<SessionId, DocAddress[]>();
    for (const partition of PARTITIONS) {
      const table = `${PARTITION_NAMES[partition]}_blocks`;
      for (const { id, session } of scanReadableRows<{ id: DocId; session: SessionId }>(this.connection, table)) {
        const addresses = addressesBySession.get(session) ?? [];
        addressesBySession.set(session, addresses);
        addresses.push(packDocAddress(partition, id));
      }
    }
    return addressesBySession;
  }

  private readUnverifiedBlock(partition: Partition, docId: DocId): StoredBlock {
    const sql = `SELECT id, data FROM ${PARTITION_NAMES[partition]}_blocks WHERE id <= ? ORDER BY id DESC LIMIT 1`;
    return this.connection.queryTuples<StoredBlock>(sql, docId)[0] as StoredBlock;
  }
}
