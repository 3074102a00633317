/** The results of searching and reading. `--json` prints the views: fields may be added, but never changed. */
import type { Notice } from "../core/notice.ts";
import type { Role } from "../core/turn.ts";
import type { TextRange } from "../query/snippet.ts";

export type MatchKind = "all" | "partial" | "semantic";

export interface TurnHeader {
  turn: number;
  role: Role;
  time: string;
  label?: string;
}

export interface TurnView extends TurnHeader {
  text: string;
  /** Set for a failed call. */
  status?: "failed";
  /** For an edit: its lines, each after `-`, `+` or a space, and what `text` holds besides them. */
  diff?: string;
  output?: string;
  /** The number of characters omitted from `text`. */
  cut?: number;
  /** The query's matches in `text`, for a truncated hit in `HitView.context`. JSON has markers in the text instead. */
  highlights?: TextRange[];
}

export interface ResolutionView {
  /** The `cmd` turn of the first later run that succeeded. */
  turn: number;
  /** The changed files and the state-changing commands between the two runs. */
  steps: TurnView[];
  /** The number of later steps that `steps` omits. */
  omitted_steps?: number;
}

export interface HitView extends TurnHeader {
  /** Set for a failed command, its output, and any other failed tool call. */
  status?: "failed";
  /** JSON has null instead of undefined. */
  resolution?: ResolutionView;
  snippet: string;
  /** The query's matches in `snippet`. JSON has markers in the text instead. */
  highlights: TextRange[];
  /** For an edit: its lines, each after `-`, `+` or a space. */
  diff?: string;
  /** With `--context`: a longer excerpt of the hit, between its adjacent turns. */
  context?: TurnView[];
}

export interface SessionView {
  ref: string;
  id: string;
  parent: string | null;
  harness: string;
  project: string | null;
  branch: string | null;
  /** The machine that the session was pulled from, or null if this machine has it. */
  machine: string | null;
  title: string;
  /** The user's own note. */
  note: string | null;
  starred: boolean;
  /** The local date of the last activity. */
  date: string;
  /** The time of the last activity, in UTC. */
  time: string;
  path: string | null;
  on_disk: boolean;
  resume: string | null;
  turn_count: number;
  match: MatchKind;
  hit_count: number;
  hits: HitView[];
  /** The number of subagents, in a list that collapses them. */
  subagents?: number;
  /** The number of older sessions with the same title, in a list that collapses them. */
  repeats?: number;
  /** With `--file`: the session's last change of the file, or else its last read. */
  file?: { operation: "read" | "changed"; turn: number };
  /** With `--open`. */
  turns?: TurnView[];
}

export interface SearchResult {
  query: string;
  /** Undefined for a list of sessions. */
  parsedQueryText?: string;
  /** Whether the hits are all turns of the requested roles, for a request without a query. */
  isTurnList?: boolean;
  notes: Notice[];
  sessions: SessionView[];
  /** Counts every match, including those that are not in `sessions`. */
  total: { sessions: number; hits: number };
  /** Whether anything matched without a fallback. */
  isExactMatch: boolean;
  /** The `limit` that would include the omitted results. Undefined if none were omitted. */
  limitForAll?: number;
}

/** A limit on the size of the output. The front end measures each item as it would print it. */
export interface OutputBudget {
  maxChars: number;
  measureSession(session: SessionView, isFirst: boolean): number;
  measureListEntry(session: SessionView, isFirst: boolean): number;
  measureHit(hit: HitView): number;
  measureNotice(notice: Notice): number;
}
