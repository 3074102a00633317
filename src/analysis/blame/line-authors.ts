/** Finds the edit that wrote each line of a file, by line hashes. */
import type { CandidateEdit, EditHistory, RepositoryFile } from "./edit-history.ts";
import { isAddedHash, type LineMatch, type SourceLines } from "./source-lines.ts";

/** By line index. Undefined where no recorded edit wrote the line. */
export type LineAuthors = (CandidateEdit | undefined)[];

interface AlignedEdit {
  edit: CandidateEdit;
  matches: LineMatch[];
  /** Whether the edit is certainly of this file. Such edits take precedence. */
  isCertain: boolean;
}

/** What the first edit that contains a line says about it. Without `author`, the line is older than that edit. */
interface Claim {
  author?: CandidateEdit;
  weight: number;
}

/** Weights are counts of letters and digits; see `SourceLines.getWeight`. */
const MIN_WEIGHT = { checkout: 12, path: 20, basename: 100 };
/** For a match that spans its whole edit. */
const MIN_WHOLE_EDIT_WEIGHT = { checkout: 1, path: 6, basename: 100 };
/** About three lines of code, which are unlikely to recur by chance. */
const DISTINCTIVE_WEIGHT = 80;
/** A lighter match is accepted if it is displaced by at most this many lines from a sufficient one of its edit. */
const MAX_DISPLACEMENT_LINES = 8;

function selectMatches(lines: SourceLines, { relation, lineHashes }: CandidateEdit): LineMatch[] {
  const matches = lines.align(lineHashes);
  const anchors = matches.filter(
    ({ weight, length }) => weight >= (length === lineHashes.length ? MIN_WHOLE_EDIT_WEIGHT : MIN_WEIGHT)[relation],
  );
  // A license header is common to files of one name, so half of the edit or of the file must match.
  const matchedCount = anchors.reduce((sum, { length }) => sum + length, 0);
  if (relation === "basename" && 2 * matchedCount < Math.min(lineHashes.length, lines.texts.length)) return [];
  const anchorOffsets = new Set(anchors.map(({ fileIndex, editIndex }) => fileIndex - editIndex));
  return matches.filter(({ fileIndex, editIndex }) => {
    for (let shift = -MAX_DISPLACEMENT_LINES; shift <= MAX_DISPLACEMENT_LINES; shift++) {
      if (anchorOffsets.has(fileIndex - editIndex + shift)) return true;
    }
    return false;
  });
}

/** A `}` counts as old if the old text has any `}`, so a line of punctuation between added lines is taken as added. */
function isLineAdded(lines: SourceLines, { lineHashes }: CandidateEdit, match: LineMatch, position: number): boolean {
  const isAddedAt = (offset: number): boolean => isAddedHash(lineHashes[match.editIndex + offset] ?? 0);
  const isNeighborAdded = (step: number): boolean => {
    let offset = position;
    while (
      offset >= 0 &&
      offset < match.length &&
      !isAddedAt(offset) &&
      lines.getWeight(match.fileIndex + offset) === 0
    )
      offset += step;
    return isAddedAt(offset);
  };
  return isNeighborAdded(-1) && isNeighborAdded(1);
}

function addClaims(claims: (Claim | undefined)[], lines: SourceLines, { edit, matches, isCertain }: AlignedEdit): void {
  // A whole-file write repeats old lines as if they were new, whereas an edit with context shows what it added.
  const hasContext = isCertain && !edit.lineHashes.every(isAddedHash);
  for (const match of matches) {
    for (let position = 0; position < match.length; position++) {
      const claim = claims[match.fileIndex + position];
      const mayBeCoincidence = claim && claim.weight < DISTINCTIVE_WEIGHT && 2 * claim.weight < match.weight;
      if (claim && !(hasContext && mayBeCoincidence)) continue;
      const isAdded = isLineAdded(lines, edit, match, position);
      if (claim && !isAdded) claim.weight = match.weight;
      else claims[match.fileIndex + position] = { author: isAdded ? edit : undefined, weight: match.weight };
    }
  }
}

/** The earliest edit that adds a line is its author. Only edits for which `isEligible` holds are considered. */
export function findLineAuthors(
  history: EditHistory,
  file: RepositoryFile,
  lines: SourceLines,
  isEligible: (edit: CandidateEdit) => boolean = () => true,
): LineAuthors {
  const alignedEdits = history
    .listEdits(file, ({ lineHashes }) => lines.hasAnyLine(lineHashes))
    .flatMap((edit): AlignedEdit[] => {
      const matches = selectMatches(lines, edit);
      const isCertain = edit.relation === "checkout" || (matches[0]?.weight ?? 0) >= DISTINCTIVE_WEIGHT;
      return matches.length > 0 && isEligible(edit) ? [{ edit, matches, isCertain }] : [];
    });
  // One distinctive match shows that a project is a clone of this one.
  const cloneProjects = new Set(alignedEdits.flatMap(({ edit, isCertain }) => (isCertain ? [edit.row.project] : [])));
  for (const aligned of alignedEdits) aligned.isCertain ||= cloneProjects.has(aligned.edit.row.project);
  alignedEdits.sort((a, b) => Number(b.isCertain) - Number(a.isCertain) || history.compareByTime(a.edit, b.edit));
  const claims = new Array<Claim | undefined>(lines.texts.length).fill(undefined);
  for (const alignedEdit of alignedEdits) addClaims(claims, lines, alignedEdit);
  return claims.map((claim) => claim?.author);
}
