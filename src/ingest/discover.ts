/** Lists and fingerprints every source. This runs on every search, at one `stat` for each file. */

import { lstatSync, readlinkSync, statSync } from "node:fs";
import { createPresenceCheck } from "../adapters/presence.ts";
import { listHarnessHomes, rememberCurrentProfile } from "../adapters/profiles.ts";
import { ADAPTERS } from "../adapters/registry.ts";
import type { Adapter, DiscoveryContext, Source } from "../adapters/types.ts";
import { hasGlobSyntax, readConfig } from "../core/config.ts";
import { type Environment, expandHome, type Home } from "../core/environment.ts";
import { parseRemotePath } from "../core/machine.ts";
import { DirectoryCache } from "../lib/directory-cache.ts";
import { getErrorCode, getErrorMessage } from "../lib/errors.ts";
import { getNumericFileFingerprint } from "../lib/fs.ts";
import type { Store } from "../store/database.ts";
import { listProjects } from "../store/sessions.ts";
import { listSourcePaths } from "../store/sources.ts";
import type { DiscoveryCache } from "./discovery-cache.ts";

export interface SourceFile {
  adapter: Adapter;
  source: Source;
  /** Covers the path, the metadata, and the file and its watched sidecars. */
  fingerprint: number;
  size: number;
  modified: number;
}

export interface DiscoveryResult {
  sourceFiles: SourceFile[];
  /** Printed by `--where --json`. */
  skipped: { harness: string; path: string; reason: string }[];
  /** Adapters that used the list of projects, and so may find more sources once new sessions are read. */
  projectDependentAdapters: Adapter[];
}

const NO_THROW_IF_MISSING = { throwIfNoEntry: false } as const;

/** Returns undefined if the file was deleted after it was listed. Throws if it is not a readable regular file. */
function statSource(adapter: Adapter, source: Source): SourceFile | undefined {
  const { path, metadata, watchedSidecars } = source;
  const stats = statSync(path, NO_THROW_IF_MISSING);
  if (!stats) {
    if (lstatSync(path, NO_THROW_IF_MISSING)) throw new Error(`broken symbolic link (target: ${readlinkSync(path)})`);
    return undefined;
  }
  if (!stats.isFile()) throw new Error("not a regular file");
  let fingerprint = Bun.hash.xxHash32(metadata ? path + metadata : path) * 2 ** 20 + getNumericFileFingerprint(stats);
  let modified = stats.mtimeMs;
  if (watchedSidecars) {
    for (const sidecarPath of watchedSidecars) {
      const sidecarStats = statSync(sidecarPath, NO_THROW_IF_MISSING);
      // Reading a database can create an empty WAL file, which is not a change.
      if (!sidecarStats || sidecarStats.size === 0) continue;
      fingerprint = (fingerprint + getNumericFileFingerprint(sidecarStats)) % 2 ** 52;
      modified = Math.max(modified, sidecarStats.mtimeMs);
    }
  }
  return { adapter, source, fingerprint, size: stats.size, modified };
}

/** Some harnesses record only a hash of the project path, which a rule can match only if the adapter knows the path. */
function listExcludedDirectories({ configPath, home }: Environment): string[] {
  const patterns = readConfig(configPath)?.exclude ?? [];
  return patterns.filter((pattern) => !hasGlobSyntax(pattern)).map((pattern) => expandHome(pattern, home.directory));
}

class SourceDiscovery {
  readonly result: DiscoveryResult = { sourceFiles: [], skipped: [], projectDependentAdapters: [] };
  private projects?: string[];
  private readonly presenceChecks = new Map<Home, (adapter: Adapter) => boolean>();

  constructor(
    private readonly store: Store,
    private readonly environment: Environment,
    private readonly fullScan: boolean,
    private readonly directoryCache: DirectoryCache | undefined,
    private readonly discoveryCache: DiscoveryCache | undefined,
  ) {}

  addSourceFiles(adapter: Adapter): void {
    const homes = listHarnessHomes(this.environment, adapter);
    const seenPaths = homes.length > 1 ? new Set<string>() : undefined;
    for (const home of homes) {
      if (!this.fullScan && !this.mayBePresent(adapter, home)) continue;
      for (const source of this.findSources(adapter, home)) {
        if (seenPaths?.has(source.path)) continue;
        seenPaths?.add(source.path);
        try {
          const sourceFile = this.discoveryCache
            ? this.discoveryCache.getSourceFile(adapter, source, statSource)
            : statSource(adapter, source);
          if (sourceFile) this.result.sourceFiles.push(sourceFile);
        } catch (error) {
          this.reportSkipped(adapter, source.path, getErrorMessage(error));
        }
      }
    }
  }

  private mayBePresent(adapter: Adapter, home: Home): boolean {
    const checkPresence = this.presenceChecks.get(home) ?? createPresenceCheck(home);
    this.presenceChecks.set(home, checkPresence);
    return checkPresence(adapter);
  }

  private findSources(adapter: Adapter, home: Home): Source[] {
    const context: DiscoveryContext = {
      ...home,
      fullScan: this.fullScan,
      directoryCache: this.directoryCache,
      walkCache: this.discoveryCache,
      reportSkipped: (path, reason) => this.reportSkipped(adapter, path, reason),
      listKnownPaths: () => listSourcePaths(this.store, adapter.name).filter((path) => !parseRemotePath(path)),
      listProjects: () => this.listProjectsForAdapter(adapter),
    };
    try {
      const sources = adapter.transcripts.findSources(context);
      if (sources.length > 0 && home === this.environment.home)
        rememberCurrentProfile(this.environment, adapter, context);
      return sources;
    } catch (error) {
      // The context's callbacks query the index, whose corruption must trigger recovery.
      if (getErrorCode(error).startsWith("SQLITE_CORRUPT")) throw error;
      const [directory = home.directory] = adapter.transcripts.getTranscriptDirectories(home);
      this.reportSkipped(adapter, directory, getErrorMessage(error));
      return [];
    }
  }

  private listProjectsForAdapter(adapter: Adapter): string[] {
    const { projectDependentAdapters } = this.result;
    if (!projectDependentAdapters.includes(adapter)) projectDependentAdapters.push(adapter);
    this.projects ??= [
      ...new Set([this.environment.cwd, ...listProjects(this.store), ...listExcludedDirectories(this.environment)]),
    ];
    return this.projects;
  }

  private reportSkipped({ name }: Adapter, path: string, reason: string): void {
    this.result.skipped.push({ harness: name, path, reason });
  }
}

/** hark's own directory holds a SQLite database in WAL mode, so its device is a local one. */
function openDirectoryCache({ dataDirectory, home }: Environment): DirectoryCache | undefined {
  // On Windows, a directory's times are not updated on every file system, and its inode number may not be exact.
  const stats = home.platform === "win32" ? undefined : statSync(dataDirectory, NO_THROW_IF_MISSING);
  return stats && new DirectoryCache(`${dataDirectory}/directories.cache`, stats.dev);
}

/** With `fullScan`, adapters also search the locations that are too slow to search on every call. */
export function discoverSources(
  store: Store,
  environment: Environment,
  fullScan: boolean,
  adapters: Adapter[] = ADAPTERS,
  discoveryCache?: DiscoveryCache,
): DiscoveryResult {
  discoveryCache?.evictChangedPaths();
  // Saving drops the listings that were not used, so a discovery for some adapters only has no cache.
  const directoryCache = fullScan || adapters !== ADAPTERS ? undefined : openDirectoryCache(environment);
  // The copy evaluates `homes` once, instead of reading config.toml for each adapter.
  const discovery = new SourceDiscovery(store, { ...environment }, fullScan, directoryCache, discoveryCache);
  for (const adapter of adapters) discovery.addSourceFiles(adapter);
  directoryCache?.save();
  return discovery.result;
}
