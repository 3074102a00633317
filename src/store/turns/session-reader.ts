/** Reads a session's turns by number, for callers that need not know about docs and blocks. */
import { type CallStatus, ROLES, type Role } from "../../core/turn.ts";
import type { SqliteConnection } from "../../lib/sqlite-connection.ts";
import type { DocAddress, SessionId, TurnNumber } from "../ids.ts";
import { CONVERSATION, TOOL_OUTPUT } from "../schema.ts";
import type { StoredTurn } from "./block.ts";
import { DocFlag, DocTable, unpackRoleCode } from "./doc-table.ts";
import { TurnReader } from "./turn-reader.ts";
import { TurnTable, unpackDocId, unpackPartition } from "./turn-table.ts";

/** By partition. */
export type DocTables = [DocTable, DocTable];

export function openDocTables(store: SqliteConnection): DocTables {
  return [new DocTable(store, CONVERSATION), new DocTable(store, TOOL_OUTPUT)];
}

/**
 * Pages are loaded on demand, so create and use a reader within one snapshot, or call `preload` within it. Only
 * `getTurn` decompresses a block.
 */
export class SessionReader {
  private readonly turnTable: TurnTable;
  private readonly turnReader: TurnReader;

  /** Pass the same `docTables` to the readers of many sessions, so that they share loaded pages. */
  constructor(
    store: SqliteConnection,
    sessionId: SessionId,
    private readonly docTables: DocTables = openDocTables(store),
  ) {
    const turnCount = store.queryValue<number>("SELECT turn_count FROM sessions WHERE id = ?", sessionId) ?? 0;
    this.turnTable = new TurnTable(store, sessionId, turnCount);
    this.turnReader = new TurnReader(store);
  }

  get turnCount(): number {
    return this.turnTable.turnCount;
  }

  /** Loads all that later calls for these turns need, except blocks, which never change. */
  preload(firstTurn: TurnNumber, lastTurn: TurnNumber): void {
    for (let turn = firstTurn; turn <= Math.min(lastTurn, this.turnCount); turn++) {
      this.getRole(turn);
      this.getStatus(turn);
      this.getTime(turn);
    }
  }

  getKey(turn: TurnNumber): number {
    return this.turnTable.getKey(turn);
  }

  getDocAddress(turn: TurnNumber): DocAddress {
    return this.turnTable.getDocAddress(turn);
  }

  getRole(turn: TurnNumber): Role {
    const address = this.turnTable.getDocAddress(turn);
    const metadata = this.docTables[unpackPartition(address)].getMetadata(unpackDocId(address));
    return ROLES[unpackRoleCode(metadata)] as Role;
  }

  /** See `DocTable.getTime`. */
  getTime(turn: TurnNumber): number {
    const address = this.turnTable.getDocAddress(turn);
    return this.docTables[unpackPartition(address)].getTime(unpackDocId(address));
  }

  /** Returns the status of a `cmd` turn or a `tool` turn. */
  getStatus(turn: TurnNumber): CallStatus | undefined {
    const address = this.turnTable.getDocAddress(turn);
    return this.docTables[unpackPartition(address)].getStatus(unpackDocId(address));
  }

  hasFlag(turn: TurnNumber, flag: keyof typeof DocFlag): boolean {
    const address = this.turnTable.getDocAddress(turn);
    return (this.docTables[unpackPartition(address)].getFlags(unpackDocId(address)) & DocFlag[flag]) !== 0;
  }

  /** Unlike `getTurn`, loads no page of the doc table. */
  getText(turn: TurnNumber): string {
    return this.turnReader.readTurn(this.turnTable.getDocAddress(turn)).text;
  }

  getTurn(turn: TurnNumber): StoredTurn {
    return { ...this.turnReader.readTurn(this.turnTable.getDocAddress(turn)), status: this.getStatus(turn) };
  }
}
