/** Reads a commit with the user's git. Only plumbing commands run, so no alias, pager or diff driver applies. */
import { UsageError } from "./errors.ts";
import { findProgram } from "./programs.ts";
import { collapseWhitespace } from "./sanitize.ts";

export interface GitCommit {
  sha: string;
  /** Milliseconds since the epoch. A rebase keeps `authorTime` and resets `committerTime`. */
  authorTime: number;
  committerTime: number;
  /** The committer time of the first parent; 0 for a root commit. */
  parentTime: number;
  subject: string;
  body: string;
  /** The unified diff against the first parent. */
  patch: string;
}

interface GitContext {
  cwd: string;
  env: Record<string, string | undefined>;
}

const MAX_PATCH_BYTES = 32 * 1024 * 1024;
const GIT_TIMEOUT_MS = 60_000;
const HEADER_FORMAT = "%H%x00%at%x00%ct%x00%s%x00%b%x00";

/** Returns stdout, or undefined if git fails silently, as `--quiet` does for an unknown revision. */
function runGit(context: GitContext, args: string[]): string | undefined {
  const gitPath = findProgram(context, "git");
  if (!gitPath) throw new Error("git is not on the PATH, and it is needed to read a commit");
  const result = Bun.spawnSync([gitPath, "-c", "core.quotePath=false", ...args], {
    cwd: context.cwd,
    // The error text is matched below.
    env: { ...context.env, LC_ALL: "C" },
    maxBuffer: MAX_PATCH_BYTES,
    timeout: GIT_TIMEOUT_MS,
    windowsHide: true,
  });
  if (result.exitedDueToMaxBuffer) throw new UsageError(`the commit's diff exceeds ${MAX_PATCH_BYTES / 2 ** 20} MB`);
  if (result.exitedDueToTimeout) throw new Error(`git timed out after ${GIT_TIMEOUT_MS / 1000} s`);
  if (result.success) return result.stdout.toString();
  const stderr = collapseWhitespace(result.stderr.toString());
  if (result.exitCode === 1 || (result.exitCode !== null && stderr === "")) return undefined;
  if (stderr.includes("not a git repository")) throw new UsageError(`${context.cwd} is not in a git repository`);
  throw new Error(`git failed (${stderr || `exit code ${result.exitCode}`})`);
}

function resolveRevision(context: GitContext, revision: string): string | undefined {
  // No revision starts with a dash, and git would parse it as an option.
  if (revision.startsWith("-")) return undefined;
  const output = runGit(context, ["rev-parse", "--quiet", "--verify", revision])?.trim();
  return output && /^[0-9a-f]+$/.test(output) ? output : undefined;
}

export function readCommit(context: GitContext, revision: string): GitCommit {
  const objectId = resolveRevision(context, revision);
  const ancestry = objectId && runGit(context, ["rev-list", "-2", "--first-parent", "--timestamp", objectId, "--"]);
  const [, commitId, parentSeconds = 0] = ancestry?.trim().split(/\s/) ?? [];
  if (!commitId) throw new UsageError(`unknown revision "${revision}": it names no single commit of this repository`);
  const diffOptions = ["--root", "--always", "--patch", "--find-renames", "--encoding=UTF-8"];
  // For a merge, this limits the diff to the first parent.
  const mergeOption = "--diff-merges=first-parent";
  const output = runGit(context, [
    "diff-tree",
    ...diffOptions,
    mergeOption,
    `--format=${HEADER_FORMAT}`,
    commitId,
    "--",
  ]);
  const [sha = "", authorSeconds, committerSeconds, subject = "", body = "", ...patchParts] = (output ?? "").split(
    "\0",
  );
  return {
    sha,
    authorTime: Number(authorSeconds) * 1000,
    committerTime: Number(committerSeconds) * 1000,
    parentTime: Number(parentSeconds) * 1000,
    subject,
    body,
    patch: patchParts.join(""),
  };
}
