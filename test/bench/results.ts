/** The raw results of a run, as saved in JSON. */
import type { GroupName } from "./options.ts";

export interface Cell {
  /** The median of `samples`. */
  ms?: number;
  samples?: number[];
  peakMb?: number;
  /** A size on disk. */
  megabytes?: number;
  /** The outcome of a check. */
  passedCount?: number;
  total?: number;
  /** Why the figure does not represent the whole job, as when a search found nothing. */
  caveat?: string;
  failure?: string;
}

/** By column. The first is what the others are compared with; a tool that lacks the feature has none. */
export type Cells = Record<string, Cell>;

export interface Row {
  group: GroupName;
  name: string;
  cells: Cells;
}

export interface Results {
  command: string;
  machine: string;
  history: { files: number; megabytes: number };
  tools: { name: string; version: string; description: string }[];
  queries: Record<string, string>;
  rows: Row[];
}

export function getMedian(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}
