/** Selects the ranked sessions and hits that fit the limits, sharing the output budget between harnesses. */
import type { OutputBudget, SessionView } from "../sessions/result.ts";
import { buildSessionView } from "../sessions/views.ts";
import type { IndexContext } from "../store/context.ts";
import { listSessionRows, type SessionRow } from "../store/sessions.ts";
import { HITS_PER_SESSION, HitReader, type HitViewOptions } from "./hit-reader.ts";
import type { RankedSession, Ranking } from "./ranking/rank.ts";

export interface SelectOptions extends HitViewOptions {
  maxHitsPerHarness: number;
  maxHitsPerSession: number;
  budget?: OutputBudget;
}

interface Allocation {
  session: RankedSession;
  /** The index of `session` in the ranking. */
  rank: number;
  hitCount: number;
  /** Lower values are counted against the budget first. */
  priority: number;
}

/** This many sessions are selected by rank alone. The rest are selected round-robin by harness. */
const TOP_SESSION_COUNT = 3;

/** A session that matches by its title alone has no hits, and counts as one. */
export const countTowardLimit = (hitCount: number): number => Math.max(1, hitCount);

/** Returns the number of hits for each session, in the order in which the sessions are counted against the budget. */
function allocateHits(sessions: RankedSession[], options: SelectOptions): Allocation[] {
  const { maxHitsPerHarness, maxHitsPerSession } = options;
  const hitCountByHarness = new Map<string, number>();
  const allocations: Allocation[] = [];
  for (let rank = 0; rank < sessions.length; rank++) {
    const session = sessions[rank] as RankedSession;
    const allocatedCount = hitCountByHarness.get(session.harness) ?? 0;
    if (allocatedCount >= maxHitsPerHarness) continue;
    const hitCount = Math.min(session.hitCount, maxHitsPerSession, maxHitsPerHarness - allocatedCount);
    hitCountByHarness.set(session.harness, allocatedCount + countTowardLimit(hitCount));
    allocations.push({ session, rank, hitCount, priority: rank < TOP_SESSION_COUNT ? -1 : allocatedCount });
  }
  return allocations.sort((a, b) => a.priority - b.priority || a.rank - b.rank);
}

/** Returns the selected sessions in rank order. The first hit is included even if it exceeds the budget. */
export function selectHits(context: IndexContext, ranking: Ranking, options: SelectOptions): SessionView[] {
  const { budget, mask } = options;
  const allocations = allocateHits(ranking.sessions, options);
  const rows = listSessionRows(context.store, { ids: allocations.map(({ session }) => session.id) });
  const rowsById = new Map(rows.map((row) => [row.id, row]));
  const reader = new HitReader(context.store, options);
  const selections: { rank: number; view: SessionView }[] = [];
  let remainingChars = budget?.maxChars ?? Infinity;
  for (const { session, rank, hitCount } of allocations) {
    const row = rowsById.get(session.id) as SessionRow;
    const view = { ...buildSessionView(context, row, mask), match: session.match, hit_count: session.hitCount };
    remainingChars -= budget?.measureSession(view, rank === 0) ?? 0;
    for (const hit of reader.readBestHits(row, ranking.listHits(session.id), hitCount)) {
      remainingChars -= budget?.measureHit(hit) ?? 0;
      if (remainingChars < 0 && selections.length + view.hits.length > 0) break;
      view.hits.push(hit);
    }
    if (options.maxHitsPerSession > HITS_PER_SESSION) view.hits.sort((a, b) => a.turn - b.turn);
    const fitsBudget = remainingChars >= 0 || selections.length === 0;
    if (view.hits.length > 0 || (hitCount === 0 && fitsBudget)) selections.push({ rank, view });
    if (remainingChars < 0) break;
  }
  return selections.sort((a, b) => a.rank - b.rank).map(({ view }) => view);
}
