/**
 * Batches the fsyncs of new archive entries. Their files are written under temporary names, without a flush. Publishing
 * flushes them concurrently, which lets the file system combine the commits, and only then renames them. A crash loses
 * the staged entries, which no cache counts as archived, so the next pass writes them again.
 */
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { open } from "node:fs/promises";
import { dirname, join } from "node:path";

/** Bounds the work that a crash loses. A larger file is written in place, with checkpoints. */
export const MAX_STAGED_BYTES = 32 * 1024 * 1024;
/** Two file descriptors for each must fit in macOS's default limit of 256. */
const MAX_STAGED_ENTRIES = 64;

export type EntryPaths = [manifestPath: string, gzipPath: string];

async function flushFile(path: string): Promise<void> {
  await using handle = await open(path, "r+");
  await handle.sync();
}

export class StagedEntries {
  private entries: EntryPaths[] = [];
  /** From a file's final path to its temporary path. */
  private readonly tempPaths = new Map<string, string>();
  private contentBytes = 0;
  /** A repeated fsync can succeed although the data was lost, so a failure is final. */
  private failure?: unknown;

  constructor(private readonly archiveDirectory: string) {}

  /** Returns the temporary path of the archive file `path` if it is staged, or else `path`. */
  resolvePath(path: string): string {
    return this.tempPaths.get(path) ?? path;
  }

  hasCapacity(contentBytes: number): boolean {
    return this.entries.length < MAX_STAGED_ENTRIES && this.contentBytes + contentBytes <= MAX_STAGED_BYTES;
  }

  addEntry(paths: EntryPaths, contentBytes: number): void {
    mkdirSync(dirname(paths[0]), { recursive: true, mode: 0o700 });
    for (const path of paths)
      this.tempPaths.set(path, join(this.archiveDirectory, `staged-${this.tempPaths.size}.tmp`));
    this.entries.push(paths);
    this.contentBytes += contentBytes;
  }

  /** After one failure, every call throws: the pass must not record the earlier entries as archived. */
  async publishEntries(): Promise<void> {
    if (this.failure) throw this.failure;
    try {
      await this.flushAndRename();
    } catch (error) {
      this.failure = error;
      throw error;
    }
    this.entries = [];
    this.tempPaths.clear();
    this.contentBytes = 0;
  }

  private async flushAndRename(): Promise<void> {
    const completePaths: string[] = [];
    for (const [manifestPath, gzipPath] of this.entries) {
      // The manifest is renamed first, so that a crash leaves no orphan. A failed copy has no manifest.
      if (existsSync(this.resolvePath(manifestPath))) completePaths.push(manifestPath, gzipPath);
      else rmSync(this.resolvePath(gzipPath), { force: true });
    }
    await Promise.all(completePaths.map((path) => flushFile(this.resolvePath(path))));
    for (const path of completePaths) renameSync(this.resolvePath(path), path);
  }
}
