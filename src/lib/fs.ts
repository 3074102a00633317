/** File system primitives: atomic writes, chunked reads and change detection. */
import {
  accessSync,
  chmodSync,
  chownSync,
  closeSync,
  constants,
  existsSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  openSync,
  readSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { logDebug } from "./log.ts";

type FileContent = string | Uint8Array;

/** `flags` are those of `open`; a new file is readable by its owner only. */
export function withFileDescriptor<Result>(path: string, flags: string, callback: (fd: number) => Result): Result {
  const fd = openSync(path, flags, 0o600);
  try {
    return callback(fd);
  } finally {
    closeSync(fd);
  }
}

/** Like `withFileDescriptor`, but the file stays open until the promise of `callback` settles. */
export async function withFileDescriptorAsync<Result>(
  path: string,
  flags: string,
  callback: (fd: number) => Promise<Result>,
): Promise<Result> {
  const fd = openSync(path, flags, 0o600);
  try {
    return await callback(fd);
  } finally {
    closeSync(fd);
  }
}

/** Writes `content` and flushes it to disk. */
export function writeFileDurably(path: string, content: FileContent, flag: "w" | "wx" | "a" | "r+" = "w"): void {
  withFileDescriptor(path, flag, (fd) => {
    writeFileSync(fd, content);
    fsyncSync(fd);
  });
}

/** Writes one of hark's own files through `tempPath`. After a crash or power loss it has its old or its new content. */
export function writeFileAtomic(path: string, content: FileContent, tempPath = `${path}.tmp`): void {
  writeFileDurably(tempPath, content);
  renameSync(tempPath, path);
}

/**
 * Writes `content` to a temporary file beside the real location of `path`, with the existing file's mode and owner
 * (else `newFileMode`), and calls `commit`. The temporary file is removed unless `commit` renames it.
 */
export function withTempSibling<Result>(
  path: string,
  content: FileContent,
  newFileMode: number,
  commit: (tempPath: string, targetPath: string) => Result,
): Result {
  const targetPath = resolveRealPath(path);
  const tempPath = `${targetPath}.hark-draft`;
  mkdirSync(dirname(targetPath), { recursive: true, mode: 0o700 });
  const targetStats = statSync(targetPath, { throwIfNoEntry: false });
  try {
    rmSync(tempPath, { force: true });
    writeFileDurably(tempPath, content, "wx");
    if (targetStats) chownSync(tempPath, targetStats.uid, targetStats.gid);
    chmodSync(tempPath, targetStats ? targetStats.mode & 0o7777 : newFileMode);
    return commit(tempPath, targetPath);
  } finally {
    rmSync(tempPath, { force: true });
  }
}

/** Atomically writes a file that the user or another program owns, preserving its mode, owner and symbolic links. */
export function replaceFile(path: string, content: FileContent, newFileMode = 0o600): void {
  withTempSibling(path, content, newFileMode, renameSync);
}

/** Resolves the symbolic links in the longest existing prefix of `path`. */
export function resolveRealPath(path: string): string {
  if (existsSync(path)) return realpathSync(path);
  const parentDirectory = dirname(path);
  return parentDirectory === path ? path : join(resolveRealPath(parentDirectory), basename(path));
}

/** Returns why `path` must not be replaced, or undefined. A rename ignores the target's permissions. */
export function getUnwritableReason(path: string): string | undefined {
  if (!existsSync(path)) return lstatSync(path, { throwIfNoEntry: false }) ? "is a broken symbolic link" : undefined;
  try {
    accessSync(path, constants.W_OK);
    // For root, `access` succeeds regardless of the mode.
    return statSync(path).mode & 0o200 ? undefined : "is read-only";
  } catch (error) {
    logDebug(`no write access to ${path}`, error);
    return "is read-only";
  }
}

/** Yields bytes `start` to `end` of `fd`. All chunks share one buffer, so each is valid only until the next is read. */
export function* readChunks(fd: number, start: number, end: number, maxChunkBytes: number): Generator<Buffer> {
  const buffer = Buffer.allocUnsafe(Math.min(maxChunkBytes, end - start));
  for (let offset = start; offset < end; ) {
    const byteCount = readSync(fd, buffer, 0, Math.min(buffer.length, end - offset), offset);
    if (byteCount === 0) return;
    offset += byteCount;
    yield buffer.subarray(0, byteCount);
  }
}

/**
 * Changes whenever the file does: ctime detects a rewrite that preserves both size and mtime. Archive manifests store
 * this string.
 */
export function getFileFingerprint({ size, mtimeMs, ctimeMs }: Stats): string {
  return `${size} ${mtimeMs} ${ctimeMs}`;
}

/** The same three fields as an integer below 2^50, for callers that cannot afford a string per file. The index stores it. */
export function getNumericFileFingerprint({ size, mtimeMs, ctimeMs }: Stats): number {
  return (size % 2 ** 32) * 7919 + Math.round(mtimeMs % 2 ** 42) * 31 + Math.round((ctimeMs * 64) % 2 ** 48);
}
