/** A fork repeats its original's turns with their times, so a report would count that work twice. */
import { findForkDuplicates } from "../search/fork-duplicates.ts";
import type { Store } from "../store/database.ts";
import type { DocAddress } from "../store/ids.ts";
import { listSessionStats, type SessionFilter } from "../store/sessions.ts";

/** Returns the turns that a session of `filter` copied from an older one of `filter`. */
export function findCopiedDocs(store: Store, filter: SessionFilter): Set<DocAddress> {
  const candidates = listSessionStats(store, { ...filter, mayHaveFork: true }).map(({ id, turnCount, started }) => ({
    id,
    turnCount,
    started,
    matchedTurns: Array.from({ length: turnCount }, (_, index) => index + 1),
  }));
  return new Set(findForkDuplicates(store, candidates));
}
