/** Applies a request's limits and budget to a ranking. */
import type { Notice } from "../core/notice.ts";
import type { OutputBudget, SearchResult, SessionView } from "../sessions/result.ts";
import type { Scope } from "../sessions/scope.ts";
import type { IndexContext } from "../store/context.ts";
import { HITS_PER_SESSION, type HitViewOptions } from "./hit-reader.ts";
import type { RankedSession, Ranking } from "./ranking/rank.ts";
import type { SearchRequest } from "./search.ts";
import { countTowardLimit, selectHits } from "./select.ts";

export const DEFAULT_LIMIT = 20;
/** When the request sets the limit or the order: the best hits of the first two sessions. */
const WHOLE_PASSAGE_COUNT = 2 * HITS_PER_SESSION;

export interface ResultOptions extends Omit<HitViewOptions, "context"> {
  request: SearchRequest;
  scope: Scope;
  /** Their size is subtracted from the request's budget. */
  notes: Notice[];
}

/** Returns the smallest `limit` that shows all of `sessions`, or undefined if `selectedSessions` already does. */
function findLimitForAll(
  sessions: RankedSession[],
  selectedSessions: SessionView[],
  maxHitsPerSession: number,
): number | undefined {
  const capHitCount = (hitCount: number): number => countTowardLimit(Math.min(hitCount, maxHitsPerSession));
  const hitCountByHarness = new Map<string, number>();
  for (const { harness, hitCount } of sessions) {
    hitCountByHarness.set(harness, (hitCountByHarness.get(harness) ?? 0) + capHitCount(hitCount));
  }
  const availableHitCount = hitCountByHarness.values().reduce((sum, hitCount) => sum + hitCount, 0);
  const selectedHitCount = selectedSessions.reduce((sum, { hits }) => sum + capHitCount(hits.length), 0);
  return selectedHitCount < availableHitCount ? Math.max(...hitCountByHarness.values()) : undefined;
}

/** Returns `budget` without the space that `notes` take. */
export function subtractNotesFromBudget(budget: OutputBudget | undefined, notes: Notice[]): OutputBudget | undefined {
  if (!budget) return undefined;
  return { ...budget, maxChars: notes.reduce((size, note) => size - budget.measureNotice(note), budget.maxChars) };
}

export async function selectResults(
  context: IndexContext,
  ranking: Ranking,
  { request, scope, notes, ...viewOptions }: ResultOptions,
): Promise<Pick<SearchResult, "sessions" | "total" | "limitForAll">> {
  const { sessions } = ranking;
  if (request.newest) sessions.sort((a, b) => b.updated - a.updated);
  const budget = subtractNotesFromBudget(request.budget, notes);
  const isUncapped = request.all || scope.isSingleSession;
  const maxHitsPerSession = isUncapped ? Infinity : HITS_PER_SESSION;
  const hasDefaultLayout = request.limit === undefined && !request.newest && !request.context && !isUncapped;

  let selectedSessions: SessionView[];
  if (request.selectSessions) {
    selectedSessions = request.selectSessions(ranking, viewOptions);
  } else if (ranking.bestPassages && budget && hasDefaultLayout) {
    const { selectPassages } = await import("./select-passages.ts");
    selectedSessions = selectPassages(context, ranking, budget, viewOptions);
  } else {
    const maxHitsPerHarness = request.limit ?? (isUncapped ? Infinity : DEFAULT_LIMIT);
    const limits = { maxHitsPerHarness, maxHitsPerSession, budget, wholePassageCount: WHOLE_PASSAGE_COUNT };
    selectedSessions = selectHits(context, ranking, { ...viewOptions, ...limits, context: request.context });
  }
  return {
    sessions: selectedSessions,
    total: { sessions: sessions.length, hits: sessions.reduce((sum, { hitCount }) => sum + hitCount, 0) },
    limitForAll: findLimitForAll(sessions, selectedSessions, maxHitsPerSession),
  };
}
