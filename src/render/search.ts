/** A search result or a list of sessions, as text. */

import { collapseWhitespace } from "../lib/sanitize.ts";
import { formatCount, truncateText } from "../lib/text.ts";
import { HITS_PER_SESSION } from "../search/hit-reader.ts";
import type { SearchResult } from "../sessions/result.ts";
import type { Summaries } from "../summary/summarize.ts";
import type { HintFormatter } from "./hints.ts";
import { formatNotices } from "./notices/index.ts";
import { NO_COLORS, type RenderOptions } from "./options.ts";
import {
  findTranscriptPath,
  formatResumeCommand,
  MAX_LISTED_NOTE_CHARS,
  renderHit,
  renderSessionLine,
  renderUserNote,
} from "./session.ts";
import { renderSessionTable } from "./session-table.ts";
import { indentContinuationLines, renderHint, renderNotes } from "./text.ts";
import { wrapText } from "./wrap.ts";

const MAX_HEADING_QUERY_CHARS = 160;

function countShownHits({ sessions }: SearchResult): number {
  return sessions.reduce((sum, session) => sum + session.hits.length, 0);
}

/** What the limit or the budget omitted, and the call that shows it; undefined if they omitted nothing. */
function formatTruncationHint(result: SearchResult, hints: HintFormatter): string | undefined {
  const { sessions, total, limitForAll, parsedQueryText } = result;
  if (limitForAll === undefined) return undefined;
  if (result.isTurnList) {
    return `showing ${countShownHits(result)} of ${formatCount(total.hits, "turn")}; the rest: ${hints.formatMore(limitForAll)}`;
  }
  const shownHits = parsedQueryText === undefined ? "" : `${formatCount(countShownHits(result), "hit")} in `;
  const shownSessions = `${sessions.length} of ${formatCount(total.sessions, "session")}`;
  return `showing ${shownHits}${shownSessions}; the rest: ${hints.formatMore(limitForAll)}`;
}

/** The `notes` of the JSON form, which has no closing hints: they also state every cap that dropped hits. */
export function listJsonNotes(result: SearchResult, hints: HintFormatter): string[] {
  const notes = formatNotices(result.notes, hints);
  const truncationHint = formatTruncationHint(result, hints);
  if (truncationHint) notes.push(truncationHint);
  const omittedCount = result.total.hits - countShownHits(result);
  if (omittedCount > 0) {
    const total = formatCount(result.total.hits, "hit");
    notes.push(`left out ${omittedCount} of ${total}; ${hints.formatOption("all")} shows every hit`);
  }
  return notes;
}

function formatHeading({ parsedQueryText, isTurnList, total, query }: SearchResult): string {
  const sessionCount = formatCount(total.sessions, "session");
  if (isTurnList) return `hark: ${formatCount(total.hits, "turn")} in ${sessionCount}, newest first`;
  if (parsedQueryText === undefined) {
    return `hark: ${sessionCount}, newest first${query && ` · ${truncateText(query, MAX_HEADING_QUERY_CHARS)}`}`;
  }
  const totals = total.sessions === 0 ? "no hits" : `${formatCount(total.hits, "hit")} in ${sessionCount}`;
  return `hark: ${totals} · query: ${parsedQueryText}`;
}

/** `firstLabel` names the first session as the output does. */
function listClosingHints(result: SearchResult, hints: HintFormatter, firstLabel: string): string[] {
  const [firstSession] = result.sessions;
  if (!firstSession) return [];
  const closingHints: string[] = [];
  const truncationHint = formatTruncationHint(result, hints);
  if (truncationHint) closingHints.push(truncationHint);

  const [firstHit] = firstSession.hits;
  if (firstHit) {
    const expandHint = firstHit.context ? "" : ` · expand all: ${hints.contextHint}`;
    closingHints.push(`read around a hit: ${hints.formatOpen(`${firstSession.ref}:${firstHit.turn}`)}${expandHint}`);
  } else {
    closingHints.push(`read a session: ${hints.formatOpen(firstSession.ref)}`);
  }

  const truncatedSession = result.sessions.find(
    ({ hit_count: hitCount, hits }) => hitCount > hits.length && hits.length === HITS_PER_SESSION,
  );
  if (truncatedSession && !result.isTurnList)
    closingHints.push(`every hit of one session: ${hints.formatWithin(truncatedSession.ref)}`);
  const transcriptPath = findTranscriptPath(firstSession);
  if (transcriptPath) closingHints.push(`transcript ${firstLabel}: ${transcriptPath}`);
  const resumeCommand = formatResumeCommand(firstSession);
  if (resumeCommand) closingHints.push(`resume ${firstLabel}: ${resumeCommand}`);
  return closingHints;
}

/** Continuation lines get two more columns of indent, so that transcript text cannot be mistaken for a header. */
function wrapLines(text: string, columns: number | undefined): string {
  if (!columns) return text;
  return text.replace(/^( *)(.+)$/gm, (line, indent: string, content: string) =>
    Bun.stringWidth(line) <= columns ? line : indent + wrapText(`${indent}  `, content, columns).trimStart(),
  );
}

/** A summary replaces the hits that it covers. */
export function renderSearchResult(result: SearchResult & { summaries?: Summaries }, options: RenderOptions): string {
  const { colors = NO_COLORS } = options;
  const { summaries } = result;
  const lines = [colors.bold(collapseWhitespace(formatHeading(result))), ...renderNotes(result.notes, options)];
  if (summaries) lines.push(colors.dim(`summarised by ${collapseWhitespace(summaries.engine)}:`));
  if (summaries?.overall) lines.push(`  ${indentContinuationLines(summaries.overall, "  ")}\n`);
  const tableWidth = result.parsedQueryText === undefined && !result.isTurnList ? options.columns : undefined;
  if (tableWidth) lines.push(...renderSessionTable(result.sessions, tableWidth, options));
  for (const [index, session] of tableWidth ? [] : result.sessions.entries()) {
    lines.push(`[${index + 1}] ${renderSessionLine(session, options, result.parsedQueryText === undefined)}`);
    lines.push(...renderUserNote(session, MAX_LISTED_NOTE_CHARS, options));
    const sessionSummary = summaries?.byRef?.get(session.ref);
    if (sessionSummary) lines.push(`    ${indentContinuationLines(sessionSummary, "    ")}`);
    else if (!summaries?.overall) for (const hit of session.hits) lines.push(renderHit(hit, colors));
  }
  // Hints are not wrapped, since they hold commands to copy.
  const closingLines = listClosingHints(result, options.hints, tableWidth ? "(first row)" : "[1]").map((hint) =>
    renderHint(hint, options),
  );
  return `${[wrapLines(lines.join("\n"), options.columns), ...closingLines].join("\n")}\n`;
}
