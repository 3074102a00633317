/**
 * What consecutive searches of an unchanged index share. As a query is typed, all of its words but the last, and most
 * of its sessions, are those of the previous search. A one-off search has no cache.
 */
import type { Store } from "../store/database.ts";
import { findMatchingDocs } from "../store/fulltext/fts.ts";
import type { Partition } from "../store/schema.ts";
import { listSessionStats, type SessionFilter, type SessionStats } from "../store/sessions.ts";

/** 16 MB of doc IDs. */
const MAX_CACHED_DOC_COUNT = 4_000_000;

const cachesByStore = new WeakMap<Store, SearchCache>();

export class SearchCache {
  readonly dataVersion: number | undefined;
  private readonly postingLists = new Map<string, Uint32Array>();
  private cachedDocCount = 0;
  private statsFilterKey?: string;
  private statsById = new Map<number, SessionStats>();

  constructor(private readonly store: Store) {
    this.dataVersion = store.getDataVersion();
  }

  findMatchingDocs(partition: Partition, expression: string): Uint32Array {
    const key = `${partition} ${expression}`;
    let docIds = this.postingLists.get(key);
    if (docIds) return docIds;
    docIds = findMatchingDocs(this.store, partition, expression);
    this.cachedDocCount += docIds.length;
    if (this.cachedDocCount > MAX_CACHED_DOC_COUNT) {
      this.postingLists.clear();
      this.cachedDocCount = docIds.length;
    }
    this.postingLists.set(key, docIds);
    return docIds;
  }

  /** Returns the statistics of the `ids` that pass `filter`. */
  listSessionStats(filter: SessionFilter, ids: number[]): SessionStats[] {
    const filterKey = JSON.stringify(filter);
    if (filterKey !== this.statsFilterKey) {
      this.statsById = new Map(listSessionStats(this.store, filter).map((stats) => [stats.id, stats]));
      this.statsFilterKey = filterKey;
    }
    return ids.map((id) => this.statsById.get(id)).filter((stats) => stats !== undefined);
  }
}

/** Runs `search` in one snapshot, in which every `Searcher` of `store` uses the cache. `store` must not be written. */
export function withSearchCache<Result>(
  store: Store,
  search: (cache: SearchCache) => Promise<Result>,
): Promise<Result> {
  return store.withAsyncSnapshot(() => {
    let cache = cachesByStore.get(store);
    if (!cache || cache.dataVersion !== store.getDataVersion()) cache = new SearchCache(store);
    cachesByStore.set(store, cache);
    return search(cache);
  });
}

export const findSearchCache = (store: Store): SearchCache | undefined => cachesByStore.get(store);
