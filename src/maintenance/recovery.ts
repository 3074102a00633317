/** Quarantines a corrupt index, and replaces it with a new one that holds whatever could still be read. */

import { constants, copyFileSync, existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Archive } from "../archive/manifest.ts";
import { listMirroredMachines, openMirror } from "../archive/mirrors.ts";
import { listArchivedSessions } from "../archive/sessions.ts";
import type { Environment } from "../core/environment.ts";
import { loadExclusions } from "../core/exclusions.ts";
import { createNotice, type Notice } from "../core/notice.ts";
import { getSessionKey } from "../core/session-key.ts";
import { getErrorMessage, isCorruptionError, isUnwritableError } from "../lib/errors.ts";
import { readOptionalText, tryParseJson } from "../lib/json.ts";
import { withLock } from "../lib/lock.ts";
import { openCorruptIndex, tryOrUndefined } from "../store/corrupt-index.ts";
import { openStore } from "../store/database.ts";
import { checkIndexIntegrity } from "../store/integrity.ts";
import { type CanReingest, type RecoveryLosses, recoverRows } from "../store/recover.ts";
import { clearPending, getPendingTaskPath, markPending } from "./pending.ts";
import { queueReingest } from "./reingest.ts";

const QUARANTINE_INFIX = ".damaged-";

/** Lists the files of all quarantined indexes, each with the time of its quarantine. */
export function listQuarantinedIndexes({ indexPath }: Environment): { path: string; time: number }[] {
  const directory = dirname(indexPath);
  const prefix = basename(indexPath) + QUARANTINE_INFIX;
  return (existsSync(directory) ? readdirSync(directory) : [])
    .filter((name) => name.startsWith(prefix))
    .map((name) => ({ path: join(directory, name), time: Number.parseInt(name.slice(prefix.length), 10) }));
}

function copyDatabase(sourcePath: string, targetPath: string): void {
  for (const suffix of ["", "-wal"]) {
    if (existsSync(sourcePath + suffix))
      copyFileSync(sourcePath + suffix, targetPath + suffix, constants.COPYFILE_FICLONE);
  }
}

function removeDatabaseFiles(path: string, suffixes = ["", "-wal", "-shm", "-journal"]): void {
  for (const suffix of suffixes) rmSync(path + suffix, { force: true });
}

function getTempPaths({ indexPath }: Environment): { copyPath: string; rebuiltPath: string } {
  return { copyPath: `${indexPath}.salvaging`, rebuiltPath: `${indexPath}.rebuilding` };
}

/** Removes the copies of the index that a killed recovery leaves. The caller holds the index lock. */
export function removeRecoveryTempFiles(environment: Environment): void {
  for (const path of Object.values(getTempPaths(environment))) removeDatabaseFiles(path);
}

/** The caller holds the index lock, unless its directory is read-only. */
export function findIndexIntegrityErrors({ indexPath }: Environment): string[] {
  if (!existsSync(indexPath)) return [];
  try {
    using store = openStore(indexPath);
    return checkIndexIntegrity(store);
  } catch (error) {
    if (!isCorruptionError(error)) throw error;
    return [getErrorMessage(error)];
  }
}

/** An archive that cannot be read counts as empty here. The refresh that follows reports it. */
function loadArchivedSessionKeys(environment: Environment): Set<string> {
  const sessions = tryOrUndefined(() => {
    const mirrors = listMirroredMachines(environment).map((machine) => openMirror(environment, machine));
    const archives = [new Archive(environment), ...mirrors];
    return listArchivedSessions(archives.flatMap((archive) => [...archive.iterateTranscriptManifests()]));
  });
  return new Set(sessions?.map((session) => getSessionKey(session.harness, session)));
}

function buildNewIndex(environment: Environment, copyPath: string, rebuiltPath: string): RecoveryLosses {
  using store = openStore(rebuiltPath);
  using corruptIndex = openCorruptIndex(copyPath);
  const archivedKeys = loadArchivedSessionKeys(environment);
  const canReingest: CanReingest = ({ harness, info }, sourcePaths) =>
    archivedKeys.has(getSessionKey(harness, info)) || sourcePaths.some((path) => existsSync(path));
  const losses = corruptIndex && recoverRows(corruptIndex, store, loadExclusions(environment), canReingest);
  if (archivedKeys.size > 0) queueReingest({ store, environment }, true);
  return losses ?? { incompleteRefs: [], mayLackSessions: true };
}

/** The corrupt file stays in place until the new one is complete, so after a kill the recovery just starts again. */
function replaceIndex(environment: Environment): Notice {
  const { indexPath } = environment;
  const { copyPath, rebuiltPath } = getTempPaths(environment);
  const quarantinePath = indexPath + QUARANTINE_INFIX + Date.now();
  try {
    removeRecoveryTempFiles(environment);
    copyDatabase(indexPath, copyPath);
    const losses = buildNewIndex(environment, copyPath, rebuiltPath);
    // The copy may have been patched, and the quarantined file must be the original.
    removeDatabaseFiles(copyPath);
    copyDatabase(indexPath, quarantinePath);
    const notice = createNotice("maintenance.indexRebuilt", { quarantinePath, ...losses });
    // This process may be the background process or the daily job, whose output nobody reads.
    const hasLosses = losses.mayLackSessions || losses.incompleteRefs.length > 0;
    if (hasLosses) markPending(environment, "recovered", JSON.stringify([notice]));
    markPending(environment, "requested");
    if (existsSync(environment.machinesDirectory)) markPending(environment, "pulled");
    removeDatabaseFiles(indexPath, ["-wal", "-shm"]);
    renameSync(rebuiltPath, indexPath);
    return notice;
  } finally {
    removeRecoveryTempFiles(environment);
  }
}

/** Returns the notice of an earlier recovery that lost data. */
export function readLossNotices(environment: Environment, { shouldClear }: { shouldClear: boolean }): Notice[] {
  const notices = tryParseJson(readOptionalText(getPendingTaskPath(environment, "recovered")) ?? "[]");
  if (shouldClear) clearPending(environment, "recovered");
  return Array.isArray(notices) ? notices : [];
}

/** Returns undefined if the index is intact: the error came from another database, or another process recovered it. */
export async function recoverIndex(environment: Environment): Promise<Notice | undefined> {
  const { indexPath, dataDirectory, lockPaths } = environment;
  // Every index that hark has written has a lock file beside it.
  if (indexPath !== join(dataDirectory, "index.sqlite") && !existsSync(lockPaths.index)) {
    throw new Error(`${indexPath} is not a hark index; point HARK_INDEX elsewhere`);
  }
  try {
    return await withLock(lockPaths.index, {}, () =>
      findIndexIntegrityErrors(environment).length > 0 ? replaceIndex(environment) : undefined,
    );
  } catch (error) {
    if (!isUnwritableError(error)) throw error;
    const cause = getErrorMessage(error);
    throw new Error(
      `${indexPath} is corrupt, and cannot be rebuilt while it is read-only or its disk is full (${cause})`,
    );
  }
}
