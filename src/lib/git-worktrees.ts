/** Finds git worktrees by reading the files of gitrepository-layout(5), so that git need not be installed. */
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { logDebug } from "./log.ts";

/** The git directory of a linked worktree is inside the `.git` of the main worktree. */
const LINKED_GIT_DIRECTORY = /^(.*)[/\\]\.git[/\\]worktrees[/\\]/;

/** Reads a file that contains one path, which may be relative to the file's directory. */
function readPathFile(filePath: string): string {
  const content = readFileSync(filePath, "utf8").trim();
  return resolve(dirname(filePath), content.replace(/^gitdir: /, ""));
}

export function findWorktreeRoot(directory: string): string | undefined {
  if (existsSync(join(directory, ".git"))) return directory;
  return dirname(directory) === directory ? undefined : findWorktreeRoot(dirname(directory));
}

/** If `path` is inside a linked worktree, returns its repository's main worktree, even if that was deleted. */
export function findMainWorktree(path: string): string | undefined {
  const worktreeRoot = isAbsolute(path) ? findWorktreeRoot(path) : undefined;
  if (worktreeRoot === undefined || worktreeRoot === dirname(worktreeRoot)) return undefined;
  const dotGitPath = join(worktreeRoot, ".git");
  try {
    if (statSync(dotGitPath).isDirectory()) return undefined;
    // A submodule's `.git` is a file too, and the submodule may be inside a linked worktree.
    return LINKED_GIT_DIRECTORY.exec(readPathFile(dotGitPath))?.[1] ?? findMainWorktree(dirname(worktreeRoot));
  } catch (error) {
    logDebug("cannot search a project for its git repository", error);
    return undefined;
  }
}

/** Returns the git directory that all worktrees of the repository share. */
function findCommonDirectory(worktreeRoot: string): string {
  const dotGitPath = join(worktreeRoot, ".git");
  const gitDirectory = statSync(dotGitPath).isDirectory() ? dotGitPath : readPathFile(dotGitPath);
  const commonDirectoryFile = join(gitDirectory, "commondir");
  return existsSync(commonDirectoryFile) ? readPathFile(commonDirectoryFile) : gitDirectory;
}

/** Includes a deleted worktree until git prunes its entry. */
function listWorktreeRoots(commonDirectory: string): string[] {
  const entriesDirectory = join(commonDirectory, "worktrees");
  const entryNames = existsSync(entriesDirectory) ? readdirSync(entriesDirectory) : [];
  const linkedRoots = entryNames
    .map((name) => join(entriesDirectory, name, "gitdir"))
    .filter((filePath) => existsSync(filePath))
    .map((filePath) => dirname(readPathFile(filePath)));
  // A bare repository has no main worktree.
  return basename(commonDirectory) === ".git" ? [dirname(commonDirectory), ...linkedRoots] : linkedRoots;
}

/** Returns the path that corresponds to `directory` in each worktree of its repository, if it is in one. */
export function listPathsInWorktrees(directory: string): string[] {
  const worktreeRoot = findWorktreeRoot(directory);
  if (worktreeRoot === undefined) return [];
  try {
    const relativePath = relative(worktreeRoot, directory);
    return listWorktreeRoots(findCommonDirectory(worktreeRoot)).map((root) => join(root, relativePath));
  } catch (error) {
    logDebug(`cannot list the git worktrees of ${worktreeRoot}`, error);
    return [];
  }
}
