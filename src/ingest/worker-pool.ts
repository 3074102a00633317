/** Runs tasks inline or in workers. Results are always handled on the main thread, which is the index's only writer. */

import { constants, getPriority, setPriority } from "node:os";
import { getErrorCode, getErrorMessage } from "../lib/errors.ts";
import { readUncompressedSize } from "../store/turns/block.ts";
import { runTask, type Task, type TaskResult } from "./tasks.ts";

/** Tasks sent ahead to a worker, so that it does not idle while the main thread writes. */
const MAX_QUEUED_TASKS = 6;
const LONG_READ_BYTES = 16 * 1024 * 1024;
/** Results that a worker may send before the main thread acknowledges one. Bounds memory. */
const MAX_UNACKNOWLEDGED_RESULTS = 24;
const RESULTS_PER_GC = 48;
const SMALL_SOURCE_BYTES = 32 * 1024;
/** Only a single huge turn makes a block or a result this large. */
const HUGE_TEXT_BYTES = 3 * 1024 * 1024;
const WORKER_NICE_INCREMENT = 4;

type WorkerRequest = { kind: "task"; task: Task } | { kind: "acknowledge" };
type WorkerResponse =
  { kind: "result"; result: TaskResult } | { kind: "done" } | { kind: "error"; message: string; code: string };

/** Returns undefined when no task is available at present. */
type TaskSupplier = () => Task | undefined;
/** Returns false to cancel the remaining tasks. */
type ResultHandler = (result: TaskResult) => boolean;

interface PoolWorker {
  worker: Worker;
  /** The weight of each task that the worker has not finished, oldest first. */
  taskWeights: number[];
}

class CancelledError extends Error {}

let resultsSinceGc = 0;

function countResultBytes(result: TaskResult): number {
  const sizes =
    result.kind === "prepare"
      ? result.text.texts.map((text) => text.length)
      : result.batch.sessions.flatMap(({ byteLengths }) => byteLengths);
  return sizes.reduce((sum, size) => sum + size, 0);
}

/** Results leave large strings and buffers as garbage, which the automatic GC lets grow by hundreds of megabytes. */
function runPeriodicGc(result: TaskResult): void {
  // A collection takes time in proportion to the number of sources, so a small source counts as a fraction of a result.
  const isSourceEnd = result.kind === "read" && result.batch.end !== undefined;
  resultsSinceGc += isSourceEnd ? Math.min(1, result.sourceBytes / SMALL_SOURCE_BYTES) : 1;
  if (resultsSinceGc < RESULTS_PER_GC && countResultBytes(result) <= HUGE_TEXT_BYTES) return;
  resultsSinceGc = 0;
  Bun.gc(true);
}

/**
 * A long read fills its worker's queue: text is indexed in order, so a task behind it would block all later ones. So
 * does a huge block, which bounds the prepared text that waits for the writer.
 */
function getTaskWeight(task: Task): number {
  const isHeavy =
    task.kind === "read"
      ? task.bytes > LONG_READ_BYTES
      : task.blocks.some(([, data]) => readUncompressedSize(data) > HUGE_TEXT_BYTES);
  return isHeavy ? MAX_QUEUED_TASKS : 1;
}

function getQueueWeight({ taskWeights }: PoolWorker): number {
  return taskWeights.reduce((sum, weight) => sum + weight, 0);
}

/** Runs tasks until `takeNextTask` has none and none is running. A `workerCount` of 0 runs them inline. */
export async function runTasks(
  takeNextTask: TaskSupplier,
  workerCount: number,
  handleResult: ResultHandler,
): Promise<void> {
  const onResult = (result: TaskResult): void => {
    if (!handleResult(result)) throw new CancelledError();
  };
  try {
    if (workerCount > 0) await runInWorkers(takeNextTask, workerCount, onResult);
    else for (let task = takeNextTask(); task; task = takeNextTask()) await runTask(task, onResult);
  } catch (error) {
    if (!(error instanceof CancelledError)) throw error;
  }
}

/** Sends each available task to the least loaded worker, until every queue is full. */
function dispatchTasks(pool: PoolWorker[], takeNextTask: TaskSupplier): void {
  for (;;) {
    const leastLoaded = pool.reduce((best, other) => (getQueueWeight(other) < getQueueWeight(best) ? other : best));
    if (getQueueWeight(leastLoaded) >= MAX_QUEUED_TASKS) return;
    const task = takeNextTask();
    if (!task) return;
    leastLoaded.taskWeights.push(getTaskWeight(task));
    leastLoaded.worker.postMessage({ kind: "task", task } satisfies WorkerRequest);
  }
}

async function runInWorkers(
  takeNextTask: TaskSupplier,
  workerCount: number,
  onResult: (result: TaskResult) => void,
): Promise<void> {
  // The program is its own worker script, so the compiled binary needs no second entry point.
  const createWorker = (): PoolWorker => ({ worker: new Worker(Bun.main, { smol: true }), taskWeights: [] });
  const pool = Array.from({ length: workerCount }, createWorker);
  const { promise: completion, resolve, reject } = Promise.withResolvers<void>();
  const dispatchOrFinish = (): void => {
    dispatchTasks(pool, takeNextTask);
    if (pool.every(({ taskWeights }) => taskWeights.length === 0)) resolve();
  };
  const detachHandlers = (): void => {
    for (const { worker } of pool) worker.onmessage = null;
  };
  for (const { worker, taskWeights } of pool) {
    worker.onerror = (event) => reject(new Error(event.message));
    worker.onmessage = ({ data: response }: MessageEvent<WorkerResponse>) => {
      try {
        if (response.kind === "error") throw Object.assign(new Error(response.message), { code: response.code });
        if (response.kind === "done") {
          taskWeights.shift();
        } else {
          worker.postMessage({ kind: "acknowledge" } satisfies WorkerRequest);
          onResult(response.result);
          runPeriodicGc(response.result);
        }
        dispatchOrFinish();
      } catch (error) {
        detachHandlers();
        reject(error);
      }
    };
  }
  try {
    dispatchOrFinish();
    await completion;
  } finally {
    detachHandlers();
    for (const { worker } of pool) worker.terminate();
  }
}

/** The writer is the bottleneck, so workers run at a lower priority. Only Linux has per-thread priorities. */
function lowerThreadPriority(): void {
  if (process.platform !== "linux") return;
  setPriority(Math.min(constants.priority.PRIORITY_LOW, getPriority() + WORKER_NICE_INCREMENT));
}

/** A worker's entry point: runs the tasks that it receives, in order. */
export function serveWorkerTasks(): void {
  lowerThreadPriority();
  const mainThread = globalThis as unknown as Worker;
  const sendResponse = (response: WorkerResponse): void => mainThread.postMessage(response);
  let lastTask: Promise<void> = Promise.resolve();
  let unacknowledgedCount = 0;
  let resumeTask: (() => void) | undefined;

  const sendResult = async (result: TaskResult): Promise<void> => {
    sendResponse({ kind: "result", result });
    runPeriodicGc(result);
    unacknowledgedCount++;
    if (unacknowledgedCount < MAX_UNACKNOWLEDGED_RESULTS) return;
    await new Promise<void>((resolve) => {
      resumeTask = resolve;
    });
  };
  mainThread.onmessage = ({ data: request }: MessageEvent<WorkerRequest>) => {
    if (request.kind === "acknowledge") {
      unacknowledgedCount--;
      resumeTask?.();
      return;
    }
    lastTask = lastTask
      .then(() => runTask(request.task, sendResult))
      .then(
        () => sendResponse({ kind: "done" }),
        (error) => sendResponse({ kind: "error", message: getErrorMessage(error), code: getErrorCode(error) }),
      );
  };
}
