/** The tables of the index. All SQL in this directory must run on SQLite 3.39, which macOS 13 supplies. */
import type { Database } from "bun:sqlite";

export const FORMAT_VERSION = 2;
/** "hark" in ASCII. It prevents writes to another program's database when HARK_INDEX names one. */
export const APPLICATION_ID = 0x6861726b;

/** A plain search reads only the conversation. Tool output and thinking, most of the bytes, have their own partition. */
export const CONVERSATION = 0;
export const TOOL_OUTPUT = 1;
export type Partition = typeof CONVERSATION | typeof TOOL_OUTPUT;
export const PARTITIONS: readonly Partition[] = [CONVERSATION, TOOL_OUTPUT];
export const PARTITION_NAMES = ["conversation", "tool_output"] as const;

const buildPartitionTables = (name: string): string => `
  -- Compressed turns of one session. id is the doc ID of the first; the others follow it.
  CREATE TABLE ${name}_blocks (id INTEGER PRIMARY KEY, session INTEGER NOT NULL, data BLOB NOT NULL);
  CREATE VIRTUAL TABLE ${name}_fts USING fts5(text, content='', columnsize=0, tokenize='ascii');
  INSERT INTO ${name}_fts (${name}_fts, rank) VALUES ('hashsize', ${16 * 1024 * 1024});
  INSERT INTO ${name}_fts (${name}_fts, rank) VALUES ('crisismerge', 48);
  CREATE TABLE ${name}_vocabulary (id INTEGER PRIMARY KEY, words BLOB NOT NULL, checksum INTEGER);`;

/**
 * The tables that format 1 had too. Their order and their columns' order must stay: a new and a migrated index then
 * have the same root pages, from which corrupt-index.ts reads a file whose schema is lost.
 */
const BASE_TABLES = `
  -- Distinguishes this index from a rebuilt one, whose doc IDs differ.
  CREATE TABLE index_identity AS SELECT hex(randomblob(8)) AS id;

  CREATE TABLE sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    harness TEXT NOT NULL,
    turn_count INTEGER NOT NULL DEFAULT 0,
    conversation_bytes INTEGER NOT NULL DEFAULT 0,
    tool_output_bytes INTEGER NOT NULL DEFAULT 0,
    -- The prompts with a lower doc ID have a reply. It is 0 if there is no reply.
    last_reply_doc INTEGER NOT NULL DEFAULT 0,
    -- Whether another session may hold copies of these turns.
    may_have_fork INTEGER NOT NULL DEFAULT 0,
    started INTEGER,
    updated INTEGER,
    -- The source that last added turns.
    last_source_id INTEGER,
    native_id TEXT NOT NULL,
    identity TEXT NOT NULL,
    ref TEXT NOT NULL UNIQUE,
    parent TEXT,
    project TEXT,
    -- The latest branch. session_branches has all of them.
    branch TEXT,
    title_rank INTEGER NOT NULL DEFAULT -1,
    title TEXT,
    first_prompt TEXT,
    prompt_rank INTEGER NOT NULL DEFAULT -1,
    -- Whether the harness ran the session for its own purposes, such as an approval review.
    is_internal INTEGER NOT NULL DEFAULT 0,
    -- NULL for this machine.
    machine TEXT,
    UNIQUE (native_id, harness, identity)
  );
  CREATE INDEX sessions_by_update ON sessions (updated);
  CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent IS NOT NULL;
  CREATE TABLE projects (path TEXT PRIMARY KEY) WITHOUT ROWID;

  CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    harness TEXT NOT NULL,
    path TEXT NOT NULL,
    -- Changes whenever the file does. It is 0 until the file has been read to its end.
    fingerprint INTEGER NOT NULL DEFAULT 0,
    size INTEGER NOT NULL DEFAULT 0,
    -- The adapter version that read the source and wrote the cursor.
    version INTEGER NOT NULL,
    problems TEXT,
    cursor TEXT,
    -- Whether the last read ended in an error. A full scan retries such a source even if it is unchanged.
    read_failed INTEGER NOT NULL DEFAULT 0,
    UNIQUE (harness, path)
  );
  CREATE INDEX sources_by_fingerprint ON sources (fingerprint);
  CREATE TABLE session_sources (
    session INTEGER, source INTEGER, is_deleted INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (session, source)
  ) WITHOUT ROWID;

  -- Docs with an ID below indexed_count are in the partition's FTS5 table.
  CREATE TABLE partitions (
    id INTEGER PRIMARY KEY, doc_count INTEGER NOT NULL, indexed_count INTEGER NOT NULL, bytes INTEGER NOT NULL
  );
  INSERT INTO partitions VALUES (${CONVERSATION}, 0, 0, 0), (${TOOL_OUTPUT}, 0, 0, 0);
  ${PARTITION_NAMES.map(buildPartitionTables).join("")}
  CREATE TABLE first_letter_bitmaps (id INTEGER PRIMARY KEY, bits BLOB NOT NULL, checksum INTEGER);

  -- Paged arrays: see turns/doc-table.ts and turns/turn-table.ts.
  CREATE TABLE doc_tables (id INTEGER PRIMARY KEY, data BLOB NOT NULL, checksum INTEGER);
  CREATE TABLE turn_tables (id INTEGER PRIMARY KEY, data BLOB NOT NULL, checksum INTEGER);

  -- Hashes of the turns that a fork would copy, each with the first session that held it.
  CREATE TABLE fork_hashes (hash INTEGER PRIMARY KEY, session INTEGER NOT NULL);
  -- Titles of sessions that are identified by a turn which is not stored yet.
  CREATE TABLE pending_titles (turn_key INTEGER PRIMARY KEY, title TEXT NOT NULL);`;

export const FORMAT_2_TABLES = `
  -- By the doc address of a block's first turn. As a column, it would make the migration rewrite every block.
  CREATE TABLE block_checksums (id INTEGER PRIMARY KEY, checksum INTEGER);
  CREATE TABLE session_branches (session INTEGER, branch TEXT, PRIMARY KEY (session, branch)) WITHOUT ROWID;

  -- One row for each cmd turn. status is 'ok', 'failed' or NULL; output_turn is NULL if nothing was printed.
  CREATE TABLE commands (
    session INTEGER, turn INTEGER, hash INTEGER, status TEXT, output_turn INTEGER, PRIMARY KEY (session, turn)
  ) WITHOUT ROWID;

  -- One row for each file turn. operation is 'read' or 'changed'.
  CREATE TABLE session_files (
    session INTEGER, turn INTEGER, basename TEXT, operation TEXT, path TEXT, PRIMARY KEY (session, turn)
  ) WITHOUT ROWID;
  CREATE INDEX session_files_by_basename ON session_files (basename);

  -- The line hashes of each edit, clustered by file so that blame decompresses no block. The texts are in the turn.
  CREATE TABLE edits (
    basename TEXT, session INTEGER, turn INTEGER, edit_index INTEGER, line_offset INTEGER, path TEXT, line_hashes BLOB,
    PRIMARY KEY (basename, session, turn, edit_index, line_offset)
  ) WITHOUT ROWID;

  -- Tool outputs that are stored without their middle.
  CREATE TABLE truncated_outputs (session INTEGER, turn INTEGER, PRIMARY KEY (session, turn)) WITHOUT ROWID;
  -- The sources that hold a title for a turn, which may be another session's.
  CREATE TABLE title_sources (turn_key INTEGER, source INTEGER, PRIMARY KEY (turn_key, source)) WITHOUT ROWID;
  -- The hashes of the exclude rules that the index complies with.
  CREATE TABLE applied_exclude_rules (rule_hash TEXT PRIMARY KEY) WITHOUT ROWID;
  -- The row ID is the session ID.
  CREATE VIRTUAL TABLE title_fts USING fts5(text, columnsize=0, tokenize='ascii');`;

export function readFormat(db: Database): { application: number; version: number } {
  const readPragma = (name: string): number => db.query(`PRAGMA ${name}`).values()[0]?.[0] as number;
  return { application: readPragma("application_id"), version: readPragma("user_version") };
}

export function isEmptyDatabase(db: Database): boolean {
  return db.query("SELECT 1 FROM sqlite_master LIMIT 1").get() === null;
}

export function configureNewDatabase(db: Database): void {
  db.run("PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL");
}

/** Returns false if another process has created the tables meanwhile. */
export function createTables(db: Database): boolean {
  configureNewDatabase(db);
  const createIfEmpty = db.transaction(() => {
    if (!isEmptyDatabase(db)) return false;
    db.run(BASE_TABLES + FORMAT_2_TABLES);
    db.run(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${FORMAT_VERSION}`);
    return true;
  });
  return createIfEmpty.immediate();
}
