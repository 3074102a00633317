/** Deferred tasks, each a marker file in one directory: markers survive a kill, and one listing finds them all. */
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../core/environment.ts";
import { logDebug } from "../lib/log.ts";

/** The names of the marker files. */
const PENDING_TASKS = [
  // A command left work for the background process.
  "requested",
  // A maintenance pass has started and not finished.
  "started",
  // The last pass could not archive. The file holds the error message.
  "failed",
  // Archived transcripts remain to be read into the index. The file lists them.
  "rereading",
  // The mirrors of other machines may hold transcripts that the index lacks.
  "pulled",
  // A tombstone or a rule was added, and its sessions may still be stored.
  "purging",
  // A removed session's text may still be in the vectors or in the index's free pages.
  "scrubbing",
  // A recovery lost data, and no command has told the user yet. The file holds the notice.
  "recovered",
] as const;

export type PendingTask = (typeof PENDING_TASKS)[number];

function getPendingDirectory({ dataDirectory }: Environment): string {
  return join(dataDirectory, "pending");
}

export function getPendingTaskPath(environment: Environment, task: PendingTask): string {
  return join(getPendingDirectory(environment), task);
}

/** Ignores other files, such as `.DS_Store`, which no maintenance pass would ever clear. */
export function listPendingTasks(environment: Environment): PendingTask[] {
  const directory = getPendingDirectory(environment);
  const fileNames = existsSync(directory) ? readdirSync(directory) : [];
  return PENDING_TASKS.filter((task) => fileNames.includes(task));
}

export function markPending(environment: Environment, task: PendingTask, details = ""): void {
  mkdirSync(getPendingDirectory(environment), { recursive: true, mode: 0o700 });
  writeFileSync(getPendingTaskPath(environment, task), details, { mode: 0o600 });
}

export function clearPending(environment: Environment, task: PendingTask): void {
  rmSync(getPendingTaskPath(environment, task), { force: true });
}

/** The background process has no terminal, so `--where` reports this message. */
export function recordArchiveFailure(environment: Environment, message: string): void {
  // On a full disk, only an empty file can be created.
  markPending(environment, "failed");
  try {
    markPending(environment, "failed", message);
  } catch (error) {
    logDebug("cannot save the archive's error message", error);
  }
}

export function getLastArchiveFailure(environment: Environment): string | undefined {
  if (!listPendingTasks(environment).includes("failed")) return undefined;
  return readFileSync(getPendingTaskPath(environment, "failed"), "utf8") || "archiving stopped: the disk was full";
}
