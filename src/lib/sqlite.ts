/** Opens SQLite files read-only: another program's database, or hark's own in an unwritable location. */
import { constants, Database } from "bun:sqlite";
import { existsSync } from "node:fs";
import { getErrorCode } from "./errors.ts";

const BUSY_TIMEOUT_MS = 300;

export function openReadOnly(path: string): Database {
  const db = new Database(path, { readonly: true });
  try {
    db.run(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; PRAGMA schema_version`);
    return db;
  } catch (error) {
    db.close();
    // WAL mode needs -shm and -wal files, which cannot be created here. With an empty WAL, the main file is complete.
    const isUnwritable = /^SQLITE_(READONLY|CANTOPEN|IOERR|FULL)/.test(getErrorCode(error));
    if (!isUnwritable || (existsSync(`${path}-wal`) && Bun.file(`${path}-wal`).size > 0)) throw error;
    const uri = `${Bun.pathToFileURL(path).href}?immutable=1`;
    return new Database(uri, constants.SQLITE_OPEN_READONLY | constants.SQLITE_OPEN_URI);
  }
}

export async function withReadOnlyDatabase<Result>(
  path: string,
  read: (db: Database) => Result | Promise<Result>,
): Promise<Result> {
  const db = openReadOnly(path);
  try {
    return await read(db);
  } finally {
    db.close();
  }
}
