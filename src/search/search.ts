/** The entry point for searching and for listing sessions. */

import { createNotice, type Notice } from "../core/notice.ts";
import { createMask, type Mask } from "../core/secrets.ts";
import { UsageError } from "../lib/errors.ts";
import { truncateText } from "../lib/text.ts";
import { formatQueryTree, toFtsExpression } from "../query/expression.ts";
import { MAX_QUERY_BYTES, parseQuery, type Query, type QueryNode } from "../query/parse.ts";
import { createMatchFinder } from "../query/snippet.ts";
import { MIN_SENTENCE_WORDS } from "../query/tokenize.ts";
import type { QueryWord } from "../query/word.ts";
import { listSessions } from "../sessions/list.ts";
import type { OutputBudget, SearchResult, SessionView } from "../sessions/result.ts";
import { type Filters, hasTurnFilter, resolveScope, type Scope } from "../sessions/scope.ts";
import type { IndexContext } from "../store/context.ts";
import { CONVERSATION } from "../store/schema.ts";
import { findMatches, type QueryMatches } from "./fallbacks.ts";
import type { HitViewOptions } from "./hit-reader.ts";
import { countDocs } from "./posting-lists.ts";
import { type Ranking, rankSessions } from "./ranking/rank.ts";
import { rankResolvedFirst } from "./ranking/resolved-first.ts";
import { DEFAULT_LIMIT, selectResults, subtractNotesFromBudget } from "./search-result.ts";
import { Searcher } from "./searcher.ts";
import type { DatedSentence } from "./sentence.ts";
import { listPendingToolOutputNotices, matchToolOutput } from "./tool-output-fallback.ts";

export const MAX_PARSED_QUERY_CHARS = 160;

export interface SearchRequest {
  /** Blank for the list of recent sessions. */
  query: string;
  filters: Filters;
  /** The maximum number of hits for each harness, or of sessions in a list. */
  limit?: number;
  /** Lifts `limit` and the cap on hits for each session. `budget` still applies. */
  all?: boolean;
  strict?: boolean;
  /** Set if the caller reads `isExactMatch`. Otherwise that is false for every pasted error. */
  needsExactMatchStatus?: boolean;
  /** Forces hybrid search on or off. By default it is used for a sentence, if a model is set up. */
  semantic?: boolean;
  newest?: boolean;
  context?: boolean;
  reveal?: boolean;
  collapseSubagents?: boolean;
  /** With a blank `query`, lists sessions even if `filters` select turns. */
  listsSessions?: boolean;
  /** The size of this layer's notices is subtracted from it. */
  budget?: OutputBudget;
  /** Replaces the selection of sessions and hits by `limit` and `budget`. Not called for a list. */
  selectSessions?(ranking: Ranking, viewOptions: HitViewOptions): SessionView[];
}

export interface RerankInput {
  searcher: Searcher;
  matches: QueryMatches;
  /** The ranking by words. */
  ranking: Ranking;
  /** Without its date expression, if any. */
  queryText: string;
  mask: Mask;
  /** For a sentence with a date: returns the score multiplier for the time of a turn. */
  getTimeFactor?: (docAddress: number) => number;
}

export interface RankedQuery {
  /** What was searched for, after any relaxation. */
  tree?: QueryNode;
  highlightedWords: QueryWord[];
  ranking: Ranking;
  notes: Notice[];
  /** Whether the query matched as it was typed, in the requested roles. */
  isExactMatch: boolean;
}

/** Replaces the ranking by words, or returns undefined to keep it. Not called for a strict search. */
export type Reranker = (input: RerankInput) => Promise<{ ranking: Ranking; notes: Notice[] } | undefined>;

export function validateQuerySize(query: string): void {
  if (Buffer.byteLength(query) > MAX_QUERY_BYTES) {
    throw new UsageError("the query is longer than the limit of 64 KB; search for a distinctive part of it");
  }
}

/** Replaces the parameters that quote a part of the query. */
function redactQueryText(notice: Notice): Notice {
  if (!("queryText" in notice.params)) return notice;
  return { ...notice, params: { ...notice.params, queryText: "…", spelling: "…" } } as Notice;
}

function findSessionsMatching(context: IndexContext, scope: Scope, tree: QueryNode): Set<number> {
  const searcher = new Searcher(context.store, scope);
  const lists = searcher.filterByScope(searcher.findDocs(toFtsExpression(tree)));
  const sessionIds = new Set<number>();
  for (const partition of searcher.partitions) {
    for (const docId of lists[partition]) sessionIds.add(searcher.docTables[partition].getSessionId(docId));
  }
  return sessionIds;
}

function listMatchNotices(request: SearchRequest, matches: QueryMatches, ranking: Ranking): Notice[] {
  const notes = [...matches.notes];
  if (!matches.query.tree) notes.push(createNotice("search.emptyQuery", {}));
  if (ranking.isAnyWordFallback) {
    notes.push(createNotice("search.anyWordFallback", {}));
  } else if (matches.anyTermDocs && ranking.sessions.some(({ match }) => match === "partial")) {
    notes.push(createNotice("search.partialMatches", {}));
  }
  if (request.semantic === true && request.strict) notes.push(createNotice("search.semanticIgnored", {}));
  return notes;
}

/** In a query with alternatives, a hit may contain only a word that is past the limit on scored words. */
function listHighlightedWords({ query, scoredWords }: QueryMatches): QueryWord[] {
  return query.tree?.kind === "and" ? scoredWords : [...new Set([...scoredWords, ...query.words])];
}

function runList(
  context: IndexContext,
  request: SearchRequest,
  scope: Scope,
  excluded?: QueryNode,
): Omit<SearchResult, "query"> {
  const { limit = request.all ? Infinity : DEFAULT_LIMIT, collapseSubagents, budget } = request;
  // An explicit limit lists every repeat, so that the hint for the omitted sessions shows them.
  const collapseRepeats = collapseSubagents && request.limit === undefined && !request.all;
  const excludedSessionIds = excluded && findSessionsMatching(context, scope, excluded);
  const mask = createMask(request.reveal);
  return listSessions(context, scope, { limit, collapseSubagents, collapseRepeats, excludedSessionIds, budget, mask });
}

/** Lists the sessions of the time that a sentence without a subject names. */
function runDateList(
  context: IndexContext,
  request: SearchRequest,
  scope: Scope,
  { phrase, range }: DatedSentence,
): Omit<SearchResult, "query"> {
  const { since = -Infinity, until = Infinity } = scope.filter;
  const filter = { ...scope.filter, since: Math.max(since, range.start), until: Math.min(until, range.end) };
  const note = createNotice("search.dateList", { queryText: phrase.text, ...range });
  const list = runList(
    context,
    { ...request, budget: subtractNotesFromBudget(request.budget, [note]) },
    { ...scope, filter },
  );
  return { ...list, notes: [note, ...list.notes] };
}

/** For a time without sessions: searches for the turns that mention it. Returns undefined if there are none. */
async function findDateMentions(
  context: IndexContext,
  request: SearchRequest,
  { phrase, range, mentionQuery }: DatedSentence,
): Promise<SearchResult | undefined> {
  if (!mentionQuery) return undefined;
  const note = createNotice("search.dateMentions", { queryText: phrase.text, ...range });
  const budget = subtractNotesFromBudget(request.budget, [note]);
  const result = await runSearch(context, { ...request, query: mentionQuery, strict: true, semantic: false, budget });
  return result.sessions.length > 0 ? { ...result, notes: [note, ...result.notes], isExactMatch: false } : undefined;
}

/** A long query that fell back to any of its words is prose too, even if it has quotes. Tool output is ranked by turn. */
function usesPassages({ searcher, matches, ranking }: RerankInput): boolean {
  const { query, anyTermDocs } = matches;
  const isProse = query.isSentence || (anyTermDocs !== undefined && query.words.length >= MIN_SENTENCE_WORDS);
  return isProse && ranking.sessions.length > 0 && searcher.partitions.includes(CONVERSATION);
}

function hasExactMatch({ allTermDocs, titleSessionIds, wasRelaxed }: QueryMatches): boolean {
  return countDocs(allTermDocs) + titleSessionIds.length > 0 && !wasRelaxed;
}

function buildRankedQuery(
  matches: QueryMatches,
  ranking: Ranking,
  notes: Notice[],
  isExactMatch: boolean,
): RankedQuery {
  return { tree: matches.query.tree, highlightedWords: listHighlightedWords(matches), ranking, notes, isExactMatch };
}

/** Returns undefined if `query` is to be searched as words. Plain words that are too few for a sentence always are. */
async function rankPastedError(
  searcher: Searcher,
  request: SearchRequest,
  query: Query,
): Promise<RankedQuery | undefined> {
  const mayBeError =
    query.words.length >= MIN_SENTENCE_WORDS || (query.words.length > 1 && request.query.includes(":"));
  if (!mayBeError || request.strict || request.semantic === true) return undefined;
  const result = (await import("./error-search.ts")).searchError(searcher, request.query);
  if (!result) return undefined;
  // Matching every word of a long error as typed costs more than the search for its message.
  const isExactMatch = request.needsExactMatchStatus === true && hasExactMatch(findMatches(searcher, query, true));
  return { ...result, isExactMatch };
}

/** Finds and ranks the matches of `query`: by words, then by date and passage or by `rerank`. */
async function rankQuery(
  searcher: Searcher,
  request: SearchRequest,
  query: Query,
  datedSentence: DatedSentence | undefined,
  rerank?: Reranker,
): Promise<RankedQuery> {
  const isStrict = request.strict === true;
  const sentence = query.words.length >= MIN_SENTENCE_WORDS ? await import("./sentence.ts") : undefined;
  const matches = findMatches(searcher, datedSentence?.query ?? query, isStrict);
  const input: RerankInput = {
    searcher,
    matches,
    ranking: rankSessions(searcher, matches),
    queryText: datedSentence?.phrase.remainingText ?? request.query.trim(),
    mask: createMask(request.reveal),
  };
  const isExactMatch = hasExactMatch(matches);
  const fallback = isExactMatch || isStrict || request.semantic ? undefined : matchToolOutput(input, query);
  if (fallback) return buildRankedQuery(fallback.matches, fallback.ranking, fallback.matches.notes, false);
  const dateBoost = datedSentence && sentence?.createDateBoost(input, datedSentence.phrase);
  input.getTimeFactor = dateBoost?.getTimeFactor;

  // An error that no turn contains has no paraphrase to find either.
  const isPastedError =
    sentence !== undefined && !request.semantic && (await import("../query/error-text.ts")).isBareError(request.query);
  const reranked = matches.query.tree && !isStrict && !isPastedError ? await rerank?.(input) : undefined;
  let ranking = reranked?.ranking ?? input.ranking;
  if (sentence && ranking === input.ranking && usesPassages(input)) ranking = sentence.rankSentence(input);
  const notes = [...listMatchNotices(request, matches, ranking), ...(reranked?.notes ?? [])];
  if (dateBoost && ranking.bestPassages) notes.push(dateBoost.note);
  const isToolSearch = searcher.scope.onlyFailed || !searcher.partitions.includes(CONVERSATION);
  if (isToolSearch && !ranking.bestPassages) ranking = rankResolvedFirst(searcher, ranking);
  return buildRankedQuery(matches, ranking, notes, isExactMatch);
}

async function runSearch(context: IndexContext, request: SearchRequest, rerank?: Reranker): Promise<SearchResult> {
  const mask = createMask(request.reveal);
  const queryText = request.query.trim();
  const maskedQueryText = mask(queryText);
  const query = parseQuery(queryText);
  const scope = resolveScope(context, request.filters);
  if (queryText === "" && !request.listsSessions && hasTurnFilter(request.filters)) {
    return { query: "", ...(await import("./turn-list.ts")).listTurns(context, request, scope) };
  }
  if (queryText === "" || (!query.tree && query.excluded)) {
    return { query: maskedQueryText, ...runList(context, request, scope, query.excluded) };
  }

  const mayHaveDate = query.isSentence && !request.strict;
  const datedSentence = mayHaveDate ? (await import("./sentence.ts")).parseDatedSentence(queryText) : undefined;
  if (datedSentence && !datedSentence.query) {
    const list = runDateList(context, request, scope, datedSentence);
    const mentions = list.sessions.length === 0 ? await findDateMentions(context, request, datedSentence) : undefined;
    return { ...(mentions ?? list), query: maskedQueryText };
  }

  const searcher = new Searcher(context.store, scope);
  const { tree, highlightedWords, ranking, notes, isExactMatch } =
    (await rankPastedError(searcher, request, query)) ??
    (await rankQuery(searcher, request, query, datedSentence, rerank));
  if (!isExactMatch && !request.strict) notes.push(...listPendingToolOutputNotices(searcher));
  const matchFinder = createMatchFinder(highlightedWords);
  const results = await selectResults(context, ranking, { request, scope, notes, findMatches: matchFinder, mask });

  // The parsed form of a secret would not match the masking rules, so neither it nor its words are shown.
  const containsSecret = maskedQueryText !== queryText;
  const parsedQueryText = tree && !containsSecret ? formatQueryTree(tree) : maskedQueryText;
  return {
    ...results,
    query: maskedQueryText,
    parsedQueryText: truncateText(parsedQueryText, MAX_PARSED_QUERY_CHARS),
    notes: containsSecret ? notes.map(redactQueryText) : notes,
    isExactMatch,
  };
}

export async function searchSessions(
  context: IndexContext,
  request: SearchRequest,
  rerank?: Reranker,
): Promise<SearchResult> {
  validateQuerySize(request.query);
  return context.store.withAsyncSnapshot(() => runSearch(context, request, rerank));
}
