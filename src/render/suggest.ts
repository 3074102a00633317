/** Finds the intended name of a mistyped flag or argument. */
import { computeEditDistance } from "../query/spelling.ts";

const MAX_EDIT_DISTANCE = 2;
/** One edit is tolerated for each this many characters of the input. */
const CHARS_PER_EDIT = 3;
const MIN_PREFIX_CHARS = 3;
/** An abbreviation or an extension of a name ranks between one edit and two. */
const PREFIX_DISTANCE = 1.5;
const MAX_INPUT_CHARS = 32;

const normalizeName = (name: string): string => name.toLowerCase().replace(/[-_]/g, "");

/** Infinity if `input` is too far from `name` to be a misspelling of it. */
function getNameDistance(input: string, name: string): number {
  const maxDistance = Math.min(MAX_EDIT_DISTANCE, Math.floor(Math.min(input.length, name.length) / CHARS_PER_EDIT));
  const editDistance = computeEditDistance(input, name, MAX_EDIT_DISTANCE + 1);
  const isPrefix =
    Math.min(input.length, name.length) >= MIN_PREFIX_CHARS && (name.startsWith(input) || input.startsWith(name));
  return Math.min(editDistance <= maxDistance ? editDistance : Infinity, isPrefix ? PREFIX_DISTANCE : Infinity);
}

/** Ignores case, dashes and underscores. Undefined if no name is near. */
export function findNearestName(input: string, names: readonly string[]): string | undefined {
  const normalizedInput = normalizeName(input).slice(0, MAX_INPUT_CHARS);
  let nearestName: string | undefined;
  let minDistance = Infinity;
  for (const name of names) {
    const distance = getNameDistance(normalizedInput, normalizeName(name));
    if (distance >= minDistance) continue;
    nearestName = name;
    minDistance = distance;
  }
  return nearestName;
}
