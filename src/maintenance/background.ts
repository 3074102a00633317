/** Starts the single detached process that finishes the work a command has left, and then exits. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { getArchiveSelection } from "../archive/selection.ts";
import type { Environment } from "../core/environment.ts";
import { getSelfArgv } from "../core/executable.ts";
import type { RefreshResult } from "../ingest/refresh.ts";
import { withLock } from "../lib/lock.ts";
import { logDebug } from "../lib/log.ts";
import { isMaintenanceOverdue } from "./overdue.ts";
import { getPendingTaskPath, markPending, type PendingTask } from "./pending.ts";

/** The only argument of the background process. It is internal, and so not in the flag table. */
export const BACKGROUND_ARGUMENT = "--background-upkeep";

/** With a full disk or a newer archive format, every command would otherwise start a process that fails. */
const RETRY_AFTER_FAILURE_MS = 10 * 60 * 1000;

export function getBackgroundLogPath({ dataDirectory }: Environment): string {
  return join(dataDirectory, "background.log");
}

function hasNewWork(environment: Environment, { hasPendingWork, changedSources }: RefreshResult): boolean {
  if (hasPendingWork) return true;
  if (changedSources.length === 0) return false;
  const selection = getArchiveSelection(environment);
  return changedSources.some(({ adapter }) => selection.includes(adapter.name)) || existsSync(environment.vectorsPath);
}

function isTaskDue(environment: Environment, task: PendingTask): boolean {
  if (task !== "failed") return task !== "recovered";
  return Date.now() - Bun.file(getPendingTaskPath(environment, task)).lastModified > RETRY_AFTER_FAILURE_MS;
}

/**
 * Writes the request marker if the refresh left work, so that a background process that is already running sees it.
 * Returns whether the caller must call `startBackgroundProcess`.
 */
export function requestBackgroundWork(
  environment: Environment,
  refreshResult: RefreshResult,
  pendingTasks: PendingTask[],
): boolean {
  if (!hasNewWork(environment, refreshResult)) {
    return pendingTasks.some((task) => isTaskDue(environment, task)) || isMaintenanceOverdue(environment);
  }
  try {
    markPending(environment, "requested");
    return true;
  } catch (error) {
    // If an empty file cannot be written, the work would fail too.
    logDebug("cannot request background work", error);
    return false;
  }
}

/** Does nothing if a background process is running. Never throws: the next command tries again. */
export async function startBackgroundProcess(environment: Environment): Promise<void> {
  try {
    const isLockFree = await withLock(environment.lockPaths.background, { timeoutMs: 0 }, () => true);
    if (!isLockFree) return;
    const argv = [...getSelfArgv(), BACKGROUND_ARGUMENT];
    Bun.spawn(argv, { stdio: ["ignore", "ignore", "ignore"], detached: true, windowsHide: true }).unref();
  } catch (error) {
    logDebug("cannot start the background process", error);
  }
}
