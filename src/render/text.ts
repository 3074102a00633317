/** Formatting of values that every renderer shares. */

import type { Notice } from "../core/notice.ts";
import { collapseWhitespace, stripControlCharacters } from "../lib/sanitize.ts";
import { abbreviateHome } from "../lib/text.ts";
import { formatNotices } from "./notices/index.ts";
import { NO_COLORS, type RenderOptions } from "./options.ts";

const BYTE_UNITS = ["B", "KB", "MB", "GB"];

export function formatBytes(bytes: number): string {
  const unitIndex = Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  const amount = bytes / 1000 ** unitIndex;
  return `${amount.toFixed(unitIndex > 0 && amount < 10 ? 1 : 0)} ${BYTE_UNITS[unitIndex]}`;
}

/** A path on one line, with `~` for the home directory. */
export function formatPath(path: string, { homeDirectory }: RenderOptions): string {
  return abbreviateHome(stripControlCharacters(path).replace(/[\t\n]/g, " "), homeDirectory);
}

/** Indents every line but the first, so that transcript text cannot be mistaken for a turn header or a hint. */
export function indentContinuationLines(text: string, indent: string): string {
  return stripControlCharacters(text).replace(/\n(?=.)/g, `\n${indent}`);
}

export function renderNotes(notices: readonly Notice[], { hints, colors = NO_COLORS }: RenderOptions): string[] {
  return formatNotices(notices, hints).map((note) => colors.yellow(`note: ${collapseWhitespace(note)}`));
}

/** A closing line that names a next call. */
export function renderHint(hint: string, { colors = NO_COLORS }: RenderOptions): string {
  return colors.dim(`→ ${stripControlCharacters(hint)}`);
}
