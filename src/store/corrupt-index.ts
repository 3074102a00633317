/** Opens a corrupt index and reads it row by row, so that a corrupt page costs only the rows on it. */
import { Database } from "bun:sqlite";
import { closeSync, openSync, writeSync } from "node:fs";
import { logDebug } from "../lib/log.ts";
import { SqliteConnection } from "../lib/sqlite-connection.ts";
import { openInMemoryStore } from "./database.ts";
import { configureNewDatabase } from "./schema.ts";

const FILE_HEADER_BYTES = 100;
const PAGE_COUNT_OFFSET = 28;
/** A scan ends after this many consecutive row IDs that lie on corrupt pages. */
const MAX_UNREADABLE_IDS = 100_000;

/** The tables that recovery needs, in the order of their root pages. */
const ESSENTIAL_TABLES = [
  "sessions",
  "sources",
  "session_sources",
  "partitions",
  "conversation_blocks",
  "tool_output_blocks",
  "doc_tables",
  "turn_tables",
];

/** Each query returns 1 if a table's root page is where the schema says. */
const LAYOUT_PROBES = [
  "SELECT count(*) = 2 AND sum(id) = 1 AND count(bytes) = 2 FROM partitions",
  "SELECT typeof(harness) = 'text' AND typeof(version) = 'integer' FROM sources LIMIT 1",
  "SELECT typeof(session) = 'integer' AND typeof(data) = 'blob' FROM conversation_blocks LIMIT 1",
  "SELECT id >> 20 > 0 AND length(data) % 16 = 0 FROM turn_tables LIMIT 1",
];

/** Corruption can surface as an error of any kind. */
export function tryOrUndefined<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    logDebug("skipping unreadable data", error);
    return undefined;
  }
}

/**
 * Builds a first page whose schema holds the essential tables at their usual root pages, which VACUUM reorders. It
 * also serves for a format 1 file, whose tables differ only in their names and in lacking the last columns.
 */
function buildFirstPage(isVacuumed: boolean): Buffer {
  using reference = openInMemoryStore();
  if (isVacuumed) reference.db.run("VACUUM");
  const objects = reference.queryRows<{ name: string; sql: string }>(
    `SELECT name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%'
       AND rootpage BETWEEN 1 AND (SELECT rootpage FROM sqlite_master WHERE name = ?) ORDER BY rootpage`,
    ESSENTIAL_TABLES.at(-1) as string,
  );
  using template = new SqliteConnection(new Database(":memory:"));
  configureNewDatabase(template.db);
  // The whole schema must fit in the first page, so comments go, and other objects only reserve their root page.
  for (const [index, { name, sql }] of objects.entries()) {
    const compactSql = sql.replace(/--.*/g, "").replace(/\s+/g, " ");
    template.db.run(ESSENTIAL_TABLES.includes(name) ? compactSql : `CREATE TABLE t${index} (c)`);
  }
  const page = template.db.serialize().subarray(0, template.queryValue<number>("PRAGMA page_size"));
  // Without a page count SQLite uses the file's length, and so can open a truncated file.
  page.writeUInt32BE(0, PAGE_COUNT_OFFSET);
  return page;
}

function patchAndOpen(path: string, patch: Uint8Array): SqliteConnection {
  const descriptor = openSync(path, "r+");
  try {
    writeSync(descriptor, patch, 0, patch.length, 0);
  } finally {
    closeSync(descriptor);
  }
  return new SqliteConnection(new Database(path));
}

/** Returns -1 if the schema cannot be read or lacks the current table names. */
function scoreLayout(path: string, patch: Uint8Array): number {
  using connection = patchAndOpen(path, patch);
  if (!tryOrUndefined(() => connection.queryValue("SELECT 1 FROM sqlite_master WHERE name = 'turn_tables'"))) return -1;
  return LAYOUT_PROBES.filter((sql) => tryOrUndefined(() => connection.queryValue(sql))).length;
}

/** Opens a disposable copy of a corrupt index. If necessary it replaces the file header, or else the schema. */
export function openCorruptIndex(copyPath: string): SqliteConnection | undefined {
  const firstPage = buildFirstPage(false);
  for (const patch of [new Uint8Array(0), firstPage.subarray(0, FILE_HEADER_BYTES)]) {
    if (scoreLayout(copyPath, patch) >= 0) return patchAndOpen(copyPath, patch);
  }
  const vacuumedFirstPage = buildFirstPage(true);
  const score = scoreLayout(copyPath, firstPage);
  const vacuumedScore = scoreLayout(copyPath, vacuumedFirstPage);
  if (Math.max(score, vacuumedScore) <= 0) return undefined;
  return patchAndOpen(copyPath, vacuumedScore > score ? vacuumedFirstPage : firstPage);
}

/** Yields every row of `table` that can be reached, in row ID order. `onError` is called for each failed read. */
export function* scanReadableRows<Row extends { id: number }>(
  connection: SqliteConnection,
  table: string,
  onError?: () => void,
): Generator<Row> {
  const sql = `SELECT * FROM ${table} WHERE id > ? ORDER BY id LIMIT 1`;
  let lastId = -1;
  let failureCount = 0;
  while (failureCount < MAX_UNREADABLE_IDS) {
    const rows = tryOrUndefined(() => connection.queryRows<Row>(sql, lastId));
    if (rows?.length === 0) return;
    const row = rows?.[0];
    if (row && row.id > lastId) {
      lastId = row.id;
      failureCount = 0;
      yield row;
    } else {
      lastId++;
      failureCount++;
      onError?.();
    }
  }
}
