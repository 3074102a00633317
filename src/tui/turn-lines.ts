/** One turn as the reader's lines: Markdown for the conversation, diffs for edits, and folded tool output. */
import { Markdown, type MarkdownTheme } from "@earendil-works/pi-tui";
import { collapseWhitespace } from "../lib/sanitize.ts";
import { formatCount } from "../lib/text.ts";
import { formatLocalDate, formatLocalTime } from "../lib/time.ts";
import { truncateToColumns } from "../render/columns.ts";
import { isUnfitForParsing } from "../render/export/untrusted-markdown.ts";
import type { RenderOptions } from "../render/options.ts";
import { formatPath } from "../render/text.ts";
import type { ReaderTurn } from "../sessions/reader-turns.ts";
import { createHighlighter, toDisplayText, wrapLines } from "./lines.ts";
import { STYLE } from "./theme.ts";

export interface TurnLayout extends RenderOptions {
  ref: string;
  width: number;
  /** Whether tool output, thinking, and all of a long command or diff are shown. A hit always shows them. */
  isUnfolded: boolean;
}

export interface TurnLines {
  lines: string[];
  /** The index of the first line with a match, or 0. */
  matchLineIndex: number;
}

const FOLDED_DIFF_LINES = 12;
const DIFF_STYLES: Record<string, (line: string) => string> = { "-": STYLE.removed, "+": STYLE.added, "@": STYLE.bold };
/** A label has only the start of a long command. */
const COMPARED_LABEL_CHARS = 40;
const MAX_PARAGRAPH_DELIMITERS = 400;
const INLINE_DELIMITER = /[*~[<|]|\b_|_\b/g;
/** A blank line, or the start of a list item. */
const PARAGRAPH_BOUNDARY = /\n(?:\n| {0,8}(?:[-*]|\d+\.) )/;
const INDENT = "  ";

const MARKDOWN_THEME: MarkdownTheme = {
  heading: STYLE.bold,
  link: STYLE.underline,
  linkUrl: STYLE.dim,
  code: STYLE.accent,
  codeBlock: STYLE.accent,
  codeBlockBorder: STYLE.dim,
  quote: STYLE.italic,
  quoteBorder: STYLE.dim,
  hr: STYLE.dim,
  listBullet: STYLE.dim,
  bold: STYLE.bold,
  italic: STYLE.italic,
  strikethrough: STYLE.strikethrough,
  underline: STYLE.underline,
};

function renderIndented(text: string, width: number, style: (line: string) => string = String): string[] {
  return wrapLines(toDisplayText(text).trimEnd(), width - INDENT.length).map((line) => INDENT + style(line));
}

/** The parser takes quadratic time or more in the delimiters of one paragraph, and recurses on nesting. */
function isMarkdownBounded(text: string): boolean {
  const countDelimiters = (paragraph: string): number => paragraph.match(INLINE_DELIMITER)?.length ?? 0;
  return (
    !isUnfitForParsing(text) &&
    text.split(PARAGRAPH_BOUNDARY).every((paragraph) => countDelimiters(paragraph) <= MAX_PARAGRAPH_DELIMITERS)
  );
}

/** A prompt is plain text: it often holds pasted code or logs, which Markdown would alter. */
function renderMessage({ turn, role, label, time, text }: ReaderTurn, width: number): string[] {
  const timeMs = Date.parse(time);
  const name = collapseWhitespace(label ? `${role} (${label})` : role);
  const details = STYLE.dim(`#${turn} · ${formatLocalDate(timeMs)} ${formatLocalTime(timeMs)}`);
  const heading = `${STYLE.bold(role === "user" ? STYLE.prompt(name) : STYLE.harness(name))} ${details}`;
  if (role === "user" || !isMarkdownBounded(text)) return ["", heading, ...renderIndented(text, width)];
  const markdown = new Markdown(toDisplayText(text), 0, 0, MARKDOWN_THEME, undefined, { renderLatex: false });
  return ["", heading, ...markdown.render(width - INDENT.length).map((line) => INDENT + line.trimEnd())];
}

function renderDiff({ diff }: ReaderTurn, { width, isUnfolded }: TurnLayout): string[] {
  const diffLines = diff ? diff.split("\n") : [];
  const shownLines = isUnfolded ? diffLines : diffLines.slice(0, FOLDED_DIFF_LINES);
  const lines = shownLines.flatMap((line) => renderIndented(line, width, DIFF_STYLES[line.charAt(0)] ?? STYLE.dim));
  const hiddenCount = diffLines.length - shownLines.length;
  return hiddenCount > 0 ? [...lines, STYLE.dim(`${INDENT}… ${formatCount(hiddenCount, "more line")}`)] : lines;
}

/** Tool output or thinking. */
function renderFoldable(turn: ReaderTurn, layout: TurnLayout): string[] {
  const { role, label, text, status } = turn;
  const lineCount = text.trim() === "" ? 0 : text.trimEnd().split("\n").length;
  const summary = STYLE.dim(
    `${layout.isUnfolded ? "▾" : "▸"} ${role === "tool" ? "output" : role}, ${formatCount(lineCount, "line")}`,
  );
  const heading = [
    summary,
    status === "failed" && STYLE.error("failed"),
    label && STYLE.dim(collapseWhitespace(label)),
  ];
  return [
    truncateToColumns(INDENT + heading.filter(Boolean).join("  "), layout.width),
    ...renderDiff(turn, layout),
    ...(layout.isUnfolded && lineCount > 0
      ? renderIndented(text, layout.width - INDENT.length).map((line) => INDENT + line)
      : []),
  ];
}

function renderBody(turn: ReaderTurn, layout: TurnLayout): string[] {
  const { role, label, text } = turn;
  const { width, isUnfolded } = layout;
  if (role === "tool" || role === "thinking") return renderFoldable(turn, layout);
  if (role === "file") return renderIndented(`${label ?? "file"} ${formatPath(text, layout)}`, width, STYLE.project);
  if (role !== "cmd") return renderMessage(turn, width);
  const command = isUnfolded ? text : truncateToColumns(collapseWhitespace(text), width - INDENT.length - 2);
  return renderIndented(`$ ${command}`, width, STYLE.accent);
}

/** Whether the label of `turn` would only repeat the command or the path above it. */
function isOutputOf({ role, label }: ReaderTurn, previousTurn?: ReaderTurn): boolean {
  if (role !== "tool" || (previousTurn?.role !== "cmd" && previousTurn?.role !== "file")) return false;
  return Boolean(label?.includes(collapseWhitespace(previousTurn.text).slice(0, COMPARED_LABEL_CHARS)));
}

export function renderTurnLines(turn: ReaderTurn, options: TurnLayout, previousTurn?: ReaderTurn): TurnLines {
  const layout = { ...options, isUnfolded: options.isUnfolded || turn.matchedTexts !== undefined };
  const plainLines = renderBody(isOutputOf(turn, previousTurn) ? { ...turn, label: undefined } : turn, layout);
  const isTextShown = layout.isUnfolded || !["tool", "thinking", "cmd"].includes(turn.role);
  if (turn.omittedChars > 0 && isTextShown) {
    const call = layout.hints.formatOpen(`${layout.ref}:${turn.turn}-${turn.turn}`, { full: true });
    plainLines.push(...renderIndented(`[${turn.omittedChars} characters cut: ${call}]`, layout.width, STYLE.dim));
  }
  const highlight = createHighlighter(turn.matchedTexts);
  const lines = highlight ? plainLines.map(highlight) : plainLines;
  return {
    lines,
    matchLineIndex: Math.max(
      0,
      lines.findIndex((line, index) => line !== plainLines[index]),
    ),
  };
}
