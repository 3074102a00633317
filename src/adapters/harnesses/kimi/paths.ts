/** The file names and paths that both discovery and parsing use. */
import { basename, dirname, join, sep } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { DiscoveryContext, Source } from "../../types.ts";

export const CONTEXT_FILE = "context.jsonl";
export const ROTATED_FILE = /^(.+)_(\d+)\.jsonl$/;

export function getLegacySessionsDirectory(home: Home): string {
  return join(home.env.KIMI_SHARE_DIR || join(home.directory, ".kimi"), "sessions");
}

export const isSubagentFile = (path: string): boolean => basename(dirname(dirname(path))) === "subagents";
export const getStatePath = (path: string): string => join(dirname(path), "state.json");

/** Finds `<md5>/<uuid>.jsonl`, `<md5>/<uuid>/context.jsonl` and `<md5>/<uuid>/subagents/<id>/context.jsonl`. */
export function findLegacySources(discovery: DiscoveryContext): Source[] {
  const paths = walkFiles(discovery, getLegacySessionsDirectory(discovery), {
    maxDepth: 4,
    includeDirectory: (name, depth) => depth !== 2 || name === "subagents",
    includeFile: (name, depth) =>
      depth === 1 ? name.endsWith(".jsonl") && !ROTATED_FILE.test(name) : depth > 1 && name === CONTEXT_FILE,
  });
  return paths.map((path) =>
    path.endsWith(CONTEXT_FILE) && !isSubagentFile(path) ? { path, watchedSidecars: [getStatePath(path)] } : { path },
  );
}

export const WIRE_FILE = "wire.jsonl";

export const isMainAgentLog = (path: string): boolean => path.endsWith(`${sep}main${sep}${WIRE_FILE}`);
