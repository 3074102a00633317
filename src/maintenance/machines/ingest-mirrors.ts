/** Reads into the index the mirrored transcripts that it lacks, or that changed since it read them. */
import { createForwardingSink } from "../../adapters/formats/sinks.ts";
import { findAdapter } from "../../adapters/registry.ts";
import type { Sink } from "../../adapters/types.ts";
import {
  type Archive,
  isTranscriptManifest,
  type ManifestKey,
  sortGenerationsForRestore,
  type TranscriptManifest,
} from "../../archive/manifest.ts";
import { getMirrorEnvironment, getMirrorSourcePath, listMirroredMachines, openMirror } from "../../archive/mirrors.ts";
import { purgeArchive } from "../../archive/purge.ts";
import { getTempDirectory, readArchivedTranscript } from "../../archive/replay.ts";
import { loadExclusions } from "../../core/exclusions.ts";
import { createNotice, type Notice } from "../../core/notice.ts";
import { computeHash52 } from "../../core/turn-key.ts";
import type { RefreshOptions } from "../../ingest/refresh.ts";
import { ingestOfflineSource, withWriter } from "../../ingest/with-writer.ts";
import { writeInSlices } from "../../ingest/write-slices.ts";
import { getErrorCode, getErrorMessage, isUnwritableError } from "../../lib/errors.ts";
import type { IndexContext } from "../../store/context.ts";
import { getSourceLinkState } from "../../store/session-writes.ts";
import { findSource, getOrCreateSourceId, saveReadResult, setSourceVersion } from "../../store/sources.ts";
import type { Writer } from "../../store/writer.ts";
import { clearPending, markPending } from "../pending.ts";
import { listExcludedTitlePaths, withExclusionLocks } from "../purge.ts";
import { createPlaceholderSink } from "../reingest.ts";

type IngestOptions = Pick<RefreshOptions, "progress" | "reindex">;

function createMachineSink(targetSink: Sink, machine: string): Sink {
  return {
    ...createForwardingSink(targetSink, () => {}),
    selectSession: (info) => targetSink.selectSession({ ...info, machine }),
  };
}

class MirrorIngester {
  readonly notes: Notice[] = [];
  private readonly mirror: Archive;

  constructor(
    private readonly context: IndexContext,
    private readonly machine: string,
    private readonly options: IngestOptions,
  ) {
    this.mirror = openMirror(context.environment, machine);
  }

  async ingestChangedTranscripts(): Promise<void> {
    const { context, machine, mirror, options } = this;
    const { store, environment } = context;
    const entries = this.listChangedTranscripts();
    if (entries.length === 0) return;
    const exclusions = loadExclusions(environment);
    const redactedPaths = listExcludedTitlePaths(store, exclusions, machine);
    const ingestSlice = (slice: ManifestKey[], completedCount: number): Promise<void> =>
      withWriter(context, async (writer) => {
        options.progress?.(`indexing ${machine}`, completedCount, entries.length);
        for (const key of slice) {
          // A purge or another pull may have changed the manifest since it was listed.
          const manifest = mirror.findManifest(key);
          if (manifest && isTranscriptManifest(manifest)) await this.ingestTranscript(writer, manifest);
        }
      });
    await writeInSlices(store, entries, ({ bytes }) => bytes, ingestSlice);

    // No manifest lists the titles that a file holds for other sessions. Only reading it reveals them.
    const titleSourcePaths = listExcludedTitlePaths(store, exclusions, machine).difference(redactedPaths);
    if (titleSourcePaths.size === 0) return;
    await withExclusionLocks(context, () =>
      purgeArchive(getMirrorEnvironment(environment, machine), loadExclusions(environment), {
        keys: [],
        titleSourcePaths,
      }),
    );
  }

  private computeFingerprint(manifest: TranscriptManifest): number {
    const hashes = [manifest, ...this.mirror.listSidecarManifests(manifest)].flatMap(({ generations }) =>
      generations.map(({ sha256 }) => sha256),
    );
    return computeHash52(`${findAdapter(manifest.harness)?.version} ${hashes}`, 0);
  }

  private isIndexed(manifest: TranscriptManifest): boolean {
    const { store } = this.context;
    const { harness, transcript } = manifest;
    const path = getMirrorSourcePath(this.machine, manifest);
    if (findSource(store, harness, path)?.fingerprint !== this.computeFingerprint(manifest)) return false;
    return transcript.sessions.every(
      (session) => !session.hasTurns || getSourceLinkState(store, harness, path, session),
    );
  }

  /** Oldest first, so that an original precedes its forks. */
  private listChangedTranscripts(): (ManifestKey & { bytes: number })[] {
    const entries: (ManifestKey & { bytes: number; modifiedMs: number })[] = [];
    const unknownHarnesses = new Set<string>();
    for (const manifest of this.mirror.iterateTranscriptManifests()) {
      const { harness, path, rowKey, generations } = manifest;
      if (!findAdapter(harness)) {
        unknownHarnesses.add(harness);
      } else if (this.options.reindex || !this.isIndexed(manifest)) {
        const bytes = generations.reduce((sum, { contentBytes }) => sum + contentBytes, 0);
        entries.push({ harness, path, rowKey, bytes, modifiedMs: generations.at(-1)?.modifiedMs ?? 0 });
      }
    }
    if (unknownHarnesses.size > 0) {
      this.notes.push(createNotice("sync.unknownHarnesses", { machine: this.machine, names: [...unknownHarnesses] }));
    }
    return entries.sort((a, b) => a.modifiedMs - b.modifiedMs);
  }

  private async ingestTranscript(writer: Writer, manifest: TranscriptManifest): Promise<void> {
    const { context, machine, mirror: archive } = this;
    const { harness } = manifest;
    const path = getMirrorSourcePath(machine, manifest);
    const tempDirectory = getTempDirectory(context.environment);
    const [currentGeneration] = sortGenerationsForRestore(manifest);
    const problems: string[] = [];
    for (const generation of manifest.generations) {
      if (generation.compressedBytes === 0) continue;
      await ingestOfflineSource(writer, { harness, path, modifiedMs: generation.modifiedMs }, async (sink) => {
        const options = { archive, tempDirectory, generationOverrides: new Map([[manifest.path, generation]]) };
        const turnSink = generation === currentGeneration ? sink : createPlaceholderSink(sink);
        try {
          await readArchivedTranscript(options, manifest, createMachineSink(turnSink, machine));
          // The other machine may have read the project from a file that is not archived.
          for (const { id, identity, parent, project } of manifest.transcript.sessions) {
            sink.selectSession({ id, identity, parent, project, machine });
          }
        } catch (error) {
          if (getErrorCode(error).startsWith("SQLITE") || isUnwritableError(error)) throw error;
          problems.push(getErrorMessage(error));
        }
      });
    }
    for (const reason of problems)
      this.notes.push(createNotice("maintenance.archivedCopyUnreadable", { path, reason }));
    const version = findAdapter(harness)?.version ?? 0;
    const sourceId = getOrCreateSourceId(context.store, harness, path, version);
    setSourceVersion(context.store, sourceId, version);
    const fingerprint = this.computeFingerprint(manifest);
    saveReadResult(context.store, sourceId, { fingerprint, size: 0, problems, readFailed: false });
  }
}

/** A refresh then adds the turns to the full-text tables. After a kill, the pending task "pulled" resumes the work. */
export async function ingestMirrors(context: IndexContext, options: IngestOptions): Promise<Notice[]> {
  const { environment } = context;
  const notes: Notice[] = [];
  markPending(environment, "pulled");
  for (const machine of listMirroredMachines(environment)) {
    const ingester = new MirrorIngester(context, machine, options);
    await ingester.ingestChangedTranscripts();
    notes.push(...ingester.notes);
  }
  clearPending(environment, "pulled");
  return notes;
}
