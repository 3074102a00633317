/** Splits a turn's text into passages: the unit of ranking, display and embedding. */

/** A range of UTF-16 offsets, without leading or trailing whitespace. `end` is exclusive. */
export interface PassageRange {
  start: number;
  end: number;
}

/** About 200 tokens of technical English, which a small embedding model encodes without truncation. */
export const TARGET_PASSAGE_CHARS = 800;
export const MAX_PASSAGE_CHARS = 1000;

/** In order of preference. A passage may end where a match ends. */
const BOUNDARY_PATTERNS = [
  // A blank line, except after a colon or a Markdown heading: those introduce the next paragraph.
  /(?<!:\**\r?|^#+ [^\n]{0,200})\n[ \t\r]*\n/gm,
  // The end of a sentence, or a line break before a list item or a table row.
  /(?<!\s\d{1,2})[.!?]["')*]{0,3}\s|[。！？]|\n(?=(?:[-*|]|\d{1,2}\.) )/g,
  /\n/g,
  /\s/g,
];

/** Returns the offset in `window` of the preferred boundary nearest to `targetLength`, and at least half of it. */
function findBoundary(window: string, targetLength: number): number {
  for (const pattern of BOUNDARY_PATTERNS) {
    let nearestOffset = Infinity;
    for (const match of window.matchAll(pattern)) {
      const offset = match.index + match[0].length;
      const isNearer = Math.abs(offset - targetLength) < Math.abs(nearestOffset - targetLength);
      if (isNearer && offset >= targetLength / 2) nearestOffset = offset;
    }
    if (nearestOffset !== Infinity) return nearestOffset;
  }
  const splitsSurrogatePair = (window.codePointAt(targetLength - 1) ?? 0) > 0xffff;
  return splitsSurrogatePair ? targetLength + 1 : targetLength;
}

/**
 * Returns consecutive ranges that cover all of `text` except the whitespace between them, in linear time.
 * Stored vectors refer to passages by index, so a change to the boundaries requires a new vectors format version.
 */
export function splitPassages(text: string): PassageRange[] {
  const ranges: PassageRange[] = [];
  const textEnd = text.trimEnd().length;
  const nonWhitespace = /\S/g;
  for (let match = nonWhitespace.exec(text); match; match = nonWhitespace.exec(text)) {
    const start = match.index;
    const remainingChars = textEnd - start;
    if (remainingChars <= MAX_PASSAGE_CHARS) {
      ranges.push({ start, end: textEnd });
      break;
    }
    // Equal lengths avoid a final fragment.
    const targetLength = Math.round(remainingChars / Math.ceil(remainingChars / TARGET_PASSAGE_CHARS));
    const window = text.slice(start, start + MAX_PASSAGE_CHARS);
    const length = findBoundary(window, targetLength);
    ranges.push({ start, end: start + window.slice(0, length).trimEnd().length });
    nonWhitespace.lastIndex = start + length;
  }
  return ranges;
}
