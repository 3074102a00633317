/** A refresh that also reads the archive, for an index that is new, rebuilt, or being maintained. */
import { createNotice, type Notice } from "../core/notice.ts";
import { type RefreshOptions, type RefreshResult, refreshIndex } from "../ingest/refresh.ts";
import { getErrorMessage, isCorruptionError } from "../lib/errors.ts";
import type { IndexContext } from "../store/context.ts";
import { listPendingTasks } from "./pending.ts";
import { queueReingest, runReingestQueue } from "./reingest.ts";

/** Returns the notices of `readArchive`, or its error as a notice: an unreadable archive must not fail a search. */
export async function catchArchiveError(readArchive: () => Promise<Notice[]>): Promise<Notice[]> {
  try {
    return await readArchive();
  } catch (error) {
    if (isCorruptionError(error)) throw error;
    return [createNotice("maintenance.archiveUnreadable", { reason: getErrorMessage(error) })];
  }
}

export function removeDuplicateNotices(notices: Notice[]): Notice[] {
  return [...new Map(notices.map((notice) => [JSON.stringify(notice), notice])).values()];
}

/** With `shouldScanArchive`, first queues the archived transcripts that the index lacks. */
export async function refreshWithArchive(
  context: IndexContext,
  options: RefreshOptions,
  shouldScanArchive: boolean,
): Promise<RefreshResult> {
  const { store, environment } = context;
  const deadline = performance.now() + options.budgetMs;
  const getRemainingOptions = (): RefreshOptions => ({ ...options, budgetMs: deadline - performance.now() });
  const isReingestPending = (): boolean => listPendingTasks(environment).includes("rereading");

  const scanNotes = await catchArchiveError(async () => {
    if (!shouldScanArchive) return [];
    await store.withWriteLock(() => queueReingest(context, options.reindex === true), options.lockTimeoutMs);
    return [];
  });
  const firstResult = await refreshIndex(store, environment, getRemainingOptions());
  if (!isReingestPending()) return { ...firstResult, notes: [...firstResult.notes, ...scanNotes] };

  const reingestNotes = await catchArchiveError(() => runReingestQueue(context, getRemainingOptions()));
  // The second refresh adds the reingested turns to the full-text tables.
  const lastResult = await refreshIndex(store, environment, {
    ...getRemainingOptions(),
    fullScan: false,
    reindex: false,
  });
  const changedSources = [...firstResult.changedSources, ...lastResult.changedSources];
  return {
    ...lastResult,
    complete: lastResult.complete && !isReingestPending(),
    notes: [...lastResult.notes, ...removeDuplicateNotices([...scanNotes, ...reingestNotes])],
    changedSources: [...new Map(changedSources.map((sourceFile) => [sourceFile.fingerprint, sourceFile])).values()],
    discovery: firstResult.discovery,
  };
}
