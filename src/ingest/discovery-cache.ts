/**
 * Lets a long-lived process skip the directory listings and `stat` calls whose results cannot have changed. Adapters
 * still look for their directories in every discovery, and whatever cannot be watched is read again each time.
 */
import type { Adapter, Source, WalkCache } from "../adapters/types.ts";
import { type DirectoryEntry, readDirectoryEntries } from "../lib/directory-cache.ts";
import { logDebug } from "../lib/log.ts";
import { PathWatcher } from "../lib/path-watcher.ts";
import type { SourceFile } from "./discover.ts";

function openWatcher(): PathWatcher | undefined {
  // FSEvents and ReadDirectoryChangesW report a write after a delay that has no bound.
  if (process.platform !== "linux") return undefined;
  try {
    return new PathWatcher();
  } catch (error) {
    logDebug("cannot watch transcripts", error);
    return undefined;
  }
}

export class DiscoveryCache implements WalkCache {
  private watcher?: PathWatcher;
  private readonly sourceFilesByPath = new Map<string, SourceFile>();
  private readonly entriesByDirectory = new Map<string, DirectoryEntry[]>();
  private walksByOptions = new WeakMap<object, Map<string, string[]>>();
  /** Whether the current walk has depended on cached listings only. */
  private isWalkCacheable = false;

  /** Call before each discovery. */
  evictChangedPaths(): void {
    const changedPaths = this.watcher?.takeChangedPaths();
    if (!changedPaths) this.restartWatcher();
    for (const path of changedPaths ?? []) {
      this.sourceFilesByPath.delete(path);
      if (this.entriesByDirectory.delete(path)) this.walksByOptions = new WeakMap();
    }
  }

  getSourceFile(
    adapter: Adapter,
    source: Source,
    statSource: (adapter: Adapter, source: Source) => SourceFile | undefined,
  ): SourceFile | undefined {
    // A sidecar may not exist yet, and a database may be written through a memory mapping, which raises no event.
    if (source.watchedSidecars) return statSource(adapter, source);
    const cachedFile = this.sourceFilesByPath.get(source.path);
    if (cachedFile?.adapter === adapter && cachedFile.source.metadata === source.metadata) return cachedFile;
    const isWatched = this.watcher?.watchPath(source.path);
    const sourceFile = statSource(adapter, source);
    if (isWatched && sourceFile) this.sourceFilesByPath.set(source.path, sourceFile);
    return sourceFile;
  }

  listEntries(directory: string): DirectoryEntry[] | undefined {
    const wasWalkCacheable = this.isWalkCacheable;
    this.isWalkCacheable = false;
    if (!this.watcher?.watchPath(directory)) return undefined;
    const entries = this.entriesByDirectory.getOrInsertComputed(directory, readDirectoryEntries);
    // The target of a symbolic link is not watched.
    this.isWalkCacheable = wasWalkCacheable && entries.every(({ type }) => type !== "link");
    return entries;
  }

  memoizeWalk(root: string, options: object, walk: () => string[]): string[] {
    const pathsByRoot = this.walksByOptions.getOrInsertComputed(options, () => new Map());
    let paths = pathsByRoot.get(root);
    if (!paths) {
      this.isWalkCacheable = true;
      paths = walk();
      if (this.isWalkCacheable) pathsByRoot.set(root, paths);
    }
    // The caller may modify the array.
    return paths.slice();
  }

  private restartWatcher(): void {
    this.watcher?.close();
    this.watcher = openWatcher();
    this.sourceFilesByPath.clear();
    this.entriesByDirectory.clear();
    this.walksByOptions = new WeakMap();
  }
}
