/** The entries of `exclude` in config.toml. A rule matches a project directory and everything below it. */
import { posix } from "node:path";
import { resolveRealPath } from "../lib/fs.ts";
import { findMainWorktree } from "../lib/git-worktrees.ts";
import { logDebug } from "../lib/log.ts";
import { hasGlobSyntax, isAnchoredPath } from "./config.ts";
import { expandHome } from "./environment.ts";

/** Rules compare case-insensitively where the default file system does. */
const IS_CASE_INSENSITIVE = process.platform !== "linux";

/** Gives every spelling of a path one form. A Windows path takes the `/mnt/c` form that it has under WSL. */
function canonicalizePath(path: string): string {
  const slashedPath = path
    .normalize()
    .replaceAll("\\", "/")
    .replace(/^(?:\/\/\?\/)?([a-z]):(?=\/|$)/i, "/mnt/$1")
    .replace(/^\/\/wsl(?:\$|\.localhost)\/[^/]+/i, "/");
  const normalizedPath = posix.normalize(slashedPath).replace(/(?<=.)\/$/, "");
  return IS_CASE_INSENSITIVE || /^\/mnt\/[a-z](?:\/|$)/i.test(normalizedPath)
    ? normalizedPath.toLowerCase()
    : normalizedPath;
}

/** Returns `path`, and its real path if it contains a symbolic link on this machine. */
function listPathAliases(path: string): string[] {
  try {
    return isAnchoredPath(path) ? [path, resolveRealPath(path)] : [path];
  } catch (error) {
    logDebug("cannot resolve the symbolic links of a project path", error);
    return [path];
  }
}

/** Returns every directory whose exclusion excludes `project`: it, its git repository, and their ancestors. */
export function listEnclosingDirectories(project: string): Set<string> {
  const mainWorktree = findMainWorktree(project);
  const directories = new Set<string>();
  for (const path of [project, ...(mainWorktree ? [mainWorktree] : [])].flatMap(listPathAliases)) {
    let directory = canonicalizePath(path);
    while (!directories.has(directory)) {
      directories.add(directory);
      directory = posix.dirname(directory);
    }
  }
  return directories;
}

export class ExcludeRule {
  /** Identifies the rule in the files that must not name its project. */
  readonly hash: string;
  /** The pattern with `~` expanded. */
  readonly expandedPattern: string;
  /** A pattern is also compared literally, since a directory name may contain brackets or braces. */
  private readonly literalPaths: string[];
  private readonly globs: Bun.Glob[];

  constructor(
    readonly pattern: string,
    homeDirectory: string,
  ) {
    this.expandedPattern = expandHome(pattern, homeDirectory);
    this.hash = Bun.hash.xxHash3(canonicalizePath(this.expandedPattern)).toString(16);
    this.literalPaths = listPathAliases(this.expandedPattern).map(canonicalizePath);
    this.globs = (hasGlobSyntax(pattern) ? this.literalPaths : []).map((path) => {
      // A relative glob matches at any depth, and `DIRECTORY/**` includes the directory itself.
      const anchoredPath = path.startsWith("/") ? path : `**/${path}`;
      return new Bun.Glob(anchoredPath.replace(/(?<=.)\/\*\*$/, ""));
    });
  }

  /** `directories` is the result of `listEnclosingDirectories`. */
  matchesAny(directories: Set<string>): boolean {
    if (this.literalPaths.some((path) => directories.has(path))) return true;
    return this.globs.some((glob) => directories.values().some((directory) => glob.match(directory)));
  }
}
