/** Finds corruption in the index: first with SQLite's own checks, then by every checksum and content hash. */
import { getErrorMessage, isCorruptionError } from "../lib/errors.ts";
import { createCorruptionError } from "./corruption.ts";
import type { Store } from "./database.ts";
import { findDocsByFirstLetter } from "./fulltext/first-letter-index.ts";
import { readVocabularyRows } from "./fulltext/vocabulary.ts";
import type { SessionId, TurnNumber } from "./ids.ts";
import { PARTITION_NAMES, PARTITIONS } from "./schema.ts";
import { hashContent } from "./turns/batch.ts";
import type { StoredTurn } from "./turns/block.ts";
import { listBlocksFrom } from "./turns/block-table.ts";
import { getRoleCode } from "./turns/doc-table.ts";
import { PAGE_LENGTH } from "./turns/paged-array.ts";
import { type DocTables, openDocTables } from "./turns/session-reader.ts";
import { TurnReader } from "./turns/turn-reader.ts";
import { TurnTable, unpackDocId, unpackPartition } from "./turns/turn-table.ts";

const MAX_REPORTED_ERRORS = 5;
const FTS_TABLES = [...PARTITION_NAMES.map((name) => `${name}_fts`), "title_fts"];

export function hashStoredTurn({ text, role }: StoredTurn): number {
  return hashContent(Buffer.from(text), getRoleCode(role));
}

function verifyTurn(reader: TurnReader, docTables: DocTables, id: SessionId, table: TurnTable, turn: TurnNumber): void {
  const address = table.getDocAddress(turn);
  const docId = unpackDocId(address);
  const docTable = docTables[unpackPartition(address)];
  const isValid =
    hashStoredTurn(reader.readTurn(address)) === table.getContentHash(turn) &&
    docTable.getSessionId(docId) === id &&
    docTable.getTurnNumber(docId) === turn;
  if (!isValid) throw createCorruptionError(`doc ${docId} does not match turn ${turn} of session ${id}`);
}

function* findUnreadableSessions(store: Store, docTables: DocTables): Generator<string> {
  const reader = new TurnReader(store);
  const sessions = store.queryTuples<[SessionId, string, number]>("SELECT id, ref, turn_count FROM sessions");
  for (const [id, ref, turnCount] of sessions) {
    const turnTable = new TurnTable(store, id, turnCount);
    try {
      for (let turn = 1; turn <= turnCount; turn++) verifyTurn(reader, docTables, id, turnTable, turn);
    } catch (error) {
      if (!isCorruptionError(error)) throw error;
      yield `session ${ref} has turns that cannot be read`;
    }
  }
}

/** Reads every checksummed row, including those that no current turn refers to. Each read verifies its checksum. */
function verifyChecksums(store: Store, docTables: DocTables): void {
  findDocsByFirstLetter(store, 0);
  for (const partition of PARTITIONS) {
    for (const _ of readVocabularyRows(store, partition));
    const docTable = docTables[partition];
    for (let docId = 0; docId < docTable.count; docId += PAGE_LENGTH) {
      docTable.getMetadata(docId);
      docTable.getFlags(docId);
      docTable.getTime(docId);
    }
    let [block] = listBlocksFrom(store, partition, 0, 1, false);
    while (block) [block] = listBlocksFrom(store, partition, block[0] + 1, 1, false);
  }
}

/** Returns a message for each error. If the store is writable, the caller holds its lock: an FTS5 check is a write. */
export function checkIndexIntegrity(store: Store): string[] {
  try {
    const sqliteErrors = store.queryColumn<string>(`PRAGMA integrity_check(${MAX_REPORTED_ERRORS})`);
    if (sqliteErrors[0] !== "ok") return sqliteErrors.map((message) => message.replaceAll("\n", " "));
    if (store.isWritable) {
      for (const table of FTS_TABLES) store.run(`INSERT INTO ${table} (${table}) VALUES ('integrity-check')`);
    }
    return store.withSnapshot(() => {
      const docTables = openDocTables(store);
      const sessionErrors = findUnreadableSessions(store, docTables).take(MAX_REPORTED_ERRORS).toArray();
      if (sessionErrors.length === 0) verifyChecksums(store, docTables);
      return sessionErrors;
    });
  } catch (error) {
    if (!isCorruptionError(error)) throw error;
    return [getErrorMessage(error)];
  }
}
