/** Commits, pull requests and test results, each as one line. */
import type { CommitView, PullRequestView, TestResultView } from "../sessions/work-log.ts";

export function formatCommit({ sha, subject }: CommitView): string {
  return sha ? `${sha} ${subject}` : subject;
}

export function formatPullRequest({ action, number, url, title }: PullRequestView): string {
  return [`${action} PR${number === null ? "" : ` #${number}`}${title ? `: ${title}` : ""}`, url]
    .filter(Boolean)
    .join(" ");
}

export function formatTestResult({ command, status }: TestResultView): string {
  const result = status ? { ok: "passed", failed: "failed" }[status] : "ran, result unknown";
  return `tests ${result}: ${command}`;
}
