/** Reports which paths have changed, and refuses to watch a path for which a change could go unreported. */
import { lstatSync, readFileSync, statfsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import {
  IN_ATTRIB,
  IN_CREATE,
  IN_DELETE,
  IN_MODIFY,
  IN_MOVE,
  IN_MOVE_SELF,
  IN_ONESHOT,
  IN_Q_OVERFLOW,
  Inotify,
} from "./inotify.ts";
import { logDebug } from "./log.ts";

const DIRECTORY_MASK = IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF;
/**
 * Each file has its own watch, since its directory's misses a write through a hard link. One event is enough, and
 * keeps a busy file from filling the queue.
 */
const FILE_MASK = IN_MODIFY | IN_ATTRIB | IN_MOVE_SELF | IN_ONESHOT;
/** All of the user's programs share the limit, including other instances of this one. */
const WATCH_LIMIT_FRACTION = 1 / 8;

/** `statfs` types on which every change passes through this kernel's VFS, unlike network, FUSE and overlay mounts. */
const LOCAL_FILE_SYSTEMS = new Set(
  Object.values({ ext4: 0xef53, xfs: 0x58465342, btrfs: 0x9123683e, f2fs: 0xf2f52010, tmpfs: 0x01021994 }),
);

/** A mount changes what a path names, without an event. */
const readMountTable = (): string => readFileSync("/proc/self/mounts", "latin1");
const readWatchLimit = (): number => Number(readFileSync("/proc/sys/fs/inotify/max_user_watches", "latin1"));

interface Watch {
  descriptor: number;
  isDirectory: boolean;
}

export class PathWatcher {
  private readonly mountTable = readMountTable();
  private readonly maxWatchCount = readWatchLimit() * WATCH_LIMIT_FRACTION;
  private readonly inotify = new Inotify();
  /** Null for a path that cannot be watched. */
  private readonly watchesByPath = new Map<string, Watch | null>();
  private readonly pathsByDescriptor = new Map<number, string>();
  private readonly isLocalByDevice = new Map<number, boolean>();

  /** Returns whether the next change of the file or directory listing at `path` will be reported. Call before reading it. */
  watchPath(path: string): boolean {
    const knownWatch = this.watchesByPath.get(path);
    if (knownWatch !== undefined) return knownWatch !== null;
    if (this.pathsByDescriptor.size >= this.maxWatchCount) return false;
    // Renaming any ancestor changes what `path` names.
    const parent = dirname(path);
    if (parent !== path && !this.watchPath(parent)) return false;
    const watch = this.addWatch(path) ?? null;
    this.watchesByPath.set(path, watch);
    if (watch) this.pathsByDescriptor.set(watch.descriptor, path);
    return watch !== null;
  }

  /** Returns the paths changed since the last call, or undefined if any path may have changed: then close this watcher. */
  takeChangedPaths(): Set<string> | undefined {
    if (readMountTable() !== this.mountTable) return undefined;
    const changedPaths = new Set<string>();
    for (const { watchDescriptor, mask, name } of this.inotify.readEvents()) {
      if (mask & IN_Q_OVERFLOW) return undefined;
      const watchedPath = this.pathsByDescriptor.get(watchDescriptor);
      if (watchedPath === undefined) continue;
      const path = join(watchedPath, name);
      if (this.watchesByPath.get(path)?.isDirectory) return undefined;
      this.removeWatch(path);
      changedPaths.add(watchedPath).add(path);
    }
    return changedPaths;
  }

  close(): void {
    this.inotify.close();
  }

  private addWatch(path: string): Watch | undefined {
    try {
      const stats = lstatSync(path);
      // Events name canonical paths only.
      if (stats.isSymbolicLink() || resolve(path) !== path) return undefined;
      const isLocal = (): boolean => LOCAL_FILE_SYSTEMS.has(statfsSync(path).type >>> 0);
      if (!this.isLocalByDevice.getOrInsertComputed(stats.dev, isLocal)) return undefined;
      const isDirectory = stats.isDirectory();
      const descriptor = this.inotify.addWatch(path, isDirectory ? DIRECTORY_MASK : FILE_MASK);
      // A second path to one inode gets the first path's descriptor.
      return descriptor === undefined || this.pathsByDescriptor.has(descriptor)
        ? undefined
        : { descriptor, isDirectory };
    } catch (error) {
      logDebug(`cannot watch ${path}`, error);
      return undefined;
    }
  }

  private removeWatch(path: string): void {
    const watch = this.watchesByPath.get(path);
    this.watchesByPath.delete(path);
    if (!watch) return;
    this.pathsByDescriptor.delete(watch.descriptor);
    this.inotify.removeWatch(watch.descriptor);
  }
}
