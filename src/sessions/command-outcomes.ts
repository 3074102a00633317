/** Recognizes commits, pull requests and test results in one shell command and its output. */
import type { CallStatus } from "../core/turn.ts";
import { parseScript } from "../lib/shell.ts";

export interface CommandRun {
  text: string;
  status: CallStatus | null;
  /** Decompresses a block of tool output, so it is called only for a recognized command. */
  readOutput(): string;
}

export interface Commit {
  /** As git abbreviated it. Null if the output does not contain it, as after `git commit -q`. */
  sha: string | null;
  subject: string;
  isAmend: boolean;
}

export interface PullRequest {
  action: "opened" | "merged";
  number: number | null;
  url: string | null;
  title: string | null;
}

/** Variable assignments, and programs that run the rest of their arguments. */
const WRAPPER_ARGUMENT = /^(?:\w+=|-|\d+[smh]?$|(?:env|time|timeout|nice|if|rtk|npx|bunx|uvx|xvfb-run)$)/;
const GIT_OPTIONS_WITH_VALUE = ["-C", "-c", "--git-dir", "--work-tree"];
/** Git prints `[BRANCH SHA] SUBJECT`. BRANCH may be `detached HEAD`, and may be followed by `(root-commit)`. */
export const COMMIT_SUMMARY_LINE = /^\[[^\]\n]{1,300} ([0-9a-f]{7,64})\] (.*)$/gm;
const ONELINE_LOG_LINE = /^([0-9a-f]{7,64}) (?:\([^)\n]*HEAD[^)\n]*\) )?(.*)$/gm;
const COMMIT_FAILURE = /^(?:nothing (?:added )?to commit|no changes added to commit|fatal: |husky - .* failed)/m;
/** Agents reproduce bugs in such repositories, with quiet commits that are not work. */
const SCRATCH_REPOSITORY = /\$\(mktemp -d|\bcd "?\/tmp\/.{0,300}\bgit init\b/;
const PULL_REQUEST_URL = /^https?:\/\/\S+\/(?:pull|merge_requests)\/(\d+)$/gm;
const MERGE_FAILURE = /is not mergeable|^GraphQL: |^no pull requests found/m;

/** These match a command's arguments, joined by spaces, with no directory before the program. */
const LAUNCHER_PREFIX =
  /^(?:(?:uv|poetry|pdm|pipenv|hatch|bundle|pnpm|yarn|bun) (?:run |exec |x )?|mise (?:exec|x) -- |python[\d.]* -m )/;
const TEST_COMMANDS = [
  /^(?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|gotestsum|node --test|cargo nextest)(?: |$)/,
  /^(?:go|cargo|deno|dotnet|swift|mix|zig(?: build)?|flutter|dart|rails|playwright|bazel|sbt|lein) test(?: |$)/,
  /^(?:npm|pnpm|yarn|bun|make|just|mise|task|rake|nx|turbo|mvnw?|gradlew?)(?: (?:run|clean|-\S+(?: \S+)?)){0,3} test(?:[ :]|$)/,
];
/** A substring of every command that `TEST_COMMANDS` match. */
const TEST_KEYWORD = /test|jest|[tn]ox|mocha|rspec|phpunit/;
const TEST_FAILURE =
  /^(?:--- )?FAIL(?:ED)?\b|\b[1-9]\d* (?:fail(?:ed|ing|ures?)?)\b|^(?:#|ℹ) fail [1-9]|^test result: FAILED|BUILD FAIL/m;
const TEST_SUCCESS = /^(?:ok\s|OK\b|PASS\b|(?:#|ℹ) fail 0)|\b[1-9]\d* pass(?:ed|ing)?\b|\b0 failures\b|BUILD SUCCESS/m;
/** A runner prints its totals last. */
const TEST_SUMMARY_CHARS = 4000;

function removeWrappers(argv: string[]): string[] {
  const programIndex = argv.findIndex((argument) => !WRAPPER_ARGUMENT.test(argument));
  const [program = "", ...args] = argv.slice(programIndex);
  return [program.slice(program.lastIndexOf("/") + 1), ...args];
}

function listInvocations(script: string): string[][] {
  return parseScript(script).flatMap((pipeline) => pipeline.map(({ argv }) => removeWrappers(argv)));
}

function isTestCommand(command: string): boolean {
  if (TEST_COMMANDS.some((pattern) => pattern.test(command))) return true;
  return LAUNCHER_PREFIX.test(command) && isTestCommand(command.replace(LAUNCHER_PREFIX, ""));
}

/** `optionPattern` captures a value that is attached to the option. */
function findOptionValue(args: string[], optionPattern: RegExp): string | undefined {
  const index = args.findIndex((argument) => optionPattern.test(argument));
  return index < 0 ? undefined : optionPattern.exec(args[index] as string)?.[1] || args[index + 1];
}

/** Returns the arguments after `git commit`, or undefined for any other command. */
function parseCommitArguments([program, ...args]: string[]): string[] | undefined {
  if (program !== "git") return undefined;
  const subcommandIndex = args.findIndex(
    (argument, index) => !argument.startsWith("-") && !GIT_OPTIONS_WITH_VALUE.includes(args[index - 1] ?? ""),
  );
  return args[subcommandIndex] === "commit" && !args.includes("--dry-run")
    ? args.slice(subcommandIndex + 1)
    : undefined;
}

function findCommitSubject(args: string[]): string | undefined {
  const readsStdin = findOptionValue(args, /^(?:-[a-z]*F|--file=?)(.*)$/) === "-";
  const message = readsStdin
    ? args.find((argument) => argument.includes("\n"))
    : findOptionValue(args, /^(?:-[anqsv]*m|--message=?)(.*)$/s);
  return message?.trim().split("\n", 1)[0];
}

/** Returns the commits that `run` created. Without `needsSha`, the output is not read if the exit status suffices. */
export function extractCommits({ text, status, readOutput }: CommandRun, needsSha = true): Commit[] {
  if (!text.includes("commit")) return [];
  const argumentLists = listInvocations(text).map(parseCommitArguments);
  const calls = argumentLists.filter((args) => args !== undefined);
  if (calls.length === 0) return [];
  const isProvenByStatus = status === "ok" && calls[0] === argumentLists.at(-1) && !SCRATCH_REPOSITORY.test(text);
  const canSkipOutput = !needsSha && isProvenByStatus && findCommitSubject(calls[0] as string[]);
  const output = canSkipOutput ? "" : readOutput();
  const isAmend = (index: number): boolean => calls[index]?.includes("--amend") === true;
  // A summary line proves a commit, also where a later part of the command failed.
  const printedCommits = Array.from(output.matchAll(COMMIT_SUMMARY_LINE), ([, sha = "", subject = ""], index) => ({
    sha,
    subject,
    isAmend: isAmend(index),
  }));
  if (printedCommits.length > 0 || status !== "ok" || COMMIT_FAILURE.test(output)) return printedCommits;
  if (SCRATCH_REPOSITORY.test(text)) return [];
  return calls.flatMap((args, index) => {
    const subject = findCommitSubject(args);
    if (!subject) return [];
    const sha = output.matchAll(ONELINE_LOG_LINE).find((line) => line[2] === subject)?.[1] ?? null;
    return { sha, subject, isAmend: isAmend(index) };
  });
}

/** Returns the pull requests that `run` opened or merged with `gh`, and the merge requests with `glab`. */
export function extractPullRequests({ text, status, readOutput }: CommandRun): PullRequest[] {
  if (!/gh pr |glab mr /.test(text)) return [];
  const calls = listInvocations(text).filter(([program, noun]) => /^(?:gh pr|glab mr)$/.test(`${program} ${noun}`));
  const pullRequests: PullRequest[] = [];
  let urlMatches: RegExpExecArray[] | undefined;
  for (const [, , verb, ...args] of calls) {
    const title = findOptionValue(args, /^(?:-t|--title=?|--subject=?)(.*)$/s) ?? null;
    // The error for a branch that already has a pull request ends with its URL too.
    if (verb === "create" && !readOutput().includes("already exists")) {
      urlMatches ??= [...readOutput().replaceAll("\n ", "\n").matchAll(PULL_REQUEST_URL)];
      const [url, number] = urlMatches.shift() ?? [];
      if (url) pullRequests.push({ action: "opened", number: Number(number), url, title });
    }
    const isImmediateMerge =
      verb === "merge" && !args.some((argument) => /^--(?:(?:disable-)?auto|help)$/.test(argument));
    if (isImmediateMerge && status === "ok" && !MERGE_FAILURE.test(readOutput())) {
      const target = args.find((argument) => /^(?:#|https?:\S+\/)?\d+$/.test(argument));
      const number = target ? Number(/\d+$/.exec(target)) : null;
      pullRequests.push({ action: "merged", number, url: target?.startsWith("http") ? target : null, title });
    }
  }
  return pullRequests;
}

/**
 * Returns the test invocation in `run` and its result, or undefined if it runs no tests. The exit status counts only
 * if the tests came last: `npm test | tail` exits 0 whatever they did.
 */
export function extractTestResult(run: CommandRun): { command: string; status: CallStatus | null } | undefined {
  if (!TEST_KEYWORD.test(run.text)) return undefined;
  const commands = listInvocations(run.text).map((argv) => argv.join(" "));
  const testIndex = commands.findLastIndex(isTestCommand);
  const command = commands[testIndex];
  if (command === undefined) return undefined;
  if (run.status && testIndex === commands.length - 1) return { command, status: run.status };
  const summary = run.readOutput().slice(-TEST_SUMMARY_CHARS);
  if (TEST_FAILURE.test(summary)) return { command, status: "failed" };
  return { command, status: TEST_SUCCESS.test(summary) ? "ok" : null };
}
