/** Lists directories. It runs on every invocation, so it concatenates paths itself and stats only symbolic links. */
import { type Dirent, existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { sep } from "node:path";
import { type DirectoryEntry, readDirectoryEntries } from "../../lib/directory-cache.ts";
import { getErrorCode } from "../../lib/errors.ts";
import type { DiscoveryContext, Source } from "../types.ts";

type WalkContext = Pick<DiscoveryContext, "reportSkipped" | "directoryCache" | "walkCache">;

export interface WalkOptions {
  /** The number of directory levels below the root to enter. */
  maxDepth: number;
  /** `depth` is 0 for a file in the root. */
  includeFile(name: string, depth: number): boolean;
  /** Whether to enter a directory. Default: true. */
  includeDirectory?(name: string, depth: number): boolean;
}

/** Returns no entries for a missing or unreadable directory, and reports an unreadable one. */
function tryListDirectory<Entry>(context: WalkContext, directory: string, listEntries: () => Entry[]): Entry[] {
  try {
    return listEntries();
  } catch (error) {
    const code = getErrorCode(error);
    if (code !== "ENOENT" && code !== "ENOTDIR")
      context.reportSkipped(directory, `cannot list the directory (${code})`);
    return [];
  }
}

export function listDirectoryEntries(context: WalkContext, directory: string): Dirent[] {
  return tryListDirectory(context, directory, () => readdirSync(directory, { withFileTypes: true }));
}

/** A root is never cached: its entries are often named after projects, which may be excluded. */
function listWalkEntries(context: WalkContext, directory: string, depth: number): DirectoryEntry[] {
  const cache = depth > 0 ? context.directoryCache : undefined;
  return tryListDirectory(
    context,
    directory,
    () => context.walkCache?.listEntries(directory) ?? cache?.listEntries(directory) ?? readDirectoryEntries(directory),
  );
}

function collectFiles(context: WalkContext, root: string, options: WalkOptions): string[] {
  const paths: string[] = [];
  const visitedTargets = new Set<string>();

  const tryFollowLink = (link: string, directory: string): boolean => {
    const target = realpathSync(link);
    const isVisited = visitedTargets.has(target) || (realpathSync(directory) + sep).startsWith(target + sep);
    if (isVisited) context.reportSkipped(link, `symbolic link cycle or duplicate: ${target} was already visited`);
    visitedTargets.add(target);
    return !isVisited;
  };

  const visitDirectory = (directory: string, depth: number): void => {
    for (const { name, type } of listWalkEntries(context, directory, depth)) {
      const path = directory + sep + name;
      const isLink = type === "link";
      const isBrokenLink = isLink && !existsSync(path);
      const isDirectory = isLink ? !isBrokenLink && statSync(path).isDirectory() : type === "directory";
      if (isDirectory) {
        const isIncluded = depth < options.maxDepth && options.includeDirectory?.(name, depth) !== false;
        if (isIncluded && (!isLink || tryFollowLink(path, directory))) visitDirectory(path, depth + 1);
      } else if (options.includeFile(name, depth)) paths.push(path);
      else if (isBrokenLink) context.reportSkipped(path, "broken symbolic link");
    }
  };

  visitDirectory(root, 0);
  return paths;
}

/** Returns the paths of the included files below `root`. FIFOs and broken links are among them; ingest reports those. */
export function walkFiles(context: WalkContext, root: string, options: WalkOptions): string[] {
  // Most harnesses are not installed, and a thrown error costs far more than this check.
  if (!existsSync(root)) return [];
  const walk = (): string[] => collectFiles(context, root, options);
  return context.walkCache?.memoizeWalk(root, options, walk) ?? walk();
}

/** Returns the source for the input history at `path`, or none if the file is missing. */
export function findPromptLog(path: string, metadata?: string): Source[] {
  return existsSync(path) ? [{ path, metadata, isPromptLog: true }] : [];
}
