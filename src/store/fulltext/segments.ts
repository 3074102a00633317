/** An FTS5 table consists of segments, and a search reads each. Every commit adds a segment; merges combine them. */
import type { Store } from "../database.ts";
import { PARTITION_NAMES, type Partition } from "../schema.ts";

/** The background process merges from this count on, well before FTS5 would merge everything during a search. */
const MERGE_THRESHOLD_SEGMENTS = 14;
const PAGES_PER_MERGE_STEP = 1000;

export function runFtsCommand(store: Store, partition: Partition, name: string, value: number | null = null): void {
  const table = `${PARTITION_NAMES[partition]}_fts`;
  store.run(`INSERT INTO ${table} (${table}, rank) VALUES (?, ?)`, name, value);
}

/** Seeks from one segment ID to the next, since the shadow table has a row for each page of each segment. */
export function countSegments(store: Store, partition: Partition): number {
  const nextIdSql = `SELECT min(segid) FROM ${PARTITION_NAMES[partition]}_fts_idx WHERE segid > id`;
  const sql = `WITH RECURSIVE ids (id) AS (VALUES (0) UNION ALL SELECT (${nextIdSql}) FROM ids WHERE id IS NOT NULL)
    SELECT count(*) FROM ids WHERE id > 0`;
  return store.queryValue<number>(sql) ?? 0;
}

export function needsMerge(store: Store, partition: Partition): boolean {
  return countSegments(store, partition) >= MERGE_THRESHOLD_SEGMENTS;
}

/** Defers automatic merges during a bulk load, where they would rewrite the same postings many times. */
export function setBulkLoading(store: Store, partition: Partition, isBulkLoading: boolean): void {
  runFtsCommand(store, partition, "automerge", isBulkLoading ? 16 : 4);
}

/** Merges a bounded number of pages. Returns false if no merge was due, in which case FTS5 changes fewer than 2 rows. */
export function runMergeStep(store: Store, partition: Partition): boolean {
  const countChanges = (): number => store.queryValue<number>("SELECT total_changes()") ?? 0;
  const initialChangeCount = countChanges();
  runFtsCommand(store, partition, "merge", PAGES_PER_MERGE_STEP);
  return countChanges() - initialChangeCount >= 2;
}

export function mergeAllSegments(store: Store, partition: Partition): void {
  runFtsCommand(store, partition, "optimize");
}

/** Returns the pages that merges have freed to the file system. */
export function shrinkFile(store: Store): void {
  store.db.run("PRAGMA incremental_vacuum");
}
