/**
 * Moves pulled files into a mirror. A generation is replaced only by one that has its content, so a machine that was
 * wiped, and then reused a path, overwrites nothing.
 */

import { fsyncSync, renameSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { getSessionKey } from "../core/session-key.ts";
import { withFileDescriptor } from "../lib/fs.ts";
import { assertFreeSpace } from "./disk-space.ts";
import type { Archive, Generation, Manifest, TranscriptDetails } from "./manifest.ts";
import {
  CorruptArchiveError,
  createFileContent,
  extractGeneration,
  hashMatchingPrefix,
  readMembers,
} from "./members.ts";

/** `rewritten`: the mirror has a new generation beside earlier ones. `incomplete`: a file is missing or corrupt. */
export type MergeOutcome = "unchanged" | "updated" | "rewritten" | "incomplete";

function isSameGeneration(a: Generation, b: Generation): boolean {
  return a.sha256 === b.sha256 && a.modifiedMs === b.modifiedMs && a.isPartial === b.isPartial;
}

/** Lists the generations of `pulled` that follow the last one that `mirrored` has. */
export function listNewGenerations(pulled: Manifest, mirrored: Manifest | undefined): Generation[] {
  const lastSharedIndex = pulled.generations.findLastIndex((generation) =>
    mirrored?.generations.some((candidate) => isSameGeneration(candidate, generation)),
  );
  return pulled.generations.slice(lastSharedIndex + 1).filter(({ compressedBytes }) => compressedBytes > 0);
}

/** A purge finds a generation through these lists, so they keep the entries that only earlier generations have. */
function mergeTranscriptDetails(
  pulled?: TranscriptDetails,
  mirrored?: TranscriptDetails,
): TranscriptDetails | undefined {
  if (!pulled || !mirrored) return pulled ?? mirrored;
  const sessionsByKey = new Map(
    [...mirrored.sessions, ...pulled.sessions].map((session) => [getSessionKey("", session), session]),
  );
  const sidecarPaths = [...new Set([...mirrored.sidecarPaths, ...pulled.sidecarPaths])];
  return { ...pulled, sidecarPaths, sessions: [...sessionsByKey.values()] };
}

/** The caller holds the archive lock. `staging` is a temporary archive on the mirror's file system. */
export class MirrorWriter {
  /** Files that were added or extended, and the uncompressed bytes that were added. */
  fileCount = 0;
  byteCount = 0;

  constructor(
    private readonly mirror: Archive,
    private readonly staging: Archive,
  ) {}

  mergeManifest(pulled: Manifest): MergeOutcome {
    const mirrored = this.mirror.findManifest(pulled);
    const transcript = mergeTranscriptDetails(pulled.transcript, mirrored?.transcript);
    const merged = { ...pulled, generations: [...(mirrored?.generations ?? [])], transcript };
    let outcome: MergeOutcome = "unchanged";
    for (const generation of listNewGenerations(pulled, mirrored)) {
      try {
        const replaced = this.verifyAndFindPrefix(merged, generation);
        this.moveGeneration(merged, generation, replaced);
        if (!replaced && merged.generations.length > 1) outcome = "rewritten";
        else if (outcome === "unchanged") outcome = "updated";
      } catch (error) {
        if (!(error instanceof CorruptArchiveError)) throw error;
        // The newest generation decides: the source may itself have lost an earlier one.
        if (generation === pulled.generations.at(-1)) return "incomplete";
      }
    }
    // A manifest that equals the other machine's is not transferred again.
    if (outcome !== "unchanged") this.fileCount++;
    else if (!Bun.deepEquals(merged, mirrored)) this.mirror.saveManifest(merged);
    return outcome;
  }

  /** Verifies the staged `generation`, and returns the generation of `manifest` whose content it starts with. */
  private verifyAndFindPrefix(manifest: Manifest, generation: Generation): Generation | undefined {
    const gzipPath = this.staging.getGenerationPath(manifest, generation);
    if (manifest.generations.length === 0) return void readMembers(gzipPath, generation);
    const contentPath = join(this.staging.directory, "content.tmp");
    assertFreeSpace(contentPath, generation.contentBytes);
    try {
      extractGeneration(gzipPath, generation, contentPath);
      return withFileDescriptor(contentPath, "r", (fd) =>
        manifest.generations.findLast((candidate) => hashMatchingPrefix(createFileContent(fd), candidate)),
      );
    } finally {
      rmSync(contentPath, { force: true });
    }
  }

  private moveGeneration(manifest: Manifest, generation: Generation, replaced: Generation | undefined): void {
    const { mirror, staging } = this;
    const nextNumber = Math.max(generation.number, ...manifest.generations.map(({ number }) => number + 1));
    const stored = { ...generation, number: replaced?.number ?? nextNumber };
    const stagedPath = staging.getGenerationPath(manifest, generation);
    // The other machine may have appended members after its manifest was pulled.
    truncateSync(stagedPath, generation.compressedBytes);
    withFileDescriptor(stagedPath, "r+", fsyncSync);
    // The sessions are listed first, so that a crash leaves no file that a purge would miss.
    mirror.saveManifest(manifest);
    renameSync(stagedPath, mirror.getGenerationPath(manifest, stored));
    manifest.generations = [...manifest.generations.filter((candidate) => candidate !== replaced), stored];
    mirror.saveManifest(manifest);
    this.byteCount += generation.contentBytes - (replaced?.contentBytes ?? 0);
  }
}
