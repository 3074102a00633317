/** The file names and paths that both discovery and parsing use. */

import { join } from "node:path";
import { listSubdirectories } from "../../readers/session-directories.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { DiscoveryContext, Source } from "../../types.ts";

export const isJsonFile = (name: string): boolean => name.endsWith(".json");

export function findSessionFiles(discovery: DiscoveryContext, dataDirectory: string): Source[] {
  const paths = walkFiles(discovery, join(dataDirectory, "storage", "session"), {
    maxDepth: 1,
    includeFile: (name, depth) => depth === 1 && isJsonFile(name),
  });
  // Before 0.6, each project had its own storage directory.
  const perProjectPaths = listSubdirectories(discovery, join(dataDirectory, "project")).flatMap((directory) =>
    walkFiles(discovery, join(directory, "storage", "session", "info"), { maxDepth: 0, includeFile: isJsonFile }),
  );
  return [...paths, ...perProjectPaths].map((path) => ({ path }));
}
