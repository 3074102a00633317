/** Ranks the failures that were resolved before those that were not. */
import { findResolvedCommand } from "../../sessions/resolutions.ts";
import { unpackDocId, unpackPartition } from "../../store/turns/turn-table.ts";
import type { Searcher } from "../searcher.ts";
import type { Hit, RankedSession, Ranking } from "./rank.ts";

/** Each failed hit costs two queries, so only the first sessions and their best hits are reordered. */
const MAX_SESSIONS = 30;
const MAX_HITS_PER_SESSION = 10;

export function isFailedHit({ docTables }: Searcher, { docAddress }: Hit): boolean {
  return docTables[unpackPartition(docAddress)].getStatus(unpackDocId(docAddress)) === "failed";
}

export function isResolvedHit(searcher: Searcher, sessionId: number, hit: Hit): boolean {
  return isFailedHit(searcher, hit) && findResolvedCommand(searcher.store, sessionId, hit.turn) !== undefined;
}

/** A resolved hit that matches only some of the words keeps its rank. */
export function rankResolvedFirst(searcher: Searcher, ranking: Ranking): Ranking {
  const hitsBySession = new Map<number, Hit[]>();
  for (const { id, match } of ranking.sessions.slice(0, MAX_SESSIONS)) {
    if (match !== "all") continue;
    const hits = ranking.listHits(id);
    const resolvedHits = hits.slice(0, MAX_HITS_PER_SESSION).filter((hit) => isResolvedHit(searcher, id, hit));
    if (resolvedHits.length > 0) hitsBySession.set(id, [...new Set([...resolvedHits, ...hits])]);
  }
  const getOrder = ({ id }: RankedSession): number => (hitsBySession.has(id) ? 0 : 1);
  return {
    ...ranking,
    sessions: ranking.sessions.toSorted((a, b) => getOrder(a) - getOrder(b)),
    listHits: (id) => hitsBySession.get(id) ?? ranking.listHits(id),
  };
}
