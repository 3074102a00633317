/** Brings the archive up to date with the sources on disk, oldest first, since harnesses delete those first. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Adapter, Source } from "../adapters/types.ts";
import type { Environment } from "../core/environment.ts";
import { loadExclusions } from "../core/exclusions.ts";
import type { ProgressCallback } from "../core/progress.ts";
import { getErrorCode, getErrorMessage } from "../lib/errors.ts";
import { readOptionalText, tryParseJson } from "../lib/json.ts";
import { withLock } from "../lib/lock.ts";
import { Archiver, type ArchiverOptions } from "./archiver.ts";
import { isOutOfSpaceError } from "./disk-space.ts";
import { Archive } from "./manifest.ts";
import { MemberPrefetcher, type PrefetchFile } from "./member-prefetcher.ts";
import { removeStaleTempDirectories } from "./replay.ts";
import { fingerprintWithCopies } from "./scan-cache.ts";
import { getArchiveSelection } from "./selection.ts";
import { ArchiveWorkerPool } from "./worker-pool.ts";

/** A discovered source. `fingerprint` changes whenever the source does. */
export interface ArchiveCandidate {
  adapter: Adapter;
  source: Source;
  fingerprint: number;
  size: number;
  modified: number;
}

export interface ArchiveStats {
  /** Files that were copied or extended, and the uncompressed bytes that were added. */
  files: number;
  bytes: number;
  /** One message for each source that could not be copied. */
  failures: string[];
}

type ArchiveSourcesOptions = ArchiverOptions & { progress?: ProgressCallback };

/** A cache of the fingerprints of fully archived sources, which saves reading their manifests. */
const FINGERPRINT_CACHE_FILE_NAME = "stamps.json";
/** The same for a full scan. Its fingerprints cover the archived files too. */
const SCAN_CACHE_FILE_NAME = "scanned.json";

export function withArchiveLock<Result>(
  environment: Environment,
  callback: () => Result | Promise<Result>,
): Promise<Result> {
  return withLock(environment.lockPaths.archive, {}, callback);
}

/** Makes the next pass examine every source. The caller holds the archive lock. */
export function clearFingerprintCache({ archiveDirectory }: Environment): void {
  for (const fileName of [FINGERPRINT_CACHE_FILE_NAME, SCAN_CACHE_FILE_NAME]) {
    rmSync(join(archiveDirectory, fileName), { force: true });
  }
}

function readFingerprintCache(cachePath: string): Set<unknown> {
  const fingerprints = tryParseJson(readOptionalText(cachePath));
  return new Set(Array.isArray(fingerprints) ? fingerprints : []);
}

/** Returns the fingerprints of the candidates that need no examination. */
function loadArchivedFingerprints(
  archive: Archive,
  candidates: ArchiveCandidate[],
  options: ArchiverOptions,
): Set<unknown> {
  if (!options.fullScan) return readFingerprintCache(join(archive.directory, FINGERPRINT_CACHE_FILE_NAME));
  const scanCache = readFingerprintCache(join(archive.directory, SCAN_CACHE_FILE_NAME));
  if (options.verifyCopies || scanCache.size === 0) return new Set();
  const unchangedEntries = fingerprintWithCopies(archive, candidates)
    .entries()
    .filter(([, value]) => scanCache.has(value));
  return new Set(unchangedEntries.map(([{ fingerprint }]) => fingerprint));
}

/** Predicts that a file is new or has only grown. A database is archived by rows, so none of its bytes is prefetched. */
function toPrefetchFile(archive: Archive, { adapter, source, size }: ArchiveCandidate): PrefetchFile {
  const { path } = source;
  const getStartOffset = (): number => {
    if (adapter.transcripts.getDatabaseFormat?.(source)) return size;
    return archive.findManifest({ harness: adapter.name, path })?.generations.at(-1)?.contentBytes ?? 0;
  };
  return { path, size, getStartOffset };
}

async function archiveChangedSources(
  environment: Environment,
  candidates: ArchiveCandidate[],
  options: ArchiveSourcesOptions,
): Promise<ArchiveStats> {
  const archive = new Archive(environment);
  const archivedFingerprints = loadArchivedFingerprints(archive, candidates, options);
  const changedSources = candidates
    .filter(({ fingerprint }) => !archivedFingerprints.has(fingerprint))
    .sort((a, b) => a.modified - b.modified);
  const totalBytes = changedSources.reduce((sum, { size }) => sum + size, 0);
  const exclusions = loadExclusions(environment);
  using pool = new ArchiveWorkerPool(totalBytes);
  const prefetchFiles =
    pool.maxWorkerCount > 0 ? changedSources.map((candidate) => toPrefetchFile(archive, candidate)) : [];
  const prefetcher = new MemberPrefetcher(pool, prefetchFiles);
  const archiver = new Archiver(archive, environment, exclusions, options, prefetcher);
  const failures: string[] = [];
  let processedBytes = 0;
  await archive.withStaging(async () => {
    for (const { adapter, source, fingerprint, size } of changedSources) {
      try {
        await archiver.archiveSource(adapter, source);
        archivedFingerprints.add(fingerprint);
      } catch (error) {
        if (isOutOfSpaceError(error)) throw error;
        // ENOENT: the harness deleted the file after discovery.
        if (getErrorCode(error) !== "ENOENT")
          failures.push(`${source.path} was not archived: ${getErrorMessage(error)}`);
      }
      await prefetcher.finishFile();
      processedBytes += size;
      options.progress?.("archiving", processedBytes, totalBytes);
    }
  });
  if (changedSources.length > 0) {
    const archivedSources = candidates.filter(({ fingerprint }) => archivedFingerprints.has(fingerprint));
    archive.writeJson(
      join(archive.directory, FINGERPRINT_CACHE_FILE_NAME),
      archivedSources.map(({ fingerprint }) => fingerprint),
    );
    if (options.fullScan) {
      archive.writeJson(join(archive.directory, SCAN_CACHE_FILE_NAME), [
        ...fingerprintWithCopies(archive, archivedSources).values(),
      ]);
    }
  }
  return { files: archiver.copiedFileCount, bytes: archiver.copiedByteCount, failures };
}

/** Throws LowDiskSpaceError when free space reaches the reserve. A later call resumes where this one stopped. */
export async function archiveSources(
  environment: Environment,
  candidates: ArchiveCandidate[],
  options: ArchiveSourcesOptions,
): Promise<ArchiveStats> {
  const selection = getArchiveSelection(environment);
  const selectedSources = candidates.filter(
    ({ adapter, source }) => selection.includes(adapter.name) && !source.isPromptLog,
  );
  removeStaleTempDirectories(environment);
  if (selectedSources.length === 0) return { files: 0, bytes: 0, failures: [] };
  return withArchiveLock(environment, () => archiveChangedSources(environment, selectedSources, options));
}
