/** Reads the text of hits, and builds their views. */
import type { Mask } from "../core/secrets.ts";
import { buildSnippet, type MatchFinder } from "../query/snippet.ts";
import { formatEdits } from "../sessions/edit-text.ts";
import { readResolution } from "../sessions/resolutions.ts";
import type { HitView, TurnView } from "../sessions/result.ts";
import { buildHitSnippet, buildTurnHeader, buildTurnView } from "../sessions/views.ts";
import type { Store } from "../store/database.ts";
import { CONVERSATION } from "../store/schema.ts";
import type { SessionRow } from "../store/sessions.ts";
import type { StoredTurn } from "../store/turns/block.ts";
import { type DocTables, openDocTables } from "../store/turns/session-reader.ts";
import { TurnReader } from "../store/turns/turn-reader.ts";
import { TurnTable, unpackDocId, unpackPartition } from "../store/turns/turn-table.ts";
import type { ScoredPassage } from "./ranking/passage-scores.ts";
import type { Hit } from "./ranking/rank.ts";

export interface HitViewOptions {
  /** Whether each hit includes its adjacent turns. */
  context?: boolean;
  /** This many of the first hits show their passage whole. The rest show a snippet of it. */
  wholePassageCount?: number;
  /** The length of a snippet, if not the default. */
  snippetChars?: number;
  findMatches: MatchFinder;
  /** Replaces `findMatches` where each hit matched different text. */
  createHitFinder?(hit: Hit, storedTurn: StoredTurn): MatchFinder;
  mask: Mask;
}

export const HITS_PER_SESSION = 3;
const SNIPPET_CHARS = 180;
const CONTEXT_HIT_CHARS = 1200;
const CONTEXT_ADJACENT_TURN_CHARS = 600;
/** How many hits are read for each one shown, in order to find distinct texts. */
const CANDIDATES_PER_HIT = 3;

/** Joins `passages` of one turn in text order, with an ellipsis wherever passages are omitted. */
function joinPassages(passages: ScoredPassage[]): string {
  const parts: string[] = [];
  let nextIndex = 0;
  for (const { passageIndex, text } of passages.toSorted((a, b) => a.passageIndex - b.passageIndex)) {
    if (passageIndex > nextIndex) parts.push("…");
    parts.push(text);
    nextIndex = passageIndex + 1;
  }
  if (nextIndex < (passages[0]?.passageCount ?? 0)) parts.push("…");
  return parts.join(" ");
}

export class HitReader {
  private readonly turnReader: TurnReader;
  private docTables?: DocTables;
  private remainingWholePassageCount: number;

  constructor(
    private readonly store: Store,
    private readonly options: HitViewOptions,
  ) {
    this.turnReader = new TurnReader(store);
    this.remainingWholePassageCount = options.wholePassageCount ?? 0;
  }

  /** Returns one hit that shows all of `passages`, which belong to the same turn. */
  buildPassageHit(row: SessionRow, passages: ScoredPassage[]): HitView {
    const { turn, docAddress } = passages[0] as ScoredPassage;
    const { findMatches, mask } = this.options;
    const text = joinPassages(passages);
    const snippet = buildSnippet(text, findMatches, text.length);
    const header = buildTurnHeader(row, turn, this.turnReader.readTurn(docAddress), mask);
    return {
      ...header,
      ...this.readFailure(row, { turn, docAddress }),
      snippet: snippet.text,
      highlights: snippet.highlights,
    };
  }

  /** Yields the first `count` of `hits`. Within the default cap, duplicates (a command run ten times) come last. */
  *readBestHits(row: SessionRow, hits: Hit[], count: number): Generator<HitView> {
    const seenTexts = new Set<string>();
    const duplicates: [Hit, StoredTurn][] = [];
    let remainingCount = count;
    for (const hit of hits.slice(0, count * CANDIDATES_PER_HIT)) {
      const storedTurn = this.turnReader.readTurn(hit.docAddress);
      if (seenTexts.has(storedTurn.text)) {
        duplicates.push([hit, storedTurn]);
        continue;
      }
      if (count <= HITS_PER_SESSION) seenTexts.add(storedTurn.text);
      yield this.buildHitView(row, hit, storedTurn);
      if (--remainingCount === 0) return;
    }
    for (const [hit, storedTurn] of duplicates.slice(0, remainingCount)) yield this.buildHitView(row, hit, storedTurn);
  }

  private readFailure(
    row: SessionRow,
    { turn, docAddress }: Pick<Hit, "turn" | "docAddress">,
  ): Pick<HitView, "status" | "resolution"> {
    const { role } = this.turnReader.readTurn(docAddress);
    if (role !== "cmd" && role !== "tool") return {};
    this.docTables ??= this.store.memoizeUntilWrite(openDocTables);
    if (this.docTables[unpackPartition(docAddress)].getStatus(unpackDocId(docAddress)) !== "failed") return {};
    return { status: "failed", resolution: readResolution(this.store, row, turn, this.options.mask) };
  }

  /** A match within an edit is shown in its diff. */
  private getHitText(hit: Hit, { text, edits }: StoredTurn, findMatches: MatchFinder): string {
    const diff = edits && formatEdits(edits, this.options.mask);
    if (diff && findMatches(diff).length > 0) return diff;
    return hit.passage ? joinPassages([hit.passage]) : text;
  }

  private buildHitView(row: SessionRow, hit: Hit, storedTurn: StoredTurn): HitView {
    const { mask, context } = this.options;
    const findMatches = this.options.createHitFinder?.(hit, storedTurn) ?? this.options.findMatches;
    const { role, label } = storedTurn;
    const text = this.getHitText(hit, storedTurn, findMatches);
    const isWholePassage = hit.passage !== undefined && this.remainingWholePassageCount-- > 0;
    const maxChars = isWholePassage ? text.length : (this.options.snippetChars ?? SNIPPET_CHARS);
    // A tool turn may match only by the command or path in its label.
    // The line of a failed command already shows its label.
    const failure = this.readFailure(row, hit);
    const matchesLabelOnly =
      role === "tool" && !failure.status && label && findMatches(label).length > 0 && findMatches(text).length === 0;
    const snippet = buildHitSnippet(matchesLabelOnly ? `${label}\n${text}` : text, findMatches, mask, maxChars);
    const header = buildTurnHeader(row, hit.turn, storedTurn, mask);
    const view = { ...header, ...failure, snippet: snippet.text, highlights: snippet.highlights };
    return context ? { ...view, context: this.readContext(row, hit, storedTurn, findMatches) } : view;
  }

  /** Returns the hit between the nearest turn on each side. Tool output is skipped, unless the hit is tool output. */
  private readContext(row: SessionRow, hit: Hit, storedTurn: StoredTurn, findMatches: MatchFinder): TurnView[] {
    const { mask } = this.options;
    const turnTable = new TurnTable(this.store, row.id, row.turnCount);
    const skipsToolOutput = unpackPartition(hit.docAddress) === CONVERSATION;
    const readAdjacentTurn = (direction: 1 | -1): TurnView[] => {
      for (let turn = hit.turn + direction; turn >= 1 && turn <= row.turnCount; turn += direction) {
        const docAddress = turnTable.getDocAddress(turn);
        if (skipsToolOutput && unpackPartition(docAddress) !== CONVERSATION) continue;
        return [buildTurnView(row, turn, this.turnReader.readTurn(docAddress), mask, CONTEXT_ADJACENT_TURN_CHARS)];
      }
      return [];
    };
    let hitTurn = buildTurnView(row, hit.turn, storedTurn, mask, CONTEXT_HIT_CHARS);
    if (hitTurn.cut) {
      const text = this.getHitText(hit, storedTurn, findMatches);
      hitTurn = {
        ...hitTurn,
        diff: undefined,
        output: undefined,
        ...buildHitSnippet(text, findMatches, mask, CONTEXT_HIT_CHARS),
      };
    }
    return [...readAdjacentTurn(-1), hitTurn, ...readAdjacentTurn(1)];
  }
}
