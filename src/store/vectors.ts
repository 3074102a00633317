/**
 * `vectors.sqlite`: one model's vectors for the passages in the index. It identifies sessions by ref, and turns by
 * number and content hash, so it stays valid when the index is rebuilt.
 */
import { Database } from "bun:sqlite";
import { rmSync } from "node:fs";
import { createPrivateFile } from "../lib/lock.ts";
import { openReadOnly } from "../lib/sqlite.ts";
import { IN_JSON_ARRAY, SqliteConnection } from "../lib/sqlite-connection.ts";
import type { EmbeddingCheckpoint } from "./embedding-checkpoint.ts";

/** Increment it when passages or vectors are computed differently: everything is then embedded again. */
export const VECTORS_FORMAT_VERSION = 2;
const BUSY_TIMEOUT_MS = 10_000;

const SCHEMA = `
  -- One row. Every format version has the description column.
  CREATE TABLE model (description TEXT NOT NULL, checkpoint_doc_count INTEGER NOT NULL, checkpoint_hash TEXT NOT NULL);
  CREATE TABLE passages (
    id INTEGER PRIMARY KEY,
    ref TEXT NOT NULL,
    turn INTEGER NOT NULL,
    passage_index INTEGER NOT NULL,
    content_hash INTEGER NOT NULL,
    role_code INTEGER NOT NULL,
    char_count INTEGER NOT NULL,
    vector BLOB NOT NULL
  );
  CREATE INDEX passages_by_turn ON passages (ref, turn, content_hash);
  -- Sessions that have been embedded to their end. A search scans binary_codes instead of the vectors.
  CREATE TABLE sessions (
    ref TEXT NOT NULL UNIQUE, digest INTEGER NOT NULL, centroid BLOB NOT NULL, binary_codes BLOB NOT NULL
  );
  PRAGMA user_version = ${VECTORS_FORMAT_VERSION};`;

const PASSAGE_COLUMNS = `passages.id, ref, turn, passage_index AS passageIndex, content_hash AS contentHash,
  role_code AS roleCode, char_count AS charCount, vector`;

export interface PassageVector {
  turn: number;
  passageIndex: number;
  /** Of the whole turn, as in the turn table. */
  contentHash: number;
  roleCode: number;
  charCount: number;
  vector: Int8Array;
}

export interface StoredPassage extends PassageVector {
  id: number;
  ref: string;
}

export interface SessionVectors {
  /** A hash of the numbers and contents of the embedded turns. */
  digest: number;
  centroid: Int8Array;
  binaryCodes: Uint8Array;
}

type Bytes = Uint8Array | Int8Array;
const toInt8Array = (bytes: Bytes): Int8Array => new Int8Array(bytes.buffer, bytes.byteOffset, bytes.length);
const toUint8Array = (bytes: Bytes): Uint8Array => new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);

export class VectorStore implements Disposable {
  /** 0 if creating the file was interrupted. */
  readonly formatVersion: number;
  /** The text that was passed to `create`. */
  readonly modelDescription: string | undefined;

  private constructor(private readonly connection: SqliteConnection) {
    try {
      this.formatVersion = connection.queryValue("PRAGMA user_version") as number;
      this.modelDescription = this.formatVersion > 0 ? this.readModelDescription() : undefined;
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  static open(path: string, isWritable: boolean): VectorStore {
    const db = isWritable ? new Database(path, { readwrite: true }) : openReadOnly(path);
    db.run(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
    return new VectorStore(new SqliteConnection(db));
  }

  /** Atomically replaces the file's content, of any format version, with empty tables for one model. */
  static create(path: string, modelDescription: string): void {
    createPrivateFile(path);
    using db = new Database(path);
    db.run(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; PRAGMA page_size = 8192; PRAGMA journal_mode = WAL`);
    db.run("PRAGMA secure_delete = ON; BEGIN IMMEDIATE");
    const tableNames = db.query("SELECT name FROM sqlite_schema WHERE type = 'table'").values().flat();
    for (const tableName of tableNames) db.run(`DROP TABLE "${tableName}"`);
    db.run(SCHEMA);
    db.run("INSERT INTO model VALUES (?, 0, '')", [modelDescription]);
    db.run("COMMIT; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
  }

  static remove(path: string): void {
    for (const suffix of ["", "-wal", "-shm"]) rmSync(path + suffix, { force: true });
  }

  [Symbol.dispose](): void {
    this.connection.close();
  }

  private readModelDescription(): string | undefined {
    return this.connection.queryValue("SELECT description FROM model");
  }

  private assertSameModel(): void {
    if (this.readModelDescription() !== this.modelDescription) throw new Error("another process changed the model");
  }

  /** Runs `read` on one state of the file. Throws if `--setup` has replaced the model since the file was opened. */
  withSnapshot<Result>(read: () => Result): Result {
    return this.connection.withSnapshot(() => {
      this.assertSameModel();
      return read();
    });
  }

  private withTransaction(write: () => void): void {
    // A vector reveals much of its text, so deleted ones are overwritten.
    this.connection.db.run("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON");
    this.connection.withTransaction(() => {
      this.assertSameModel();
      write();
    });
  }

  passesQuickCheck(): boolean {
    return this.connection.queryValue("PRAGMA quick_check(1)") === "ok";
  }

  getCheckpoint(): EmbeddingCheckpoint {
    const sql = "SELECT checkpoint_doc_count AS docCount, checkpoint_hash AS hash FROM model";
    return this.connection.queryRow(sql) as EmbeddingCheckpoint;
  }

  saveCheckpoint({ docCount, hash }: EmbeddingCheckpoint): void {
    const sql = "UPDATE model SET checkpoint_doc_count = ?, checkpoint_hash = ?";
    this.withTransaction(() => this.connection.run(sql, docCount, hash));
  }

  countFinishedSessions(): number {
    return this.connection.queryValue("SELECT count(*) FROM sessions") as number;
  }

  listAllRefs(): string[] {
    return this.connection.queryColumn("SELECT ref FROM sessions UNION SELECT ref FROM passages");
  }

  getSessionDigest(ref: string): number | undefined {
    return this.connection.queryValue("SELECT digest FROM sessions WHERE ref = ?", ref);
  }

  /** Maps each embedded turn of the session to the content hash that it had then. */
  getContentHashes(ref: string): Map<number, number> {
    const sql = "SELECT DISTINCT turn, content_hash FROM passages WHERE ref = ?";
    return new Map(this.connection.queryTuples<[number, number]>(sql, ref));
  }

  /** `passages` must hold whole turns, since a turn with any passage counts as embedded. */
  addPassages(ref: string, passages: PassageVector[]): void {
    const sql = "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)";
    this.withTransaction(() => {
      for (const { turn, passageIndex, contentHash, roleCode, charCount, vector } of passages) {
        this.connection.run(sql, ref, turn, passageIndex, contentHash, roleCode, charCount, toUint8Array(vector));
      }
    });
  }

  removeTurns(ref: string, turns: number[]): void {
    if (turns.length === 0) return;
    const sql = `DELETE FROM passages WHERE ref = ? AND turn ${IN_JSON_ARRAY}`;
    this.withTransaction(() => this.connection.run(sql, ref, JSON.stringify(turns)));
  }

  /** Makes the session's passages visible to the nearest-neighbor scan. */
  finishSession(ref: string, summarize: (passages: StoredPassage[]) => SessionVectors): void {
    this.withTransaction(() => {
      const { digest, centroid, binaryCodes } = summarize(this.queryPassages("passages WHERE ref = ?", ref));
      // An empty typed array is bound as NULL.
      const sql = "INSERT OR REPLACE INTO sessions VALUES (?, ?, coalesce(?, x''), coalesce(?, x''))";
      this.connection.run(sql, ref, digest, toUint8Array(centroid), binaryCodes);
    });
  }

  removeSessions(refs: string[]): void {
    if (refs.length === 0) return;
    this.withTransaction(() => {
      for (const tableName of ["passages", "sessions"]) {
        this.connection.run(`DELETE FROM ${tableName} WHERE ref ${IN_JSON_ARRAY}`, JSON.stringify(refs));
      }
      this.connection.run("UPDATE model SET checkpoint_doc_count = 0, checkpoint_hash = ''");
    });
    this.connection.db.run("PRAGMA wal_checkpoint(TRUNCATE)");
  }

  /** Concatenates the codes of the sessions in `refs`, or of all. One value is much faster to fetch than many rows. */
  readBinaryCodes(refs: string[] | undefined): Uint8Array {
    const sql = "SELECT CAST(group_concat(binary_codes, '') AS BLOB) FROM sessions";
    const bytes = refs
      ? this.connection.queryValue<Uint8Array>(`${sql} WHERE ref ${IN_JSON_ARRAY}`, JSON.stringify(refs))
      : this.connection.queryValue<Uint8Array>(sql);
    return bytes ?? new Uint8Array(0);
  }

  readCentroids(refs: string[]): Map<string, Int8Array> {
    const sql = `SELECT ref, centroid FROM sessions WHERE ref ${IN_JSON_ARRAY}`;
    const rows = this.connection.queryTuples<[string, Uint8Array]>(sql, JSON.stringify(refs));
    return new Map(rows.map(([ref, centroid]) => [ref, toInt8Array(centroid)]));
  }

  private queryPassages(fromClause: string, parameter: string): StoredPassage[] {
    const passages = this.connection.queryRows<StoredPassage>(
      `SELECT ${PASSAGE_COLUMNS} FROM ${fromClause}`,
      parameter,
    );
    for (const passage of passages) passage.vector = toInt8Array(passage.vector);
    return passages;
  }

  readPassages(ids: number[]): StoredPassage[] {
    return this.queryPassages(`passages WHERE id ${IN_JSON_ARRAY}`, JSON.stringify(ids));
  }

  readTurnPassages(turns: [ref: string, turn: number][]): StoredPassage[] {
    const fromClause = "json_each(?) CROSS JOIN passages ON ref = value ->> 0 AND turn = value ->> 1";
    return this.queryPassages(fromClause, JSON.stringify(turns));
  }
}
