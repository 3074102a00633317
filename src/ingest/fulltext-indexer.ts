import type { Store } from "../store/database.ts";
import { insertFullText, markIndexed, type PreparedText } from "../store/fulltext/fts.ts";
import { addVocabulary } from "../store/fulltext/vocabulary.ts";
import { CONVERSATION, type Partition, TOOL_OUTPUT } from "../store/schema.ts";
import { listBlocksFrom } from "../store/turns/block-table.ts";
import { getPartitionStats } from "../store/turns/doc-table.ts";
import { type PrepareTask, prepareText } from "./tasks.ts";

/** About half a megabyte of text. */
const BLOCKS_PER_TASK = { [CONVERSATION]: 64, [TOOL_OUTPUT]: 5 };
/** Bounds memory while the oldest task is delayed. */
const MAX_IN_FLIGHT_TASKS = 32;

/** Inserts a partition's stored blocks into its full-text table in doc order. Workers prepare them in any order. */
export class FullTextIndexer {
  /** Docs with an ID below this are in the full-text table. */
  indexedCount: number;
  private nextDocId: number;
  /** Keyed by first doc ID, in dispatch order. The value is the task's result, once it has arrived. */
  private readonly inFlightTasks = new Map<number, PreparedText | undefined>();
  private unsavedVocabulary = "";

  constructor(
    private readonly store: Store,
    readonly partition: Partition,
  ) {
    this.indexedCount = getPartitionStats(store, partition).indexedCount;
    this.nextDocId = this.indexedCount;
  }

  countDocs(): number {
    return getPartitionStats(this.store, this.partition).docCount;
  }

  countUnindexedDocs(): number {
    return this.countDocs() - this.indexedCount;
  }

  /** With `fullTasksOnly`, returns undefined until there are enough blocks for a whole task. */
  takeNextTask(fullTasksOnly: boolean): PrepareTask | undefined {
    if (this.inFlightTasks.size >= MAX_IN_FLIGHT_TASKS) return undefined;
    const { store, partition } = this;
    const blocks = listBlocksFrom(store, partition, this.nextDocId, BLOCKS_PER_TASK[partition], fullTasksOnly);
    const firstBlockDocId = blocks[0]?.[0];
    const lastBlockDocId = blocks.at(-1)?.[0];
    if (firstBlockDocId === undefined || lastBlockDocId === undefined) return undefined;
    this.nextDocId = lastBlockDocId + 1;
    this.inFlightTasks.set(firstBlockDocId, undefined);
    return { kind: "prepare", partition, blocks };
  }

  addPreparedText(preparedText: PreparedText): void {
    this.inFlightTasks.set(preparedText.firstDocId, preparedText);
    // A worker reports each word only once, so its words are kept even if the text must be prepared again.
    this.unsavedVocabulary += preparedText.vocabulary;
    for (const [firstDocId, result] of this.inFlightTasks) {
      if (!result) break;
      insertFullText(this.store, this.partition, result);
      this.indexedCount = firstDocId + result.texts.length;
      this.inFlightTasks.delete(firstDocId);
    }
  }

  /** Indexes every remaining block on this thread, including those of the in-flight tasks. */
  indexRemainingBlocks(): void {
    this.inFlightTasks.clear();
    this.nextDocId = this.indexedCount;
    for (let task = this.takeNextTask(false); task; task = this.takeNextTask(false)) {
      this.addPreparedText(prepareText(task));
    }
    // The last docs have no blocks if their sessions were removed.
    this.indexedCount = this.countDocs();
  }

  /** Call before each commit. */
  saveProgress(): void {
    addVocabulary(this.store, this.partition, this.unsavedVocabulary);
    markIndexed(this.store, this.partition, this.indexedCount);
    this.unsavedVocabulary = "";
  }
}
