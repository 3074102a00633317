/** Runs compression and extraction in workers. They write no manifest and no file of the archive. */
import { ARCHIVE_WORKER_ARGUMENT } from "../core/worker-argument.ts";
import { getErrorMessage } from "../lib/errors.ts";
import type { Generation } from "./manifest.ts";
import { CorruptArchiveError, compressFileChunk, extractGeneration, type PreparedMember } from "./members.ts";

/** Below this many uncompressed bytes, starting workers costs more time than it saves. */
const MIN_PARALLEL_BYTES = 2 * 1024 * 1024;
/** Extracting a smaller file costs less than the round trip to a worker. */
const MIN_WORKER_EXTRACTION_BYTES = 16 * 1024;
/** Bounds memory. The main thread, which parses and flushes each file, cannot keep up with more. */
const MAX_WORKERS = 4;

type ArchiveTask =
  | { kind: "compress"; path: string; offset: number }
  | { kind: "extract"; gzipPath: string; generation: Generation; targetPath: string };

interface TaskResponse {
  member?: PreparedMember;
  error?: { message: string; isCorruption: boolean };
}

interface PendingTask {
  bytes: number;
  resolve(member: PreparedMember | undefined): void;
  reject(error: Error): void;
}

function runTask(task: ArchiveTask): PreparedMember | undefined {
  if (task.kind === "compress") return compressFileChunk(task.path, task.offset);
  extractGeneration(task.gzipPath, task.generation, task.targetPath);
  return undefined;
}

class PoolWorker {
  /** The uncompressed size of the unfinished tasks. */
  pendingBytes = 0;
  /** Oldest first, which is the order of the responses. */
  private readonly pendingTasks: PendingTask[] = [];
  private readonly worker = new Worker(Bun.main, { smol: true, argv: [ARCHIVE_WORKER_ARGUMENT] });
  private failure?: Error;

  constructor() {
    this.worker.onmessage = ({ data }: MessageEvent<TaskResponse>) => this.settleOldestTask(data);
    this.worker.onerror = ({ message }) => {
      this.failure = new Error(message);
      for (const task of this.pendingTasks.splice(0)) task.reject(this.failure);
    };
  }

  sendTask(task: ArchiveTask, bytes: number): Promise<PreparedMember | undefined> {
    if (this.failure) return Promise.reject(this.failure);
    this.pendingBytes += bytes;
    this.worker.postMessage(task);
    return new Promise((resolve, reject) => this.pendingTasks.push({ bytes, resolve, reject }));
  }

  terminate(): void {
    this.worker.terminate();
  }

  private settleOldestTask({ member, error }: TaskResponse): void {
    const task = this.pendingTasks.shift();
    if (!task) return;
    this.pendingBytes -= task.bytes;
    if (!error) task.resolve(member);
    else task.reject(error.isCorruption ? new CorruptArchiveError(error.message) : new Error(error.message));
  }
}

export class ArchiveWorkerPool {
  /** 0 if tasks run on the calling thread. */
  readonly maxWorkerCount: number;
  private readonly workers: PoolWorker[] = [];

  /** `totalBytes` estimates the uncompressed size of all tasks. Workers start when tasks need them. */
  constructor(totalBytes: number) {
    this.maxWorkerCount = totalBytes < MIN_PARALLEL_BYTES ? 0 : Math.min(MAX_WORKERS, navigator.hardwareConcurrency);
  }

  /** `bytes` is the task's uncompressed size, by which the load is balanced. */
  async submitTask(task: ArchiveTask, bytes: number): Promise<PreparedMember | undefined> {
    const isSmallExtraction = task.kind === "extract" && bytes < MIN_WORKER_EXTRACTION_BYTES;
    if (this.maxWorkerCount === 0 || isSmallExtraction) return runTask(task);
    const isEveryWorkerBusy = this.workers.every(({ pendingBytes }) => pendingBytes > 0);
    if (isEveryWorkerBusy && this.workers.length < this.maxWorkerCount) this.workers.push(new PoolWorker());
    const leastLoaded = this.workers.reduce((best, other) => (other.pendingBytes < best.pendingBytes ? other : best));
    return leastLoaded.sendTask(task, bytes);
  }

  [Symbol.dispose](): void {
    for (const worker of this.workers) worker.terminate();
  }
}

/** A worker's entry point. */
export function serveArchiveTasks(): void {
  const mainThread = globalThis as unknown as Worker;
  mainThread.onmessage = ({ data: task }: MessageEvent<ArchiveTask>) => {
    const response: TaskResponse = {};
    try {
      response.member = runTask(task);
    } catch (error) {
      response.error = { message: getErrorMessage(error), isCorruption: error instanceof CorruptArchiveError };
    }
    mainThread.postMessage(response);
  };
}
