/**
 * Reads again the sources that an older adapter version read, which after a migration is all of them. Their
 * fingerprints stay valid meanwhile and the index lock is held briefly, so searches neither wait nor report a backlog.
 */
import { ALL_ADAPTERS } from "../adapters/registry.ts";
import { Archive, isTranscriptManifest, type ManifestKey } from "../archive/manifest.ts";
import type { Notice } from "../core/notice.ts";
import type { ProgressCallback } from "../core/progress.ts";
import { discoverSources, type SourceFile } from "../ingest/discover.ts";
import { ingestSources } from "../ingest/ingest-sources.ts";
import { groupInReadOrder } from "../ingest/source-queue.ts";
import { withWriter } from "../ingest/with-writer.ts";
import { writeInSlices } from "../ingest/write-slices.ts";
import type { IndexContext } from "../store/context.ts";
import type { Store } from "../store/database.ts";
import { listOutdatedSources, markForReingest, setSourceVersion } from "../store/sources.ts";
import { catchArchiveError } from "./refresh-from-archive.ts";
import { reingestTranscript } from "./reingest.ts";

interface OutdatedSource {
  id: number;
  currentVersion: number;
}

const getSourceKey = (harness: string, path: string): string => `${harness}\0${path}`;

function loadOutdatedSources(store: Store): Map<string, OutdatedSource> {
  const sourcesByKey = new Map<string, OutdatedSource>();
  for (const { name: harness, version: currentVersion } of ALL_ADAPTERS) {
    for (const { id, path } of listOutdatedSources(store, harness, currentVersion)) {
      sourcesByKey.set(getSourceKey(harness, path), { id, currentVersion });
    }
  }
  return sourcesByKey;
}

async function reingestFromArchive(
  context: IndexContext,
  outdatedSources: Map<string, OutdatedSource>,
): Promise<Notice[]> {
  const archive = new Archive(context.environment);
  const entries: (ManifestKey & { bytes: number })[] = [];
  for (const { harness, path, rowKey, generations } of archive.iterateTranscriptManifests()) {
    if (!outdatedSources.has(getSourceKey(harness, path))) continue;
    entries.push({
      harness,
      path,
      rowKey,
      bytes: generations.reduce((sum, { contentBytes }) => sum + contentBytes, 0),
    });
  }
  const notes: Notice[] = [];
  const reingestSlice = (slice: ManifestKey[]): Promise<void> =>
    withWriter(context, async (writer) => {
      for (const key of slice) {
        const manifest = archive.findManifest(key);
        if (manifest && isTranscriptManifest(manifest))
          notes.push(...(await reingestTranscript(context, archive, writer, manifest)));
      }
    });
  await writeInSlices(context.store, entries, ({ bytes }) => bytes, reingestSlice);
  return notes;
}

async function reingestFromDisk(
  context: IndexContext,
  outdatedSources: Map<string, OutdatedSource>,
  progress: ProgressCallback | undefined,
): Promise<void> {
  const { store, environment } = context;
  const findOutdatedSource = ({ adapter, source }: SourceFile): OutdatedSource | undefined =>
    outdatedSources.get(getSourceKey(adapter.name, source.path));
  const groups = groupInReadOrder(discoverSources(store, environment, true).sourceFiles.filter(findOutdatedSource));
  const getGroupBytes = (group: SourceFile[]): number => group.reduce((sum, { size }) => sum + size, 0);
  await writeInSlices(store, groups, getGroupBytes, async (slice, completedCount) => {
    progress?.("upgrading the index", completedCount, groups.length);
    const { completedSources } = await ingestSources(context, slice.flat(), { partitions: [], fullScan: true });
    // A read that saves no cursor records no version.
    store.withTransaction(() => {
      for (const sourceFile of completedSources) {
        const { id, currentVersion } = findOutdatedSource(sourceFile) as OutdatedSource;
        setSourceVersion(store, id, currentVersion);
      }
    });
  });
}

/** Progress is recorded in each source's row, so the next maintenance pass resumes after a kill. */
export async function upgradeOutdatedSources(context: IndexContext, progress?: ProgressCallback): Promise<Notice[]> {
  const { store } = context;
  const outdatedSources = loadOutdatedSources(store);
  if (outdatedSources.size === 0 || !store.isWritable) return [];
  // The archive goes first: a source's version, once current, no longer shows that its archived copies are outdated.
  const notes = await catchArchiveError(() => reingestFromArchive(context, outdatedSources));
  await reingestFromDisk(context, outdatedSources, progress);
  if (notes.length > 0) return notes;
  // The remaining sources are deleted or locked. Without a fingerprint, each is read as soon as it can be.
  await store.withWriteLock(() =>
    store.withTransaction(() => {
      for (const { id, currentVersion } of loadOutdatedSources(store).values())
        markForReingest(store, id, currentVersion);
    }),
  );
  return [];
}
