/** The lines of a working file, and their alignment with the lines of an edit. */
import { ADDED_LINE_BIT, hashLines } from "../../core/line-hashes.ts";

/** Consecutive lines that an edit and the file have in common. Blank lines are skipped on both sides. */
export interface LineMatch {
  editIndex: number;
  fileIndex: number;
  length: number;
  /** The sum of the lines' weights. */
  weight: number;
}

/** A line with more occurrences starts no match, though it can extend one. This keeps the alignment linear. */
const MAX_SEED_OCCURRENCES = 16;
const WORD_CHARACTERS = /[\p{L}\p{N}]+/gu;

export const isAddedHash = (editHash: number): boolean => (editHash & ADDED_LINE_BIT) !== 0;
export const clearAddedBit = (editHash: number): number => editHash - (editHash & ADDED_LINE_BIT);

/** The number of letters and digits: 0 for `}`. */
export function countWordCharacters(line: string): number {
  return line.length - line.replace(WORD_CHARACTERS, "").length;
}

/** The lines that are not blank. An index counts only those; `lineNumbers` maps it to the file's numbering. */
export class SourceLines {
  readonly texts: string[] = [];
  readonly lineNumbers: number[] = [];
  private readonly hashes: number[] = [];
  private readonly indexesByHash = new Map<number, number[]>();
  private readonly weights: (number | undefined)[] = [];

  constructor(lines: string[]) {
    for (const [lineIndex, text] of lines.entries()) {
      const [hash] = hashLines(text);
      if (hash === undefined) continue;
      const indexes = this.indexesByHash.get(hash) ?? [];
      this.indexesByHash.set(hash, indexes);
      indexes.push(this.hashes.length);
      this.hashes.push(hash);
      this.texts.push(text);
      this.lineNumbers.push(lineIndex + 1);
    }
  }

  hasAnyLine(editHashes: number[]): boolean {
    return editHashes.some((editHash) => this.indexesByHash.has(clearAddedBit(editHash)));
  }

  /** Whether the edit adds a line that the file does not have verbatim. */
  lacksAddedLine(editHashes: number[]): boolean {
    return editHashes.some((editHash) => isAddedHash(editHash) && !this.indexesByHash.has(clearAddedBit(editHash)));
  }

  countOccurrences(index: number): number {
    return this.indexesByHash.get(this.hashes[index] as number)?.length ?? 1;
  }

  /** How well the line identifies its position: its letters and digits, divided by its occurrences in the file. */
  getWeight(index: number): number {
    this.weights[index] ??= countWordCharacters(this.texts[index] as string) / this.countOccurrences(index);
    return this.weights[index];
  }

  /**
   * Aligns `editHashes` with the file by greedy tiling, heaviest match first. A line of the edit matches one position,
   * unless the whole edit matches at several, as a replace-all does.
   */
  align(editHashes: number[]): LineMatch[] {
    const isUsed = new Uint8Array(editHashes.length);
    return this.listMaximalMatches(editHashes)
      .sort((a, b) => b.weight - a.weight)
      .filter(({ editIndex, length }) => {
        const usedFlags = isUsed.subarray(editIndex, editIndex + length);
        if (length < editHashes.length && !usedFlags.includes(0)) return false;
        usedFlags.fill(1);
        return true;
      });
  }

  private listMaximalMatches(editHashes: number[]): LineMatch[] {
    const matches: LineMatch[] = [];
    const endByOffset = new Map<number, number>();
    for (let seedIndex = 0; seedIndex < editHashes.length; seedIndex++) {
      const fileIndexes = this.indexesByHash.get(clearAddedBit(editHashes[seedIndex] as number));
      if (!fileIndexes || fileIndexes.length > MAX_SEED_OCCURRENCES) continue;
      for (const fileIndex of fileIndexes) {
        const offset = fileIndex - seedIndex;
        if (seedIndex < (endByOffset.get(offset) ?? 0)) continue;
        const isEqualAt = (index: number): boolean =>
          editHashes[index] !== undefined && clearAddedBit(editHashes[index]) === this.hashes[index + offset];
        let start = seedIndex;
        while (isEqualAt(start - 1)) start--;
        let end = start;
        let weight = 0;
        for (; isEqualAt(end); end++) weight += this.getWeight(end + offset);
        endByOffset.set(offset, end);
        matches.push({ editIndex: start, fileIndex: start + offset, length: end - start, weight });
      }
    }
    return matches;
  }
}
