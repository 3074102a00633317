/** Fills the output budget of a sentence search with whole passages, in descending order of score. */
import { collapseWhitespace } from "../lib/sanitize.ts";
import type { HitView, OutputBudget, SessionView } from "../sessions/result.ts";
import { buildSessionView } from "../sessions/views.ts";
import type { IndexContext } from "../store/context.ts";
import { listSessionRows, type SessionRow } from "../store/sessions.ts";
import { HitReader, type HitViewOptions } from "./hit-reader.ts";
import type { ScoredPassage } from "./ranking/passage-scores.ts";
import type { RankedSession, Ranking } from "./ranking/rank.ts";

/** These sessions are shown even if their passages are weak, with a short snippet. */
const MIN_SESSION_COUNT = 5;

/** The output for one session, which grows by one passage at a time. */
interface Selection {
  row: SessionRow;
  view: SessionView;
  /** In descending order of score. */
  passages: ScoredPassage[];
  /** The size of `view` by the budget's measure. */
  size: number;
}

class PassageSelector {
  readonly selectionsById = new Map<number, Selection>();
  private readonly reader: HitReader;
  private remainingSize: number;

  constructor(
    private readonly context: IndexContext,
    private readonly ranking: Ranking,
    private readonly budget: OutputBudget,
    private readonly options: HitViewOptions,
  ) {
    this.reader = new HitReader(context.store, options);
    this.remainingSize = budget.maxChars;
  }

  /** Adds `session` with a snippet of its best hit, which its first passage later replaces. */
  addSession(session: RankedSession): void {
    const selection = this.createSelection(session);
    const hits = [...this.reader.readBestHits(selection.row, this.ranking.listHits(session.id), 1)];
    this.replaceHits(session, selection, hits);
  }

  /** Returns false if `passage` does not fit. The passages of one turn form one hit. */
  addPassage(session: RankedSession, passage: ScoredPassage): boolean {
    const existingSelection = this.selectionsById.get(session.id);
    const replaceableSize = existingSelection?.passages.length === 0 ? existingSelection.size : 0;
    // Most passages arrive when the budget is used up, and this test reads no turn.
    if (collapseWhitespace(passage.text).length > this.remainingSize + replaceableSize) return false;
    const selection = existingSelection ?? this.createSelection(session);
    const turnPassages = [...selection.passages.filter(({ turn }) => turn === passage.turn), passage];
    const hit = this.reader.buildPassageHit(selection.row, turnPassages);
    const hits = selection.passages.length > 0 ? [...selection.view.hits] : [];
    const hitIndex = hits.findIndex(({ turn }) => turn === passage.turn);
    hits[hitIndex < 0 ? hits.length : hitIndex] = hit;
    const fitsBudget = this.replaceHits(session, selection, hits);
    if (fitsBudget) selection.passages.push(passage);
    return fitsBudget;
  }

  private createSelection({ id, match, hitCount }: RankedSession): Selection {
    const row = listSessionRows(this.context.store, { ids: [id] })[0] as SessionRow;
    const view = { ...buildSessionView(this.context, row, this.options.mask), match, hit_count: hitCount };
    return { row, view, passages: [], size: 0 };
  }

  /** Returns false, and changes nothing, if `hits` do not fit. The first session is added regardless. */
  private replaceHits(session: RankedSession, selection: Selection, hits: HitView[]): boolean {
    const headerSize = this.budget.measureSession(selection.view, session === this.ranking.sessions[0]);
    const size = hits.reduce((sum, hit) => sum + this.budget.measureHit(hit), headerSize);
    if (size - selection.size > this.remainingSize && this.selectionsById.size > 0) return false;
    this.remainingSize -= size - selection.size;
    selection.size = size;
    selection.view.hits = hits;
    this.selectionsById.set(session.id, selection);
    return true;
  }
}

/** Returns the selected sessions in rank order. */
export function selectPassages(
  context: IndexContext,
  ranking: Ranking,
  budget: OutputBudget,
  options: HitViewOptions,
): SessionView[] {
  const { sessions, bestPassages = [] } = ranking;
  const selector = new PassageSelector(context, ranking, budget, options);
  for (const session of sessions.slice(0, MIN_SESSION_COUNT)) selector.addSession(session);
  const sessionsById = new Map(sessions.map((session) => [session.id, session]));
  // A plan or a prompt is often copied between sessions, and is worth its space only once.
  const shownTexts = new Set<string>();
  for (const passage of bestPassages) {
    if (shownTexts.has(passage.text)) continue;
    if (selector.addPassage(sessionsById.get(passage.sessionId) as RankedSession, passage))
      shownTexts.add(passage.text);
  }
  return sessions.flatMap(({ id }) => selector.selectionsById.get(id)?.view ?? []);
}
