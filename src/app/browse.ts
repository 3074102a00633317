/** Searching for an interactive front end: one row for each session, and a session's hits only on demand. */
import { existsSync } from "node:fs";
import type { AnnotationFields } from "../core/annotations.ts";
import type { Notice } from "../core/notice.ts";
import { createMask } from "../core/secrets.ts";
import { parseQuery } from "../query/parse.ts";
import { HitReader, type HitViewOptions } from "../search/hit-reader.ts";
import type { Hit, RankedSession, Ranking } from "../search/ranking/rank.ts";
import { type SearchCache, withSearchCache } from "../search/search-cache.ts";
import { findAnnotation } from "../sessions/annotations.ts";
import { buildReaderTurn, type ReaderTurn, readConversationEnds } from "../sessions/reader-turns.ts";
import { resolveRef } from "../sessions/refs.ts";
import type { HitView, SessionView, TurnView } from "../sessions/result.ts";
import { buildSessionView } from "../sessions/views.ts";
import type { Store } from "../store/database.ts";
import { listHarnesses, listSessionRows, type SessionRow } from "../store/sessions.ts";
import { SessionReader } from "../store/turns/session-reader.ts";
import { type AppSearchRequest, searchOpenIndex } from "./search.ts";
import type { RefreshedIndex } from "./with-index.ts";

export type BrowseRequest = Omit<AppSearchRequest, "budget" | "selectSessions"> & { limit: number };

export interface BrowseResult {
  /** At most `limit` sessions, in rank order and without `hits`. */
  sessions: SessionView[];
  /** The preview of the first session, so that one frame shows both. */
  firstPreview?: SessionPreview;
  totalCount: number;
  notes: Notice[];
  /** Whether the same request without `semantic: false` would also search by meaning. */
  canSearchByMeaning: boolean;
}

export interface SessionPreview {
  /** The best hits of the latest search. */
  hits: HitView[];
  /** If there are no hits: the first prompt, the last prompt and the last reply. */
  turns: TurnView[];
}

export interface HitTurns {
  /** In ascending order. */
  turns: number[];
  bestTurn?: number;
}

interface CachedView {
  row: SessionRow;
  view?: SessionView;
  /** The annotation that `view` shows. Annotations are outside the index, so they can change while it does not. */
  annotation?: AnnotationFields;
}

const PREVIEW_HIT_COUNT = 8;
const PREVIEW_SNIPPET_CHARS = 320;
const PREVIEW_PASSAGE_COUNT = 2;

/** Keeps the ranking of its latest search, to which all hits and highlights refer. */
export class SessionBrowser {
  /** `ranking` is undefined for a list. It is valid only with `store`. */
  private latestSearch?: { store: Store; dataVersion?: number; ranking?: Ranking; viewOptions?: HitViewOptions };
  private readonly viewsByCache = new WeakMap<SearchCache, Map<number, CachedView>>();

  constructor(private readonly reveal?: boolean) {}

  async search(index: RefreshedIndex, request: BrowseRequest): Promise<BrowseResult> {
    const { store } = index;
    const result = await withSearchCache(store, (cache) => {
      const { dataVersion } = cache;
      this.latestSearch = { store, dataVersion };
      const selectSessions = (ranking: Ranking, viewOptions: HitViewOptions): SessionView[] => {
        this.latestSearch = { store, dataVersion, ranking, viewOptions };
        return this.buildViews(index, cache, ranking.sessions.slice(0, request.limit));
      };
      return searchOpenIndex(index, { ...request, reveal: this.reveal, selectSessions });
    });
    const [firstSession] = result.sessions;
    const hasVectors = !index.isDemo && existsSync(index.environment.vectorsPath);
    return {
      sessions: result.sessions,
      firstPreview: firstSession && this.getPreview(index, firstSession.ref),
      totalCount: result.total.sessions,
      notes: result.notes,
      canSearchByMeaning: hasVectors && !request.strict && !request.regex && parseQuery(request.query).isSentence,
    };
  }

  /** Whether the index has changed since the latest search. */
  isSearchStale({ store }: RefreshedIndex): boolean {
    return store !== this.latestSearch?.store || store.getDataVersion() !== this.latestSearch.dataVersion;
  }

  listHarnesses(index: RefreshedIndex): string[] {
    return listHarnesses(index.store);
  }

  getPreview(index: RefreshedIndex, ref: string): SessionPreview {
    return this.withSession(index, ref, (row, hits) => {
      const viewOptions = this.latestSearch?.viewOptions;
      if (!viewOptions || hits.length === 0) {
        return { hits: [], turns: readConversationEnds(index.store, row, createMask(this.reveal)) };
      }
      const sizes = { snippetChars: PREVIEW_SNIPPET_CHARS, wholePassageCount: PREVIEW_PASSAGE_COUNT };
      const reader = new HitReader(index.store, { ...viewOptions, ...sizes });
      const hitViews = new Map<string, HitView>();
      for (const hit of reader.readBestHits(row, hits, PREVIEW_HIT_COUNT)) {
        if (!hitViews.has(hit.snippet)) hitViews.set(hit.snippet, hit);
      }
      return { hits: [...hitViews.values()], turns: [] };
    });
  }

  listHitTurns(index: RefreshedIndex, ref: string): HitTurns {
    return this.withSession(index, ref, (_, hits) => ({
      turns: [...new Set(hits.map(({ turn }) => turn))].sort((a, b) => a - b),
      bestTurn: hits[0]?.turn,
    }));
  }

  /** Reads only the blocks of these turns, so the cost does not depend on the length of the session. */
  readTurns(index: RefreshedIndex, ref: string, firstTurn: number, lastTurn: number): ReaderTurn[] {
    return this.withSession(index, ref, (row, hits) => {
      const reader = new SessionReader(index.store, row.id);
      const hitsByTurn = new Map(
        hits.filter(({ turn }) => turn >= firstTurn && turn <= lastTurn).map((hit) => [hit.turn, hit]),
      );
      const { createHitFinder, findMatches } = this.latestSearch?.viewOptions ?? {};
      const mask = createMask(this.reveal);
      const turns: ReaderTurn[] = [];
      for (let turn = firstTurn; turn <= Math.min(lastTurn, row.turnCount); turn++) {
        const storedTurn = reader.getTurn(turn);
        const hit = hitsByTurn.get(turn);
        const hitFinder = hit && (createHitFinder?.(hit, storedTurn) ?? findMatches);
        turns.push(buildReaderTurn(row, turn, storedTurn, mask, hitFinder));
      }
      return turns;
    });
  }

  /** Masking a title and checking a transcript's existence cost more than ranking, so the views are cached. */
  private buildViews(index: RefreshedIndex, cache: SearchCache, sessions: RankedSession[]): SessionView[] {
    const views = this.viewsByCache.getOrInsert(cache, new Map());
    const missingIds = sessions.map(({ id }) => id).filter((id) => !views.has(id));
    for (const row of listSessionRows(index.store, { ids: missingIds })) views.set(row.id, { row });
    return sessions.map(({ id, match, hitCount }) => {
      const entry = views.get(id) as CachedView;
      const annotation = findAnnotation(index, entry.row);
      if (!entry.view || !Bun.deepEquals(annotation, entry.annotation)) {
        entry.view = buildSessionView(index, entry.row, createMask(this.reveal));
        entry.annotation = annotation;
      }
      return { ...entry.view, match, hit_count: hitCount };
    });
  }

  private withSession<Result>(
    index: RefreshedIndex,
    ref: string,
    callback: (row: SessionRow, hits: Hit[]) => Result,
  ): Result {
    return index.store.withSnapshot(() => {
      const row = resolveRef(index, ref);
      const ranking = index.store === this.latestSearch?.store ? this.latestSearch.ranking : undefined;
      const hasHits = ranking?.sessions.some(({ id, hitCount }) => id === row.id && hitCount > 0);
      return callback(row, ranking && hasHits ? ranking.listHits(row.id) : []);
    });
  }
}
