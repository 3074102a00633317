/** The tasks that do not write to the index, and so can run in a worker as well as on the main thread. */
import { getAdapter } from "../adapters/registry.ts";
import { type Source, SourceBusyError } from "../adapters/types.ts";
import { getErrorCode, getErrorMessage } from "../lib/errors.ts";
import { VocabularyCollector } from "../query/spelling.ts";
import { buildIndexedText, computeFirstLetterMask } from "../query/terms.ts";
import type { PreparedText } from "../store/fulltext/fts.ts";
import { CONVERSATION, type Partition } from "../store/schema.ts";
import type { Batch } from "../store/turns/batch.ts";
import { DecodedBlock, getSearchableText } from "../store/turns/block.ts";
import type { StoredBlock } from "../store/turns/block-table.ts";
import { BatchingSink } from "./batching-sink.ts";

export interface ReadJob {
  id: number;
  harness: string;
  source: Source;
  sourceBytes: number;
  cursor?: string;
}

/** Parses sources into batches. `bytes` estimates the unread size of all `jobs`. */
export interface ReadTask {
  kind: "read";
  jobs: ReadJob[];
  bytes: number;
  fullScan: boolean;
}

/** Converts stored blocks into the text that the full-text table indexes. */
export interface PrepareTask {
  kind: "prepare";
  partition: Partition;
  blocks: StoredBlock[];
}

export type Task = ReadTask | PrepareTask;
export type TaskResult =
  | { kind: "read"; jobId: number; sourceBytes: number; batch: Batch }
  | { kind: "prepare"; partition: Partition; text: PreparedText };
export type ResultCallback = (result: TaskResult) => void | Promise<void>;

/** Errors that are not caused by the file's content, so that the read is retried even if the file is unchanged. */
const TRANSIENT_ERROR_CODES = /^(?:EMFILE|ENFILE|EIO|EAGAIN|EBUSY|EINTR|ENOMEM|ETIMEDOUT|ESTALE)$/;

async function runReadJob(job: ReadJob, fullScan: boolean, onResult: ResultCallback): Promise<void> {
  let isInCallback = false;
  const sink = new BatchingSink(async (batch) => {
    isInCallback = true;
    await onResult({ kind: "read", jobId: job.id, sourceBytes: job.sourceBytes, batch });
    isInCallback = false;
  });
  let nextCursor: unknown;
  try {
    const request = { source: job.source, cursor: job.cursor && JSON.parse(job.cursor), fullScan };
    nextCursor = await getAdapter(job.harness).transcripts.readSource(request, sink);
  } catch (error) {
    // A failure to write the index must not be recorded as a problem of the source.
    if (isInCallback) throw error;
    // A JSON parse error quotes its input.
    sink.reportProblem(error instanceof SyntaxError ? "not valid JSON" : getErrorMessage(error));
    const isTransient = error instanceof SourceBusyError || TRANSIENT_ERROR_CODES.test(getErrorCode(error));
    return sink.end(isTransient ? "delayed" : "failed");
  }
  return sink.end("read", nextCursor);
}

/** Indexed by partition. */
const vocabularyCollectors: VocabularyCollector[] = [];

/** Call when prepared text may not have been committed: a collector reports each word only once. */
export function resetVocabularyCollectors(): void {
  vocabularyCollectors.length = 0;
}

export function prepareText({ partition, blocks }: PrepareTask): PreparedText {
  vocabularyCollectors[partition] ??= new VocabularyCollector();
  const collector = vocabularyCollectors[partition];
  const texts: string[] = [];
  const firstDocId = blocks[0]?.[0] ?? 0;
  for (const [blockDocId, blockData] of blocks) {
    // A removed session leaves a gap in the doc IDs.
    while (firstDocId + texts.length < blockDocId) texts.push("");
    for (const turn of new DecodedBlock(blockData).listTurns()) {
      texts.push(buildIndexedText(getSearchableText(turn), collector));
    }
  }
  const firstLetterBitmaps = partition === CONVERSATION ? Uint32Array.from(texts, computeFirstLetterMask) : undefined;
  return { firstDocId, texts, vocabulary: collector.takeNewWords(), firstLetterBitmaps };
}

export async function runTask(task: Task, onResult: ResultCallback): Promise<void> {
  if (task.kind === "prepare") return onResult({ kind: "prepare", partition: task.partition, text: prepareText(task) });
  for (const job of task.jobs) await runReadJob(job, task.fullScan, onResult);
}
