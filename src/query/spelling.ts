/** Collects the vocabulary of indexed text, and finds the words in it that are nearest to a misspelled one. */

const MIN_TYPO_LETTERS = 5;
const MIN_LETTERS_FOR_TWO_EDITS = 9;
const MAX_WORD_LETTERS = 32;
const SPACE_CODE = 32;
const CACHE_INDEX_BITS = 19;

/** Deduplicates words in fixed memory, with a direct-mapped cache: a word that was evicted is collected again. */
export class VocabularyCollector {
  private readonly cachedHashes = new Int32Array(1 << CACHE_INDEX_BITS);
  private newWords: string[] = [];

  /** Adds `text[start..end)`. `hash` must be case-insensitive. */
  addWord(text: string, start: number, end: number, hash: number): void {
    if (end - start < MIN_TYPO_LETTERS - 1 || end - start > MAX_WORD_LETTERS) return;
    const slot = Math.imul(hash, 0x9e3779b1) >>> (32 - CACHE_INDEX_BITS);
    if (this.cachedHashes[slot] === hash) return;
    this.cachedHashes[slot] = hash;
    this.newWords.push(text.slice(start, end));
  }

  /** Returns the words added since the last call, each followed by a space. */
  takeNewWords(): string {
    const wordList = this.newWords.length > 0 ? `${this.newWords.join(" ").toLowerCase()} ` : "";
    this.newWords = [];
    return wordList;
  }
}

/** Counts insertions, deletions, substitutions and adjacent transpositions. Returns at most `maxEdits + 1`. */
export function computeEditDistance(a: string, b: string, maxEdits: number): number {
  let prefixLength = 0;
  while (prefixLength < a.length && a[prefixLength] === b[prefixLength]) prefixLength++;
  const lengthDifference = Math.abs(a.length - b.length);
  if (prefixLength === a.length || prefixLength === b.length) return Math.min(maxEdits + 1, lengthDifference);
  if (maxEdits === 0 || lengthDifference > maxEdits) return maxEdits + 1;
  const countAfterEdit = (skipA: number, skipB: number): number =>
    1 + computeEditDistance(a.slice(prefixLength + skipA), b.slice(prefixLength + skipB), maxEdits - 1);
  const isTransposed = a[prefixLength] === b[prefixLength + 1] && a[prefixLength + 1] === b[prefixLength];
  const transpositionDistance = isTransposed ? countAfterEdit(2, 2) : maxEdits + 1;
  return Math.min(countAfterEdit(1, 1), countAfterEdit(1, 0), countAfterEdit(0, 1), transpositionDistance);
}

export function mayBeTypo(word: string): boolean {
  return word.length >= MIN_TYPO_LETTERS && word.length <= MAX_WORD_LETTERS && /^[a-z]+$/.test(word);
}

/**
 * Splits `word` into `maxEdits + 1` substrings with one letter omitted between them. No edit changes two of them, so
 * every candidate contains one unchanged. The first and last include the space that delimits the word.
 */
function buildSearchKeys(word: string, maxEdits: number): Buffer[] {
  const stride = (word.length + 1) / (maxEdits + 1);
  return Array.from({ length: maxEdits + 1 }, (_, index) => {
    const substring = word.slice(Math.round(index * stride), Math.round((index + 1) * stride) - 1);
    return Buffer.from(`${index === 0 ? " " : ""}${substring}${index === maxEdits ? " " : ""}`);
  });
}

/** Returns the words at the smallest edit distance from `word`. In `wordLists`, each word has a space on both sides. */
export function findNearestSpellings(word: string, wordLists: Iterable<Buffer>): string[] {
  const maxEdits = word.length >= MIN_LETTERS_FOR_TWO_EDITS ? 2 : 1;
  const searchKeys = buildSearchKeys(word, maxEdits);
  const distanceBySpelling = new Map<string, number>();
  for (const wordList of wordLists) {
    for (const key of searchKeys) {
      for (let offset = wordList.indexOf(key); offset >= 0; offset = wordList.indexOf(key, offset + 1)) {
        const start = wordList.lastIndexOf(SPACE_CODE, offset) + 1;
        const end = wordList.indexOf(SPACE_CODE, start);
        if (Math.abs(end - start - word.length) > maxEdits) continue;
        const spelling = wordList.toString("latin1", start, end);
        const distance = computeEditDistance(word, spelling, maxEdits);
        if (distance > 0 && distance <= maxEdits) distanceBySpelling.set(spelling, distance);
      }
    }
  }
  const minDistance = Math.min(...distanceBySpelling.values());
  return [...distanceBySpelling.keys()].filter((spelling) => distanceBySpelling.get(spelling) === minDistance);
}
