/** Opens the index: for writing where that is allowed, and in the current format. */
import { Database } from "bun:sqlite";
import { accessSync, constants, existsSync } from "node:fs";
import { dirname } from "node:path";
import { getDatabaseLockPath } from "../core/environment.ts";
import { getErrorCode, getErrorMessage, isUnwritableError } from "../lib/errors.ts";
import { createPrivateFile, hasLockWaiters, withLock } from "../lib/lock.ts";
import { openReadOnly } from "../lib/sqlite.ts";
import { SqliteConnection } from "../lib/sqlite-connection.ts";
import { APPLICATION_ID, createTables, FORMAT_VERSION, isEmptyDatabase, readFormat } from "./schema.ts";

const BUSY_TIMEOUT_MS = 10_000;
const BUSY_RETRY_MS = 5;

export class Store extends SqliteConnection {
  /** What this process did on opening: it upgraded an earlier format, or replaced a deleted or emptied index. */
  openEvent?: "migrated" | "recreated";
  private readonly memoizedValues = new Map<(store: Store) => unknown, unknown>();
  private memoizedVersion?: string;

  constructor(
    db: Database,
    /** Undefined for an in-memory index. */
    readonly path?: string,
    /** Why the index file cannot be written, if it cannot. */
    readonly writeError?: string,
  ) {
    super(db);
  }

  get isWritable(): boolean {
    return this.path === undefined || this.writeError === undefined;
  }

  /** Runs `write` in a series of transactions; each call of `commit` ends one. A throw rolls back the current one. */
  async withBatchedTransactions(write: (commit: () => void) => Promise<void>): Promise<void> {
    // In WAL mode, NORMAL can lose the last commits to a power failure. Their cursors are lost too, so they are reread.
    this.db.run("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -8000; BEGIN IMMEDIATE");
    try {
      await write(() => this.db.run("COMMIT; BEGIN IMMEDIATE"));
      this.db.run("COMMIT");
    } finally {
      this.rollBack();
    }
  }

  /**
   * Runs `write` holding the write lock, which outlasts transactions, since a writer plans its work from the cursors
   * that it has read. If `timeoutMs` elapses first, returns undefined without running it.
   */
  withWriteLock<Result>(write: () => Result | Promise<Result>): Promise<Result>;
  withWriteLock<Result>(write: () => Result | Promise<Result>, timeoutMs: number): Promise<Result | undefined>;
  async withWriteLock<Result>(write: () => Result | Promise<Result>, timeoutMs?: number): Promise<Result | undefined> {
    return this.path === undefined ? write() : withLock(getDatabaseLockPath(this.path), { timeoutMs }, write);
  }

  /** For a connection that answers many queries. The default cache suits a single one. */
  enlargePageCache(): void {
    this.db.run("PRAGMA cache_size = -16000");
  }

  /** Changes whenever another connection commits. */
  getDataVersion(): number | undefined {
    return this.queryValue("PRAGMA data_version");
  }

  /**
   * Returns the previous result of `load`, unless any connection has written since. The result must not be modified.
   * Not for use in a write transaction, whose rollback would go undetected.
   */
  memoizeUntilWrite<Value>(load: (store: Store) => Value): Value {
    const version = `${this.getDataVersion()} ${this.queryValue("SELECT total_changes()")}`;
    if (version !== this.memoizedVersion) this.memoizedValues.clear();
    this.memoizedVersion = version;
    return this.memoizedValues.getOrInsertComputed(load, () => load(this)) as Value;
  }

  hasLockWaiters(): boolean {
    return this.path !== undefined && hasLockWaiters(getDatabaseLockPath(this.path));
  }
}

function detectFormat(db: Database, path: string): "empty" | "current" | "outdated" {
  const { application, version } = readFormat(db);
  if (application === APPLICATION_ID && version === FORMAT_VERSION) return "current";
  if (version === 0 && isEmptyDatabase(db)) return "empty";
  // Another process may have created the tables between the reads above.
  if (version !== 0 && application === 0 && readFormat(db).application !== 0) return detectFormat(db, path);
  if (version === 0 && readFormat(db).version !== 0) return detectFormat(db, path);
  if (application !== APPLICATION_ID) throw new Error(`${path} is not a hark index; point HARK_INDEX elsewhere`);
  loadMigrations().assertMigratable(path, version);
  return "outdated";
}

/** `require` keeps `openStore` synchronous, and the migrations unloaded for a current index. */
function loadMigrations(): typeof import("./migrations.ts") {
  return require("./migrations.ts");
}

/** Creates or migrates the tables, unless another process does so first. */
function prepareTables(store: Store, path: string): void {
  const deadline = Date.now() + BUSY_TIMEOUT_MS;
  for (let format = detectFormat(store.db, path); format !== "current"; format = detectFormat(store.db, path)) {
    try {
      if (format === "empty") {
        // The lock file is created after the tables, so it shows that there was an earlier index.
        const hadIndex = existsSync(getDatabaseLockPath(path));
        if (createTables(store.db) && hadIndex) store.openEvent = "recreated";
      } else if (loadMigrations().migrateIndex(store)) {
        store.openEvent = "migrated";
      }
    } catch (error) {
      // SQLite does not wait when two processes switch a new file to WAL at once, and another process's migration of
      // a large index can outlast the busy timeout.
      const canRetry = format === "outdated" || Date.now() < deadline;
      if (!getErrorCode(error).startsWith("SQLITE_BUSY") || !canRetry) throw error;
      Bun.sleepSync(BUSY_RETRY_MS);
    }
  }
}

function openWritableStore(path: string): Store {
  if (!existsSync(path)) createPrivateFile(path);
  accessSync(path, constants.W_OK);
  accessSync(dirname(path), constants.W_OK);
  const store = new Store(new Database(path), path);
  try {
    // A search reads most pages once, and reusing a few buffers is faster than touching fresh memory.
    store.db.run(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; PRAGMA cache_size = 64`);
    prepareTables(store, path);
    return store;
  } catch (error) {
    store.close();
    throw error;
  }
}

function openReadOnlyStore(path: string, writeError: string): Store {
  if (!existsSync(path) || Bun.file(path).size === 0) return openInMemoryStore(writeError);
  using cleanup = new DisposableStack();
  const original = cleanup.use(new Store(openReadOnly(path), path, writeError));
  const format = detectFormat(original.db, path);
  if (format === "empty") return openInMemoryStore(writeError);
  if (format === "outdated") {
    return loadMigrations().migrateTemporaryCopy(original, (db) => new Store(db, path, writeError));
  }
  cleanup.move();
  return original;
}

export function openInMemoryStore(writeError?: string): Store {
  const db = new Database(":memory:");
  createTables(db);
  return new Store(db, undefined, writeError);
}

export function openStore(path: string): Store {
  try {
    return openWritableStore(path);
  } catch (error) {
    if (!isUnwritableError(error)) throw error;
    return openReadOnlyStore(path, getErrorMessage(error));
  }
}

/** Long enough for another process to index a few appended turns. */
const IDLE_WAIT_MS = 100;

/** For a caller that must not wait. Throws unless the index exists, is current and writable, and has no writer. */
export async function openIdleStore(path: string): Promise<Store> {
  accessSync(path, constants.W_OK);
  accessSync(dirname(path), constants.W_OK);
  using cleanup = new DisposableStack();
  const store = cleanup.use(new Store(new Database(path), path));
  store.db.run(`PRAGMA busy_timeout = ${IDLE_WAIT_MS}; PRAGMA cache_size = 64`);
  if (detectFormat(store.db, path) !== "current") throw new Error(`${path} is not in format ${FORMAT_VERSION}`);
  const isIdle = await store.withWriteLock(() => store.withTransaction(() => true), IDLE_WAIT_MS);
  if (!isIdle) throw new Error(`${path} is locked`);
  cleanup.move();
  return store;
}
