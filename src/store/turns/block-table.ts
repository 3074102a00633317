/** Reads and writes the rows of blocks. Every read verifies the block's checksum. */

import type { SqliteConnection } from "../../lib/sqlite-connection.ts";
import { assertChecksum, computeChecksum, createCorruptionError } from "../corruption.ts";
import type { DocAddress, DocId, SessionId } from "../ids.ts";
import { PARTITION_NAMES, type Partition } from "../schema.ts";
import { readUncompressedSize } from "./block.ts";
import { packDocAddress } from "./turn-table.ts";

export type StoredBlock = [firstDocId: DocId, data: Uint8Array];

const MAX_LISTED_BYTES = 2 * 1024 * 1024;

const getTableName = (partition: Partition): string => `${PARTITION_NAMES[partition]}_blocks`;

function queryVerifiedBlocks(
  store: SqliteConnection,
  partition: Partition,
  clause: string,
  ...values: number[]
): StoredBlock[] {
  const table = getTableName(partition);
  const checksumSql = `SELECT checksum FROM block_checksums WHERE id = 2 * block.id + ${partition}`;
  const sql = `SELECT id, data, (${checksumSql}) FROM ${table} AS block ${clause}`;
  return store.queryTuples<[DocId, Uint8Array, number]>(sql, ...values).map(([firstDocId, data, checksum]) => {
    assertChecksum(data, checksum, table, firstDocId);
    return [firstDocId, data];
  });
}

export function readBlockContaining(store: SqliteConnection, partition: Partition, docId: DocId): StoredBlock {
  const [block] = queryVerifiedBlocks(store, partition, "WHERE id <= ? ORDER BY id DESC LIMIT 1", docId);
  if (!block) throw createCorruptionError(`no row of ${getTableName(partition)} holds doc ${docId}`);
  return block;
}

/**
 * Lists up to `maxCount` blocks that start at `docId` or later; with `requireMaxCount`, none unless that many exist.
 * The list ends early at the block that reaches `MAX_LISTED_BYTES` of uncompressed text, since one turn can be huge.
 */
export function listBlocksFrom(
  store: SqliteConnection,
  partition: Partition,
  docId: DocId,
  maxCount: number,
  requireMaxCount: boolean,
): StoredBlock[] {
  const clause = "WHERE id >= ? ORDER BY id LIMIT ?";
  const table = getTableName(partition);
  if (
    requireMaxCount &&
    store.queryValue(`SELECT id FROM ${table} ${clause} OFFSET ?`, docId, 1, maxCount - 1) === undefined
  ) {
    return [];
  }
  // SQLite reads a blob's length without loading the blob.
  const compressedSizes = store.queryColumn<number>(`SELECT length(data) FROM ${table} ${clause}`, docId, maxCount);
  const blocks = queryVerifiedBlocks(store, partition, clause, docId, countWithinByteLimit(compressedSizes));
  return blocks.slice(0, countWithinByteLimit(blocks.map(([, data]) => readUncompressedSize(data))));
}

function countWithinByteLimit(sizes: number[]): number {
  let count = 0;
  for (let totalBytes = 0; count < sizes.length && totalBytes < MAX_LISTED_BYTES; count++) {
    totalBytes += sizes[count] as number;
  }
  return count;
}

export function saveBlockChecksum(store: SqliteConnection, firstAddress: DocAddress, data: Uint8Array): void {
  store.run("INSERT OR REPLACE INTO block_checksums VALUES (?, ?)", firstAddress, computeChecksum(data));
}

export function insertBlock(
  store: SqliteConnection,
  partition: Partition,
  sessionId: SessionId,
  [firstDocId, data]: StoredBlock,
): void {
  store.run(`INSERT INTO ${getTableName(partition)} VALUES (?, ?, ?)`, firstDocId, sessionId, data);
  saveBlockChecksum(store, packDocAddress(partition, firstDocId), data);
}
