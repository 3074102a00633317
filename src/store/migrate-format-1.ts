/**
 * Upgrades format 1 to format 2 in place. Blocks, doc IDs and the FTS5 tables stay as they are, and so vectors stay
 * valid. What the stored turns do not hold (statuses, edits, earlier branches) comes from a later read of the sources.
 */
import { hashCommand } from "../core/command-hash.ts";
import type { SqliteConnection } from "../lib/sqlite-connection.ts";
import { insertCommand } from "./commands.ts";
import { computeChecksum, createCorruptionError } from "./corruption.ts";
import { insertFileAccess } from "./files.ts";
import { indexTitle } from "./fulltext/titles.ts";
import type { SessionId } from "./ids.ts";
import { FORMAT_2_TABLES, PARTITION_NAMES, PARTITIONS, type Partition } from "./schema.ts";
import { setOutputTruncated } from "./truncated-outputs.ts";
import { hashContent } from "./turns/batch.ts";
import { DecodedBlock } from "./turns/block.ts";
import { saveBlockChecksum } from "./turns/block-table.ts";
import { DocTable, getDocFlags, getRoleCode, NO_SESSION } from "./turns/doc-table.ts";
import { packDocAddress, TurnTable } from "./turns/turn-table.ts";

const RENAMED_TABLES = {
  origin: "index_identity",
  links: "session_sources",
  lanes: "partitions",
  talk_blocks: "conversation_blocks",
  talk_text: "conversation_fts",
  talk_spellings: "conversation_vocabulary",
  detail_blocks: "tool_output_blocks",
  detail_text: "tool_output_fts",
  detail_spellings: "tool_output_vocabulary",
  initials: "first_letter_bitmaps",
  docs: "doc_tables",
  ledgers: "turn_tables",
  anchors: "fork_hashes",
};

const RENAMED_COLUMNS = {
  sessions: {
    turns: "turn_count",
    talk_bytes: "conversation_bytes",
    detail_bytes: "tool_output_bytes",
    last_reply: "last_reply_doc",
    shares: "may_have_fork",
    writer: "last_source_id",
    prompt: "first_prompt",
  },
  sources: { stamp: "fingerprint" },
  session_sources: { gone: "is_deleted" },
  partitions: { docs: "doc_count", indexed: "indexed_count" },
};

/** The tables that gain a checksum, each with the column that it covers. */
const CHECKSUMMED_COLUMNS = {
  conversation_vocabulary: "words",
  tool_output_vocabulary: "words",
  first_letter_bitmaps: "bits",
  doc_tables: "data",
  turn_tables: "data",
};

const BLOCKS_PER_GC = 512;

interface MigratedSession {
  id: SessionId;
  project?: string;
  started: number;
  updated: number;
  turnTable: TurnTable;
}

function alterSchema({ db }: SqliteConnection): void {
  for (const [oldName, newName] of Object.entries(RENAMED_TABLES))
    db.run(`ALTER TABLE ${oldName} RENAME TO ${newName}`);
  for (const [table, columns] of Object.entries(RENAMED_COLUMNS)) {
    for (const [oldName, newName] of Object.entries(columns)) {
      db.run(`ALTER TABLE ${table} RENAME COLUMN "${oldName}" TO ${newName}`);
    }
  }
  for (const table of Object.keys(CHECKSUMMED_COLUMNS)) db.run(`ALTER TABLE ${table} ADD COLUMN checksum INTEGER`);
  db.run(`
    ALTER TABLE sessions ADD COLUMN prompt_rank INTEGER NOT NULL DEFAULT -1;
    ALTER TABLE sessions ADD COLUMN is_internal INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE sessions ADD COLUMN machine TEXT;
    ALTER TABLE sources ADD COLUMN read_failed INTEGER NOT NULL DEFAULT 0;
    UPDATE sources SET read_failed = 1 WHERE problems IS NOT NULL;
    -- A drop moves the last root page into the freed one. This order leaves the others where a new index has them.
    CREATE INDEX sources_by_fingerprint ON sources (fingerprint);
    DROP INDEX sources_by_stamp;
    DROP TABLE files;
    ${FORMAT_2_TABLES}`);
}

function addChecksums(connection: SqliteConnection): void {
  for (const [table, column] of Object.entries(CHECKSUMMED_COLUMNS)) {
    for (const rowId of connection.queryColumn<number>(`SELECT id FROM ${table}`)) {
      const data = connection.queryValue<Uint8Array>(
        `SELECT ${column} FROM ${table} WHERE id = ?`,
        rowId,
      ) as Uint8Array;
      connection.run(`UPDATE ${table} SET checksum = ? WHERE id = ?`, computeChecksum(data), rowId);
    }
  }
}

function loadSession(connection: SqliteConnection, id: SessionId): MigratedSession {
  const sql = "SELECT turn_count, project, started, updated FROM sessions WHERE id = ?";
  const [row] = connection.queryTuples<[number, string | null, number, number]>(sql, id);
  if (!row) throw createCorruptionError(`a block belongs to session ${id}, which has no row`);
  const [turnCount, project, started, updated] = row;
  return { id, project: project ?? undefined, started, updated, turnTable: new TurnTable(connection, id, turnCount) };
}

/**
 * Derives the new per-turn data of one block, and returns how many current turns it holds. Each turn is first checked
 * against the doc table and the turn table, or the new checksums would certify earlier corruption.
 */
function migrateBlock(
  connection: SqliteConnection,
  docTable: DocTable,
  session: MigratedSession,
  firstDocId: number,
  block: DecodedBlock,
): number {
  const { id: sessionId, turnTable } = session;
  let currentTurnCount = 0;
  let previousTime = session.updated;
  for (let slot = 0; slot < block.length; slot++) {
    const docId = firstDocId + slot;
    const header = block.getTurnHeader(slot);
    const turn = docTable.getTurnNumber(docId);
    previousTime = header.time ?? previousTime;
    docTable.setTime(docId, header.time ?? (turn === 1 ? session.started : previousTime));
    if (docTable.getSessionId(docId) === NO_SESSION) continue;

    const contentHash = hashContent(block.getTextBytes(slot), getRoleCode(header.role));
    const isConsistent =
      docTable.getSessionId(docId) === sessionId &&
      turnTable.hasTurn(turn) &&
      turnTable.getDocAddress(turn) === packDocAddress(docTable.partition, docId) &&
      turnTable.getContentHash(turn) === contentHash;
    if (!isConsistent) throw createCorruptionError(`doc ${docId} does not match turn ${turn} of session ${sessionId}`);

    currentTurnCount++;
    docTable.setFlags(docId, getDocFlags(header));
    if (header.omittedChars) setOutputTruncated(connection, sessionId, turn, true);
    if (header.role === "cmd") {
      insertCommand(connection, sessionId, turn, hashCommand(block.getTurn(slot).text, session.project));
    } else if (header.role === "file") {
      insertFileAccess(connection, sessionId, turn, block.getTurn(slot).text, header.label === "changed");
    }
  }
  return currentTurnCount;
}

/** Returns how many current turns the partition holds. */
function migratePartition(connection: SqliteConnection, partition: Partition): number {
  const table = `${PARTITION_NAMES[partition]}_blocks`;
  const docTable = new DocTable(connection, partition);
  docTable.resetTimes();
  let session: MigratedSession | undefined;
  let turnCount = 0;
  const blockIds = connection.queryTuples<[number, SessionId]>(`SELECT id, session FROM ${table} ORDER BY id`);
  for (const [blockIndex, [firstDocId, sessionId]] of blockIds.entries()) {
    const data = connection.queryValue<Uint8Array>(`SELECT data FROM ${table} WHERE id = ?`, firstDocId) as Uint8Array;
    if (session?.id !== sessionId) session = loadSession(connection, sessionId);
    const block = new DecodedBlock(data);
    turnCount += migrateBlock(connection, docTable, session, firstDocId, block);
    saveBlockChecksum(connection, packDocAddress(partition, firstDocId), data);
    // Decompressed blocks are allocated outside the JavaScript heap, and would accumulate between automatic GC runs.
    if (blockIndex % BLOCKS_PER_GC === BLOCKS_PER_GC - 1) Bun.gc(true);
  }
  docTable.save();
  return turnCount;
}

export function migrateFormat1(connection: SqliteConnection): void {
  alterSchema(connection);
  addChecksums(connection);
  const turnCount = PARTITIONS.reduce<number>((sum, partition) => sum + migratePartition(connection, partition), 0);
  const expectedTurnCount = connection.queryValue<number>("SELECT sum(turn_count) FROM sessions") ?? 0;
  if (turnCount !== expectedTurnCount) {
    throw createCorruptionError(`the blocks hold ${turnCount} turns, expected ${expectedTurnCount}`);
  }
  connection.run("INSERT INTO session_branches SELECT id, branch FROM sessions WHERE branch IS NOT NULL");
  for (const sessionId of connection.queryColumn<SessionId>("SELECT id FROM sessions WHERE title IS NOT NULL")) {
    indexTitle(connection, sessionId);
  }
  // Version 0 queues each source for the background process. The fingerprints stay, so no search waits for that.
  connection.run("UPDATE sources SET version = 0, cursor = NULL");
}
