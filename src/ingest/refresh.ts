/** Brings the index up to date within a time budget, and reports how complete it is. */
import { ADAPTERS, findAdapter } from "../adapters/registry.ts";
import type { Environment } from "../core/environment.ts";
import { createNotice, type Notice } from "../core/notice.ts";
import type { ProgressCallback } from "../core/progress.ts";
import { getErrorMessage, isUnwritableError } from "../lib/errors.ts";
import { yieldToLockWaiters } from "../lib/lock.ts";
import type { Store } from "../store/database.ts";
import { needsMerge } from "../store/fulltext/segments.ts";
import { PARTITIONS, type Partition } from "../store/schema.ts";
import { listProjects } from "../store/sessions.ts";
import { hasFingerprint, listSources, loadFingerprints, markForReingest } from "../store/sources.ts";
import { getPartitionStats } from "../store/turns/doc-table.ts";
import { type DiscoveryResult, discoverSources, type SourceFile } from "./discover.ts";
import type { DiscoveryCache } from "./discovery-cache.ts";

export interface RefreshOptions {
  /** The partitions that the caller is about to search. Others are indexed only if that is cheap. */
  partitions: readonly Partition[];
  /** How long to index. Infinity indexes everything. */
  budgetMs: number;
  /** How long to wait for another writer. */
  lockTimeoutMs: number;
  /** Search every location for sources, and read again those that failed or that an older adapter version read. */
  fullScan?: boolean;
  /** Read every source again from its start. */
  reindex?: boolean;
  /** See `IngestOptions`. */
  defersToolOutput?: boolean;
  discoveryCache?: DiscoveryCache;
  progress?: ProgressCallback;
}

export interface RefreshResult {
  /** Whether everything on disk is searchable in the requested partitions. */
  complete: boolean;
  notes: Notice[];
  /** Whether indexing or merging is left for the background process. */
  hasPendingWork: boolean;
  /** The sources that this refresh read. */
  changedSources: SourceFile[];
  discovery: DiscoveryResult;
}

/** For an index that was not refreshed. Its discovery result is empty even if there are transcripts. */
export const UP_TO_DATE: RefreshResult = {
  complete: true,
  notes: [],
  hasPendingWork: false,
  changedSources: [],
  discovery: { sourceFiles: [], skipped: [], projectDependentAdapters: [] },
};

export const FULL_REFRESH: RefreshOptions = { partitions: PARTITIONS, budgetMs: Infinity, lockTimeoutMs: Infinity };
/** New sessions can reveal more sources, and a read can request a restart; each needs one more pass. */
const MAX_PASSES = 3;
/** Minimum time to hold the write lock before yielding. Prevents livelock between two writers with no lock timeout. */
const MIN_LOCK_HOLD_MS = 700;

function hasUnindexedDocs(store: Store, partition: Partition): boolean {
  const { docCount, indexedCount } = getPartitionStats(store, partition);
  return docCount > indexedCount;
}

function sumSizes(sourceFiles: SourceFile[]): number {
  return sourceFiles.reduce((sum, { size }) => sum + size, 0);
}

/** Resets the cursor of each source on disk that failed or that an older adapter version read; with `reindex`, of all. */
function resetOutdatedSources(store: Store, sourceFiles: SourceFile[], reindex: boolean): void {
  const existingPaths = new Set(sourceFiles.map(({ source }) => source.path));
  store.withTransaction(() => {
    for (const { id, harness, path, version, readFailed } of listSources(store)) {
      const adapter = findAdapter(harness);
      if (!adapter || !existingPaths.has(path)) continue;
      if (reindex || version < adapter.version || readFailed) markForReingest(store, id, adapter.version);
    }
  });
}

class IndexRefresh {
  private readonly deadline: number;
  private readonly discovery: DiscoveryResult;
  private pendingSources: SourceFile[];
  private delayedSources: SourceFile[] = [];
  private changedSources: SourceFile[] = [];
  private needsSourceReset: boolean;
  private isLockBusy = false;
  private writeError?: string;

  constructor(
    private readonly store: Store,
    private readonly environment: Environment,
    private readonly options: RefreshOptions,
  ) {
    this.deadline = performance.now() + options.budgetMs;
    this.needsSourceReset = Boolean(options.fullScan || options.reindex);
    this.writeError = store.writeError;
    const indexedFingerprints = store.memoizeUntilWrite(loadFingerprints);
    const fullScan = options.fullScan || indexedFingerprints.size === 0;
    this.discovery = discoverSources(store, environment, fullScan, ADAPTERS, options.discoveryCache);
    this.pendingSources = this.listUnindexedSources(indexedFingerprints);
  }

  private get isBehind(): boolean {
    const { store, options } = this;
    return this.pendingSources.length > 0 || options.partitions.some((partition) => hasUnindexedDocs(store, partition));
  }

  async updateIndex(): Promise<void> {
    try {
      while (this.needsSourceReset || this.isBehind) {
        const outcome = await this.store.withWriteLock(() => this.ingestPendingSources(), this.options.lockTimeoutMs);
        if (outcome === undefined) {
          this.isLockBusy = true;
          this.removeIndexedSources();
        }
        if (outcome !== "paused") return;
        await yieldToLockWaiters();
      }
    } catch (error) {
      if (!isUnwritableError(error)) throw error;
      this.writeError ??= getErrorMessage(error);
      // The rollback may have undone sources that were counted as read.
      this.pendingSources = this.listUnindexedSources(loadFingerprints(this.store));
    }
  }

  private listUnindexedSources(indexedFingerprints: Set<number>): SourceFile[] {
    return this.discovery.sourceFiles.filter(({ fingerprint }) => !indexedFingerprints.has(fingerprint));
  }

  private removeIndexedSources(): void {
    this.pendingSources = this.pendingSources.filter(({ fingerprint }) => !hasFingerprint(this.store, fingerprint));
  }

  /** "paused" means that work and time remain, but another process is waiting for the lock. */
  private async ingestPendingSources(): Promise<"paused" | "finished"> {
    const { store, environment, options } = this;
    if (this.needsSourceReset) {
      resetOutdatedSources(store, this.discovery.sourceFiles, options.reindex === true);
      this.pendingSources = this.listUnindexedSources(loadFingerprints(store));
      this.needsSourceReset = false;
    }
    // Another process may have read them while this one waited for the lock.
    this.removeIndexedSources();
    const { ingestSources } = await import("./ingest-sources.ts");
    const earliestPauseTime = performance.now() + MIN_LOCK_HOLD_MS;
    const isPastDeadline = (): boolean => performance.now() > this.deadline;
    let isPaused = false;
    const shouldStop = (areAllSourcesRead: boolean): boolean => {
      isPaused = areAllSourcesRead && performance.now() > earliestPauseTime && store.hasLockWaiters();
      return isPaused || isPastDeadline();
    };
    for (let pass = 0; pass < MAX_PASSES && this.isBehind; pass++) {
      const projectCount = listProjects(store).length;
      const queue = await ingestSources({ store, environment }, this.pendingSources, { ...options, shouldStop });
      const attemptedSources = queue.completedSources.union(new Set(queue.delayedSources));
      this.changedSources = [...this.changedSources, ...queue.completedSources];
      this.delayedSources = [...this.delayedSources, ...queue.delayedSources];
      this.pendingSources = this.pendingSources.filter((sourceFile) => !attemptedSources.has(sourceFile));
      if (listProjects(store).length !== projectCount) this.discoverInNewProjects();
      if (isPastDeadline()) break;
      if (isPaused) return "paused";
    }
    return "finished";
  }

  private discoverInNewProjects(): void {
    const { store, environment, discovery } = this;
    const knownFingerprints = new Set(discovery.sourceFiles.map(({ fingerprint }) => fingerprint));
    const { sourceFiles } = discoverSources(store, environment, false, discovery.projectDependentAdapters);
    const newFiles = sourceFiles.filter(({ fingerprint }) => !knownFingerprints.has(fingerprint));
    const newPaths = new Set(newFiles.map(({ source }) => source.path));
    const mergeNewFiles = (files: SourceFile[]): SourceFile[] => [
      ...files.filter(({ source }) => !newPaths.has(source.path)),
      ...newFiles,
    ];
    discovery.sourceFiles = mergeNewFiles(discovery.sourceFiles);
    this.pendingSources = mergeNewFiles(this.pendingSources);
  }

  /** An estimate for an incomplete index, and so at most 99. */
  private getPercentIndexed(): number {
    const searchableFractions = this.options.partitions.map((partition) => {
      const { docCount, indexedCount } = getPartitionStats(this.store, partition);
      return docCount === 0 ? 1 : indexedCount / docCount;
    });
    const readFraction = 1 - sumSizes(this.pendingSources) / Math.max(1, sumSizes(this.discovery.sourceFiles));
    return Math.min(99, Math.floor(100 * Math.min(1, ...searchableFractions) * readFraction));
  }

  buildResult(): RefreshResult {
    const { store, writeError, isLockBusy, isBehind, changedSources, delayedSources, discovery } = this;
    const notes: Notice[] = [];
    const percentIndexed = isBehind ? this.getPercentIndexed() : undefined;
    if (writeError) {
      notes.push(createNotice("ingest.indexUnwritable", { isSaved: Boolean(store.path), writeError, percentIndexed }));
    } else if (percentIndexed !== undefined) {
      notes.push(createNotice("ingest.incomplete", { isLockBusy, percentIndexed }));
    }
    for (const { source } of delayedSources) notes.push(createNotice("ingest.sourceBusy", { path: source.path }));
    const needsBackgroundWork = (partition: Partition): boolean =>
      hasUnindexedDocs(store, partition) || (changedSources.length > 0 && needsMerge(store, partition));
    return {
      complete: !isBehind && delayedSources.length === 0,
      notes,
      hasPendingWork: !writeError && (isBehind || PARTITIONS.some(needsBackgroundWork)),
      changedSources,
      discovery,
    };
  }
}

export async function refreshIndex(
  store: Store,
  environment: Environment,
  options: RefreshOptions,
): Promise<RefreshResult> {
  const refresh = new IndexRefresh(store, environment, options);
  if (store.isWritable) await refresh.updateIndex();
  return refresh.buildResult();
}
