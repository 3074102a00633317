/** Attributes lines that a script in a shell command wrote, such as `sed -i` or Python's `replace` and `write`. */
import { splitTerms } from "../../query/terms.ts";
import { getPortableBasename } from "../../store/files.ts";
import type { CandidateEdit, EditHistory, RepositoryFile } from "./edit-history.ts";
import type { LineAuthors } from "./line-authors.ts";
import type { SourceLines } from "./source-lines.ts";

/** The terms preselect commands in the full-text index, and the pattern decides. */
const WRITING_TERMS = '("write"* OR "sed i" OR "perl")';
const WRITING_SCRIPT = /\.write(?:_text)?\(|\bwriteFile(?:Sync)?\(|\bsed -i|\bperl -\w*i/;
const MIN_LINE_CHARS = 24;

/** Removes white space and quoting, escaped or not. */
const removeQuoting = (text: string): string => text.replace(/\\+[nt]|[\s\\'"]/g, "");

/** Fills in the authors of the unattributed lines among `indexes`. The `cmd` turn stands for the edit. */
export function attributeScriptedLines(
  history: EditHistory,
  file: RepositoryFile,
  lines: SourceLines,
  authors: LineAuthors,
  indexes: number[],
): void {
  const pendingLines = indexes
    .filter((index) => !authors[index] && lines.countOccurrences(index) === 1)
    .map((index) => ({ index, text: removeQuoting(lines.texts[index] as string) }))
    .filter(({ text }) => text.length >= MIN_LINE_CHARS);
  const nameTerms = splitTerms(getPortableBasename(file.path));
  if (pendingLines.length === 0 || nameTerms.length === 0) return;
  const commands = history.findTurns("cmd", `"${nameTerms.join(" ")}" AND ${WRITING_TERMS}`, Date.now());
  for (const { row, turn } of commands.reverse()) {
    const { text: command, status } = history.getReader(row.id).getTurn(turn);
    if (status === "failed" || !command.includes(file.path) || !WRITING_SCRIPT.test(command)) continue;
    const script = removeQuoting(command);
    const edit: CandidateEdit = {
      sessionId: row.id,
      turn,
      editIndex: 0,
      path: file.path,
      lineHashes: [],
      row,
      relation: "path",
    };
    for (const { index, text } of pendingLines) {
      // A line that occurs twice is the context of a replacement: it is in both the old and the new text.
      const offset = script.indexOf(text);
      if (offset >= 0 && !script.includes(text, offset + 1)) authors[index] ??= edit;
    }
  }
}
