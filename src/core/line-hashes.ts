/** Hashes lines of code with white space ignored, so that a line matches the edit that wrote it after reformatting. */

const FNV_OFFSET_BASIS = 0x811c9dc5;
const FNV_PRIME = 0x01000193;
const NEWLINE = 10;
const SPACE = 32;

/** Set in an edit's line hash when the line is absent from the edit's old text. It is clear in every other hash. */
export const ADDED_LINE_BIT = 1;

/** Returns one FNV-1a hash for each line of `text` that is not blank. */
export function hashLines(text: string): number[] {
  const hashes: number[] = [];
  let hash = FNV_OFFSET_BASIS | 0;
  let isBlank = true;
  for (let offset = 0; offset <= text.length; offset++) {
    const code = offset < text.length ? text.charCodeAt(offset) : NEWLINE;
    if (code > SPACE) {
      hash = Math.imul(hash ^ code, FNV_PRIME);
      isBlank = false;
    } else if (code === NEWLINE && !isBlank) {
      // Bit 0 is reserved, so it is folded into the top bit: two lines may differ in that bit alone.
      hashes.push(((hash ^ (hash << 31)) & ~ADDED_LINE_BIT) >>> 0);
      hash = FNV_OFFSET_BASIS | 0;
      isBlank = true;
    }
  }
  return hashes;
}

/** Returns the line hashes of `newText`, in order, with `ADDED_LINE_BIT` set for the lines that `oldText` lacks. */
export function hashEditLines(oldText: string, newText: string): number[] {
  const oldHashes = new Set(hashLines(oldText));
  return hashLines(newText).map((hash) => (oldHashes.has(hash) ? hash : hash + ADDED_LINE_BIT));
}
