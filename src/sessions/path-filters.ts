/** The filters that take a path: `here`, `project` and `file`. */

import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { type Environment, expandHome } from "../core/environment.ts";
import { findWorktreeRoot, listPathsInWorktrees } from "../lib/git-worktrees.ts";
import { logDebug } from "../lib/log.ts";
import type { IndexContext } from "../store/context.ts";
import { findFilesByBasename, type SessionFileAccess } from "../store/files.ts";
import { listProjects } from "../store/sessions.ts";
import { parseFileLocation } from "./file-location.ts";
import { isWithinDirectory, normalizePath, resolveRecordedPath } from "./paths.ts";

/** Below a symbolic link, `$PWD` differs from the real working directory, and a harness may have recorded either. */
function listWorkingDirectoryPaths({ cwd, home }: Environment): string[] {
  const { PWD } = home.env;
  try {
    if (PWD && realpathSync(PWD) === cwd) return [cwd, PWD];
  } catch (error) {
    logDebug("cannot resolve $PWD", error);
  }
  return [cwd];
}

/** Returns the projects in or below the working directory, or its counterpart in another git worktree. */
export function findProjectsHere({ store, environment }: IndexContext): string[] {
  const directories = [...listWorkingDirectoryPaths(environment), ...listPathsInWorktrees(environment.cwd)];
  return listProjects(store).filter((project) =>
    directories.some((directory) => isWithinDirectory(directory, project)),
  );
}

/**
 * Returns the projects in any worktree of the repository that contains `cwd`, but not those of a repository nested in
 * it. A directory that is no repository may hold unrelated projects, so then only `cwd` counts, and `startDirectory`,
 * the directory in which a session began, if it contains `cwd`.
 */
export function findProjectsOfRepository(
  { store, environment }: IndexContext,
  cwd: string,
  startDirectory?: string | null,
): string[] {
  const isSameDirectory = (a: string, b: string): boolean => isWithinDirectory(a, b) && isWithinDirectory(b, a);
  const worktreeRoot = findWorktreeRoot(cwd);
  // A repository of dotfiles contains every project.
  if (worktreeRoot === undefined || isWithinDirectory(worktreeRoot, environment.home.directory)) {
    const directories = startDirectory && isWithinDirectory(startDirectory, cwd) ? [cwd, startDirectory] : [cwd];
    return listProjects(store).filter((project) =>
      directories.some((directory) => isSameDirectory(directory, project)),
    );
  }
  const roots = [worktreeRoot, ...listPathsInWorktrees(worktreeRoot)];
  return listProjects(store).filter((project) =>
    roots.some(
      (root) => isWithinDirectory(root, project) && isWithinDirectory(findWorktreeRoot(project) ?? root, root),
    ),
  );
}

/** Returns the projects whose path contains `input`, ignoring case. `~` and a leading `.` or `..` are expanded. */
export function findProjectsMatching({ store, environment }: IndexContext, input: string): string[] {
  const text = input.trim();
  const isRelative = /^\.\.?(?:$|[/\\])/.test(text);
  const expandedPath = isRelative ? resolve(environment.cwd, text) : expandHome(text, environment.home.directory);
  const substring = normalizePath(expandedPath).toLowerCase();
  // Sessions from another machine have a different home directory.
  const homeRelativePrefix = text.startsWith("~/") ? normalizePath(text.slice(1)).toLowerCase() : undefined;
  return listProjects(store).filter((project) => {
    const path = normalizePath(project).toLowerCase();
    if (path.includes(substring)) return true;
    const homeRelativePath = /^(?:\/mnt\/[a-z])?\/(?:home|users)\/[^/]+(\/.*)/.exec(path)?.[1];
    return homeRelativePrefix !== undefined && homeRelativePath?.startsWith(homeRelativePrefix);
  });
}

/** `input` may be the last segments of the file's path. A line number after it is ignored. */
export function listMatchingFileAccesses({ store, environment }: IndexContext, input: string): SessionFileAccess[] {
  const expandedPath = expandHome(parseFileLocation(input).path, environment.home.directory);
  const inputPath = normalizePath(expandedPath).replace(/^\.\//, "");
  const absoluteInputPath = normalizePath(resolve(environment.cwd, inputPath));
  return findFilesByBasename(store, inputPath).filter(({ project, path }) => {
    const fullPath = resolveRecordedPath(path, project);
    return fullPath === absoluteInputPath || `/${fullPath}`.endsWith(`/${inputPath}`);
  });
}

/** Returns the IDs of the sessions that read or changed the file. */
export function findSessionsByFile(context: IndexContext, input: string): number[] {
  return [...new Set(listMatchingFileAccesses(context, input).map(({ id }) => id))];
}
