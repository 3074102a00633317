/** Finds the sessions behind the lines of a file, or behind a commit. */
import { blameCommit, type CommitSession } from "../analysis/blame/blame-commit.ts";
import { blameFile, type FileBlame } from "../analysis/blame/blame-file.ts";
import { readWorkingFile } from "../analysis/blame/working-file.ts";
import { createMask } from "../core/secrets.ts";
import { readCommit } from "../lib/git-commit.ts";
import { formatUtcTime } from "../lib/time.ts";
import type { LineRange } from "../sessions/file-location.ts";
import type { AppContext, IndexFreshness } from "./context.ts";
import { getFreshness, withAppIndex } from "./with-index.ts";

export interface FileBlameResult extends FileBlame, IndexFreshness {
  path: string;
  /** Undefined for the whole file. */
  range?: LineRange;
}

export interface CommitBlameResult extends IndexFreshness {
  commit: { sha: string; subject: string; time: string };
  sessions: CommitSession[];
}

/** `target` is `PATH`, `PATH:LINE` or `PATH:A-B`. */
export function getFileBlame(context: AppContext, target: string, reveal?: boolean): Promise<FileBlameResult> {
  const file = readWorkingFile(context.environment, target);
  return withAppIndex(context, ["cmd"], (index) => ({
    ...getFreshness(index),
    path: file.displayPath,
    range: file.range,
    ...index.store.withSnapshot(() => blameFile(index, file, createMask(reveal))),
  }));
}

export function getCommitBlame(context: AppContext, revision: string, reveal?: boolean): Promise<CommitBlameResult> {
  const { cwd, home } = context.environment;
  const commit = readCommit({ cwd, env: home.env }, revision.trim());
  const mask = createMask(reveal);
  return withAppIndex(context, ["assistant", "cmd", "tool"], (index) => ({
    ...getFreshness(index),
    commit: { sha: commit.sha, subject: mask(commit.subject), time: formatUtcTime(commit.authorTime) },
    sessions: index.store.withSnapshot(() => blameCommit(index, commit, mask)),
  }));
}
