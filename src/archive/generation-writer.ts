/** Copies content into a manifest's generations: an append extends the newest one, a rewrite starts another. */
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { assertFreeSpace } from "./disk-space.ts";
import type { Archive, Generation, Manifest } from "./manifest.ts";
import {
  appendMembers,
  type ContentSource,
  createEmptyGeneration,
  getFileSize,
  hashMatchingPrefix,
  MAX_MEMBER_BYTES,
  matchesHash,
} from "./members.ts";

export class GenerationWriter {
  /** Files that were written to, and the uncompressed bytes that were added. */
  fileCount = 0;
  byteCount = 0;

  /** With `verifyCopies`, an existing generation is decompressed and hashed before it is trusted. */
  constructor(
    private readonly archive: Archive,
    private readonly verifyCopies: boolean,
  ) {}

  /** Whether the newest generation is a complete copy of a source with this `fingerprint`. */
  isUpToDate(manifest: Manifest, fingerprint: string): boolean {
    const newest = manifest.generations.at(-1);
    if (!newest || manifest.fingerprint !== fingerprint) return false;
    const gzipBytes = getFileSize(this.archive.getGenerationPath(manifest, newest));
    return gzipBytes === newest.compressedBytes && this.isReadable(manifest, newest);
  }

  /**
   * Returns whether `content` completed a generation that may supersede earlier ones. Clears `manifest.fingerprint`:
   * the caller sets it, and saves the manifest, once all work on the source is done.
   */
  async writeContent(manifest: Manifest, content: ContentSource): Promise<boolean> {
    const { archive } = this;
    manifest.fingerprint = undefined;
    manifest.generations = manifest.generations.filter((generation) =>
      existsSync(archive.getGenerationPath(manifest, generation)),
    );
    const previous = manifest.generations.at(-1);
    const prefixHash = previous && hashMatchingPrefix(content, previous);
    const canAppend = previous !== undefined && prefixHash !== undefined && this.isReadable(manifest, previous);
    const generation = canAppend ? previous : await this.startGeneration(manifest, content);
    const hash = canAppend ? prefixHash : createHash("sha256");

    const wasPartial = generation.isPartial === true;
    const startBytes = generation.contentBytes;
    const gzipPath = archive.getGenerationPath(manifest, generation);
    await appendMembers(gzipPath, generation, content, hash, () => archive.saveManifest(manifest));
    if (wasPartial || generation.contentBytes > startBytes) this.fileCount++;
    this.byteCount += generation.contentBytes - startBytes;

    if (previous && prefixHash && !canAppend && generation.contentBytes >= previous.contentBytes) {
      // `previous` is corrupt, and its content was a prefix of the new generation's.
      archive.saveManifest(manifest);
      archive.removeGeneration(manifest, previous);
    }
    return wasPartial && manifest.generations.length > 1;
  }

  /** Copies `content` into a new generation, even if it extends the newest one. The caller saves the manifest. */
  async writeGeneration(manifest: Manifest, content: ContentSource): Promise<Generation> {
    const generation = await this.startGeneration(manifest, content);
    const gzipPath = this.archive.getGenerationPath(manifest, generation);
    await appendMembers(gzipPath, generation, content, createHash("sha256"), () => this.archive.saveManifest(manifest));
    return generation;
  }

  private isReadable(manifest: Manifest, generation: Generation): boolean {
    const gzipPath = this.archive.getGenerationPath(manifest, generation);
    if (getFileSize(gzipPath) < generation.compressedBytes) return false;
    return !this.verifyCopies || generation.compressedBytes === 0 || matchesHash(gzipPath, generation);
  }

  /** Unless the entry is staged, saves the manifest before the gzip file exists, so that a crash leaves no orphan. */
  private async startGeneration(manifest: Manifest, content: ContentSource): Promise<Generation> {
    assertFreeSpace(this.archive.directory, Math.min(content.byteLength, MAX_MEMBER_BYTES));
    const isStaged = await this.archive.tryStageEntry(manifest, content.byteLength);
    const generation = createEmptyGeneration((manifest.generations.at(-1)?.number ?? 0) + 1);
    // A gzip file whose manifest was lost may be the only copy of a transcript.
    while (existsSync(this.archive.getGenerationPath(manifest, generation))) generation.number++;
    manifest.generations.push(generation);
    if (!isStaged) this.archive.saveManifest(manifest);
    return generation;
  }
}
