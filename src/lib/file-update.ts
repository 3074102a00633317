/** Read-modify-write of a file that another program may write at the same time, without a shared lock. */
import {
  closeSync,
  existsSync,
  fsyncSync,
  ftruncateSync,
  linkSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { getErrorCode } from "./errors.ts";
import { withTempSibling, writeFileDurably } from "./fs.ts";

const MAX_ATTEMPTS = 5;

function readIfExists(path: string): Buffer | undefined {
  return existsSync(path) ? readFileSync(path) : undefined;
}

function hasContent(path: string, expectedContent: Buffer): boolean {
  return readIfExists(path)?.equals(expectedContent) === true;
}

/** A rename would detach `path` from its other hard links. */
function overwriteInPlace(path: string, oldContent: Buffer, newContent: Buffer): void {
  // Padded with spaces, a shorter text is also valid before the truncation.
  const paddedContent = Buffer.alloc(Math.max(oldContent.length, newContent.length), " ");
  newContent.copy(paddedContent);
  const fd = openSync(path, "r+");
  try {
    writeFileSync(fd, paddedContent);
    ftruncateSync(fd, newContent.length);
    fsyncSync(fd);
  } catch (error) {
    // After a short write on a full disk, the old content still fits in the file's blocks.
    writeFileDurably(path, oldContent, "r+");
    ftruncateSync(fd, oldContent.length);
    throw error;
  } finally {
    closeSync(fd);
  }
}

/** Returns false if `targetPath` exists. */
function linkIfMissing(tempPath: string, targetPath: string): boolean {
  try {
    linkSync(tempPath, targetPath);
    return true;
  } catch (error) {
    if (getErrorCode(error) === "EEXIST") return false;
    throw error;
  }
}

/** Returns false, having changed nothing, if the file no longer has `oldContent`. */
function compareAndWrite(path: string, oldContent: Buffer | undefined, newText: string | undefined): boolean {
  if (newText === undefined) {
    if (oldContent && !hasContent(path, oldContent)) return false;
    if (oldContent) rmSync(path);
    return true;
  }
  const newContent = Buffer.from(newText);
  if (oldContent?.equals(newContent)) return true;
  // The comparison follows the temporary file's fsync, which is the slow step.
  return withTempSibling(path, newContent, 0o600, (tempPath, targetPath) => {
    if (!oldContent) return linkIfMissing(tempPath, targetPath);
    if (!hasContent(targetPath, oldContent)) return false;
    if (statSync(targetPath).nlink > 1) overwriteInPlace(targetPath, oldContent, newContent);
    else renameSync(tempPath, targetPath);
    return true;
  });
}

/**
 * Replaces the file's content with the result of `transform`; undefined stands for a missing file on both sides. If the
 * file changes meanwhile, `transform` runs again on the new content. Preserves mode, owner, and symbolic and hard links.
 */
export function updateFile(path: string, transform: (content: Buffer | undefined) => string | undefined): void {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const oldContent = readIfExists(path);
    if (compareAndWrite(path, oldContent, transform(oldContent))) return;
  }
  throw new Error(`another program changed the file during each of ${MAX_ATTEMPTS} attempts`);
}
