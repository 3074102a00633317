/** Finds transcripts that have a fixed name in a directory per session. */
import { existsSync } from "node:fs";
import { sep } from "node:path";
import type { DiscoveryContext } from "../types.ts";
import { listDirectoryEntries, walkFiles } from "./walk.ts";

/** Includes symbolic links, without checking that they point to directories. */
export function listSubdirectories(context: DiscoveryContext, parent: string): string[] {
  if (!existsSync(parent)) return [];
  return listDirectoryEntries(context, parent)
    .filter((entry) => entry.isDirectory() || entry.isSymbolicLink())
    .map((entry) => parent + sep + entry.name);
}

/** Returns every `<parent>/<subdirectory>/<fileName>`. One existence check is much cheaper than a directory listing. */
export function findFileInSubdirectories(context: DiscoveryContext, parent: string, fileName: string): string[] {
  return listSubdirectories(context, parent).flatMap((directory) => {
    const path = directory + sep + fileName;
    if (existsSync(path)) return path;
    // A listing distinguishes a directory without a transcript from an unreadable one.
    return walkFiles(context, directory, { maxDepth: 0, includeFile: (name) => name === fileName });
  });
}
