/** Removes sessions from the index, and then their text from its file. */
import { IN_JSON_ARRAY } from "../lib/sqlite-connection.ts";
import type { Store } from "./database.ts";
import { clearFullTextIndex } from "./fulltext/fts.ts";
import { purgeDeletedTitles } from "./fulltext/titles.ts";
import type { SessionId } from "./ids.ts";
import { PARTITION_NAMES, PARTITIONS, type Partition } from "./schema.ts";
import { listSessionRows, type SessionRow } from "./sessions.ts";
import { DocTable } from "./turns/doc-table.ts";
import { PAGES_PER_ARRAY } from "./turns/paged-array.ts";
import { isNativeKey, TurnTable } from "./turns/turn-table.ts";

const CHECKPOINT_RETRY_MS = 100;
/** The tables with a `session` column, apart from the blocks. */
const SESSION_TABLES = [
  "session_sources",
  "session_branches",
  "session_files",
  "commands",
  "edits",
  "truncated_outputs",
  "fork_hashes",
];

/** Yields what a fork would share with the session: its first two turns, and each turn that has a native ID. */
function* listTurnFingerprints(store: Store, { id, turnCount }: SessionRow): Generator<string> {
  const turnTable = new TurnTable(store, id, turnCount);
  if (turnCount >= 2) yield `start ${turnTable.getContentHash(1)} ${turnTable.getContentHash(2)}`;
  for (let turn = 1; turn <= turnCount; turn++) {
    const key = turnTable.getKey(turn);
    if (isNativeKey(key)) yield `${key} ${turnTable.getContentHash(turn)}`;
  }
}

/** Finds the other sessions that hold copies of the turns of `sessions`. */
export function findForks(store: Store, sessions: SessionRow[]): SessionRow[] {
  const fingerprints = new Set(sessions.flatMap((session) => [...listTurnFingerprints(store, session)]));
  const sessionIds = new Set(sessions.map(({ id }) => id));
  const candidateIds = store.queryColumn<SessionId>("SELECT id FROM sessions WHERE may_have_fork");
  const candidates = listSessionRows(store, { ids: candidateIds.filter((id) => !sessionIds.has(id)) });
  return candidates.filter((row) => listTurnFingerprints(store, row).some((value) => fingerprints.has(value)));
}

function removeDocs(store: Store, partition: Partition, sessionIds: SessionId[]): void {
  const idsJson = JSON.stringify(sessionIds);
  const blocksSql = `FROM ${PARTITION_NAMES[partition]}_blocks WHERE session ${IN_JSON_ARRAY}`;
  store.run(`DELETE FROM block_checksums WHERE id IN (SELECT 2 * id + ${partition} ${blocksSql})`, idsJson);
  store.run(`DELETE ${blocksSql}`, idsJson);
  const removedIds = new Set(sessionIds);
  const docTable = new DocTable(store, partition);
  for (let docId = 0; docId < docTable.count; docId++) {
    if (removedIds.has(docTable.getSessionId(docId))) docTable.markSuperseded(docId);
  }
  docTable.save();
}

/** The caller holds the write lock. The full-text tables are emptied, and the next refresh refills them. */
export function removeSessions(store: Store, sessionIds: SessionId[]): void {
  const idsJson = JSON.stringify(sessionIds);
  store.withTransaction(() => {
    for (const partition of PARTITIONS) removeDocs(store, partition, sessionIds);
    for (const id of sessionIds) {
      store.run("DELETE FROM turn_tables WHERE id >= ?1 AND id < ?1 + ?2", id * PAGES_PER_ARRAY, PAGES_PER_ARRAY);
    }
    // A cursor holds the text of pending tool calls.
    const sourceIdsSql = `SELECT source FROM session_sources WHERE session ${IN_JSON_ARRAY}`;
    store.run(`UPDATE sources SET cursor = NULL, problems = NULL WHERE id IN (${sourceIdsSql})`, idsJson);
    // No row links a subagent without turns to its source.
    store.run("UPDATE sources SET cursor = NULL WHERE id NOT IN (SELECT source FROM session_sources)");
    for (const table of SESSION_TABLES) store.run(`DELETE FROM ${table} WHERE session ${IN_JSON_ARRAY}`, idsJson);
    store.run(`DELETE FROM sessions WHERE id ${IN_JSON_ARRAY}`, idsJson);
    store.run("DELETE FROM projects WHERE path NOT IN (SELECT project FROM sessions WHERE project IS NOT NULL)");
    purgeDeletedTitles(store);
    clearFullTextIndex(store);
  });
}

/** Erases deleted rows from free pages and from the WAL. It waits for every reader whose snapshot still has them. */
export async function vacuumAndCheckpoint(store: Store): Promise<void> {
  store.db.run("VACUUM");
  while (store.queryValue<number>("PRAGMA wal_checkpoint(TRUNCATE)") !== 0) await Bun.sleep(CHECKPOINT_RETRY_MS);
}
