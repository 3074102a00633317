/**
 * Normalizes text for FTS5's `ascii` tokenizer: removes accents, lower-cases other scripts, replaces their punctuation
 * with spaces, and makes each character of a script without spaces a separate term. ASCII is unchanged.
 */

/** One non-ASCII character with the combining marks, or the Hangul vowels and finals, that compose with it. */
const CLUSTER = /[\u0080-\u{10ffff}](?:[\u0300-\u036f]|[\u1160-\u11ff]|[\u3099\u309a])*/gu;
const NON_ASCII = /[\u0080-\uffff]/;
/** Letters that have no Unicode decomposition. */
const TRANSLITERATIONS: Record<string, string> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };
const MAX_CACHE_ENTRIES = 50_000;
const foldCache = new Map<string, string>();

export function hasUnspacedScript(text: string): boolean {
  return NON_ASCII.test(text) && /[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}]/u.test(text);
}

function foldCharacter(character: string): string {
  if (character < "\u0080") return character;
  if (!/[\p{L}\p{N}\p{M}]/u.test(character)) return /\p{Emoji_Presentation}/u.test(character) ? ` ${character} ` : " ";
  const lowerCase = character.toLowerCase();
  return hasUnspacedScript(character) ? ` ${character} ` : (TRANSLITERATIONS[lowerCase] ?? lowerCase);
}

function foldCluster(cluster: string): string {
  let foldedCluster = foldCache.get(cluster);
  if (foldedCluster === undefined) {
    // The compatibility decomposition of a symbol would append letters to a word: "™" is "TM".
    const decomposed = /^\p{S}/u.test(cluster) ? cluster : cluster.normalize("NFKD");
    const unaccented = decomposed.replace(/[\u0300-\u036f]|[\u064b-\u0652]|[\ufe00-\ufe0f]|\u00ad/g, "");
    foldedCluster = Array.from(unaccented.normalize("NFC"), foldCharacter).join("");
    if (foldCache.size >= MAX_CACHE_ENTRIES) foldCache.clear();
    // The key is copied because a match is a slice, which would retain its whole parent string.
    foldCache.set(Array.from(cluster).join(""), foldedCluster);
  }
  return foldedCluster;
}

export function foldText(text: string): string {
  return NON_ASCII.test(text) ? text.replace(CLUSTER, foldCluster) : text;
}

/** A cluster whose length changed when it was folded. */
interface ResizedCluster {
  foldedStart: number;
  foldedEnd: number;
  originalStart: number;
  originalEnd: number;
}

/** Returns the last of the sorted `clusters` that starts at or before `foldedOffset`. */
function findPrecedingCluster(clusters: ResizedCluster[], foldedOffset: number): ResizedCluster | undefined {
  let low = 0;
  let high = clusters.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((clusters[middle] as ResizedCluster).foldedStart <= foldedOffset) low = middle + 1;
    else high = middle;
  }
  return clusters[low - 1];
}

/** Returns the folded text, and a function that maps an offset in it to the offset in `text`. */
export function foldWithOffsets(text: string): { foldedText: string; toOriginalOffset(offset: number): number } {
  if (!NON_ASCII.test(text)) return { foldedText: text, toOriginalOffset: (offset) => offset };
  const clusters: ResizedCluster[] = [];
  let lengthDelta = 0;
  const foldedText = text.replace(CLUSTER, (cluster: string, originalStart: number) => {
    const replacement = foldCluster(cluster);
    if (replacement.length !== cluster.length) {
      const foldedStart = originalStart + lengthDelta;
      const originalEnd = originalStart + cluster.length;
      clusters.push({ foldedStart, foldedEnd: foldedStart + replacement.length, originalStart, originalEnd });
      lengthDelta += replacement.length - cluster.length;
    }
    return replacement;
  });
  const toOriginalOffset = (offset: number): number => {
    const cluster = findPrecedingCluster(clusters, offset);
    if (!cluster) return offset;
    if (offset >= cluster.foldedEnd) return cluster.originalEnd + offset - cluster.foldedEnd;
    const paddingLength = foldedText[cluster.foldedStart] === " " ? 1 : 0;
    return offset - cluster.foldedStart <= paddingLength ? cluster.originalStart : cluster.originalEnd;
  };
  return { foldedText, toOriginalOffset };
}
