/** A line diff of two short texts. */

export interface DiffLine {
  marker: "-" | "+" | " ";
  text: string;
}

/** Bounds the quadratic table. Past it, the differing middle is reported as removed and added whole. */
const MAX_TABLE_CELLS = 1_000_000;

const splitLines = (text: string): string[] => (text === "" ? [] : text.split("\n"));
const markLines = (marker: DiffLine["marker"], lines: string[]): DiffLine[] => lines.map((text) => ({ marker, text }));

/** Keeps a longest common subsequence. */
function diffMiddle(oldLines: string[], newLines: string[]): DiffLine[] {
  const width = newLines.length + 1;
  const cellCount = (oldLines.length + 1) * width;
  if (cellCount > MAX_TABLE_CELLS) return [...markLines("-", oldLines), ...markLines("+", newLines)];
  const commonLengths = new Uint16Array(cellCount);
  const getLength = (oldIndex: number, newIndex: number): number => commonLengths[oldIndex * width + newIndex] ?? 0;
  for (let oldIndex = oldLines.length - 1; oldIndex >= 0; oldIndex--) {
    for (let newIndex = newLines.length - 1; newIndex >= 0; newIndex--) {
      commonLengths[oldIndex * width + newIndex] =
        oldLines[oldIndex] === newLines[newIndex]
          ? getLength(oldIndex + 1, newIndex + 1) + 1
          : Math.max(getLength(oldIndex + 1, newIndex), getLength(oldIndex, newIndex + 1));
    }
  }
  const lines: DiffLine[] = [];
  let oldIndex = 0;
  let newIndex = 0;
  while (oldIndex < oldLines.length && newIndex < newLines.length) {
    if (oldLines[oldIndex] === newLines[newIndex]) {
      lines.push({ marker: " ", text: oldLines[oldIndex++] as string });
      newIndex++;
    } else if (getLength(oldIndex + 1, newIndex) >= getLength(oldIndex, newIndex + 1)) {
      lines.push({ marker: "-", text: oldLines[oldIndex++] as string });
    } else lines.push({ marker: "+", text: newLines[newIndex++] as string });
  }
  return [...lines, ...markLines("-", oldLines.slice(oldIndex)), ...markLines("+", newLines.slice(newIndex))];
}

export function diffLines(oldText: string, newText: string): DiffLine[] {
  const oldLines = splitLines(oldText);
  const newLines = splitLines(newText);
  const maxCommonCount = Math.min(oldLines.length, newLines.length);
  let prefixCount = 0;
  while (prefixCount < maxCommonCount && oldLines[prefixCount] === newLines[prefixCount]) prefixCount++;
  let suffixCount = 0;
  while (
    prefixCount + suffixCount < maxCommonCount &&
    oldLines.at(-1 - suffixCount) === newLines.at(-1 - suffixCount)
  ) {
    suffixCount++;
  }
  const getMiddle = (lines: string[]): string[] => lines.slice(prefixCount, lines.length - suffixCount);
  return [
    ...markLines(" ", oldLines.slice(0, prefixCount)),
    ...diffMiddle(getMiddle(oldLines), getMiddle(newLines)),
    ...markLines(" ", oldLines.slice(oldLines.length - suffixCount)),
  ];
}

export function formatDiffLines(lines: DiffLine[]): string {
  return lines.map(({ marker, text }) => `${marker} ${text}`.trimEnd()).join("\n");
}
