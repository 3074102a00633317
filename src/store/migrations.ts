/** Upgrades an index that an earlier release wrote. */
import { Database } from "bun:sqlite";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { logDebug } from "../lib/log.ts";
import type { SqliteConnection } from "../lib/sqlite-connection.ts";
import { migrateFormat1 } from "./migrate-format-1.ts";
import { FORMAT_VERSION, readFormat } from "./schema.ts";

/** Each function upgrades the format version that is its key to the next version. */
const MIGRATIONS = new Map<number, (connection: SqliteConnection) => void>([[1, migrateFormat1]]);

/** Throws unless an index of format `version` can be upgraded to `FORMAT_VERSION`. */
export function assertMigratable(path: string, version: number): void {
  if (MIGRATIONS.has(version)) return;
  if (version > FORMAT_VERSION) {
    throw new Error(
      `${path} has format ${version}, from a newer hark (this one reads ${FORMAT_VERSION}); upgrade hark`,
    );
  }
  throw new Error(`${path} has format ${version}, which no release of hark wrote; move it away to build a new index`);
}

/**
 * Applies all due migrations in one transaction, so that a killed process leaves the old format intact. Returns false
 * if another process has applied them meanwhile.
 */
export function migrateIndex(connection: SqliteConnection): boolean {
  const { db } = connection;
  db.run("PRAGMA cache_size = -8000");
  return connection.withTransaction(() => {
    const { version: initialVersion } = readFormat(db);
    for (let version = initialVersion; version < FORMAT_VERSION; version++) {
      MIGRATIONS.get(version)?.(connection);
      db.run(`PRAGMA user_version = ${version + 1}`);
    }
    return initialVersion < FORMAT_VERSION;
  });
}

function removeDirectory(directory: string): void {
  try {
    rmSync(directory, { recursive: true, force: true });
  } catch (error) {
    logDebug(`cannot remove ${directory}`, error);
  }
}

/** For an index that cannot be written: returns a connection to a migrated copy in the temporary directory. */
export function migrateTemporaryCopy<Connection extends SqliteConnection>(
  original: SqliteConnection,
  createConnection: (db: Database) => Connection,
): Connection {
  const tempDirectory = mkdtempSync(join(tmpdir(), "hark-index-"));
  // Windows cannot delete the copy while it is open.
  process.once("exit", () => removeDirectory(tempDirectory));
  const copyPath = join(tempDirectory, "index.sqlite");
  original.run("VACUUM INTO ?", copyPath);
  const copy = createConnection(new Database(copyPath));
  try {
    // Without a journal SQLite can write to a deleted file, so a kill leaves no transcript text behind.
    copy.db.run("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF");
    removeDirectory(tempDirectory);
    migrateIndex(copy);
    return copy;
  } catch (error) {
    copy.close();
    throw error;
  }
}
