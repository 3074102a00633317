/** Attributes the lines of a working file to sessions. */
import type { Mask } from "../../core/secrets.ts";
import type { LineRange } from "../../sessions/file-location.ts";
import type { SessionView } from "../../sessions/result.ts";
import { buildSessionView } from "../../sessions/views.ts";
import type { IndexContext } from "../../store/context.ts";
import { type CandidateEdit, EditHistory, isSameCall } from "./edit-history.ts";
import { type EvidenceHit, EvidenceReader } from "./evidence-views.ts";
import { findLineAuthors, type LineAuthors } from "./line-authors.ts";
import { reattributeMovedLines } from "./moved-lines.ts";
import { attributeReformattedLines } from "./reformatted-lines.ts";
import { attributeScriptedLines } from "./scripted-lines.ts";
import { SourceLines } from "./source-lines.ts";
import type { WorkingFile } from "./working-file.ts";

/** Consecutive lines with one author. `ref` and `turn` are null where no recorded edit wrote them. */
export interface BlameRun extends LineRange {
  ref: string | null;
  turn: number | null;
}

export interface AttributedSession extends SessionView {
  hits: EvidenceHit[];
  /** The number of attributed lines. */
  line_count: number;
}

export interface FileBlame {
  /** The session with the most lines is first. */
  sessions: AttributedSession[];
  runs: BlameRun[];
}

interface EditRun extends LineRange {
  edit?: CandidateEdit;
}

const countLines = (runs: LineRange[]): number => runs.reduce((sum, { start, end }) => sum + end - start + 1, 0);

/** Gives punctuation without an author to the line above, if a session also wrote the next line of code. */
function attributePunctuation(lines: SourceLines, authors: LineAuthors): void {
  for (let start = 1; start < authors.length; start++) {
    let end = start;
    while (authors[start - 1] && end < authors.length && !authors[end] && lines.getWeight(end) === 0) end++;
    if (end > start && (authors[end] || end === authors.length)) authors.fill(authors[start - 1], start, end);
  }
}

/** Joins adjacent runs of one session, which keep the edit with the most lines. */
function joinSessionRuns(editRuns: EditRun[]): BlameRun[] {
  const runs: BlameRun[] = [];
  let largestLineCount = 0;
  for (const { start, end, edit } of editRuns) {
    const ref = edit?.row.ref ?? null;
    if (runs.at(-1)?.ref !== ref) {
      runs.push({ start, end, ref, turn: null });
      largestLineCount = 0;
    }
    const run = runs.at(-1) as BlameRun;
    run.end = end;
    if (end - start + 1 > largestLineCount) run.turn = edit?.turn ?? null;
    largestLineCount = Math.max(largestLineCount, end - start + 1);
  }
  return runs;
}

function findEditRuns(history: EditHistory, file: WorkingFile): EditRun[] {
  const { start, end } = file.range ?? { start: 1, end: file.lines.length };
  const lines = new SourceLines(file.lines);
  const { lineNumbers } = lines;
  // One more line on each side decides the blank lines at the ends of the range.
  const indexes = [...lineNumbers.keys()].filter(
    (index) => (lineNumbers[index + 1] ?? Infinity) > start && (lineNumbers[index - 1] ?? 0) < end,
  );
  const authors = findLineAuthors(history, file.location, lines);
  attributeReformattedLines(history, file.location, lines, authors, indexes);
  attributeScriptedLines(history, file.location, lines, authors, indexes);
  reattributeMovedLines(history, file.location, lines, authors, indexes);
  attributePunctuation(lines, authors);

  const runs: EditRun[] = [];
  const addRun = (firstLine: number, lastLine: number, edit?: CandidateEdit): void => {
    const run = { start: Math.max(firstLine, start), end: Math.min(lastLine, end), edit };
    const previousRun = runs.at(-1);
    if (run.start > run.end) return;
    if (previousRun && isSameCall(previousRun.edit, edit)) previousRun.end = run.end;
    else runs.push(run);
  };
  addRun(1, (lineNumbers[0] ?? Infinity) - 1);
  for (const index of indexes) {
    const lineNumber = lineNumbers[index] as number;
    addRun(lineNumber, lineNumber, authors[index]);
    // Blank lines go with the line above them, if a session also wrote the line below.
    addRun(lineNumber + 1, (lineNumbers[index + 1] ?? Infinity) - 1, authors[index + 1] && authors[index]);
  }
  return runs;
}

export function blameFile(context: IndexContext, file: WorkingFile, mask: Mask): FileBlame {
  const history = new EditHistory(context.store);
  const evidenceReader = new EvidenceReader(history, mask);
  const runs = findEditRuns(history, file);
  const sessions: AttributedSession[] = [];
  for (const [row, sessionRuns] of Map.groupBy(runs, ({ edit }) => edit?.row)) {
    const { edit, start } = sessionRuns.reduce((a, b) => (countLines([b]) > countLines([a]) ? b : a));
    if (!row || !edit) continue;
    const hits = [
      evidenceReader.buildEditHit(edit, file.lines[start - 1] ?? ""),
      ...evidenceReader.listContextHits(row, edit.turn),
    ];
    sessions.push({
      ...buildSessionView(context, row, mask),
      hit_count: hits.length,
      hits,
      line_count: countLines(sessionRuns),
    });
  }
  return {
    sessions: sessions.sort((a, b) => b.line_count - a.line_count),
    runs: joinSessionRuns(runs),
  };
}
