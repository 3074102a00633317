/** Reads changed sources into the index, and fills the full-text tables. The caller holds the index lock. */
import type { ProgressCallback } from "../core/progress.ts";
import type { IndexContext } from "../store/context.ts";
import type { Store } from "../store/database.ts";
import { setBulkLoading } from "../store/fulltext/segments.ts";
import { CONVERSATION, type Partition, TOOL_OUTPUT } from "../store/schema.ts";
import { resolvePendingTitles } from "../store/session-writes.ts";
import type { Writer } from "../store/writer.ts";
import type { SourceFile } from "./discover.ts";
import { FullTextIndexer } from "./fulltext-indexer.ts";
import { SourceQueue } from "./source-queue.ts";
import { resetVocabularyCollectors, type Task, type TaskResult } from "./tasks.ts";
import { withWriter } from "./with-writer.ts";
import { runTasks } from "./worker-pool.ts";

export interface IngestOptions {
  /** The partitions whose full-text tables to fill. The conversation partition is always filled. */
  partitions: readonly Partition[];
  fullScan?: boolean;
  /** Reads every source before indexing any tool output, so that a plain search is complete sooner. */
  defersToolOutput?: boolean;
  /** Called between batches. Returning true ends the run; a later run continues from there. */
  shouldStop?(areAllSourcesRead: boolean): boolean;
  progress?: ProgressCallback;
}

/** Below both thresholds, starting workers costs more time than it saves. */
const MIN_BULK_BYTES = 16 * 1024 * 1024;
const MIN_BULK_DOCS = 2000;
/** Each worker takes about 60 MB, and the single writer cannot keep up with more. */
const MAX_WORKERS = 3;
/** A commit makes progress visible to other searches but adds a full-text segment, so the interval doubles. */
const FIRST_COMMIT_INTERVAL_MS = 1500;
const MAX_COMMIT_INTERVAL_MS = 8000;
/** A partition with at most this many unindexed docs is completed even if it was not requested, or time is up. */
const MAX_INLINE_DOCS = { [CONVERSATION]: 20_000, [TOOL_OUTPUT]: 300 };

class IngestRun {
  private readonly indexers: Record<Partition, FullTextIndexer>;
  private readonly requestedIndexers: FullTextIndexer[];
  private readonly isBulk: boolean;
  private readonly startTime = performance.now();
  private nextCommitTime = this.startTime + FIRST_COMMIT_INTERVAL_MS;
  private wasStopped = false;

  constructor(
    private readonly store: Store,
    private readonly queue: SourceQueue,
    private readonly options: IngestOptions,
    private readonly writer: Writer,
    private readonly commit: () => void,
  ) {
    this.indexers = {
      [CONVERSATION]: new FullTextIndexer(store, CONVERSATION),
      [TOOL_OUTPUT]: new FullTextIndexer(store, TOOL_OUTPUT),
    };
    this.requestedIndexers = Object.values(this.indexers).filter(
      ({ partition }) => partition === CONVERSATION || options.partitions.includes(partition),
    );
    this.isBulk =
      queue.totalBytes >= MIN_BULK_BYTES ||
      this.requestedIndexers.some((indexer) => indexer.countUnindexedDocs() >= MIN_BULK_DOCS);
  }

  async ingestAll(): Promise<void> {
    const workerCount = this.isBulk ? Math.min(MAX_WORKERS, navigator.hardwareConcurrency) : 0;
    this.setBulkLoading(true);
    await runTasks(
      () => this.takeNextTask(),
      workerCount,
      (result) => this.handleResult(result),
    );
    this.writer.save();
    if (this.queue.isDone) resolvePendingTitles(this.store);
    for (const indexer of Object.values(this.indexers)) {
      const isRequired = !this.wasStopped && this.requestedIndexers.includes(indexer);
      const isCheap = indexer.countUnindexedDocs() <= MAX_INLINE_DOCS[indexer.partition];
      if (isRequired || isCheap) indexer.indexRemainingBlocks();
      indexer.saveProgress();
    }
    this.setBulkLoading(false);
  }

  private setBulkLoading(isEnabled: boolean): void {
    if (!this.isBulk) return;
    for (const { partition } of this.requestedIndexers) setBulkLoading(this.store, partition, isEnabled);
  }

  /** Stored blocks have priority, so that what has been read is searchable whenever the run ends. */
  private takeNextTask(): Task | undefined {
    const isToolOutputDeferred = this.options.defersToolOutput && !this.queue.isDone;
    for (const indexer of this.requestedIndexers) {
      if (indexer.partition === TOOL_OUTPUT && isToolOutputDeferred) continue;
      const task = indexer.takeNextTask(!this.queue.isDone);
      if (task) return task;
    }
    return this.queue.takeNextTask(this.options.fullScan === true);
  }

  /** Returns false to stop the run. */
  private handleResult(result: TaskResult): boolean {
    if (result.kind === "read") this.queue.writeBatch(this.writer, result.jobId, result.batch);
    else this.indexers[result.partition].addPreparedText(result.text);
    if (this.isBulk) this.reportProgress();
    if (performance.now() > this.nextCommitTime) {
      for (const indexer of this.requestedIndexers) indexer.saveProgress();
      this.commit();
      const now = performance.now();
      this.nextCommitTime = now + Math.min(MAX_COMMIT_INTERVAL_MS, now - this.startTime);
    }
    this.wasStopped = this.options.shouldStop?.(this.queue.isDone) ?? false;
    return !this.wasStopped;
  }

  private reportProgress(): void {
    const { completedBytes, totalBytes } = this.queue;
    const toolOutputIndexer = this.indexers[TOOL_OUTPUT];
    if (totalBytes > 0) this.options.progress?.("indexing", completedBytes, totalBytes);
    else this.options.progress?.("indexing tool output", toolOutputIndexer.indexedCount, toolOutputIndexer.countDocs());
  }
}

export async function ingestSources(
  context: IndexContext,
  sourceFiles: SourceFile[],
  options: IngestOptions,
): Promise<SourceQueue> {
  const queue = new SourceQueue(context.store, sourceFiles);
  try {
    await withWriter(context, (writer, commit) =>
      new IngestRun(context.store, queue, options, writer, commit).ingestAll(),
    );
  } finally {
    resetVocabularyCollectors();
  }
  return queue;
}
