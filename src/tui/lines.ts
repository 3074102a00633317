/** Layout of styled lines. Text from a transcript passes through `toDisplayText` before it is styled. */
import { stripControlCharacters } from "../lib/sanitize.ts";
import type { TextRange } from "../query/snippet.ts";
import { fitToColumns, truncateToColumns } from "../render/columns.ts";
import { STYLE } from "./theme.ts";

export type KeyHint = [key: string, action: string];

// biome-ignore lint/suspicious/noControlCharactersInRegex: matches the escape sequences of styles
const STYLE_SEQUENCE = /\x1b\[[\d;]*m/g;

/** Tabs are expanded, since their width depends on the column. */
export function toDisplayText(text: string): string {
  return stripControlCharacters(text).replaceAll("\t", "    ");
}

/** Breaks between words, or inside a word that is longer than a line. */
export function wrapLines(text: string, width: number): string[] {
  return text.split("\n").flatMap((line) => {
    if (Bun.stringWidth(line) <= width) return line;
    const indent = line.match(/^ {0,16}/)?.[0] ?? "";
    const wrappedText = Bun.wrapAnsi(line, Math.max(2, width - indent.length), { hard: true });
    return wrappedText.split("\n").map((part) => indent + part);
  });
}

/** Truncates or pads `lines` to exactly `height`. */
export function fitToHeight(lines: string[], height: number): string[] {
  return Array.from({ length: Math.max(0, height) }, (_, index) => lines[index] ?? "");
}

/** Returns a line of `width` columns, with `right` at its end. `left` is truncated first. */
export function joinSides(left: string, right: string, width: number): string {
  if (right === "") return truncateToColumns(left, width);
  return truncateToColumns(`${fitToColumns(left, width - Bun.stringWidth(right) - 1)} ${right}`, width);
}

/** A horizontal line, with `label` near its start. */
export function renderRule(label: string, width: number): string {
  const start = label ? `${STYLE.dim("─")} ${truncateToColumns(label, width - 4)} ` : "";
  return start + STYLE.dim("─".repeat(Math.max(0, width - Bun.stringWidth(start))));
}

/** Shows the leading `hints` that fit, and always the last one. */
export function renderKeyHints(hints: KeyHint[], width: number): string {
  const parts = hints.map(([key, action]) => `${STYLE.bold(key)} ${STYLE.dim(action)}`);
  while (parts.length > 1 && Bun.stringWidth(parts.join("  ")) > width) parts.splice(-2, 1);
  return truncateToColumns(parts.join("  "), width);
}

/** `text` is unstyled, and `highlights` are sorted. */
export function highlightRanges(text: string, highlights: TextRange[]): string {
  let styledText = "";
  let copiedEnd = 0;
  for (const { start, end } of highlights) {
    styledText += toDisplayText(text.slice(copiedEnd, start)) + STYLE.match(toDisplayText(text.slice(start, end)));
    copiedEnd = end;
  }
  return styledText + toDisplayText(text.slice(copiedEnd));
}

/** Returns a function that highlights `matchedTexts` in a styled line, or undefined if there are none. */
export function createHighlighter(matchedTexts: string[] = []): ((line: string) => string) | undefined {
  // A phrase may be wrapped, so its words are matched separately.
  const words = matchedTexts.flatMap((text) => text.split(/\s+/)).filter(Boolean);
  if (words.length === 0) return undefined;
  // A short word is not highlighted inside a longer one.
  const sources = words
    .sort((a, b) => b.length - a.length)
    .map((word) => (/^\w{1,3}$/.test(word) ? `(?<![a-z])${word}(?![a-z])` : RegExp.escape(word)));
  const pattern = new RegExp(`${STYLE_SEQUENCE.source}|${sources.join("|")}`, "g");
  return (line) => {
    // The end of a highlight resets the color, so the line's earlier styles are applied again.
    let activeStyles = "";
    return line.replace(pattern, (match) => {
      if (!match.startsWith("\x1b")) return STYLE.match(match) + activeStyles;
      activeStyles += match;
      return match;
    });
  };
}
