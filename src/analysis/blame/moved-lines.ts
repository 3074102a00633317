/** Corrects the attribution of lines that their apparent author only moved, or repeated in a whole-file write. */
import { hashEditLines } from "../../core/line-hashes.ts";
import { normalizePath } from "../../sessions/paths.ts";
import { findCommand } from "../../store/commands.ts";
import { listFileAccesses } from "../../store/files.ts";
import type { CandidateEdit, EditHistory, RepositoryFile } from "./edit-history.ts";
import { findLineAuthors, type LineAuthors } from "./line-authors.ts";
import { isAddedHash, type SourceLines } from "./source-lines.ts";

/** Text that existed apart from the edit. A hash has `ADDED_LINE_BIT` if its line counts as a source. */
interface PriorText {
  file: RepositoryFile;
  lineHashes: number[];
}

/** The two halves of a move are at most this many turns apart. */
const MAX_MOVE_DISTANCE_TURNS = 12;
const MIN_MOVED_WEIGHT = 20;
const PRINTING_COMMAND = /\b(?:cat|nl|head|tail|sed -n) /;
/** The line numbers of read tools: `12→`, `12<tab>`, `12: ` and `12| `. */
const LINE_NUMBER_PREFIX = /^ *\d+(?:→|\t|: ?| ?\|)/gm;

/** The lines that nearby edits of the session removed, from any file. */
function listRemovedTexts(history: EditHistory, file: RepositoryFile, edit: CandidateEdit): PriorText[] {
  const reader = history.getReader(edit.sessionId);
  const removedTexts: PriorText[] = [];
  const lastTurn = Math.min(reader.turnCount, edit.turn + MAX_MOVE_DISTANCE_TURNS);
  for (let turn = Math.max(1, edit.turn - MAX_MOVE_DISTANCE_TURNS); turn <= lastTurn; turn++) {
    if (!reader.hasFlag(turn, "edits")) continue;
    for (const { path, oldText, newText } of reader.getTurn(turn).edits ?? []) {
      const isSameFile = path === edit.path;
      // A later edit of the same file may be removing a copy that this edit wrote.
      if (oldText === "" || (isSameFile && turn > edit.turn)) continue;
      const sourceFile = isSameFile ? file : { roots: [edit.row.project ?? "/"], path: normalizePath(path) };
      removedTexts.push({ file: sourceFile, lineHashes: hashEditLines(newText, oldText) });
    }
  }
  return removedTexts;
}

/** Finds the output of the session's last read of the file before `edit`: by a nearby command, or else by a read tool. */
function findReadOutputTurn(history: EditHistory, edit: CandidateEdit): number | undefined {
  const reader = history.getReader(edit.sessionId);
  for (let turn = edit.turn - 1; turn >= Math.max(1, edit.turn - MAX_MOVE_DISTANCE_TURNS); turn--) {
    const command = reader.getRole(turn) === "cmd" ? reader.getTurn(turn).text : "";
    if (!command.includes(edit.path) || !PRINTING_COMMAND.test(command)) continue;
    const outputTurn = findCommand(history.store, edit.sessionId, turn)?.outputTurn;
    if (outputTurn && !reader.hasFlag(outputTurn, "edits")) return outputTurn;
  }
  const access = listFileAccesses(history.store, edit.sessionId).findLast(
    ({ turn, operation, path }) => turn < edit.turn && operation === "read" && path === edit.path,
  );
  return access && reader.getRole(access.turn + 1) === "tool" ? access.turn + 1 : undefined;
}

/** The content that the session read from the file before it overwrote it. */
function listOverwrittenTexts(history: EditHistory, file: RepositoryFile, edit: CandidateEdit): PriorText[] {
  const outputTurn = edit.lineHashes.every(isAddedHash) ? findReadOutputTurn(history, edit) : undefined;
  if (outputTurn === undefined) return [];
  const { text } = history.getReader(edit.sessionId).getTurn(outputTurn);
  return [{ file, lineHashes: hashEditLines("", text.replace(LINE_NUMBER_PREFIX, "")) }];
}

/** Replaces the authors of the moved lines among `indexes` with those of the lines' origin. */
export function reattributeMovedLines(
  history: EditHistory,
  file: RepositoryFile,
  lines: SourceLines,
  authors: LineAuthors,
  indexes: number[],
): void {
  for (const [edit, editIndexes] of Map.groupBy(indexes, (index) => authors[index])) {
    if (!edit) continue;
    const pendingIndexes = new Set(editIndexes);
    for (const prior of [...listRemovedTexts(history, file, edit), ...listOverwrittenTexts(history, file, edit)]) {
      let originAuthors: LineAuthors | undefined;
      for (const { editIndex, fileIndex, length, weight } of lines.align(prior.lineHashes)) {
        const matchedHashes = prior.lineHashes.slice(editIndex, editIndex + length);
        if (weight < MIN_MOVED_WEIGHT || !matchedHashes.some(isAddedHash)) continue;
        for (let index = fileIndex; index < fileIndex + length; index++) {
          if (!pendingIndexes.delete(index)) continue;
          originAuthors ??= findLineAuthors(
            history,
            prior.file,
            lines,
            (other) => history.compareByTime(other, edit) < 0,
          );
          authors[index] = originAuthors[index];
        }
      }
    }
  }
}
