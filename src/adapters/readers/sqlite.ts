/** Reads a harness's database one changed session at a time, without ever writing to it. */
import type { Database } from "bun:sqlite";
import { existsSync } from "node:fs";
import { getErrorCode, isCorruptionError } from "../../lib/errors.ts";
import { asTime, type JsonObject } from "../../lib/json.ts";
import { logDebug } from "../../lib/log.ts";
import { withReadOnlyDatabase } from "../../lib/sqlite.ts";
import { formatCount } from "../../lib/text.ts";
import { DAY_MS } from "../../lib/time.ts";
import { createForwardingSink } from "../formats/sinks.ts";
import {
  type DatabaseFormat,
  type ReadRequest,
  type Sink,
  type Source,
  SourceBusyError,
  type SourceReader,
  type TranscriptSupport,
} from "../types.ts";

/** A session as it was last read. The cursor holds one per session, so the hashes are short. */
interface SessionSnapshot {
  rowHash: string;
  contentHash: string;
  /** The key that it was stored under; absent if it yielded no session. */
  id?: string;
  identity?: string;
  isEmpty?: boolean;
  /** Kept so that a read that skips the session still reports it. */
  problem?: string;
}

type DatabaseCursor = Record<string, SessionSnapshot>;

const RECENT_MS = 2 * DAY_MS;
const RECENT_SESSION_COUNT = 8;
const MAX_REPORTED_PROBLEMS = 10;
/** Approximate size of one serialized `SessionSnapshot` with its key. */
const SNAPSHOT_CHARS = 128;

/** Returns the source for the database at `path`, or none if the file is missing. */
export function findDatabaseSource(path: string, metadata?: string): Source[] {
  return existsSync(path) ? [{ path, watchedSidecars: [`${path}-wal`], metadata }] : [];
}

export function queryRows<Row = JsonObject>(db: Database, sql: string, ...parameters: string[]): Row[] {
  return db.query<Row, string[]>(sql).all(...parameters);
}

/** Returns a query's result as one string. */
export function queryFingerprint(db: Database, sql: string, ...parameters: string[]): string {
  return String(db.query(sql).values(...parameters));
}

/** Returns no columns if `table` is missing. */
export function listColumns(db: Database, table: string): string[] {
  return queryRows<{ name: string }>(db, "SELECT name FROM pragma_table_info(?)", table).map(({ name }) => name);
}

/** Throws unless every table exists with these columns, so that a new schema is never read as an empty database. */
export function requireSchema(db: Database, tables: Record<string, string[]>): void {
  for (const [table, expectedColumns] of Object.entries(tables)) {
    const columns = listColumns(db, table);
    if (columns.length === 0) throw new Error(`unknown schema: no table "${table}"`);
    const missingColumn = expectedColumns.find((column) => !columns.includes(column));
    if (missingColumn) throw new Error(`unknown schema: table "${table}" has no column "${missingColumn}"`);
  }
}

/** Parses `YYYY-MM-DD HH:MM:SS`, which SQLite writes in UTC with no zone. */
export function parseSqliteTimestamp(value: unknown): number | undefined {
  return asTime(`${String(value).replace(" ", "T")}Z`);
}

/** Reports the skipped records of one session, if any. */
export function reportBadRecords(sink: Sink, count: number): void {
  if (count > 0) sink.reportProblem(`${formatCount(count, "bad record")} skipped: not valid JSON`);
}

/**
 * Whether a session's messages may have changed although its own row did not, which happens only while it is in use.
 * `recencyIndex` is its index among the sessions sorted by `updated`, newest first.
 */
export function isRecentSession(recencyIndex: number, updated: number): boolean {
  return recencyIndex < RECENT_SESSION_COUNT || updated > Date.now() - RECENT_MS;
}

const computeShortHash = (text: string): string => Bun.hash.xxHash32(text).toString(36);

/** Whether `error` concerns one session's data, unlike a lock or a sink error, which must end the read. */
function isSessionDataError(error: unknown): boolean {
  return error instanceof TypeError || error instanceof RangeError || isCorruptionError(error);
}

/** One read of one database. */
class DatabaseRead {
  private readonly cursor: DatabaseCursor;
  private readonly problems: string[] = [];
  private charsSinceCheckpoint = 0;

  constructor(
    private readonly format: DatabaseFormat,
    private readonly db: Database,
    private readonly request: ReadRequest,
    private readonly sink: Sink,
  ) {
    this.cursor = Object.assign(Object.create(null), request.cursor);
  }

  async readChangedSessions(): Promise<DatabaseCursor> {
    const { cursor } = this;
    const sessions = this.format.listSessions(this.db).sort((first, second) => second.updated - first.updated);
    const lazyCursor = { toJSON: () => this.takeCursorIfDue(sessions.length) };
    for (const [index, { id, rowFingerprint, updated }] of sessions.entries()) {
      const rowHash = computeShortHash(rowFingerprint);
      if (cursor[id]?.rowHash !== rowHash || this.request.fullScan || isRecentSession(index, updated)) {
        const previousChars = this.charsSinceCheckpoint;
        this.readSessionIfChanged(id, rowHash);
        if (this.charsSinceCheckpoint > previousChars) await this.sink.saveCheckpoint(lazyCursor);
      }
      if (cursor[id]?.problem) this.problems.push(`session ${id}: ${cursor[id].problem}`);
    }
    this.removeDeletedSessions(new Set(sessions.map(({ id }) => id)));
    this.reportProblems();
    return cursor;
  }

  /**
   * Called when the sink ends a batch. Serializing the cursor once per cursor-sized amount of text keeps the total cost
   * linear. A batch without a cursor leaves the previous one in place.
   */
  private takeCursorIfDue(sessionCount: number): DatabaseCursor | undefined {
    if (this.charsSinceCheckpoint < sessionCount * SNAPSHOT_CHARS) return undefined;
    this.charsSinceCheckpoint = 0;
    return this.cursor;
  }

  private readSessionIfChanged(id: string, rowHash: string): void {
    const previous = this.cursor[id];
    try {
      const contentHash = computeShortHash(this.format.getFingerprint(this.db, id));
      if (previous?.rowHash === rowHash && previous.contentHash === contentHash) return;
      const snapshot = { rowHash, contentHash, ...this.readSession(id) };
      // The ID was freed and assigned to a new session, or the session was emptied.
      if (previous && (previous.id !== snapshot.id || previous.identity !== snapshot.identity))
        this.markDeleted(previous);
      this.cursor[id] = snapshot;
    } catch (error) {
      if (!isSessionDataError(error)) throw error;
      logDebug(`cannot read session ${id} of ${this.request.source.path}`, error);
      this.problems.push(`session ${id}: its rows are corrupt`);
    }
  }

  private readSession(id: string): Partial<SessionSnapshot> {
    // One transaction, so that the rows of several tables are consistent.
    const rows = this.db.transaction(() => this.format.readRows(this.db, id))();
    const snapshot: Partial<SessionSnapshot> = { isEmpty: true };
    const sink = createForwardingSink(this.sink, (session) => {
      snapshot.id = session.id;
      snapshot.identity = session.identity;
    });
    sink.addTurn = (turn) => {
      snapshot.isEmpty = undefined;
      this.charsSinceCheckpoint += turn.text.length + SNAPSHOT_CHARS;
      this.sink.addTurn(turn);
    };
    sink.reportProblem = (reason) => {
      snapshot.problem = reason;
    };
    this.format.parseRows(rows, this.request.source, sink);
    return snapshot;
  }

  private markDeleted({ id, identity }: SessionSnapshot): void {
    if (id) this.sink.markDeleted({ id, identity });
  }

  private removeDeletedSessions(currentIds: Set<string>): void {
    for (const [id, snapshot] of Object.entries(this.cursor)) {
      if (currentIds.has(id)) continue;
      this.markDeleted(snapshot);
      delete this.cursor[id];
    }
  }

  private reportProblems(): void {
    const { problems, sink } = this;
    for (const problem of problems.slice(0, MAX_REPORTED_PROBLEMS)) sink.reportProblem(problem);
    const omittedCount = problems.length - MAX_REPORTED_PROBLEMS;
    if (omittedCount > 0) sink.reportProblem(`${formatCount(omittedCount, "more session")} could not be read in full`);
    const snapshots = Object.values(this.cursor);
    if (problems.length === 0 && snapshots.length > 0 && snapshots.every(({ isEmpty }) => isEmpty)) {
      sink.reportProblem(
        `no message found in ${formatCount(snapshots.length, "session")}: empty, or an unknown schema`,
      );
    }
  }
}

export function createDatabaseReader(format: DatabaseFormat): SourceReader {
  return async (request, sink) => {
    try {
      return await withReadOnlyDatabase(request.source.path, (db) =>
        new DatabaseRead(format, db, request, sink).readChangedSessions(),
      );
    } catch (error) {
      throw getErrorCode(error).startsWith("SQLITE_BUSY") ? new SourceBusyError("locked by its harness") : error;
    }
  };
}

/** For a harness whose sources are all databases of one format. `loadFormat` is called only when one is read. */
export function createDatabaseSupport(
  loadFormat: () => DatabaseFormat,
): Pick<TranscriptSupport, "readSource" | "getDatabaseFormat"> {
  return {
    readSource: (request, sink) => createDatabaseReader(loadFormat())(request, sink),
    getDatabaseFormat: loadFormat,
  };
}
