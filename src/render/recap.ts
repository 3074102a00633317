/** A recap as text. */

import type { RecapBudget, RecapResult } from "../app/recap.ts";
import { collapseWhitespace } from "../lib/sanitize.ts";
import { formatCount } from "../lib/text.ts";
import type { Recap } from "../sessions/recap.ts";
import type { CommandView } from "../sessions/recap-sections.ts";
import type { TurnView } from "../sessions/result.ts";
import type { OutputLimit } from "./budget.ts";
import type { HintFormatter } from "./hints.ts";
import { NO_COLORS, type RenderOptions } from "./options.ts";
import { findTranscriptPath, formatResumeCommand, renderSessionHeader, renderTurn } from "./session.ts";
import { indentContinuationLines, renderHint } from "./text.ts";
import { formatCommit, formatPullRequest, formatTestResult } from "./work-log.ts";

const MAX_LISTED_BRANCHES = 10;

function listClosingHints(session: RecapResult["session"], hints: HintFormatter): string[] {
  const { ref, recap } = session;
  const lastTurn = recap.stopped.at(-1)?.turn ?? session.turn_count;
  const closingHints = [
    `read the end: ${hints.formatOpen(`${ref}:${lastTurn}`)} · all of it in brief: ${hints.formatOpen(ref)}`,
  ];
  const { plan, summary, stopped, asked, replies, commands } = recap;
  const cutTurn = [plan, summary, ...stopped.toReversed(), ...asked, ...replies, ...commands].find(
    (turn) => turn?.cut,
  )?.turn;
  if (cutTurn) {
    closingHints.push(
      `… marks a cut; one turn in full: ${hints.formatOpen(`${ref}:${cutTurn}-${cutTurn}`, { full: true })}`,
    );
  }
  const transcriptPath = findTranscriptPath(session);
  if (transcriptPath) closingHints.push(`transcript: ${transcriptPath}`);
  const resumeCommand = formatResumeCommand(session);
  if (resumeCommand) closingHints.push(`resume: ${resumeCommand}`);
  return closingHints;
}

function listBranchLines({ branch, recap }: RecapResult["session"]): string[] {
  if (!branch) return [];
  const earlierBranches = recap.branches.filter((name) => name !== branch);
  const unlistedCount = earlierBranches.length - MAX_LISTED_BRANCHES;
  const names =
    earlierBranches.slice(0, MAX_LISTED_BRANCHES).join(", ") + (unlistedCount > 0 ? ` and ${unlistedCount} more` : "");
  return [collapseWhitespace(`branch: ${branch}${names && ` (earlier: ${names})`}`)];
}

/** The prompts other than decisions, and the replies between them. */
function listExchanges({ asked, decisions, replies }: Recap): TurnView[] {
  const decisionTurns = new Set(decisions.map(({ turn }) => turn));
  return [...asked.filter(({ turn }) => !decisionTurns.has(turn)), ...replies].sort((a, b) => a.turn - b.turn);
}

export function renderRecap({ session, notes }: RecapResult, options: RenderOptions): string {
  const { hints, colors = NO_COLORS } = options;
  const { ref, recap } = session;
  const { omitted, last_test: lastTest } = recap;
  const renderRecapTurn = (turn: TurnView): string => renderTurn(turn, "", colors);
  const renderItem = (turn: number, text: string): string =>
    `${colors.cyan(`#${turn}`)} ${indentContinuationLines(text, "  ")}`;
  const renderRepeats = (count: number): string => (count > 1 ? colors.dim(` (${count} times)`) : "");
  const renderCommand = ({ turn, text, status, times }: CommandView): string =>
    renderItem(turn, `cmd${status ? ` (${status})` : ""}: ${text}`) + renderRepeats(times);
  const renderOmitted = (count: number, noun: string, call: string): string[] =>
    count > 0 ? [renderHint(`${formatCount(count, noun)} left out: ${call}`, options)] : [];
  const formatRoleCall = (role: string): string => hints.formatOpen(ref, { role });
  const renderSection = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? ["", colors.bold(title), ...lines] : [];
  const rangeSuffix = recap.gathered_from > 1 ? `, from #${recap.gathered_from} on` : "";

  const lines = [
    ...renderSessionHeader(session, notes, options),
    ...listBranchLines(session),
    ...renderSection("What was asked", [
      ...listExchanges(recap).map(renderRecapTurn),
      ...renderOmitted(omitted.asked - omitted.decisions, "prompt", formatRoleCall("user")),
      ...renderOmitted(omitted.replies, "earlier response", formatRoleCall("assistant")),
    ]),
    ...renderSection("The plan", recap.plan ? [renderRecapTurn(recap.plan)] : []),
    ...renderSection("Decisions", [
      ...recap.decisions.map(({ turn, label, text }) => renderItem(turn, `${label}: ${text}`)),
      ...renderOmitted(omitted.decisions, "earlier decision", formatRoleCall("user")),
    ]),
    ...renderSection("The last summary", recap.summary ? [renderRecapTurn(recap.summary)] : []),
    ...renderSection("Where it stopped", recap.stopped.map(renderRecapTurn)),
    ...renderSection(`Commits${rangeSuffix}`, [
      ...recap.commits.map((commit) => renderItem(commit.turn, formatCommit(commit))),
      ...renderOmitted(omitted.commits, "earlier commit", formatRoleCall("cmd")),
    ]),
    ...renderSection(`Pull requests${rangeSuffix}`, [
      ...recap.pull_requests.map((pullRequest) => renderItem(pullRequest.turn, formatPullRequest(pullRequest))),
      ...renderOmitted(omitted.pull_requests, "earlier pull request", formatRoleCall("cmd")),
    ]),
    ...renderSection("The last test run", lastTest ? [renderItem(lastTest.turn, formatTestResult(lastTest))] : []),
    ...renderSection(`Files changed${rangeSuffix}`, [
      ...recap.files.map((file) => renderItem(file.turn, file.path) + renderRepeats(file.times)),
      ...renderOmitted(omitted.files, "file", formatRoleCall("file")),
    ]),
    ...renderSection(`Commands that mattered${rangeSuffix}`, [
      ...recap.commands.map(renderCommand),
      ...renderOmitted(omitted.commands, "command", formatRoleCall("cmd")),
    ]),
    ...renderSection("Subagents", [
      ...recap.subagents.map((subagent) => `ref ${colors.cyan(subagent.ref)}  ${collapseWhitespace(subagent.title)}`),
      ...renderOmitted(omitted.subagents, "earlier subagent", `to search them, ${hints.formatWithin(ref)}`),
    ]),
    "",
    ...listClosingHints(session, hints).map((hint) => renderHint(hint, options)),
  ];
  return `${lines.join("\n")}\n`;
}

export function createRecapBudget({ maxSize, measureText }: OutputLimit, options: RenderOptions): RecapBudget {
  return { maxSize, measureResult: (result) => measureText(renderRecap(result, { ...options, colors: NO_COLORS })) };
}
