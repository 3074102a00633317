/** Finds the sessions whose edits make up a commit's diff. This survives a rebase or a squash. */
import { parseUnifiedDiff } from "../../adapters/formats/patch.ts";
import { hashLines } from "../../core/line-hashes.ts";
import type { FileEdit } from "../../core/turn.ts";
import type { GitCommit } from "../../lib/git-commit.ts";
import type { SessionId } from "../../store/ids.ts";
import type { CandidateEdit, EditHistory } from "./edit-history.ts";
import { clearAddedBit, countWordCharacters, isAddedHash } from "./source-lines.ts";

export interface LineEvidence {
  lineCount: number;
  score: number;
  /** The edit with the most weight, and one of its lines. */
  edit: CandidateEdit;
  line: string;
}

/** A line that the commit adds or removes, and the last edit before the commit that did the same. */
interface ChangedLine {
  text: string;
  weight: number;
  edit?: CandidateEdit;
}

/** Allows for unsynchronized clocks, and for a harness that records the time of a call's result. */
export const CLOCK_SKEW_MS = 2 * 60_000;
/** A long line is no better evidence than one of this many letters and digits. */
const MAX_LINE_WEIGHT = 40;
/** Removed lines are not indexed, so they cost the decompression of this many edits for each file. */
const MAX_EDITS_READ = 8;
/** Outside this checkout, less evidence may be boilerplate that an unrelated project shares. */
const MIN_WEIGHT = 80;
const MIN_CHECKOUT_WEIGHT = 20;
/** A session that made this fraction of a commit is listed however small the commit is. */
const SUFFICIENT_FRACTION = 0.5;
/** An edit older than the parent commit probably went into an earlier one. After a rebase, all edits are that old. */
const STALE_EDIT_FACTOR = 0.1;

/** Maps the hash of each line of `text` that `otherText` lacks to that line. */
function collectLines(text: string, otherText: string): Map<number, ChangedLine> {
  const otherHashes = new Set(hashLines(otherText));
  const linesByHash = new Map<number, ChangedLine>();
  for (const line of text.split("\n")) {
    const [hash] = hashLines(line);
    const weight = Math.min(MAX_LINE_WEIGHT, countWordCharacters(line));
    if (hash !== undefined && weight > 0 && !otherHashes.has(hash)) linesByHash.set(hash, { text: line, weight });
  }
  return linesByHash;
}

function attributeFileChanges(history: EditHistory, hunks: FileEdit[], edits: CandidateEdit[]): ChangedLine[] {
  const oldText = hunks.map((hunk) => hunk.oldText).join("\n");
  const newText = hunks.map((hunk) => hunk.newText).join("\n");
  const addedLines = collectLines(newText, oldText);
  for (const edit of edits) {
    for (const editHash of edit.lineHashes) {
      const line = isAddedHash(editHash) && addedLines.get(clearAddedBit(editHash));
      if (line) line.edit = edit;
    }
  }
  if (addedLines.values().some(({ edit }) => edit)) return [...addedLines.values()];

  const removedLines = collectLines(oldText, newText);
  for (const edit of edits.slice(-MAX_EDITS_READ)) {
    const texts = history.readEdit(edit);
    for (const hash of collectLines(texts.oldText, texts.newText).keys()) {
      const line = removedLines.get(hash);
      if (line) line.edit = edit;
    }
  }
  // A file's removed lines count only if they explain more than its added lines did.
  return [...(removedLines.values().some(({ edit }) => edit) ? removedLines : addedLines).values()];
}

const sumWeights = (lines: ChangedLine[]): number => lines.reduce((sum, { weight }) => sum + weight, 0);

export function findLineEvidence(
  history: EditHistory,
  commit: GitCommit,
  roots: string[],
): Map<SessionId, LineEvidence> {
  const changedLines = [...Map.groupBy(parseUnifiedDiff(commit.patch), ({ path }) => path)].flatMap(([path, hunks]) => {
    const edits = history
      .listEdits({ roots, path })
      .filter((edit) => edit.relation !== "basename" && history.getTime(edit) <= commit.committerTime + CLOCK_SKEW_MS)
      // Of equal times the origin of a fork must come last, so that it takes the lines.
      .sort((a, b) => history.getTime(a) - history.getTime(b) || b.row.updated - a.row.updated);
    return attributeFileChanges(history, hunks, edits);
  });

  const sufficientWeight = SUFFICIENT_FRACTION * sumWeights(changedLines);
  const evidenceBySession = new Map<SessionId, LineEvidence>();
  for (const [sessionId, lines] of Map.groupBy(changedLines, ({ edit }) => edit?.sessionId)) {
    const linesByEdit = [...Map.groupBy(lines, ({ edit }) => edit).values()];
    const [{ edit, text }] = linesByEdit.reduce((a, b) => (sumWeights(b) > sumWeights(a) ? b : a)) as [ChangedLine];
    if (sessionId === undefined || !edit) continue;
    const weight = sumWeights(lines);
    const minWeight = Math.min(sufficientWeight, edit.relation === "checkout" ? MIN_CHECKOUT_WEIGHT : MIN_WEIGHT);
    if (weight < minWeight) continue;
    const isStale = lines.every((line) => line.edit && history.getTime(line.edit) < commit.parentTime - CLOCK_SKEW_MS);
    const score = isStale ? STALE_EDIT_FACTOR * weight : weight;
    evidenceBySession.set(sessionId, { lineCount: lines.length, score, edit, line: text });
  }
  return evidenceBySession;
}
