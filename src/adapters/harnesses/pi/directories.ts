/** The session directories of pi and OmO. They can share one and write the same format, so each gets a single owner. */
import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { asText, readOptionalJson } from "../../../lib/json.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { DiscoveryContext, Source } from "../../types.ts";

const MAX_SESSION_DEPTH = 4;

/** Expands a leading `~` as both harnesses do, and returns the distinct absolute `paths`. */
function listAbsolutePaths(home: Home, paths: (string | undefined)[]): string[] {
  const expandedPaths = paths.flatMap((path) => path?.replace(/^~(?=$|[/\\])/, () => home.directory) ?? []);
  return [...new Set(expandedPaths.filter((path) => isAbsolute(path)))];
}

export function listPiAgentDirectories(home: Home): string[] {
  return listAbsolutePaths(home, [home.env.PI_CODING_AGENT_DIR, join(home.directory, ".pi", "agent")]);
}

export function listOmoAgentDirectories(home: Home): string[] {
  const defaults = [".omo", ".senpi"].map((name) => join(home.directory, name, "agent"));
  return listAbsolutePaths(home, [home.env.OMO_CODING_AGENT_DIR, home.env.SENPI_CODING_AGENT_DIR, ...defaults]);
}

/** Returns the default session directory of `agentDirectory`, and the one in its settings, if any. */
function listAgentSessionDirectories(agentDirectory: string): (string | undefined)[] {
  const settingsPath = join(agentDirectory, "settings.json");
  const customDirectory = existsSync(settingsPath) ? asText(readOptionalJson(settingsPath).sessionDir) : undefined;
  return [join(agentDirectory, "sessions"), customDirectory];
}

export function listPiSessionDirectories(home: Home): string[] {
  return listAbsolutePaths(home, [
    ...listPiAgentDirectories(home).flatMap(listAgentSessionDirectories),
    home.env.PI_CODING_AGENT_SESSION_DIR,
  ]);
}

export function listOmoSessionDirectories(home: Home): string[] {
  return listAbsolutePaths(home, [
    ...listOmoAgentDirectories(home).flatMap(listAgentSessionDirectories),
    home.env.OMO_CODING_AGENT_SESSION_DIR,
    home.env.SENPI_CODING_AGENT_SESSION_DIR,
    join(home.directory, ".omo", "sessions"),
  ]);
}

export function listPiDefaultDirectories(home: Home): string[] {
  return listPiSessionDirectories({ ...home, env: {} });
}

/** Returns the existing `directories`, one per real path, except those that resolve to an excluded directory. */
export function deduplicateDirectories(directories: string[], listExcludedDirectories: () => string[]): string[] {
  const existingDirectories = directories.filter((directory) => existsSync(directory));
  if (existingDirectories.length === 0) return [];
  const excludedDirectories = listExcludedDirectories().filter((directory) => existsSync(directory));
  const realPaths = new Set(excludedDirectories.map((directory) => realpathSync.native(directory)));
  const distinctDirectories: string[] = [];
  for (const directory of existingDirectories) {
    const realPath = realpathSync.native(directory);
    if (!realPaths.has(realPath)) distinctDirectories.push(directory);
    realPaths.add(realPath);
  }
  return distinctDirectories;
}

/**
 * OmO also honours the `PI_` variables. A directory that they name belongs to OmO if one of OmO's own rules names it
 * too, and otherwise to pi. pi's default directories always belong to pi.
 */
export function listPiOwnedDirectories(home: Home): string[] {
  const defaults = deduplicateDirectories(listPiDefaultDirectories(home), () => []);
  if (!home.env.PI_CODING_AGENT_DIR && !home.env.PI_CODING_AGENT_SESSION_DIR) return defaults;
  const listExcludedDirectories = (): string[] => [...defaults, ...listOmoSessionDirectories(home)];
  return [...defaults, ...deduplicateDirectories(listPiSessionDirectories(home), listExcludedDirectories)];
}

export function findSessionFiles(discovery: DiscoveryContext, directories: string[]): Source[] {
  const paths = directories.flatMap((directory) =>
    walkFiles(discovery, directory, {
      maxDepth: MAX_SESSION_DEPTH,
      includeFile: (name) => name.endsWith(".jsonl"),
      includeDirectory: (name) => name !== "extensions",
    }),
  );
  return [...new Set(paths)].map((path) => ({ path }));
}
