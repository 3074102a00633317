/** Reads what a session's commands achieved, for a digest and a recap. `--json` prints the views. */
import type { Mask } from "../core/secrets.ts";
import type { CallStatus } from "../core/turn.ts";
import { collapseWhitespace } from "../lib/sanitize.ts";
import { truncateText } from "../lib/text.ts";
import type { CommandRow } from "../store/commands.ts";
import type { SessionReader } from "../store/turns/session-reader.ts";
import {
  type CommandRun,
  extractCommits,
  extractPullRequests,
  extractTestResult,
  type PullRequest,
} from "./command-outcomes.ts";

/** In each view, `turn` is the `cmd` turn. */
export interface CommitView {
  turn: number;
  sha: string | null;
  subject: string;
}

export interface PullRequestView extends PullRequest {
  turn: number;
}

export interface TestResultView {
  turn: number;
  command: string;
  /** Null if neither the exit status nor the output shows the result. */
  status: CallStatus | null;
}

export interface WorkLog {
  commits: CommitView[];
  pull_requests: PullRequestView[];
  last_test: TestResultView | null;
}

const MAX_LINE_CHARS = 200;

export function readCommandRun(reader: SessionReader, { turn, status, outputTurn }: CommandRow): CommandRun {
  let output: string | undefined;
  return {
    text: reader.getText(turn),
    status,
    readOutput: () => (output ??= outputTurn ? reader.getText(outputTurn) : ""),
  };
}

/**
 * `commands` belong to the session of `reader`, and are in turn order. An amended commit replaces the one before it. Only
 * the last `shaCount` commits are sure to have their SHA looked up, which decompresses tool output.
 */
export function readWorkLog(reader: SessionReader, commands: CommandRow[], mask: Mask, shaCount = Infinity): WorkLog {
  const toMaskedLine = (text: string): string => truncateText(collapseWhitespace(mask(text)), MAX_LINE_CHARS);
  const workLog: WorkLog = { commits: [], pull_requests: [], last_test: null };
  let isNextCommitAmend = false;
  // In reverse, so that only the last test run is parsed.
  for (const command of commands.toReversed()) {
    const { turn } = command;
    const run = readCommandRun(reader, command);
    for (const { sha, subject, isAmend } of extractCommits(run, workLog.commits.length < shaCount).reverse()) {
      if (!isNextCommitAmend) workLog.commits.push({ turn, sha, subject: toMaskedLine(subject) });
      isNextCommitAmend = isAmend;
    }
    for (const { action, number, url, title } of extractPullRequests(run).reverse()) {
      workLog.pull_requests.push({ turn, action, number, url: url && mask(url), title: title && toMaskedLine(title) });
    }
    const testResult = workLog.last_test ? undefined : extractTestResult(run);
    if (!testResult) continue;
    // Parsing removes the quotes that delimit a secret, so the masked text is parsed again.
    const maskedCommand = extractTestResult({ ...run, text: mask(run.text) })?.command ?? run.text;
    workLog.last_test = { turn, command: toMaskedLine(maskedCommand), status: testResult.status };
  }
  workLog.commits.reverse();
  workLog.pull_requests.reverse();
  return workLog;
}
