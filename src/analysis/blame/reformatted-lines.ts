/** Attributes lines that have no equal in any edit: a formatter wrapped or joined them, or an edit replaced a part. */
import type { FileEdit } from "../../core/turn.ts";
import { type EditHistory, isSameCall, type RepositoryFile } from "./edit-history.ts";
import type { LineAuthors } from "./line-authors.ts";
import type { SourceLines } from "./source-lines.ts";

interface LineSpan {
  text: string;
  start: number;
  end: number;
}

/** Each edit costs the decompression of a block. */
const MAX_EDITS_READ = 32;
/** Each line costs several spans in memory, and a longer file is generated. */
const MAX_SEARCHED_LINES = 20_000;
const MAX_SPAN_LINES = 8;
const MAX_SPAN_CHARS = 400;
const MIN_SPAN_CHARS = 20;
/** White space, and the punctuation that formatters add, drop or exchange. */
const FORMATTING = /[^\S\n]+|[,;'"`()]/g;

const removeFormatting = (text: string): string => text.replace(FORMATTING, "");

/** Yields each concatenation of consecutive `texts` that starts at `start`. */
function* iterateSpans(texts: string[], start: number): Generator<LineSpan> {
  let text = "";
  for (let end = start + 1; end <= Math.min(texts.length, start + MAX_SPAN_LINES); end++) {
    text += texts[end - 1];
    if (text.length >= MIN_SPAN_CHARS) yield { text, start, end };
    if (text.length > MAX_SPAN_CHARS) return;
  }
}

/** Returns the spans of the file that hold what `edit` added. */
function findAddedSpans(edit: FileEdit, fileSpans: Map<string, LineSpan>, singleLines: LineSpan[]): LineSpan[] {
  const oldText = removeFormatting(edit.oldText).replaceAll("\n", "");
  const newTexts = removeFormatting(edit.newText).split("\n").filter(Boolean);
  const spans: LineSpan[] = [];
  for (const [index, lineText] of newTexts.entries()) {
    for (const { text, start, end } of iterateSpans(newTexts, index)) {
      const span = fileSpans.get(text);
      // With several lines on both sides, some of them may be context.
      if (!span || (end - start > 1 && span.end - span.start > 1) || oldText.includes(text)) continue;
      spans.push(span);
    }
    // Only a replacement's first line can start within a line of the file, and only its last can end within one.
    const isFirst = index === 0;
    const isLast = index === newTexts.length - 1;
    if (!(isFirst || isLast) || oldText === "" || lineText.length < MIN_SPAN_CHARS || oldText.includes(lineText))
      continue;
    const method = isFirst && isLast ? "includes" : isFirst ? "endsWith" : "startsWith";
    spans.push(...singleLines.filter(({ text }) => text[method](lineText)));
  }
  return spans;
}

/** Reflowed prose shares no line boundary with its edit, so the edit must also have written a nearby line. */
function findReflowedSpans({ oldText, newText }: FileEdit, nearbyLines: LineSpan[]): LineSpan[] {
  const [joinedOldText, joinedNewText] = [oldText, newText].map((text) => removeFormatting(text).replaceAll("\n", ""));
  return nearbyLines.filter(
    ({ text }) => text.length >= MIN_SPAN_CHARS && joinedNewText?.includes(text) && !joinedOldText?.includes(text),
  );
}

/** Fills in the authors of the unattributed lines among `indexes`. Of several partial edits, the newest wins. */
export function attributeReformattedLines(
  history: EditHistory,
  file: RepositoryFile,
  lines: SourceLines,
  authors: LineAuthors,
  indexes: number[],
): void {
  const pendingIndexes = new Set(indexes.filter((index) => !authors[index]));
  if (pendingIndexes.size === 0 || pendingIndexes.size > MAX_SEARCHED_LINES) return;
  const edits = history
    .listEdits(file)
    .filter(({ relation, lineHashes }) => relation !== "basename" && lines.lacksAddedLine(lineHashes))
    .sort(
      (a, b) =>
        Number(b.relation === "checkout") - Number(a.relation === "checkout") ||
        b.row.updated - a.row.updated ||
        b.turn - a.turn,
    )
    .slice(0, MAX_EDITS_READ);
  if (edits.length === 0) return;

  const fileTexts = lines.texts.map(removeFormatting);
  const fileSpans = new Map<string, LineSpan>();
  const singleLines: LineSpan[] = [];
  const lastIndex = indexes.at(-1) ?? 0;
  for (let start = Math.max(0, (indexes[0] ?? 0) - MAX_SPAN_LINES); start <= lastIndex; start++) {
    if (authors[start]) continue;
    for (const span of iterateSpans(fileTexts, start)) fileSpans.set(span.text, span);
    singleLines.push({ text: fileTexts[start] as string, start, end: start + 1 });
  }
  for (const edit of edits) {
    const texts = history.readEdit(edit);
    const isNearEdit = ({ start }: LineSpan): boolean =>
      authors
        .slice(Math.max(0, start - MAX_SPAN_LINES), start + MAX_SPAN_LINES)
        .some((author) => isSameCall(author, edit));
    const spans = [
      ...findAddedSpans(texts, fileSpans, singleLines),
      ...findReflowedSpans(texts, singleLines.filter(isNearEdit)),
    ];
    for (const { start, end } of spans) {
      for (let index = start; index < end; index++) if (pendingIndexes.delete(index)) authors[index] = edit;
    }
    if (pendingIndexes.size === 0) return;
  }
}
