/** Restores archived sessions to the paths from which their harness resumes them. It never opens the index. */
import { isChatExport } from "../adapters/chat-exports/index.ts";
import { listHarnessHomes } from "../adapters/profiles.ts";
import { findAdapter } from "../adapters/registry.ts";
import type { Adapter } from "../adapters/types.ts";
import type { Environment } from "../core/environment.ts";
import { loadExclusions } from "../core/exclusions.ts";
import { createNotice, NoticeError } from "../core/notice.ts";
import { getErrorMessage } from "../lib/errors.ts";
import { withLock } from "../lib/lock.ts";
import { FileRestorer, type RestoreResult } from "./file-restorer.ts";
import { Archive, type Manifest, type TranscriptManifest } from "./manifest.ts";
import {
  type ArchivedSessionEntry,
  findArchivedSession,
  listArchivedSessions,
  listWithSubagents,
  type SessionKey,
} from "./sessions.ts";
import { ArchiveWorkerPool } from "./worker-pool.ts";

/** More than there are workers, so that each has its next file queued. */
const MAX_CONCURRENT_FILES = 16;

type ManifestSelector = (manifests: TranscriptManifest[]) => TranscriptManifest[];

/** Returns the transcripts of `session`, its subagents, its ancestors, and the sessions that a fork depends on. */
function listResumeManifests(sessions: ArchivedSessionEntry[], session: SessionKey): TranscriptManifest[] {
  const harnessSessions = sessions.filter(({ harness }) => harness === session.harness);
  const sessionsById = Map.groupBy(harnessSessions, ({ id }) => id);
  const manifests = new Set(listWithSubagents(harnessSessions, [session]).map(({ manifest }) => manifest));
  // A Set also iterates over the entries that are added during the loop.
  for (const { transcript } of manifests) {
    const parentIds = transcript.sessions.flatMap(({ parent }) => parent ?? []);
    for (const requiredId of new Set([...parentIds, ...(transcript.dependencyIds ?? [])])) {
      for (const { manifest } of sessionsById.get(requiredId) ?? []) manifests.add(manifest);
    }
  }
  return [...manifests];
}

/** For a harness that moves or compresses its files: maps each canonical path to the file's current path. */
function mapCanonicalPaths(environment: Environment, adapter: Adapter): Map<string, string> {
  const getCanonicalPath = adapter.archive?.restoreHooks?.getCanonicalPath;
  if (!getCanonicalPath) return new Map();
  const sources = listHarnessHomes(environment, adapter).flatMap((home) =>
    adapter.transcripts.findSources({
      ...home,
      fullScan: false,
      listProjects: () => [],
      listKnownPaths: () => [],
      reportSkipped() {},
    }),
  );
  return new Map(sources.map(({ path }) => [getCanonicalPath(path), path]));
}

class HarnessRestorer {
  private readonly fileRestorer: FileRestorer;
  private readonly pathsByCanonicalPath: Map<string, string>;
  private readonly sidecarRestores = new Map<string, Promise<RestoreResult>>();

  constructor(
    private readonly archive: Archive,
    environment: Environment,
    private readonly adapter: Adapter,
    pool: ArchiveWorkerPool,
  ) {
    this.fileRestorer = new FileRestorer(archive, environment, adapter, pool);
    this.pathsByCanonicalPath = mapCanonicalPaths(environment, adapter);
  }

  async restoreTranscripts(manifests: TranscriptManifest[]): Promise<RestoreResult[]> {
    // Newest first, so that a file that was archived under two paths is restored to the later one.
    const sortedManifests = manifests.toSorted((a, b) => (b.copiedAtMs ?? 0) - (a.copiedAtMs ?? 0));
    const groups = Map.groupBy(sortedManifests, (manifest) => {
      const path = this.fileRestorer.getTargetPath(manifest);
      return this.getCanonicalPath(path) ?? path;
    }).values();
    const resultsByManifest = new Map<TranscriptManifest, RestoreResult[]>();
    // The loops share one iterator. The copies of one file form a group, and are restored in order.
    const restoreGroups = async (): Promise<void> => {
      for (const group of groups) {
        for (const manifest of group) resultsByManifest.set(manifest, await this.restoreTranscript(manifest));
      }
    };
    await Promise.all(Array.from({ length: MAX_CONCURRENT_FILES }, restoreGroups));
    return sortedManifests.flatMap((manifest) => resultsByManifest.get(manifest) ?? []);
  }

  private getCanonicalPath(path: string): string | undefined {
    return this.adapter.archive?.restoreHooks?.getCanonicalPath?.(path);
  }

  private async restoreTranscript(manifest: TranscriptManifest): Promise<RestoreResult[]> {
    const { adapter, fileRestorer } = this;
    const path = fileRestorer.getTargetPath(manifest);
    if (isChatExport(adapter.name)) {
      const note = createNotice("restore.importedChat", { copyPath: fileRestorer.findCopyPath(manifest) });
      return [{ path: manifest.path, state: "skipped", note }];
    }
    if (manifest.rowKey !== undefined) {
      const note = createNotice("restore.databaseRow", { copyPath: fileRestorer.findCopyPath(manifest) });
      return [{ path, state: "skipped", note }];
    }
    const hasTurns = manifest.transcript.sessions.some((session) => session.hasTurns);
    if (adapter.archive?.restoreHooks?.requiresTurns && !hasTurns) return [];
    const canonicalPath = this.getCanonicalPath(path);
    const currentPath = canonicalPath && this.pathsByCanonicalPath.get(canonicalPath);
    if (currentPath && currentPath !== path) return [];

    // Sidecars come first, so that the harness never reads the transcript without them.
    const sidecarResults = await this.restoreSidecars(manifest);
    const result = await this.tryRestoreFile(manifest);
    if (canonicalPath && result.state === "restored") this.pathsByCanonicalPath.set(canonicalPath, path);
    return [...sidecarResults, result];
  }

  /** Waits for a sidecar that another transcript shares, but omits its result. */
  private async restoreSidecars(manifest: TranscriptManifest): Promise<RestoreResult[]> {
    const results: RestoreResult[] = [];
    for (const sidecar of this.archive.listSidecarManifests(manifest)) {
      const earlierRestore = this.sidecarRestores.get(sidecar.path);
      const restore = earlierRestore ?? this.tryRestoreFile(sidecar);
      this.sidecarRestores.set(sidecar.path, restore);
      const result = await restore;
      if (!earlierRestore) results.push(result);
    }
    return results;
  }

  private async tryRestoreFile(manifest: Manifest): Promise<RestoreResult> {
    try {
      return await this.fileRestorer.restoreFile(manifest);
    } catch (error) {
      const note = createNotice("restore.failed", { reason: getErrorMessage(error) });
      return { path: manifest.path, state: "failed", note };
    }
  }
}

async function restoreSelectedUnlocked(
  environment: Environment,
  selectManifests: ManifestSelector,
): Promise<RestoreResult[]> {
  const archive = new Archive(environment);
  // A rule that was added by editing config.toml may not have been applied to the archive yet.
  const exclusions = loadExclusions(environment);
  const permittedManifests = archive
    .iterateTranscriptManifests()
    .filter(
      ({ harness, transcript }) => !transcript.sessions.some((session) => exclusions.isExcluded(harness, session)),
    );
  const manifests = Array.from(permittedManifests, (manifest) => {
    // A cursor can be most of a manifest's memory, and a restore does not use it.
    manifest.transcript.readState = undefined;
    return manifest;
  });
  const selectedManifests = selectManifests(manifests);
  const totalBytes = selectedManifests.reduce(
    (sum, { generations }) => sum + (generations.at(-1)?.contentBytes ?? 0),
    0,
  );
  using pool = new ArchiveWorkerPool(totalBytes);
  const harnessResults: RestoreResult[][] = [];
  for (const [harness, harnessManifests] of Map.groupBy(selectedManifests, (manifest) => manifest.harness)) {
    const adapter = findAdapter(harness);
    if (adapter) {
      const restorer = new HarnessRestorer(archive, environment, adapter, pool);
      harnessResults.push(await restorer.restoreTranscripts(harnessManifests));
    } else {
      const note = createNotice("restore.unknownHarness", { harness });
      harnessResults.push(harnessManifests.map(({ path }) => ({ path, state: "failed", note })));
    }
  }
  return harnessResults.flat();
}

/** Concurrent restores would share a temporary file. An archive on a read-only backup is read without the lock. */
function restoreSelected(environment: Environment, selectManifests: ManifestSelector): Promise<RestoreResult[]> {
  return withLock(environment.lockPaths.restore, { skipIfUnwritable: true }, () =>
    restoreSelectedUnlocked(environment, selectManifests),
  );
}

export function restoreAll(environment: Environment): Promise<RestoreResult[]> {
  return restoreSelected(environment, (manifests) => manifests.filter(({ harness }) => !isChatExport(harness)));
}

/** Restores every file that resuming the session requires. The result is empty if the session is not archived. */
export function restoreSession(
  environment: Environment,
  { harness, nativeId, identity }: { harness: string; nativeId: string; identity?: string },
): Promise<RestoreResult[]> {
  return restoreSelected(environment, (manifests) =>
    listResumeManifests(listArchivedSessions(manifests), { harness, id: nativeId, identity }),
  );
}

export function restoreByRef(environment: Environment, input: string): Promise<RestoreResult[]> {
  return restoreSelected(environment, (manifests) => {
    const sessions = listArchivedSessions(manifests);
    const session = findArchivedSession(environment, sessions, input);
    if (!session) throw new NoticeError(createNotice("restore.unknownSession", { input }));
    return listResumeManifests(sessions, session);
  });
}
