/** The sessions behind a file's lines or a commit, as text. */
import type { AttributedSession, BlameRun } from "../analysis/blame/blame-file.ts";
import type { EvidenceHit } from "../analysis/blame/evidence-views.ts";
import type { CommitBlameResult, FileBlameResult } from "../app/blame.ts";
import type { Notice } from "../core/notice.ts";
import { collapseWhitespace } from "../lib/sanitize.ts";
import { formatCount, truncateText } from "../lib/text.ts";
import { formatLineRange } from "../sessions/file-location.ts";
import { HEADER_FOOTER_CHARS, type OutputLimit } from "./budget.ts";
import { NO_COLORS, type RenderOptions } from "./options.ts";
import { findTranscriptPath, formatResumeCommand, renderDiff, renderSessionLine } from "./session.ts";
import { renderHint, renderNotes } from "./text.ts";

export interface BlameOptions extends RenderOptions {
  limit: OutputLimit;
  /** The call that blames `target`, which is a path with a line or a range. */
  formatBlame(target: string): string;
}

const MAX_SUBJECT_CHARS = 100;
const MAX_LABEL_CHARS = 100;
const MAX_RUN_TITLE_CHARS = 60;
const SHORT_SHA_CHARS = 10;
const EVIDENCE_TEXTS = { sha: "it reported the new SHA", message: "it ran a commit with this message", lines: "" };

function renderEvidenceHit({ turn, kind, label = "", snippet, diff }: EvidenceHit, options: RenderOptions): string {
  const { colors = NO_COLORS } = options;
  const prefix = `    ${colors.cyan(`#${turn}`)} ${colors.dim(`${kind}:`)}`;
  return diff
    ? `${prefix} ${truncateText(label, MAX_LABEL_CHARS)}\n${renderDiff(diff, "      ", colors)}`
    : `${prefix} ${snippet}`;
}

function renderSession(session: AttributedSession, index: number, evidence: string, options: RenderOptions): string {
  const { colors = NO_COLORS } = options;
  const sessionLine = `[${index + 1}] ${renderSessionLine({ ...session, hit_count: 0 }, options)}`;
  const hitLines = session.hits.map((hit) => renderEvidenceHit(hit, options));
  return [sessionLine, ...(evidence ? [`    ${colors.dim(evidence)}`] : []), ...hitLines].join("\n");
}

function renderRuns({ runs, sessions }: FileBlameResult, { colors = NO_COLORS }: RenderOptions): string[] {
  const sessionsByRef = new Map(sessions.map((session) => [session.ref, session]));
  const formatTarget = ({ ref, turn }: BlameRun): string => (ref ? `${ref}:${turn}` : "");
  const rangeWidth = runs.reduce((width, run) => Math.max(width, formatLineRange(run).length), 0);
  const targetWidth = runs.reduce((width, run) => Math.max(width, formatTarget(run).length), 0);
  return runs.map((run) => {
    const range = formatLineRange(run).padStart(rangeWidth);
    const session = sessionsByRef.get(run.ref ?? "");
    if (!session) return `${range}  ${colors.dim("no recorded edit")}`;
    const title = truncateText(collapseWhitespace(session.title), MAX_RUN_TITLE_CHARS);
    const target = colors.cyan(formatTarget(run).padEnd(targetWidth));
    return `${range}  ${target}  ${session.date}  ${colors.magenta(session.harness)}  ${title}`;
  });
}

function takeFittingBlocks(blocks: string[], { maxSize, measureText }: OutputLimit): string[] {
  let remainingSize = maxSize - 2 * HEADER_FOOTER_CHARS;
  const overflowIndex = blocks.findIndex((block) => {
    remainingSize -= measureText(`${block}\n`);
    return remainingSize < 0;
  });
  return overflowIndex < 0 ? blocks : blocks.slice(0, Math.max(1, overflowIndex));
}

function renderPage(
  heading: string,
  { notes, sessions: [firstSession] }: { notes: Notice[]; sessions: AttributedSession[] },
  blocks: string[],
  hints: string[],
  options: RenderOptions,
): string {
  const { colors = NO_COLORS } = options;
  const closingHints = [...hints];
  if (firstSession) {
    const resumeCommand = formatResumeCommand(firstSession);
    closingHints.push(
      `read around it: ${options.hints.formatOpen(`${firstSession.ref}:${firstSession.hits[0]?.turn}`)}`,
    );
    const transcriptPath = findTranscriptPath(firstSession);
    if (transcriptPath) closingHints.push(`transcript ${firstSession.ref}: ${transcriptPath}`);
    if (resumeCommand) closingHints.push(`resume ${firstSession.ref}: ${resumeCommand}`);
  }
  const header = [colors.bold(`hark: ${collapseWhitespace(heading)}`), ...renderNotes(notes, options)];
  return `${[...header, ...blocks, ...closingHints.map((hint) => renderHint(hint, options))].join("\n")}\n`;
}

/** A range is shown with each session's edit, prompt and reason; a whole file as a table of runs. */
export function renderFileBlame(result: FileBlameResult, options: BlameOptions): string {
  const { path, range, runs, sessions } = result;
  const lineCount = (runs.at(-1)?.end ?? 0) - (runs[0]?.start ?? 1) + 1;
  const attributedCount = sessions.reduce((sum, session) => sum + session.line_count, 0);
  const target = range ? `${path}:${formatLineRange(range)}` : path;
  if (sessions.length === 0) {
    return renderPage(`no recorded edit wrote ${target}`, result, [], [], options);
  }
  const runLines = runs.length > 1 || !range ? renderRuns(result, options) : [];
  const sessionBlocks = range ? sessions.map((session, index) => renderSession(session, index, "", options)) : [];
  const blocks = takeFittingBlocks([...runLines, ...sessionBlocks], options.limit);
  const hints: string[] = [];
  const firstOmittedRun = runLines.length > blocks.length && runs[blocks.length];
  if (firstOmittedRun) {
    hints.push(`the rest: ${options.formatBlame(`${path}:${firstOmittedRun.start}-${runs.at(-1)?.end}`)}`);
  }
  const unexplainedSession = sessions[range ? Math.max(0, blocks.length - runLines.length) : 0];
  const unexplainedRun = runs.find(({ ref }) => ref === unexplainedSession?.ref);
  if (unexplainedRun) {
    hints.push(
      `the edit, prompt and reason of a run: ${options.formatBlame(`${path}:${formatLineRange(unexplainedRun)}`)}`,
    );
  }
  const lineSummary = lineCount > 1 ? `${attributedCount} of ${lineCount} lines ` : "";
  const heading = `${target} · ${lineSummary}written in ${formatCount(sessions.length, "session")}`;
  return renderPage(heading, result, blocks, hints, options);
}

export function renderCommitBlame(result: CommitBlameResult, options: BlameOptions): string {
  const { commit, sessions } = result;
  const allBlocks = sessions.map((session, index) => {
    const lineSummary = session.line_count > 0 && `it made ${formatCount(session.line_count, "line")} of the diff`;
    const details = [EVIDENCE_TEXTS[session.evidence], lineSummary].filter(Boolean).join("; ");
    return renderSession(session, index, `evidence: ${session.evidence} (${details})`, options);
  });
  const blocks = takeFittingBlocks(allBlocks, options.limit);
  const omittedRefs = sessions.slice(blocks.length).map(({ ref }) => ref);
  const hints = omittedRefs.length > 0 ? [`also behind it: ${omittedRefs.join(", ")}`] : [];
  const sessionCount = sessions.length > 0 ? formatCount(sessions.length, "session") : "no session";
  const heading = `${sessionCount} behind ${commit.sha.slice(0, SHORT_SHA_CHARS)} · ${truncateText(commit.subject, MAX_SUBJECT_CHARS)}`;
  return renderPage(heading, result, blocks, hints, options);
}
