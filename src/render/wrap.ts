/** Below this width, wrapped text is harder to read than the terminal's own line breaks. */
const MIN_TEXT_COLUMNS = 24;

/**
 * Breaks `text` between words, and indents continuation lines by the width of `prefix`. A word longer than a line
 * stays whole, so that a path can be copied.
 */
export function wrapText(prefix: string, text: string, columns: number): string {
  const indentWidth = Bun.stringWidth(prefix);
  if (columns - indentWidth < MIN_TEXT_COLUMNS) return prefix + text;
  return prefix + Bun.wrapAnsi(text, columns - indentWidth).replaceAll("\n", `\n${" ".repeat(indentWidth)}`);
}
