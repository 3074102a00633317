import type { FileEdit } from "../../core/turn.ts";

/** Reduces a file's text before and after a change to one edit, without the lines that both start or end with. */
export function diffFileVersions(path: string, before: string, after: string): FileEdit[] {
  if (before === after) return [];
  if (before === "") return [{ path, oldText: "", newText: after }];
  const [oldLines, newLines] = [before.split("\n"), after.split("\n")];
  const maxSharedLines = Math.min(oldLines.length, newLines.length);
  let prefixLength = 0;
  while (prefixLength < maxSharedLines && oldLines[prefixLength] === newLines[prefixLength]) prefixLength++;
  let suffixLength = 0;
  while (
    prefixLength + suffixLength < maxSharedLines &&
    oldLines.at(-1 - suffixLength) === newLines.at(-1 - suffixLength)
  )
    suffixLength++;
  // An empty `oldText` means a whole-file write, so an insertion keeps one line of context on each side.
  const contextLength = prefixLength + suffixLength === oldLines.length ? 1 : 0;
  const joinChangedLines = (lines: string[]): string =>
    lines.slice(Math.max(0, prefixLength - contextLength), lines.length - suffixLength + contextLength).join("\n");
  return [{ path, oldText: joinChangedLines(oldLines), newText: joinChangedLines(newLines) }];
}
