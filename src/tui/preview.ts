/** The pane that shows the selected session's matching passages, or without a query, how it began and ended. */
import type { SessionPreview } from "../app/browse.ts";
import { collapseWhitespace } from "../lib/sanitize.ts";
import { formatCount } from "../lib/text.ts";
import { formatLocalTime } from "../lib/time.ts";
import { truncateToColumns } from "../render/columns.ts";
import type { RenderOptions } from "../render/options.ts";
import { formatResolution } from "../render/resolution.ts";
import { formatPath } from "../render/text.ts";
import type { HitView, SessionView, TurnHeader } from "../sessions/result.ts";
import { highlightRanges, wrapLines } from "./lines.ts";
import { STYLE } from "./theme.ts";

const MIN_LINES_PER_TURN = 3;
/** A lower pane has no blank lines between turns. */
const MIN_SPACED_HEIGHT = 9;

/** One line, with the most important details first. */
export function formatSessionDetails(session: SessionView, options: RenderOptions): string {
  return [
    STYLE.accent(session.ref),
    session.project && STYLE.project(formatPath(session.project, options)),
    session.branch && collapseWhitespace(session.branch),
    formatCount(session.turn_count, "turn"),
    `${session.date} ${formatLocalTime(Date.parse(session.time))}`,
  ]
    .filter(Boolean)
    .join(STYLE.dim(" · "));
}

function formatTurnPrefix({ turn, role }: TurnHeader): string {
  return `${STYLE.dim(`#${turn}`)} ${STYLE.bold(role === "user" ? STYLE.prompt(role) : role)}`;
}

/** Of a passage longer than `maxLines`, keeps the lines from shortly before its first match. */
function renderHit(hit: HitView, width: number, maxLines: number): string[] {
  const prefix = `${formatTurnPrefix(hit)}${hit.status === "failed" ? STYLE.error(" failed") : ""} `;
  const textBeforeMatch = hit.snippet.slice(0, hit.highlights[0]?.start ?? 0);
  let text = highlightRanges(hit.snippet, hit.highlights);
  if (Bun.stringWidth(textBeforeMatch) > (width * maxLines) / 2) {
    const keptText = textBeforeMatch.slice(-Math.floor(width / 2)).replace(/^\S* /, "");
    text = `… ${Bun.sliceAnsi(text, Bun.stringWidth(textBeforeMatch) - Bun.stringWidth(keptText))}`;
  }
  const lines = limitLines(wrapLines(prefix + text, width), maxLines, width);
  return hit.resolution ? [...lines, ...wrapLines(STYLE.added(formatResolution(hit.resolution)), width)] : lines;
}

function limitLines(lines: string[], maxLines: number, width: number): string[] {
  if (lines.length <= maxLines) return lines;
  return [...lines.slice(0, maxLines - 1), truncateToColumns(`${lines[maxLines - 1]} …`, width)];
}

export function renderPreview({ hits, turns }: SessionPreview, width: number, height: number): string[] {
  const separator = height >= MIN_SPACED_HEIGHT ? [""] : [];
  const shownCount = Math.min(MIN_LINES_PER_TURN, hits.length + turns.length);
  const maxLines = Math.max(
    hits.length > 0 ? MIN_LINES_PER_TURN : 1,
    Math.floor((height + separator.length) / shownCount) - separator.length,
  );
  const blocks = [
    ...hits.map((hit) => renderHit(hit, width, maxLines)),
    ...turns.map((turn) =>
      limitLines(wrapLines(`${formatTurnPrefix(turn)} ${collapseWhitespace(turn.text)}`, width), maxLines, width),
    ),
  ];
  return blocks.flatMap((block) => [...block, ...separator]).slice(0, height);
}
