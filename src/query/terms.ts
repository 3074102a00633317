/** Splits text into terms, in the same way for the index and for queries. */
import { foldText } from "./fold.ts";
import type { VocabularyCollector } from "./spelling.ts";

// Character classes, as bit flags.
const LOWER = 1;
const UPPER = 2;
const DIGIT = 4;
const BASE64_SYMBOL = 8;
const ALPHANUMERIC = LOWER | UPPER | DIGIT;

const HASH_SIGN_CODE = 35;
const OPEN_PARENTHESIS_CODE = 40;
const CLOSE_PARENTHESIS_CODE = 41;
const PLUS_CODE = 43;
const LETTER_A_CODE = 97;
const LOWER_CASE_BIT = 32;

const ASCII_CLASSES = new Uint8Array(128).fill(LOWER, 97, 123).fill(UPPER, 65, 91).fill(DIGIT, 48, 58);
for (const symbol of "+-/_") ASCII_CLASSES[symbol.charCodeAt(0)] = BASE64_SYMBOL;

function getCharacterClass(text: string, offset: number): number {
  const code = text.charCodeAt(offset);
  return code < 128 ? (ASCII_CLASSES[code] as number) : 0;
}

/** A shorter run may be an identifier. PEM and MIME wrap lines at this length or slightly above. */
const MIN_BASE64_CHARS = 64;
const MAX_BASE64_SAMPLE_CHARS = 4096;
const MAX_IDENTIFIER_CHARS = 64;
/** Keeps the parts of one identifier from forming a phrase with those of the next. `foldText` never outputs it. */
const SEPARATOR_TERM = "·";
/** Punctuation that is part of the preceding word, mapped to characters that FTS5 keeps and `foldText` never outputs. */
const ENCODED_SUFFIXES: Record<string, string> = { "++": "⁺⁺", "#": "♯", "()": "⁽⁾" };

function looksLikeBase64(text: string, start: number, end: number): boolean {
  const countsByClass = new Uint32Array(BASE64_SYMBOL + 1);
  const sampleLength = Math.min(end - start, MAX_BASE64_SAMPLE_CHARS);
  for (let offset = start; offset < start + sampleLength; offset++) {
    (countsByClass[getCharacterClass(text, offset)] as number)++;
  }
  const getFraction = (characterClass: number): number => (countsByClass[characterClass] as number) / sampleLength;
  const isMixedCase = getFraction(UPPER) >= 0.28 && getFraction(LOWER) >= 0.2;
  const symbolFraction = getFraction(BASE64_SYMBOL);
  return (isMixedCase && symbolFraction < 0.1) || (sampleLength >= 256 && symbolFraction < 0.06);
}

/** Replaces each base64 run of at least `minChars` characters. Between runs it tests one character in `minChars`. */
export function replaceBase64(text: string, minChars: number, replacement: string): string {
  let output = "";
  let copiedEnd = 0;
  for (let offset = minChars - 1; offset < text.length; offset += minChars) {
    if (getCharacterClass(text, offset) === 0) continue;
    let start = offset;
    while (start > copiedEnd && getCharacterClass(text, start - 1) !== 0) start--;
    while (offset < text.length && getCharacterClass(text, offset) !== 0) offset++;
    if (offset - start < minChars || !looksLikeBase64(text, start, offset)) continue;
    output += text.slice(copiedEnd, start) + replacement;
    copiedEnd = offset;
  }
  return copiedEnd === 0 ? text : output + text.slice(copiedEnd);
}

/** Whether a part of an identifier starts at `offset`, as at `S` in `bufferStore`, `utf8Store` and `HTTPStore`. */
export function isCamelCaseBoundary(text: string, offset: number): boolean {
  if (offset === 0 || getCharacterClass(text, offset) !== UPPER) return false;
  const previousClass = getCharacterClass(text, offset - 1);
  if (previousClass !== UPPER) return (previousClass & ALPHANUMERIC) !== 0;
  // A single "s" is a plural, as in `URLs`.
  const isPlural = text[offset + 1] === "s" && getCharacterClass(text, offset + 2) !== LOWER;
  return getCharacterClass(text, offset + 1) === LOWER && !isPlural;
}

/** Inserts a space at each camelCase boundary of `word`. */
export function splitCamelCase(word: string): string {
  let output = "";
  let partStart = 0;
  for (let offset = 1; offset < word.length; offset++) {
    if (!isCamelCaseBoundary(word, offset)) continue;
    output += `${word.slice(partStart, offset)} `;
    partStart = offset;
  }
  return output + word.slice(partStart);
}

/** Returns the term for the word at `text[start..end)` and the `++`, `#` or `()` after it, if there is one. */
export function findSuffixedTerm(text: string, start: number, end: number): string | undefined {
  const isSharp = text[end] === "#" && end - start === 1 && !(getCharacterClass(text, end + 1) & ALPHANUMERIC);
  const encodedSuffix = ENCODED_SUFFIXES[isSharp ? "#" : text.slice(end, end + 2).padEnd(2)];
  return encodedSuffix && text.slice(start, end) + encodedSuffix;
}

/** The inverse of `findSuffixedTerm`: returns the word and its decoded suffix, which may be empty. */
export function splitSuffix(term: string): [word: string, suffix: string] {
  for (const [suffix, encodedSuffix] of Object.entries(ENCODED_SUFFIXES)) {
    if (term.endsWith(encodedSuffix)) return [term.slice(0, -encodedSuffix.length), suffix];
  }
  return [term, ""];
}

/** Returns the terms of `text`, as FTS5 tokenizes the output of `buildIndexedText`. */
export function splitTerms(text: string): string[] {
  const foldedText = foldText(text).toLowerCase();
  return foldedText.match(/[a-z0-9\u0080-\uffff]+/g) ?? [];
}

// hark's own output inside a turn is not indexed. These must agree with the text that `render` prints.
const RESULT_HEADING = /^hark: [\d,]+ hits? in [\d,]+ sessions?/m;
const RESULT_LINE = /^[ \t]*(?:hark: .*|\[\d+\] \d{4}-\d\d-\d\d .*|#\d+ [a-z]+[: ].*|passed at #\d+ .*|→ .*)$/gm;

/** The alphanumeric class of each UTF-16 code unit. Saves a branch in `buildIndexedText`, the hottest loop of indexing. */
let alphanumericClasses: Uint8Array | undefined;
let codeUnitBuffer = new Uint16Array(0);

/** Returns the UTF-16 code units of `text` and a terminating zero. An array is read several times faster than a string. */
function toCodeUnits(text: string): Uint16Array {
  if (codeUnitBuffer.length <= text.length || codeUnitBuffer.length > 2 ** 20) {
    codeUnitBuffer = new Uint16Array(Math.max(2 ** 17, text.length + 2));
  }
  Buffer.from(codeUnitBuffer.buffer).write(text, "utf16le");
  codeUnitBuffer[text.length] = 0;
  return codeUnitBuffer;
}

/**
 * Returns the text that FTS5 indexes for a turn. Words keep their positions, so that phrases are case-insensitive. The
 * parts of camelCase identifiers and the suffixed terms are appended.
 */
export function buildIndexedText(turnText: string, vocabulary: VocabularyCollector): string {
  const quotesResults = turnText.includes("hark: ") && RESULT_HEADING.test(turnText);
  const searchableText = quotesResults ? turnText.replace(RESULT_LINE, "") : turnText;
  const text = foldText(replaceBase64(searchableText, MIN_BASE64_CHARS, " "));
  alphanumericClasses ??= new Uint8Array(2 ** 16).map((_, code) => (ASCII_CLASSES[code] ?? 0) & ALPHANUMERIC);
  const classes = alphanumericClasses;
  const codeUnits = toCodeUnits(text);
  const length = text.length;
  let appendedTerms = "";
  let identifierHashes: Set<number> | undefined;
  for (let offset = 0; offset < length; offset++) {
    let code = codeUnits[offset] as number;
    const firstClass = classes[code] as number;
    if (firstClass === 0) continue;
    const start = offset;
    let hash = 0;
    let laterClasses = 0;
    for (let characterClass = firstClass; characterClass !== 0; laterClasses |= characterClass) {
      hash = (Math.imul(hash, 16777619) ^ (code | LOWER_CASE_BIT)) | 0;
      code = codeUnits[++offset] as number;
      characterClass = classes[code] as number;
    }
    const wordClasses = firstClass | laterClasses;
    if (!(wordClasses & DIGIT)) vocabulary.addWord(text, start, offset, hash);
    if (laterClasses & UPPER && wordClasses & LOWER && offset - start <= MAX_IDENTIFIER_CHARS) {
      identifierHashes ??= new Set();
      if (!identifierHashes.has(hash))
        appendedTerms += ` ${SEPARATOR_TERM} ${splitCamelCase(text.slice(start, offset))}`;
      identifierHashes.add(hash);
    }
    const isCall = code === OPEN_PARENTHESIS_CODE && codeUnits[offset + 1] === CLOSE_PARENTHESIS_CODE;
    if (code === PLUS_CODE || code === HASH_SIGN_CODE || isCall) {
      const suffixedTerm = findSuffixedTerm(text, start, offset);
      if (suffixedTerm) appendedTerms += ` ${suffixedTerm}`;
    }
  }
  return text + appendedTerms;
}

/** Returns one bit for each letter from a to z that starts a term of `indexedText`. */
export function computeFirstLetterMask(indexedText: string): number {
  const codeUnits = toCodeUnits(indexedText);
  let letterMask = 0;
  let isInsideTerm = false;
  for (let offset = 0; offset < indexedText.length; offset++) {
    const code = codeUnits[offset] as number;
    const characterClass = code < 128 ? (ASCII_CLASSES[code] as number) : 0;
    if (!isInsideTerm && characterClass & (LOWER | UPPER)) letterMask |= 1 << ((code | LOWER_CASE_BIT) - LETTER_A_CODE);
    isInsideTerm = code >= 128 || (characterClass & ALPHANUMERIC) !== 0;
  }
  return letterMask;
}
