/** Writes and reads a generation's gzip members. fflate checks no CRC, so every read is verified against its SHA-256. */
import { createHash, type Hash } from "node:crypto";
import { fstatSync, fsyncSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { Gunzip, gzipSync } from "fflate";
import { getErrorCode } from "../lib/errors.ts";
import { readChunks, withFileDescriptor, withFileDescriptorAsync } from "../lib/fs.ts";
import { assertFreeSpace } from "./disk-space.ts";
import { type Generation, isTempPath } from "./manifest.ts";

/** `mem: 4` selects a 128 KB hash table, which stays in the CPU cache. fflate's default for a full member is 2 MB. */
const GZIP_OPTIONS = { level: 1, mem: 4, mtime: 0 } as const;
/** Uncompressed bytes per gzip member. */
export const MAX_MEMBER_BYTES = 1024 * 1024;
/** The most uncompressed bytes that have to be written again after a crash. */
const CHECKPOINT_INTERVAL_BYTES = 64 * MAX_MEMBER_BYTES;
/** Deflate's maximum ratio is about 1000:1, so this bounds the memory of a read. */
const COMPRESSED_CHUNK_BYTES = 64 * 1024;

/** Bytes to archive: a file up to its length when it was opened, or a database session's rows. */
export interface ContentSource {
  byteLength: number;
  modifiedMs: number;
  /** Each chunk is valid only until the next one is read. */
  readChunks(start: number, end: number): Iterable<Uint8Array>;
  /** Returns the member that a worker compressed from the chunk at `offset`, if there is one. */
  takeMember?(offset: number): Promise<PreparedMember | undefined>;
}

export interface PreparedMember {
  data: Uint8Array;
  /** The hash of the uncompressed chunk, since the file may change between the worker's read and the writer's. */
  chunkHash: bigint;
}

export class CorruptArchiveError extends Error {}

export function createFileContent(fd: number): ContentSource {
  const { size, mtimeMs } = fstatSync(fd);
  return {
    byteLength: size,
    modifiedMs: Math.round(mtimeMs),
    readChunks: (start, end) => readChunks(fd, start, end, MAX_MEMBER_BYTES),
  };
}

export function createTextContent(text: string, modifiedMs: number): ContentSource {
  const bytes = Buffer.from(text);
  return {
    byteLength: bytes.length,
    modifiedMs,
    readChunks: (start, end) => (start < end ? [bytes.subarray(start, end)] : []),
  };
}

export function createEmptyGeneration(number: number): Generation {
  const sha256 = createHash("sha256").digest("hex");
  return { number, contentBytes: 0, sha256, compressedBytes: 0, modifiedMs: 0, isPartial: true };
}

/** If `content` starts with the content of `generation`, returns the unfinalized hash of that prefix. */
export function hashMatchingPrefix(content: ContentSource, generation: Generation): Hash | undefined {
  if (content.byteLength < generation.contentBytes) return undefined;
  const hash = createHash("sha256");
  for (const chunk of content.readChunks(0, generation.contentBytes)) hash.update(chunk);
  return hash.copy().digest("hex") === generation.sha256 ? hash : undefined;
}

/** Returns 0 for a missing file. */
export function getFileSize(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

/** Compresses the chunk of the file at `offset`. Returns undefined if the file ends there. */
export function compressFileChunk(path: string, offset: number): PreparedMember | undefined {
  return withFileDescriptor(path, "r", (fd) => {
    const content = createFileContent(fd);
    const [chunk] = offset < content.byteLength ? content.readChunks(offset, content.byteLength) : [];
    return chunk && { data: gzipSync(chunk, GZIP_OPTIONS), chunkHash: Bun.hash.xxHash3(chunk) };
  });
}

/**
 * Appends the part of `content` that `generation` lacks. `hash` covers the part that it has. `onCheckpoint` is called
 * after `generation` has been updated to describe bytes that are flushed to disk.
 */
export async function appendMembers(
  gzipPath: string,
  generation: Generation,
  content: ContentSource,
  hash: Hash,
  onCheckpoint: () => void,
): Promise<void> {
  let { contentBytes, compressedBytes } = generation;
  await withFileDescriptorAsync(gzipPath, "a", async (fd) => {
    const writeMember = (chunk: Uint8Array, prepared?: PreparedMember): void => {
      const member = prepared?.chunkHash === Bun.hash.xxHash3(chunk) ? prepared.data : gzipSync(chunk, GZIP_OPTIONS);
      assertFreeSpace(gzipPath, member.length);
      writeFileSync(fd, member);
      hash.update(chunk);
      contentBytes += chunk.length;
      compressedBytes += member.length;
    };
    const commitMembers = (): void => {
      if (!isTempPath(gzipPath)) fsyncSync(fd);
      generation.contentBytes = contentBytes;
      generation.compressedBytes = compressedBytes;
      generation.sha256 = hash.copy().digest("hex");
      generation.modifiedMs = content.modifiedMs;
    };
    truncateSync(gzipPath, compressedBytes);
    try {
      for (const chunk of content.readChunks(contentBytes, content.byteLength)) {
        writeMember(chunk, await content.takeMember?.(contentBytes));
        if (contentBytes - generation.contentBytes >= CHECKPOINT_INTERVAL_BYTES) {
          commitMembers();
          onCheckpoint();
        }
      }
      // zcat rejects an empty file.
      if (compressedBytes === 0) writeMember(new Uint8Array());
      commitMembers();
    } catch (error) {
      // Uncommitted members would keep occupying a full disk.
      truncateSync(gzipPath, generation.compressedBytes);
      throw error;
    }
  });
  generation.isPartial = undefined;
}

/** Passes the content to `onChunk`, then throws CorruptArchiveError if it did not match `generation.sha256`. */
export function readMembers(gzipPath: string, generation: Generation, onChunk?: (chunk: Uint8Array) => void): void {
  if (getFileSize(gzipPath) < generation.compressedBytes) {
    throw new CorruptArchiveError(`${gzipPath} is missing or truncated`);
  }
  const hash = createHash("sha256");
  let byteCount = 0;
  const decompressor = new Gunzip((chunk) => {
    byteCount += chunk.length;
    // The caller has checked the free disk space against `contentBytes`.
    if (byteCount > generation.contentBytes) throw new RangeError("the content is longer than its manifest states");
    hash.update(chunk);
    onChunk?.(chunk);
  });
  try {
    withFileDescriptor(gzipPath, "r", (fd) => {
      for (const chunk of readChunks(fd, 0, generation.compressedBytes, COMPRESSED_CHUNK_BYTES)) {
        // Gunzip retains its input, and `readChunks` reuses its buffer.
        decompressor.push(new Uint8Array(chunk));
      }
    });
  } catch (error) {
    // fflate's error codes are numbers; system error codes start with "E".
    if (getErrorCode(error).startsWith("E")) throw error;
    throw new CorruptArchiveError(`${gzipPath} cannot be decompressed`, { cause: error });
  }
  if (hash.digest("hex") !== generation.sha256) throw new CorruptArchiveError(`${gzipPath} does not match its hash`);
}

export function matchesHash(gzipPath: string, generation: Generation): boolean {
  try {
    readMembers(gzipPath, generation);
    return true;
  } catch (error) {
    if (error instanceof CorruptArchiveError) return false;
    throw error;
  }
}

export function extractGeneration(gzipPath: string, generation: Generation, targetPath: string): void {
  withFileDescriptor(targetPath, "w", (fd) => readMembers(gzipPath, generation, (chunk) => writeFileSync(fd, chunk)));
}
