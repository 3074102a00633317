/**
 * Compresses the chunks of upcoming files in workers, while the main thread parses, writes and flushes earlier ones.
 * It is only a cache: a chunk that was not predicted, or that has changed since, is compressed on the main thread.
 */
import { logDebug } from "../lib/log.ts";
import { MAX_MEMBER_BYTES, type PreparedMember } from "./members.ts";
import type { ArchiveWorkerPool } from "./worker-pool.ts";

/** These bound the memory of the members that wait to be written. */
const MAX_PREFETCHED_BYTES = 24 * 1024 * 1024;
const MAX_PREFETCHED_CHUNKS = 256;

export interface PrefetchFile {
  path: string;
  size: number;
  /** Returns the offset from which the file is expected to be copied. */
  getStartOffset(): number;
}

interface ChunkRange {
  fileIndex: number;
  path: string;
  offset: number;
  bytes: number;
}

export class MemberPrefetcher {
  private readonly upcomingChunks: Iterator<ChunkRange, undefined>;
  /** In the order of their use. */
  private readonly queue: (ChunkRange & { member: Promise<PreparedMember | undefined> })[] = [];
  private queuedBytes = 0;
  private fileIndex = 0;

  /** `files` are in the order in which they will be copied. Each ends with a call of `finishFile`. */
  constructor(
    private readonly pool: Pick<ArchiveWorkerPool, "submitTask">,
    files: PrefetchFile[],
  ) {
    this.upcomingChunks = this.iterateChunks(files);
    this.fillQueue();
  }

  async takeMember(path: string, offset: number): Promise<PreparedMember | undefined> {
    const [next] = this.queue;
    if (next?.path !== path || next.offset !== offset) return undefined;
    this.removeOldestChunk();
    this.fillQueue();
    return next.member;
  }

  /** Discards the current file's unused members. Waiting for them keeps the workers' backlog bounded. */
  async finishFile(): Promise<void> {
    while (this.queue[0]?.fileIndex === this.fileIndex) {
      await this.queue[0].member;
      this.removeOldestChunk();
    }
    this.fileIndex++;
    this.fillQueue();
  }

  private *iterateChunks(files: PrefetchFile[]): Generator<ChunkRange, undefined> {
    for (const [fileIndex, { path, size, getStartOffset }] of files.entries()) {
      for (let offset = getStartOffset(); offset < size && fileIndex >= this.fileIndex; offset += MAX_MEMBER_BYTES) {
        yield { fileIndex, path, offset, bytes: Math.min(MAX_MEMBER_BYTES, size - offset) };
      }
    }
  }

  private removeOldestChunk(): void {
    this.queuedBytes -= this.queue.shift()?.bytes ?? 0;
  }

  private fillQueue(): void {
    while (this.queuedBytes < MAX_PREFETCHED_BYTES && this.queue.length < MAX_PREFETCHED_CHUNKS) {
      const chunk = this.upcomingChunks.next().value;
      if (!chunk) return;
      const { path, offset, bytes } = chunk;
      // If the error persists, the main thread reports it when it reads the file.
      const member = this.pool
        .submitTask({ kind: "compress", path, offset }, bytes)
        .catch((error) => void logDebug(`cannot compress ${path} at offset ${offset} in a worker`, error));
      this.queue.push({ ...chunk, member });
      this.queuedBytes += bytes;
    }
  }
}
