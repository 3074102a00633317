/** The part of a refresh that reads other machines' files. It uses no network, and is loaded only if there are any. */
import { listMirroredMachines, openMirror } from "../archive/mirrors.ts";
import { createNotice, type Notice } from "../core/notice.ts";
import { type RefreshOptions, refreshIndex } from "../ingest/refresh.ts";
import { type ArchiveRoot, getRootFingerprint, listArchiveRoots } from "../maintenance/machines/roots.ts";
import { readMachineState } from "../maintenance/machines/state.ts";
import { listPendingTasks, markPending } from "../maintenance/pending.ts";
import { finishPurge } from "./apply-exclusions.ts";
import type { RefreshedIndex } from "./with-index.ts";

async function readMachines(index: RefreshedIndex, roots: ArchiveRoot[], options: RefreshOptions): Promise<Notice[]> {
  const { syncRoot } = await import("../maintenance/machines/sync.ts");
  const { ingestMirrors } = await import("../maintenance/machines/ingest-mirrors.ts");
  const notes: Notice[] = [];
  for (const root of roots) {
    const { machine, error, notes: rootNotes } = await syncRoot(index, root);
    notes.push(...rootNotes, ...(error ? [createNotice("sync.failed", { machine, reason: error })] : []));
  }
  await finishPurge(index);
  return [...notes, ...(await ingestMirrors(index, options))];
}

/** Pulls the roots that have changed, and indexes the mirrors. `mayLackSessions` checks them even if none changed. */
export async function refreshMachines(
  index: RefreshedIndex,
  options: RefreshOptions,
  mayLackSessions: boolean,
): Promise<void> {
  const { store, environment, refreshResult } = index;
  const changedRoots = listArchiveRoots(environment).filter(
    (root) =>
      options.fullScan || getRootFingerprint(root) !== readMachineState(environment, root.machine).rootFingerprint,
  );
  const hasMirroredFiles = (machine: string): boolean => !openMirror(environment, machine).iterateFiles().next().done;
  const needsIngest =
    listPendingTasks(environment).includes("pulled") ||
    (mayLackSessions && listMirroredMachines(environment).some(hasMirroredFiles));
  if (changedRoots.length === 0 && !needsIngest) return;
  if (options.budgetMs !== Infinity) {
    markPending(environment, "pulled");
    const notes = [...refreshResult.notes, createNotice("sync.indexingPending", {})];
    index.refreshResult = { ...refreshResult, complete: false, hasPendingWork: true, notes };
    return;
  }
  const { catchArchiveError } = await import("../maintenance/refresh-from-archive.ts");
  const notes = await catchArchiveError(() => readMachines(index, changedRoots, options));
  const lastResult = await refreshIndex(store, environment, { ...options, fullScan: false, reindex: false });
  index.refreshResult = {
    ...refreshResult,
    complete: refreshResult.complete && lastResult.complete,
    // The background process embeds the new sessions.
    hasPendingWork: true,
    notes: [...refreshResult.notes, ...notes],
  };
}
