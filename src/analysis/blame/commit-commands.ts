/** Finds the commands that created a commit. A session that only saw it, as in `git log`, is not among them. */

import type { Role } from "../../core/turn.ts";
import type { GitCommit } from "../../lib/git-commit.ts";
import { splitTerms } from "../../query/terms.ts";
import { COMMIT_SUMMARY_LINE } from "../../sessions/command-outcomes.ts";
import { findCommand } from "../../store/commands.ts";
import type { SessionRow } from "../../store/sessions.ts";
import { CLOCK_SKEW_MS } from "./commit-lines.ts";
import type { EditHistory, SessionTurn } from "./edit-history.ts";

const MIN_ABBREVIATION_CHARS = 7;
const MAX_SUBJECTS = 20;
/** A command may wait for approval, or run tests before it commits. */
const MAX_COMMAND_DURATION_MS = 10 * 60_000;
/** A shorter subject is likely to recur in other commits. */
const MIN_DISTINCTIVE_TERMS = 4;
const COMMITTING_COMMAND =
  /\bgit\b[^\n|;&]{0,200}?\s(?:commit|cherry-pick|revert|merge)(?![\w-])|\bgh pr (?:create|merge)\b/;
const LOG_LINE = /^(?:commit )?([0-9a-f]{7,})\b/m;

function isRunningAt(history: EditHistory, command: SessionTurn, time: number): boolean {
  const elapsedMs = time - history.getTime(command);
  return elapsedMs >= -CLOCK_SKEW_MS && elapsedMs <= MAX_COMMAND_DURATION_MS;
}

function isCommitOutput(history: EditHistory, output: SessionTurn, { sha, committerTime }: GitCommit): boolean {
  const command = findCommand(history.store, output.row.id, output.turn);
  if (!command) return false;
  const reader = history.getReader(output.row.id);
  const { text } = reader.getTurn(output.turn);
  const isThisCommit = (match: RegExpMatchArray | null): boolean => sha.startsWith(match?.[1] ?? "-");
  const isCommitting = COMMITTING_COMMAND.test(reader.getTurn(command.turn).text);
  const wasRunning = isRunningAt(history, output, committerTime);
  // An alias or a script commits under any name.
  if (text.matchAll(COMMIT_SUMMARY_LINE).some(isThisCommit)) return isCommitting || wasRunning;
  // `git commit -q && git log` lists the new commit first.
  return isCommitting && wasRunning && isThisCommit(LOG_LINE.exec(text));
}

/** Finds the turns that report the SHA as that of a new commit: a command's output, or the agent's reply. */
export function findShaTurns(history: EditHistory, commit: GitCommit): SessionTurn[] {
  const { sha, committerTime } = commit;
  const abbreviation = sha.slice(0, MIN_ABBREVIATION_CHARS);
  const findShaMentions = (role: Role): SessionTurn[] => history.findTurns(role, `"${abbreviation}"*`, committerTime);
  // Some harnesses record no tool output.
  const announcement = new RegExp(`\\bcommitted\\b[^\\n]{0,40}\\b${abbreviation}`, "i");
  const replies = findShaMentions("assistant").filter(
    (reply) =>
      Math.abs(history.getTime(reply) - committerTime) <= CLOCK_SKEW_MS &&
      announcement.test(history.getReader(reply.row.id).getTurn(reply.turn).text),
  );
  return [...findShaMentions("tool").filter((output) => isCommitOutput(history, output, commit)), ...replies];
}

/** GitHub appends the pull request's number to a squashed subject, and lists the original subjects in the body. */
function listSubjects({ subject, body }: GitCommit): string[] {
  const squashedSubjects = Array.from(body.matchAll(/^\* (.+)$/gm), ([, text = ""]) => text);
  return [subject.replace(/ \(#\d+\)$/, ""), ...squashedSubjects].slice(0, MAX_SUBJECTS);
}

/**
 * Finds the committing commands that hold the commit's subject. A subject may recur, so a command counts if it ran at
 * the commit's time or if `isCorroborated`. Failing those, a distinctive subject is enough.
 */
export function findMessageTurns(
  history: EditHistory,
  commit: GitCommit,
  isCorroborated: (row: SessionRow) => boolean,
): SessionTurn[] {
  return listSubjects(commit).flatMap((subject) => {
    const terms = splitTerms(subject);
    if (terms.length === 0) return [];
    const commands = history
      .findTurns("cmd", `"${terms.join(" ")}"`, commit.authorTime)
      .filter(
        (command) =>
          history.getTime(command) <= commit.committerTime + CLOCK_SKEW_MS &&
          COMMITTING_COMMAND.test(history.getReader(command.row.id).getTurn(command.turn).text),
      );
    const confirmedCommands = commands.filter(
      (command) => isCorroborated(command.row) || isRunningAt(history, command, commit.authorTime),
    );
    if (confirmedCommands.length > 0) return confirmedCommands;
    return terms.length >= MIN_DISTINCTIVE_TERMS ? commands.slice(0, 1) : [];
  });
}
