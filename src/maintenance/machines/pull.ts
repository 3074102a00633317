/**
 * Updates one machine's mirror. Manifests are fetched first, so that an excluded transcript is never transferred. All
 * files pass through a staging directory, where they are verified and redacted; no lock is held during a transfer.
 */
import { existsSync, rmSync } from "node:fs";
import { relative } from "node:path";
import { withArchiveLock } from "../../archive/archive-sources.ts";
import { assertFreeSpace } from "../../archive/disk-space.ts";
import { removeSupersededGenerations } from "../../archive/generations.ts";
import {
  ARCHIVE_FORMAT_VERSION,
  Archive,
  getFileStem,
  isTranscriptManifest,
  type Manifest,
  type ManifestKey,
  readArchiveFormat,
  type TranscriptManifest,
} from "../../archive/manifest.ts";
import { isValidManifest } from "../../archive/manifest-schema.ts";
import { listNewGenerations, MirrorWriter } from "../../archive/mirror-writer.ts";
import { getMachineDirectory, openMirror, recordExcludedRemoteSessions, withArchiveIn } from "../../archive/mirrors.ts";
import { purgeArchive } from "../../archive/purge.ts";
import { isWhollyExcluded } from "../../archive/redaction.ts";
import { getTempDirectory, removeStaleTempDirectories, withTempRoot } from "../../archive/replay.ts";
import type { Environment } from "../../core/environment.ts";
import { loadExclusions } from "../../core/exclusions.ts";
import { createNotice, type Notice } from "../../core/notice.ts";
import type { IndexContext } from "../../store/context.ts";
import { markPending } from "../pending.ts";
import { listExcludedTitlePaths } from "../purge.ts";
import { applyRemoteExclusions } from "./remote-exclusions.ts";
import type { TransferDirectories, Transport } from "./transport.ts";

/** Updated as the pull proceeds, so that it is also right after a failure. */
export interface PullStats {
  /** Whether the machine's manifests were read. */
  wasReached: boolean;
  /** Files that were added or extended, and the uncompressed bytes that were added. */
  files: number;
  bytes: number;
  /** Sessions that were removed from the index, because the machine forgot or excluded them. */
  removed: number;
  notes: Notice[];
}

function listSidecarStems({ harness, transcript }: TranscriptManifest): string[] {
  return transcript.sidecarPaths.map((path) => getFileStem({ harness, path }));
}

class MachinePull {
  private readonly mirror: Archive;
  private readonly stagingEnvironment: Environment;

  constructor(
    private readonly context: IndexContext,
    private readonly machine: string,
    private readonly directories: TransferDirectories,
    private readonly stats: PullStats,
  ) {
    this.mirror = openMirror(context.environment, machine);
    this.stagingEnvironment = withArchiveIn(context.environment, directories.stagingDirectory);
  }

  async pullFrom(transport: Transport): Promise<void> {
    const { context, machine, directories, stats } = this;
    await transport.fetchManifests(directories);
    const format = readArchiveFormat(this.stagingEnvironment);
    if (format > ARCHIVE_FORMAT_VERSION) {
      throw new Error(
        `its archive has format ${format}, and this hark reads ${ARCHIVE_FORMAT_VERSION}; upgrade hark here`,
      );
    }
    stats.wasReached = true;
    const staging = new Archive(this.stagingEnvironment);
    if (!existsSync(staging.directory)) stats.notes.push(createNotice("sync.archiveMissing", { machine }));
    await applyRemoteExclusions(context, machine, directories.stagingDirectory, stats);
    const manifests = await withArchiveLock(context.environment, () => this.selectManifests(staging));
    if (manifests.length === 0) return;

    const changedManifests = manifests.filter(
      (manifest) => listNewGenerations(manifest, this.mirror.findManifest(manifest)).length > 0,
    );
    // A redaction reads every generation. Those that the mirror has are copied from there.
    const files = changedManifests.flatMap((manifest) =>
      manifest.generations
        .filter(({ compressedBytes }) => compressedBytes > 0)
        .map((generation) => ({ ...generation, path: staging.getGenerationPath(manifest, generation) })),
    );
    assertFreeSpace(
      staging.directory,
      files.reduce((sum, { compressedBytes }) => sum + compressedBytes, 0),
    );
    const relativePaths = files.map(({ path }) => relative(directories.stagingDirectory, path));
    let incompleteCount: number;
    try {
      if (relativePaths.length > 0) await transport.fetchFiles(directories, relativePaths);
    } finally {
      // After a lost connection, the next pull needs only the remaining files.
      incompleteCount = await withArchiveLock(context.environment, () => this.mergeStagedFiles(staging, manifests));
    }
    if (incompleteCount > 0) {
      throw new Error(
        `${incompleteCount} of its archived files are incomplete or corrupt; the next sync tries them again`,
      );
    }
  }

  /** Returns the staged manifests that are valid and not excluded, transcripts first, and deletes the others. */
  private selectManifests(staging: Archive): Manifest[] {
    const { environment } = this.context;
    const exclusions = loadExclusions(environment);
    const stagedPaths = [...staging.iterateFiles()];
    const validManifests = [...staging.iterateManifests().filter(isValidManifest)];
    const fileCount = stagedPaths.length - validManifests.length;
    if (fileCount > 0)
      this.stats.notes.push(createNotice("sync.invalidManifests", { machine: this.machine, fileCount }));

    const allTranscripts = validManifests.filter(isTranscriptManifest);
    for (const manifest of allTranscripts) recordExcludedRemoteSessions(environment, exclusions, manifest);
    const transcripts = allTranscripts.filter(
      ({ harness, transcript }) => !isWhollyExcluded(exclusions, harness, transcript.sessions),
    );
    const sidecars = validManifests.filter((manifest) => !isTranscriptManifest(manifest));
    const owners = sidecars.length > 0 ? [...transcripts, ...this.mirror.iterateTranscriptManifests()] : [];
    const ownedStems = new Set(owners.flatMap(listSidecarStems));
    const manifests = [...transcripts, ...sidecars.filter((sidecar) => ownedStems.has(getFileStem(sidecar)))];
    const selectedPaths = new Set(manifests.map((manifest) => staging.getManifestPath(manifest)));
    for (const path of stagedPaths) {
      if (!selectedPaths.has(path)) rmSync(path, { recursive: true });
    }
    return manifests;
  }

  /** Returns the number of manifests whose files did not arrive intact. */
  private async mergeStagedFiles(staging: Archive, keys: ManifestKey[]): Promise<number> {
    const { context, machine, mirror, stats } = this;
    const { store, environment } = context;
    // A session may have been forgotten during the transfer.
    const exclusions = loadExclusions(environment);
    if (!exclusions.isEmpty) {
      for (const manifest of staging.iterateTranscriptManifests()) {
        recordExcludedRemoteSessions(environment, exclusions, manifest);
      }
      const titleSourcePaths = listExcludedTitlePaths(store, exclusions, machine);
      await purgeArchive(this.stagingEnvironment, exclusions, { keys: [], titleSourcePaths });
    }
    markPending(environment, "pulled");
    const writer = new MirrorWriter(mirror, staging);
    const rewrittenStems = new Set<string>();
    let incompleteCount = 0;
    for (const key of keys) {
      const manifest = staging.findManifest(key);
      const outcome = manifest && writer.mergeManifest(manifest);
      if (outcome === "incomplete") incompleteCount++;
      if (outcome === "rewritten") rewrittenStems.add(getFileStem(key));
    }
    stats.files = writer.fileCount;
    stats.bytes = writer.byteCount;
    if (rewrittenStems.size > 0) await this.removeSupersededCopies(rewrittenStems);
    return incompleteCount;
  }

  private async removeSupersededCopies(rewrittenStems: Set<string>): Promise<void> {
    const { mirror: archive } = this;
    const tempDirectory = getTempDirectory(this.context.environment);
    for (const owner of archive.iterateTranscriptManifests()) {
      for (const manifest of [owner, ...archive.listSidecarManifests(owner)]) {
        if (!rewrittenStems.delete(getFileStem(manifest))) continue;
        await removeSupersededGenerations({ archive, tempDirectory }, owner, manifest);
        archive.saveManifest(manifest);
      }
    }
  }
}

/** Leaves the pending task "pulled" if the mirror may have changed, and "scrubbing" if sessions were removed. */
export function pullMachine(
  context: IndexContext,
  machine: string,
  transport: Transport,
  stats: PullStats,
): Promise<void> {
  const { environment } = context;
  removeStaleTempDirectories(environment);
  return withTempRoot(getTempDirectory(environment), (stagingDirectory) => {
    const directories = { stagingDirectory, mirrorDirectory: getMachineDirectory(environment, machine) };
    return new MachinePull(context, machine, directories, stats).pullFrom(transport);
  });
}
