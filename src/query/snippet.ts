/** Finds a query's words in a text, and extracts the range that contains most of them. */
import { foldWithOffsets, hasUnspacedScript } from "./fold.ts";
import { isCamelCaseBoundary, splitSuffix } from "./terms.ts";
import type { QueryWord, TermPattern } from "./word.ts";

/** UTF-16 offsets; `end` is exclusive. */
export interface TextRange {
  start: number;
  end: number;
}

export interface WordMatch extends TextRange {
  /** The index of the matched word among the finder's words. */
  wordIndex: number;
}

export interface Snippet {
  text: string;
  /** The matches in `text`, in order and without overlap. */
  highlights: TextRange[];
}

export type MatchFinder = (text: string) => WordMatch[];

const MAX_HIGHLIGHTED_WORDS = 256;
const MAX_HIGHLIGHTED_TERMS = 24;
const MAX_MATCHES = 2000;
/** How far a snippet's start or end may move to reach a space. */
const MAX_BOUNDARY_SHIFT_CHARS = 16;
const TERM_CHARACTER = /[A-Za-z0-9\u0080-\uffff]/;

function escapeTerm(term: string): string {
  const [word, suffix] = splitSuffix(term);
  return word + suffix.replace(/./g, "\\$&");
}

function buildRegexSource({ terms, isPrefix }: TermPattern): string {
  const leadingTerms = terms.slice(0, MAX_HIGHLIGHTED_TERMS);
  const wildcard = isPrefix || leadingTerms.length < terms.length ? "[a-z0-9\\u0080-\\uffff]*" : "";
  return leadingTerms.map(escapeTerm).join("[^a-z0-9\\u0080-\\uffff]{0,40}") + wildcard;
}

function isTermBoundary(text: string, offset: number): boolean {
  const isInsideTerm = TERM_CHARACTER.test(text[offset - 1] ?? " ") && TERM_CHARACTER.test(text[offset] ?? " ");
  return !isInsideTerm || isCamelCaseBoundary(text, offset);
}

/** Stop words are ignored, unless `words` has no others. */
export function createMatchFinder(words: QueryWord[]): MatchFinder {
  const contentWords = words.filter((word) => !word.isStopWord);
  const selectedWords = (contentWords.length > 0 ? contentWords : words).slice(0, MAX_HIGHLIGHTED_WORDS);
  if (selectedWords.length === 0) return () => [];
  const captureGroups = selectedWords.map((word) => {
    const sources = word.patterns.map(buildRegexSource).sort((a, b) => b.length - a.length);
    return `(${sources.join("|")})`;
  });
  const regex = new RegExp(captureGroups.join("|"), "gi");

  return (text) => {
    const { foldedText, toOriginalOffset } = foldWithOffsets(text);
    const matches: WordMatch[] = [];
    regex.lastIndex = 0;
    for (let match = regex.exec(foldedText); match && matches.length < MAX_MATCHES; match = regex.exec(foldedText)) {
      if (isTermBoundary(foldedText, match.index) && isTermBoundary(foldedText, regex.lastIndex)) {
        const wordIndex = match.findIndex((group, index) => index > 0 && group !== undefined) - 1;
        matches.push({ start: toOriginalOffset(match.index), end: toOriginalOffset(regex.lastIndex), wordIndex });
      } else {
        // A prefix pattern consumes the rest of its term, so retrying at each later letter would take quadratic time.
        let nextBoundary = match.index + 1;
        while (!isTermBoundary(foldedText, nextBoundary)) nextBoundary++;
        regex.lastIndex = nextBoundary;
      }
    }
    return matches;
  };
}

/** Returns the first range of at most `maxChars` characters that contains the most distinct words. */
export function findDensestRange(matches: WordMatch[], maxChars: number): TextRange {
  let bestRange = { start: 0, end: 0, wordCount: 0 };
  for (const [firstIndex, firstMatch] of matches.entries()) {
    // One bit per word. Past 32 words the bits collide, which at worst selects a less dense range.
    let wordMask = 0;
    const range = { start: firstMatch.start, end: firstMatch.start, wordCount: 0 };
    for (let index = firstIndex; index < matches.length; index++) {
      const match = matches[index] as WordMatch;
      if (match !== firstMatch && match.end - firstMatch.start > maxChars) break;
      if (wordMask & (1 << match.wordIndex)) continue;
      wordMask |= 1 << match.wordIndex;
      range.end = match.end;
      range.wordCount++;
    }
    if (range.wordCount > bestRange.wordCount) bestRange = range;
  }
  return bestRange;
}

/** Expands `matchRange` to about `maxChars` characters, a third of the added ones before it, and aligns it to spaces. */
function expandRange(text: string, matchRange: TextRange, maxChars: number): TextRange {
  const paddingChars = Math.max(0, maxChars - (matchRange.end - matchRange.start));
  let start = Math.max(0, Math.min(matchRange.start - Math.floor(paddingChars / 3), text.length - maxChars));
  let end = Math.min(text.length, start + maxChars);
  if (start > 0 && !hasUnspacedScript(text[start] ?? "")) {
    const spaceOffset = text.indexOf(" ", start - 1);
    if (spaceOffset >= 0 && spaceOffset < Math.min(matchRange.start, start + MAX_BOUNDARY_SHIFT_CHARS)) {
      start = spaceOffset + 1;
    }
  }
  if (end < text.length) {
    const spaceOffset = text.lastIndexOf(" ", end);
    if (spaceOffset >= Math.max(matchRange.end, end - MAX_BOUNDARY_SHIFT_CHARS)) end = spaceOffset;
  }
  return { start, end };
}

/** Returns about `maxChars` characters of `turnText` on one line, with an ellipsis where text is omitted. */
export function buildSnippet(turnText: string, findMatches: MatchFinder, maxChars: number): Snippet {
  const line = turnText.replace(/\s\s+|[^\S ]/g, " ").trim();
  const matches = findMatches(line);
  const { start, end } = expandRange(line, findDensestRange(matches, maxChars), maxChars);
  const prefix = start > 0 ? "… " : "";
  const suffix = end < line.length ? " …" : "";
  const shift = prefix.length - start;
  const highlights: TextRange[] = [];
  let previousEnd = start;
  for (const match of matches) {
    if (match.start < previousEnd || match.start >= end) continue;
    previousEnd = Math.min(match.end, end);
    highlights.push({ start: match.start + shift, end: previousEnd + shift });
  }
  return { text: (prefix + line.slice(start, end) + suffix).toWellFormed(), highlights };
}
