/** Restores one archived file. It never overwrites content, and never writes outside the harness's directories. */

import { linkSync, lstatSync, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { listHarnessHomes } from "../adapters/profiles.ts";
import type { Adapter } from "../adapters/types.ts";
import type { Environment } from "../core/environment.ts";
import { createNotice, type Notice } from "../core/notice.ts";
import { getFileFingerprint, resolveRealPath, withFileDescriptor } from "../lib/fs.ts";
import { getValueAtPath, readSettings } from "../lib/settings-file.ts";
import { type Archive, type Generation, type Manifest, sortGenerationsForRestore } from "./manifest.ts";
import { CorruptArchiveError, createFileContent, hashMatchingPrefix } from "./members.ts";
import type { ArchiveWorkerPool } from "./worker-pool.ts";

export interface RestoreResult {
  path: string;
  /** `present`: the file exists and contains the archived content. `skipped`: hark does not write to that location. */
  state: "restored" | "present" | "differs" | "skipped" | "failed";
  note?: Notice;
}

/** Whether `path` is a regular file that is empty or zero-filled, as a crash or a full disk can leave it. */
function isEmptiedFile(path: string): boolean {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isFile()) return false;
  return withFileDescriptor(path, "r", (fd) => {
    const content = createFileContent(fd);
    for (const chunk of content.readChunks(0, content.byteLength)) {
      if (chunk.some((byte) => byte !== 0)) return false;
    }
    return true;
  });
}

function containsGeneration(path: string, manifest: Manifest, generation: Generation): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return false;
  if (generation === manifest.generations.at(-1) && manifest.fingerprint === getFileFingerprint(stats)) return true;
  return withFileDescriptor(path, "r", (fd) => hashMatchingPrefix(createFileContent(fd), generation) !== undefined);
}

export class FileRestorer {
  /** Real paths, each with a trailing separator. */
  private readonly allowedPrefixes: string[];
  /** By target path, the latest restore that has not finished. */
  private readonly activeRestores = new Map<string, Promise<RestoreResult>>();

  constructor(
    private readonly archive: Archive,
    private readonly environment: Environment,
    private readonly adapter: Adapter,
    private readonly pool: ArchiveWorkerPool,
  ) {
    const allowedPaths = listHarnessHomes(environment, adapter).flatMap((home) => [
      ...adapter.transcripts.getTranscriptDirectories(home),
      ...(adapter.archive?.restoreHooks?.listExternalFiles?.(home) ?? []),
    ]);
    this.allowedPrefixes = allowedPaths.map((path) => resolveRealPath(resolve(path)) + sep);
  }

  /** Returns the original path or, for an archive made in another home directory, its equivalent in the current one. */
  getTargetPath({ path, homeDirectory }: Manifest): string {
    const originalPath = resolve(path);
    if (!homeDirectory || this.isAllowedPath(originalPath)) return originalPath;
    const relocatedPath = join(this.environment.home.directory, relative(homeDirectory, path));
    return this.isAllowedPath(relocatedPath) ? relocatedPath : originalPath;
  }

  /** Returns the gzip file of the generation that a restore would use. */
  findCopyPath(manifest: Manifest): string | undefined {
    const [preferred] = sortGenerationsForRestore(manifest);
    return preferred && this.archive.getGenerationPath(manifest, preferred);
  }

  /** Concurrent calls with the same target path run in call order, since they share a temporary file. */
  async restoreFile(manifest: Manifest): Promise<RestoreResult> {
    const path = this.getTargetPath(manifest);
    const startRestore = (): Promise<RestoreResult> => this.restoreToPath(manifest, path);
    const restore = this.activeRestores.get(path)?.then(startRestore, startRestore) ?? startRestore();
    this.activeRestores.set(path, restore);
    try {
      return await restore;
    } finally {
      if (this.activeRestores.get(path) === restore) this.activeRestores.delete(path);
    }
  }

  private async restoreToPath(manifest: Manifest, path: string): Promise<RestoreResult> {
    const generations = sortGenerationsForRestore(manifest);
    const [preferred] = generations;
    if (!preferred) return { path, state: "failed", note: createNotice("restore.neverCopied", {}) };
    const copyPath = this.archive.getGenerationPath(manifest, preferred);
    if (lstatSync(path, { throwIfNoEntry: false })) {
      if (containsGeneration(path, manifest, preferred)) return { path, state: "present" };
      if (!isEmptiedFile(path)) {
        return { path, state: "differs", note: createNotice("restore.targetDiffers", { copyPath }) };
      }
    }
    if (!this.isAllowedPath(path)) {
      const note = createNotice("restore.outsideHarness", { harnessLabel: this.adapter.label, copyPath });
      return { path, state: "skipped", note };
    }
    return this.restoreFirstReadable(manifest, generations, path);
  }

  private isAllowedPath(path: string): boolean {
    const realPath = join(resolveRealPath(dirname(path)), basename(path)) + sep;
    return this.allowedPrefixes.some((prefix) => realPath.startsWith(prefix));
  }

  private async restoreFirstReadable(
    manifest: Manifest,
    generations: Generation[],
    path: string,
  ): Promise<RestoreResult> {
    let corruption: string | undefined;
    for (const generation of generations) {
      // Restoring an empty generation in place of a corrupt one would report the loss as a success.
      if (corruption && (generation.hasNoTurns || generation.contentBytes === 0)) break;
      try {
        await this.writeGeneration(manifest, generation, path);
      } catch (error) {
        if (!(error instanceof CorruptArchiveError)) throw error;
        corruption ??= error.message;
        continue;
      }
      const note = corruption
        ? createNotice("restore.earlierGeneration", { reason: corruption })
        : this.describeOmittedContent(manifest, generations);
      return { path, state: "restored", note };
    }
    return { path, state: "failed", note: createNotice("restore.failed", { reason: corruption ?? "" }) };
  }

  private describeOmittedContent(manifest: Manifest, [restored, alternative]: Generation[]): Notice | undefined {
    if (restored?.isPartial) return createNotice("restore.partialCopy", {});
    if (!alternative || alternative.contentBytes === 0) return undefined;
    return createNotice("restore.otherGeneration", { copyPath: this.archive.getGenerationPath(manifest, alternative) });
  }

  /** Returns the value of the harness's retention setting in the home that contains `path`. */
  private readRetentionValue(path: string): unknown {
    const { transcripts, integration } = this.adapter;
    const home = listHarnessHomes(this.environment, this.adapter).find((candidate) =>
      transcripts.getTranscriptDirectories(candidate).some((directory) => path.startsWith(directory + sep)),
    );
    const retention = home && integration?.getRetention?.(home);
    return retention && getValueAtPath(readSettings(retention, retention.key).data, retention.key);
  }

  /** The new file's mtime is the current time, which resets its age for most harnesses' cleanup. */
  private async writeGeneration(manifest: Manifest, generation: Generation, path: string): Promise<void> {
    const tempPath = join(dirname(path), `.hark-${Bun.hash.xxHash3(path).toString(36)}.tmp`);
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    rmSync(tempPath, { force: true });
    try {
      const gzipPath = this.archive.getGenerationPath(manifest, generation);
      await this.pool.submitTask(
        { kind: "extract", gzipPath, generation, targetPath: tempPath },
        generation.contentBytes,
      );
      if (manifest.transcript) {
        this.adapter.archive?.restoreHooks?.resetExpiry?.(path, tempPath, this.readRetentionValue(path));
      }
      // The harness may have written to `path` during the extraction. A link then fails, unlike a rename.
      if (isEmptiedFile(path)) renameSync(tempPath, path);
      else linkSync(tempPath, path);
    } finally {
      rmSync(tempPath, { force: true });
    }
  }
}
