/** Parses a path with a line or a range, as compilers, editors and GitHub print it. */

export interface LineRange {
  /** 1-based and inclusive. */
  start: number;
  end: number;
}

/** `PATH:12`, `PATH:12:5` (a column), `PATH:12-20`, `PATH:12,20` and `PATH#L12-L20`. */
const PATH_WITH_RANGE = /^(.+?)(?::L?|#L)(\d+)(?:(?:[-–,]|\.\.)L?(\d+)|:\d+)?:?$/;

export function parseFileLocation(input: string): { path: string; range?: LineRange } {
  const [, path, startText, endText = startText] = PATH_WITH_RANGE.exec(input.trim()) ?? [];
  if (path === undefined) return { path: input.trim() };
  const bounds = [Number(startText), Number(endText)];
  return { path, range: { start: Math.min(...bounds), end: Math.max(...bounds) } };
}

export function formatLineRange({ start, end }: LineRange): string {
  return start === end ? `${start}` : `${start}-${end}`;
}
