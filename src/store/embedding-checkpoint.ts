/** The queries on the index that embedding needs: how far it has come, and which sessions changed since. */
import { IN_JSON_ARRAY } from "../lib/sqlite-connection.ts";
import type { Store } from "./database.ts";
import { CONVERSATION } from "./schema.ts";
import { getPartitionStats } from "./turns/doc-table.ts";

/** A position in the conversation partition, which is append-only. `hash` identifies the index up to that position. */
export interface EmbeddingCheckpoint {
  docCount: number;
  hash: string;
}

export function getCheckpointAt(
  store: Store,
  docCount: number = getPartitionStats(store, CONVERSATION).docCount,
): EmbeddingCheckpoint {
  const sql = "SELECT id, session, data FROM conversation_blocks WHERE id < ? ORDER BY id DESC LIMIT 1";
  const [block] = store.queryTuples<[number, number, Uint8Array]>(sql, docCount);
  // The last block distinguishes an index from an older copy of itself that has since diverged.
  const blockIdentity = block ? [block[0], block[1], Bun.hash.crc32(block[2])] : [];
  return { docCount, hash: [store.queryValue("SELECT id FROM index_identity"), ...blockIdentity].join(" ") };
}

/** Returns the IDs of the sessions that have a conversation doc from `docId` on. */
export function listSessionsWrittenSince(store: Store, docId: number): number[] {
  return store.queryColumn("SELECT DISTINCT session FROM conversation_blocks WHERE id >= ?", docId);
}

export function findSessionsByRef(store: Store, refs: string[]): Map<string, { id: number; turnCount: number }> {
  const sql = `SELECT ref, id, turn_count FROM sessions WHERE ref ${IN_JSON_ARRAY}`;
  const rows = store.queryTuples<[string, number, number]>(sql, JSON.stringify(refs));
  return new Map(rows.map(([ref, id, turnCount]) => [ref, { id, turnCount }]));
}

export function countSessionsWithTurns(store: Store): number {
  return store.queryValue<number>("SELECT count(*) FROM sessions WHERE turn_count > 0") ?? 0;
}
