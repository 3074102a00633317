/** An inter-process lock. SQLite implements it, so it is portable and is released when its process exits. */
import { Database } from "bun:sqlite";
import { closeSync, mkdirSync, openSync, statSync, utimesSync } from "node:fs";
import { dirname } from "node:path";
import { getErrorCode, isUnwritableError } from "./errors.ts";
import { logDebug } from "./log.ts";

const LOCK_POLL_MS = 4;

/** Creates an empty file with mode 0600, and its parent directories, unless the file exists. */
export function createPrivateFile(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    closeSync(openSync(path, "wx", 0o600));
  } catch (error) {
    // Closing a descriptor of an existing file would drop every lock that this process holds on it.
    if (getErrorCode(error) !== "EEXIST") throw error;
  }
}

/** Returns the function that releases the lock, or undefined if `isTimedOut` returns true first. */
async function acquireLock(path: string, isTimedOut: () => boolean): Promise<(() => void) | undefined> {
  createPrivateFile(path);
  const db = new Database(path);
  try {
    for (;;) {
      try {
        db.run("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE");
        return () => db.close();
      } catch (error) {
        if (!getErrorCode(error).startsWith("SQLITE_BUSY")) throw error;
      }
      if (isTimedOut()) break;
      utimesSync(path, new Date(), new Date());
      await Bun.sleep(LOCK_POLL_MS);
    }
  } catch (error) {
    db.close();
    throw error;
  }
  db.close();
  return undefined;
}

/** Whether another process is waiting for the lock. A waiter updates the file's mtime on every poll. */
export function hasLockWaiters(path: string): boolean {
  return Math.abs(Date.now() - statSync(path).mtimeMs) < 5 * LOCK_POLL_MS;
}

export interface LockOptions {
  /** How long to wait for another holder: 0 tries once. The default is no timeout. */
  timeoutMs?: number;
  /** Runs the callback without the lock if the lock file cannot be written, as on a read-only backup. */
  skipIfUnwritable?: boolean;
}

type LockedCallback<Result> = () => Result | Promise<Result>;

/** Runs `callback` holding the lock at `path`. If `timeoutMs` elapses first, returns undefined without running it. */
export function withLock<Result>(
  path: string,
  options: Omit<LockOptions, "timeoutMs"> & { timeoutMs?: undefined },
  callback: LockedCallback<Result>,
): Promise<Result>;
export function withLock<Result>(
  path: string,
  options: LockOptions,
  callback: LockedCallback<Result>,
): Promise<Result | undefined>;
export async function withLock<Result>(
  path: string,
  { timeoutMs = Infinity, skipIfUnwritable = false }: LockOptions,
  callback: LockedCallback<Result>,
): Promise<Result | undefined> {
  const deadline = performance.now() + timeoutMs;
  let releaseLock: (() => void) | undefined;
  try {
    releaseLock = await acquireLock(path, () => performance.now() >= deadline);
    if (!releaseLock) return undefined;
  } catch (error) {
    if (!skipIfUnwritable || !isUnwritableError(error)) throw error;
    logDebug(`continuing without the lock ${path}`, error);
  }
  try {
    return await callback();
  } finally {
    releaseLock?.();
  }
}

/** Call between two holds of one lock, so that a waiter, which polls, can acquire it. */
export function yieldToLockWaiters(): Promise<void> {
  return Bun.sleep(4 * LOCK_POLL_MS);
}
