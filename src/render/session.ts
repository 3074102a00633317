/** The lines that describe a session and its turns, in every kind of output. */

import type { Notice } from "../core/notice.ts";
import { collapseWhitespace, stripControlCharacters } from "../lib/sanitize.ts";
import { formatCount, truncateText } from "../lib/text.ts";
import { formatLocalTime } from "../lib/time.ts";
import type { HitView, SessionView, TurnHeader, TurnView } from "../sessions/result.ts";
import { isTranscriptDeleted } from "../sessions/views.ts";
import { markHit } from "./highlight.ts";
import { type Colors, NO_COLORS, type RenderOptions } from "./options.ts";
import { formatResolution } from "./resolution.ts";
import { formatPath, indentContinuationLines, renderNotes } from "./text.ts";

const MAX_PROJECT_CHARS = 320;
/** A list or a search shows this much of a note; reading the session shows all of it. */
export const MAX_LISTED_NOTE_CHARS = 300;
const MAX_BRANCH_CHARS = 40;
const MAX_HIT_LABEL_CHARS = 60;
const HIT_INDENT = "    ";
const RESOLUTION_INDENT = `${HIT_INDENT}     `;

/** A list entry also has the time, branch and turn count, which distinguish sessions where there are no hits. */
export function renderSessionLine(session: SessionView, options: RenderOptions, isListEntry = false): string {
  const { colors = NO_COLORS } = options;
  const attributes = [
    session.starred && "starred",
    isListEntry && formatCount(session.turn_count, "turn"),
    session.hit_count > 0 && formatCount(session.hit_count, "hit"),
    session.file && `${session.file.operation} at #${session.file.turn}`,
    session.match !== "all" && session.match,
    session.parent && "subagent",
    session.subagents && formatCount(session.subagents, "subagent"),
    session.repeats && `${session.repeats} more with this title`,
    session.machine && `on ${session.machine}`,
    isTranscriptDeleted(session) && "transcript deleted",
  ].filter(Boolean);
  const columns = [
    isListEntry ? `${session.date} ${formatLocalTime(Date.parse(session.time))}` : session.date,
    colors.magenta(session.harness),
    session.project && colors.green(truncateText(formatPath(session.project, options), MAX_PROJECT_CHARS)),
    isListEntry && session.branch && colors.yellow(truncateText(collapseWhitespace(session.branch), MAX_BRANCH_CHARS)),
    `ref ${colors.cyan(session.ref)}`,
    attributes.length > 0 && colors.dim(`(${attributes.join(", ")})`),
    session.title && colors.bold(collapseWhitespace(session.title)),
  ];
  return columns.filter(Boolean).join("  ");
}

/** The user's note on one line, or nothing. */
export function renderUserNote(
  { note }: SessionView,
  maxChars: number,
  { colors = NO_COLORS }: RenderOptions,
): string[] {
  return note ? [`${HIT_INDENT}${colors.dim("your note:")} ${truncateText(collapseWhitespace(note), maxChars)}`] : [];
}

export function renderSessionHeader(session: SessionView, notes: Notice[], options: RenderOptions): string[] {
  const title = `hark: ${renderSessionLine(session, options)} · ${formatCount(session.turn_count, "turn")}`;
  return [title, ...renderUserNote(session, Infinity, options), ...renderNotes(notes, options)];
}

/** A deleted transcript has no path to name. */
export function findTranscriptPath({ path, on_disk: isOnDisk }: SessionView): string | undefined {
  return isOnDisk && path ? path.replace(/[\t\n]/g, " ") : undefined;
}

/** The command that reopens the session; undefined if its harness has none. */
export function formatResumeCommand(session: SessionView): string | undefined {
  if (!session.resume) return undefined;
  return isTranscriptDeleted(session) ? `hark --resume ${session.ref}` : session.resume;
}

function renderTurnPrefix({ turn, role, label }: TurnHeader, maxLabelChars: number, colors: Colors): string {
  const labelText = label && role === "tool" ? ` [${truncateText(label, maxLabelChars)}]` : "";
  return `${colors.cyan(`#${turn}`)} ${colors.dim(`${role}${labelText}:`)}`;
}

/** A tool turn's label is the tool's name, then its command or path. The name is omitted if more follows. */
function renderFailurePrefix({ turn, role, label }: TurnHeader, colors: Colors): string {
  const subject = label && role === "tool" ? ` ${truncateText(label.replace(/^\S+ /, ""), MAX_HIT_LABEL_CHARS)}` : "";
  return `${colors.cyan(`#${turn}`)} ${colors.dim(`${role} (failed)${subject}:`)}`;
}

/** Returns `turn` with an edit's diff and output as its text, for a layout that has no separate diff. */
export function inlineDiff({ diff, output, ...turn }: TurnView): TurnView {
  return diff ? { ...turn, text: `${diff}\n${output}`.trimEnd() } : turn;
}

export function renderTurn(turn: TurnView, indent: string, colors: Colors): string {
  if (turn.diff) {
    const bodyIndent = `${indent}  `;
    const output = turn.output ? `\n${bodyIndent}${indentContinuationLines(turn.output, bodyIndent)}` : "";
    return `${indent}${renderTurnPrefix(turn, Infinity, colors)}\n${renderDiff(turn.diff, bodyIndent, colors)}${output}`;
  }
  return `${indent}${renderTurnPrefix(turn, Infinity, colors)} ${indentContinuationLines(turn.text, `${indent}  `)}`;
}

/** `diff` has one of `-`, `+` and a space at the start of each line. */
export function renderDiff(diff: string, indent: string, colors: Colors): string {
  const colorByMarker: Record<string, Colors["red"]> = { "-": colors.red, "+": colors.green };
  const lines = stripControlCharacters(diff).split("\n");
  return lines.map((line) => line && indent + (colorByMarker[line.charAt(0)] ?? String)(line)).join("\n");
}

function highlightMatches(text: string, colors: Colors): string {
  return colors === NO_COLORS ? text : text.replace(/«[^«»]*»/g, (match) => colors.bold(colors.yellow(match)));
}

export function renderHit(unmarkedHit: HitView, colors: Colors): string {
  const hit = markHit(unmarkedHit);
  const resolutionLines = hit.resolution
    ? [`${RESOLUTION_INDENT}${colors.green(formatResolution(hit.resolution))}`]
    : [];
  if (!hit.context) {
    const snippet = highlightMatches(stripControlCharacters(hit.snippet), colors);
    const prefix = hit.status ? renderFailurePrefix(hit, colors) : renderTurnPrefix(hit, MAX_HIT_LABEL_CHARS, colors);
    return [`${HIT_INDENT}${prefix} ${snippet}`, ...resolutionLines].join("\n");
  }
  const lines = hit.context.map((turn) => {
    const text = renderTurn(turn, HIT_INDENT, colors);
    if (turn.turn !== hit.turn) return text;
    return `  ${colors.yellow("▸")} ${highlightMatches(text.slice(HIT_INDENT.length), colors)}`;
  });
  return `${[...lines, ...resolutionLines].join("\n")}\n`;
}
