/** The data locations of other session search tools. Cheap enough for any command to check. */
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Environment, expandHome } from "../core/environment.ts";

export function getNavcomPaths({ home, cwd }: Environment): { indexPath: string; archiveDirectory: string } {
  const { NAVCOM_INDEX, NAVCOM_ARCHIVE_DIR, CODEX_HOME } = home.env;
  const toAbsolutePath = (path: string): string => resolve(cwd, expandHome(path, home.directory));
  return {
    indexPath: toAbsolutePath(NAVCOM_INDEX || join(CODEX_HOME || "~/.codex", "navcom-index.sqlite")),
    archiveDirectory: toAbsolutePath(NAVCOM_ARCHIVE_DIR || "~/.navcom/archive"),
  };
}

/** The path of recall's index, then the path that its first releases used. */
export function getRecallPaths({ home }: Environment): string[] {
  return [join(home.directory, ".recall.db"), join(home.directory, ".claude", "recall.db")];
}

export function getExternalToolPaths(environment: Environment): Record<string, string[]> {
  return { navcom: Object.values(getNavcomPaths(environment)), recall: getRecallPaths(environment) };
}

/** The tools that have data on this machine. */
export function listImportableTools(environment: Environment): string[] {
  return Object.entries(getExternalToolPaths(environment))
    .filter(([, paths]) => paths.some((path) => existsSync(path)))
    .map(([tool]) => tool);
}
