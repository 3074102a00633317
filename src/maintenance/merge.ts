/** Merges full-text segments, so that searches read few of them and never have to merge. */
import type { RefreshResult } from "../ingest/refresh.ts";
import { isUnwritableError } from "../lib/errors.ts";
import { yieldToLockWaiters } from "../lib/lock.ts";
import { logDebug } from "../lib/log.ts";
import type { Store } from "../store/database.ts";
import { countSegments, mergeAllSegments, needsMerge, runMergeStep, shrinkFile } from "../store/fulltext/segments.ts";
import { CONVERSATION, PARTITIONS, type Partition, TOOL_OUTPUT } from "../store/schema.ts";

/** Above this, a full scan merges all segments. That rewrites the table, and the tool output table is the larger. */
const MAX_SEGMENTS = { [CONVERSATION]: 4, [TOOL_OUTPUT]: 24 };

async function mergeIncrementally(store: Store, partition: Partition): Promise<void> {
  while (await store.withWriteLock(() => runMergeStep(store, partition))) {
    if (store.hasLockWaiters()) await yieldToLockWaiters();
  }
}

export async function mergeSegmentsIfNeeded(
  store: Store,
  { changedSources, discovery }: RefreshResult,
  fullScan: boolean,
): Promise<void> {
  const wasBulkLoaded = changedSources.length > discovery.sourceFiles.length / 2;
  try {
    for (const partition of PARTITIONS) {
      if (wasBulkLoaded && partition !== CONVERSATION) continue;
      if (fullScan && countSegments(store, partition) > MAX_SEGMENTS[partition]) {
        await store.withWriteLock(() => mergeAllSegments(store, partition));
      } else if (needsMerge(store, partition)) {
        await mergeIncrementally(store, partition);
      }
    }
    await store.withWriteLock(() => shrinkFile(store));
  } catch (error) {
    // A merge needs disk space for a second copy of its segments, and can be done later.
    if (!isUnwritableError(error)) throw error;
    logDebug("the segment merge was postponed", error);
  }
}
