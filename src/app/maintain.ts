/** Maintenance without a time budget: the background process's pass, and the full scan that `--maintain` adds to it. */

import { existsSync } from "node:fs";
import { constants, setPriority } from "node:os";
import { type ArchiveStats, archiveSources } from "../archive/archive-sources.ts";
import { LowDiskSpaceError } from "../archive/disk-space.ts";
import { getArchiveSelection } from "../archive/selection.ts";
import { isEnvFlagSet, readConfig, SCHEDULED_VARIABLE } from "../core/config.ts";
import type { Environment } from "../core/environment.ts";
import { createNotice, type Notice } from "../core/notice.ts";
import { FULL_REFRESH, type RefreshOptions } from "../ingest/refresh.ts";
import { getErrorMessage, isCorruptionError, isUnwritableError } from "../lib/errors.ts";
import { hasLockWaiters, withLock } from "../lib/lock.ts";
import { logDebug, logMessage, redirectLogToFile } from "../lib/log.ts";
import { getBackgroundLogPath } from "../maintenance/background.ts";
import { mergeSegmentsIfNeeded } from "../maintenance/merge.ts";
import { isMaintenanceOverdue, recordMaintenanceTime } from "../maintenance/overdue.ts";
import { clearPending, listPendingTasks, markPending, recordArchiveFailure } from "../maintenance/pending.ts";
import { recoverIndex } from "../maintenance/recovery.ts";
import { removeDuplicateNotices } from "../maintenance/refresh-from-archive.ts";
import { upgradeOutdatedSources } from "../maintenance/upgrade.ts";
import { findRef } from "../store/session-writes.ts";
import { finishPurge } from "./apply-exclusions.ts";
import { type RefreshedIndex, withIndex } from "./with-index.ts";

/** Printed by `--json`: fields are added, never changed. */
export interface MaintenanceResult {
  complete: boolean;
  notes: Notice[];
  /** The number of sources on disk, and the number that were read. */
  sources: number;
  read: number;
  /** The number of files copied into the archive, and the number of new bytes in them. */
  archived: Pick<ArchiveStats, "files" | "bytes">;
}

type PassOptions = Pick<RefreshOptions, "progress" | "reindex" | "fullScan" | "defersToolOutput"> & {
  /** Interrupts embedding, which the next pass resumes. */
  shouldYield?: () => boolean;
};

/** The command that started this process may still be probing the lock. */
const BACKGROUND_LOCK_TIMEOUT_MS = 200;
/** Frequent requests for a new pass must not starve embedding. */
const MIN_PASS_DURATION_MS = 10_000;

async function updateArchive(index: RefreshedIndex, options: PassOptions): Promise<ArchiveStats> {
  const { store, environment, refreshResult } = index;
  try {
    const stats = await archiveSources(environment, refreshResult.discovery.sourceFiles, {
      fullScan: options.fullScan,
      verifyCopies: options.reindex,
      progress: options.progress,
      findRef: (harness, session) => findRef(store, harness, session),
    });
    clearPending(environment, "failed");
    return stats;
  } catch (error) {
    if (isCorruptionError(error)) throw error;
    const failure =
      error instanceof LowDiskSpaceError
        ? `archiving paused: ${error.message}; it resumes once there is space`
        : `archiving stopped: ${getErrorMessage(error)}`;
    recordArchiveFailure(environment, failure);
    return { files: 0, bytes: 0, failures: [failure] };
  }
}

async function maintainIndex(index: RefreshedIndex, options: PassOptions): Promise<MaintenanceResult> {
  const { store, environment, refreshResult } = index;
  await finishPurge(index);
  const { failures, ...archived } = await updateArchive(index, options);
  const notes = [...refreshResult.notes, ...failures.map((message) => createNotice("archive.copyFailed", { message }))];
  const { unknown: unknownNames } = getArchiveSelection(environment);
  if (unknownNames.length > 0) notes.push(createNotice("archive.unknownHarnesses", { names: unknownNames }));
  if (existsSync(environment.vectorsPath)) {
    const { embedPendingSessions } = await import("../semantic/index.ts");
    notes.push(...(await embedPendingSessions(index, { progress: options.progress, shouldStop: options.shouldYield })));
  }
  if (store.isWritable) await mergeSegmentsIfNeeded(store, refreshResult, options.fullScan === true);
  return {
    complete: refreshResult.complete && store.writeError === undefined && failures.length === 0,
    notes,
    sources: refreshResult.discovery.sourceFiles.length,
    read: refreshResult.changedSources.length,
    archived,
  };
}

/** Runs before the refresh, whose full scan would put every outdated source in the backlog that searches wait for. */
async function prepareIndex(environment: Environment, { reindex, progress }: PassOptions): Promise<Notice[]> {
  if (Bun.file(environment.indexPath).size === 0) return [];
  if (reindex) {
    const recoveryNote = await recoverIndex(environment);
    return recoveryNote ? [recoveryNote] : [];
  }
  return withIndex(environment, undefined, async (index) => [
    ...index.refreshResult.notes,
    ...(await upgradeOutdatedSources(index, progress)),
  ]);
}

/**
 * Requests a pass that indexes what was pulled. It runs without the background lock, since the other machine may be
 * pulling this one, whose `--maintain` needs that lock.
 */
async function pullHosts(environment: Environment): Promise<Notice[]> {
  if (!readConfig(environment.configPath)?.machines) return [];
  const notes = await (await import("./sync.ts")).pullConfiguredHosts(environment);
  markPending(environment, "requested");
  return notes;
}

/** The caller holds the background lock. */
async function runMaintenancePass(environment: Environment, options: PassOptions): Promise<MaintenanceResult> {
  markPending(environment, "started");
  clearPending(environment, "requested");
  const preparationNotes = await prepareIndex(environment, options);
  const indexOptions = { ...FULL_REFRESH, ...options, noBackground: true };
  const result = await withIndex(environment, indexOptions, (index) => maintainIndex(index, options));
  result.notes = removeDuplicateNotices([...preparationNotes, ...result.notes]);
  if (options.fullScan) recordMaintenanceTime(environment);
  clearPending(environment, "started");
  return result;
}

/** Returns undefined if another process holds the background lock. */
function tryMaintenancePass(environment: Environment, options: PassOptions): Promise<MaintenanceResult | undefined> {
  const lockOptions = { timeoutMs: BACKGROUND_LOCK_TIMEOUT_MS };
  return withLock(environment.lockPaths.background, lockOptions, () => runMaintenancePass(environment, options));
}

/** No request is missed: a command writes its marker before probing the lock, and this checks after releasing it. */
function isPassRequested(environment: Environment): boolean {
  return listPendingTasks(environment).includes("requested");
}

/** Logs counts and notice codes only, since a notice's parameters may quote a transcript. */
function logPassResult({ complete, sources, read, archived, notes }: MaintenanceResult, fullScan: boolean): void {
  const noteCodes = [...new Set(notes.map(({ code }) => code))];
  const summary = { fullScan, complete, sources, read, archived, noteCodes };
  logMessage(complete ? "info" : "warn", `maintenance pass finished: ${JSON.stringify(summary)}`);
}

/** The entry point of the background process. It has no terminal, so errors go to its log. */
export async function runBackgroundMaintenance(environment: Environment): Promise<void> {
  redirectLogToFile(getBackgroundLogPath(environment));
  try {
    setPriority(constants.priority.PRIORITY_BELOW_NORMAL);
  } catch (error) {
    logDebug("the process priority is already lower", error);
  }
  try {
    let hasPulledHosts = false;
    do {
      const fullScan = isMaintenanceOverdue(environment);
      const earliestYieldTime = performance.now() + MIN_PASS_DURATION_MS;
      // Embedding a long history takes minutes, which indexing and archiving must not wait for.
      const shouldYield = (): boolean =>
        performance.now() > earliestYieldTime &&
        (isPassRequested(environment) || hasLockWaiters(environment.lockPaths.background));
      const result = await tryMaintenancePass(environment, { fullScan, shouldYield, defersToolOutput: true });
      if (!result) return;
      logPassResult(result, fullScan);
      // This process stands in for the daily job.
      if (fullScan && !hasPulledHosts) await pullHosts(environment);
      hasPulledHosts ||= fullScan;
    } while (isPassRequested(environment));
  } catch (error) {
    logMessage("error", "maintenance pass failed", error);
  }
}

/** Waits for a running background process, then runs a full scan. */
export async function runMaintenance(
  environment: Environment,
  options: Omit<PassOptions, "fullScan">,
): Promise<MaintenanceResult> {
  try {
    const result = await withLock(environment.lockPaths.background, {}, () =>
      runMaintenancePass(environment, { ...options, fullScan: true }),
    );
    // A `--maintain` that another machine's `--sync` runs must not pull in turn.
    if (isEnvFlagSet(environment.home, SCHEDULED_VARIABLE)) result.notes.push(...(await pullHosts(environment)));
    while (isPassRequested(environment)) {
      if (!(await tryMaintenancePass(environment, {}))) break;
    }
    return result;
  } catch (error) {
    if (!isUnwritableError(error)) throw error;
    throw new Error(
      `${environment.dataDirectory} is read-only or its disk is full (${getErrorMessage(error)}); nothing was lost`,
    );
  }
}
