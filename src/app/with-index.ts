/**
 * The life cycle of the index: open, refresh, use, close, and pass the remaining work to the background process.
 * `withAppIndex` does it all for one request. A long-lived front end calls `openIndex` and `refreshOpenIndex` itself.
 */
import { existsSync } from "node:fs";
import { type Config, readConfig } from "../core/config.ts";
import type { Environment } from "../core/environment.ts";
import { createNotice, type Notice } from "../core/notice.ts";
import type { Role } from "../core/turn.ts";
import { FULL_REFRESH, type RefreshOptions, type RefreshResult, refreshIndex, UP_TO_DATE } from "../ingest/refresh.ts";
import { isCorruptionError } from "../lib/errors.ts";
import { requestBackgroundWork, startBackgroundProcess } from "../maintenance/background.ts";
import { getLastArchiveFailure, listPendingTasks, type PendingTask } from "../maintenance/pending.ts";
import { invalidateAnnotations } from "../sessions/annotations.ts";
import { listPartitionsForRoles } from "../sessions/scope.ts";
import type { ConnectionCache } from "../store/connection-cache.ts";
import type { IndexContext } from "../store/context.ts";
import { openStore } from "../store/database.ts";
import { PARTITIONS } from "../store/schema.ts";
import { getMaxSessionId } from "../store/sessions.ts";
import type { AppContext, IndexFreshness, RefreshPolicy } from "./context.ts";

/** An open index. Front ends treat it as opaque, and pass it to the use cases. */
export interface RefreshedIndex extends IndexContext {
  refreshResult: RefreshResult;
  /** Whether `closeIndex` has to start the background process. */
  hasBackgroundWork?: boolean;
  isDemo?: boolean;
}

export interface WithIndexOptions extends RefreshOptions {
  /** Set by a caller that does the background process's work itself. */
  noBackground?: boolean;
  connectionCache?: ConnectionCache;
}

type IndexCallback<Result> = (index: RefreshedIndex) => Result | Promise<Result>;

/** Opens the index as it stands, without looking at any transcript. */
export function openIndex(environment: Environment, connectionCache?: ConnectionCache): RefreshedIndex {
  const store = connectionCache?.acquireStore(environment.indexPath) ?? openStore(environment.indexPath);
  return { store, environment, refreshResult: UP_TO_DATE };
}

/**
 * Throws if config.toml is invalid, and removes the stored sessions that it excludes. Returns undefined if the index is
 * unchanged. Without that file there is nothing to check, unless `isForced`.
 */
async function enforceExclusions(
  index: IndexContext,
  isForced: boolean,
  config: Config | null = readConfig(index.environment.configPath) ?? null,
): Promise<Notice[] | undefined> {
  if (!config && !isForced) return undefined;
  return (await import("./apply-exclusions.ts")).applyExclusions(index);
}

/** The background process has no terminal, and a transcript that it could not archive may be deleted. */
function addArchiveFailureNotice(index: RefreshedIndex): void {
  const message = getLastArchiveFailure(index.environment);
  if (message === undefined) return;
  const notes = [...index.refreshResult.notes, createNotice("archive.copyFailed", { message })];
  index.refreshResult = { ...index.refreshResult, notes };
}

/** Reads what changed on disk, and stores the outcome in `index.refreshResult`. */
export async function refreshOpenIndex(index: RefreshedIndex, options: WithIndexOptions): Promise<void> {
  const pendingTasks = index.store.writeError === undefined ? listPendingTasks(index.environment) : [];
  const isMaintenance = Boolean(options.fullScan || options.noBackground);
  const config = readConfig(index.environment.configPath) ?? null;
  const purgeNotes = await enforceExclusions(index, isMaintenance || pendingTasks.includes("purging"), config);
  await readChangedSources(
    index,
    options,
    pendingTasks,
    Boolean(config?.roots || index.environment.home.env.HARK_ROOTS),
  );
  const { changedSources } = index.refreshResult;
  // The refresh may have found that a session which was stored without a project is excluded.
  if (changedSources.length > 0 && (await enforceExclusions(index, false))) {
    const lastResult = await refreshIndex(index.store, index.environment, {
      ...options,
      fullScan: false,
      reindex: false,
    });
    index.refreshResult.complete &&= lastResult.complete;
    if (index.refreshResult.notes.length === 0) index.refreshResult.notes = lastResult.notes;
    if (!options.noBackground) index.hasBackgroundWork ||= requestBackgroundWork(index.environment, lastResult, []);
  }
  index.refreshResult.notes.unshift(...(purgeNotes ?? []));
}

async function readChangedSources(
  index: RefreshedIndex,
  options: WithIndexOptions,
  pendingTasks: PendingTask[],
  hasRoots: boolean,
): Promise<void> {
  const { store, environment } = index;
  const isWritable = store.writeError === undefined;
  const mayLackArchivedSessions = options.fullScan || options.reindex || getMaxSessionId(store) === 0;
  const shouldQueueReingest = mayLackArchivedSessions && existsSync(environment.archiveDirectory);
  if (isWritable && (shouldQueueReingest || pendingTasks.includes("rereading"))) {
    const { refreshWithArchive } = await import("../maintenance/refresh-from-archive.ts");
    index.refreshResult = await refreshWithArchive(index, options, shouldQueueReingest);
  } else {
    index.refreshResult = await refreshIndex(store, environment, options);
  }
  const mayLackPulledSessions = Boolean(mayLackArchivedSessions) && existsSync(environment.machinesDirectory);
  if (isWritable && (hasRoots || mayLackPulledSessions || pendingTasks.includes("pulled"))) {
    await (await import("./refresh-machines.ts")).refreshMachines(index, options, mayLackPulledSessions);
  }
  if (store.openEvent === "migrated") index.refreshResult.hasPendingWork = true;
  if (store.openEvent === "recreated")
    index.refreshResult.notes.unshift(createNotice("maintenance.indexRecreated", {}));
  store.openEvent = undefined;
  if (pendingTasks.includes("recovered")) {
    const { readLossNotices } = await import("../maintenance/recovery.ts");
    index.refreshResult.notes.unshift(...readLossNotices(environment, { shouldClear: !options.noBackground }));
  }
  if (!options.noBackground && store.writeError === undefined) {
    index.hasBackgroundWork ||= requestBackgroundWork(environment, index.refreshResult, pendingTasks);
    if (pendingTasks.includes("failed")) addArchiveFailureNotice(index);
  }
}

export async function closeIndex(index: RefreshedIndex, connectionCache?: ConnectionCache): Promise<void> {
  invalidateAnnotations(index);
  if (connectionCache) connectionCache.releaseStore(index.store);
  else index.store.close();
  if (index.hasBackgroundWork) await startBackgroundProcess(index.environment);
}

async function useIndexOnce<Result>(
  environment: Environment,
  options: WithIndexOptions | undefined,
  callback: IndexCallback<Result>,
  recoveryNotice?: Notice,
): Promise<Result> {
  const index = openIndex(environment, options?.connectionCache);
  try {
    if (options) await refreshOpenIndex(index, options);
    else if (await enforceExclusions(index, listPendingTasks(environment).includes("purging"))) {
      // A purge empties the full-text tables.
      await refreshOpenIndex(index, FULL_REFRESH);
    }
    if (recoveryNotice && !index.refreshResult.notes.some(({ code }) => code === recoveryNotice.code)) {
      index.refreshResult = { ...index.refreshResult, notes: [recoveryNotice, ...index.refreshResult.notes] };
    }
    return await callback(index);
  } finally {
    await closeIndex(index, options?.connectionCache);
  }
}

/**
 * Without `options`, the index is not refreshed. If it proves corrupt it is rebuilt and `callback` runs again, so a
 * callback that prints must not repeat its output.
 */
export async function withIndex<Result>(
  environment: Environment,
  options: WithIndexOptions | undefined,
  callback: IndexCallback<Result>,
): Promise<Result> {
  try {
    return await useIndexOnce(environment, options, callback);
  } catch (error) {
    if (!isCorruptionError(error)) throw error;
    options?.connectionCache?.close();
    const { recoverIndex } = await import("../maintenance/recovery.ts");
    return useIndexOnce(environment, options, callback, await recoverIndex(environment));
  }
}

/** `searchedRoles` are the roles whose full-text index the caller is about to query. */
function buildRefreshOptions(policy: RefreshPolicy, searchedRoles: readonly Role[]): RefreshOptions {
  const { includesAllRoles, ...limits } = policy;
  return { ...limits, partitions: includesAllRoles ? PARTITIONS : listPartitionsForRoles(searchedRoles) };
}

/** `withIndex` under the context's refresh policy, or on the demo's index. */
export async function withAppIndex<Result>(
  { environment, refreshPolicy, isDemo, progress, onRefreshed }: AppContext,
  searchedRoles: readonly Role[],
  callback: IndexCallback<Result>,
): Promise<Result> {
  if (isDemo) {
    const { openDemoIndex } = await import("./demo/index.ts");
    return callback(await openDemoIndex(environment));
  }
  const options =
    refreshPolicy === "none" ? undefined : { ...buildRefreshOptions(refreshPolicy, searchedRoles), progress };
  return withIndex(environment, options, async (index) => {
    onRefreshed?.();
    try {
      return await callback(index);
    } catch (error) {
      if (error instanceof Error) refreshNoticesByError.set(error, index.refreshResult.notes);
      throw error;
    }
  });
}

const refreshNoticesByError = new WeakMap<Error, Notice[]>();

/** The notices of the refresh that preceded `error`. They explain an unknown ref whose session is not indexed yet. */
export function listRefreshNotices(error: unknown): Notice[] {
  return (error instanceof Error && refreshNoticesByError.get(error)) || [];
}

export function getFreshness({ refreshResult }: RefreshedIndex): IndexFreshness {
  return { complete: refreshResult.complete, notes: refreshResult.notes };
}
