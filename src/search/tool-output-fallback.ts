/** When no conversation turn has all the words of a query, tool output is tried before any looser match. */

import { createNotice, type Notice } from "../core/notice.ts";
import { DEFAULT_ROLES } from "../core/turn.ts";
import { buildPatternExpression } from "../query/expression.ts";
import type { Query } from "../query/parse.ts";
import type { TermPattern } from "../query/word.ts";
import { TOOL_OUTPUT } from "../store/schema.ts";
import { getPartitionStats } from "../store/turns/doc-table.ts";
import { findMatches, type QueryMatches } from "./fallbacks.ts";
import { countDocs, intersectLists } from "./posting-lists.ts";
import { type Ranking, rankSessions } from "./ranking/rank.ts";
import { rankResolvedFirst } from "./ranking/resolved-first.ts";
import type { RerankInput } from "./search.ts";
import { Searcher } from "./searcher.ts";

/** A longer query is prose or pasted text, whose lines the search for errors has already tried. */
const MAX_SENTENCE_WORDS = 12;
/** A long output contains the words of almost any sentence, so they must be within about a line of each other. */
const MAX_SENTENCE_SPAN_TERMS = 16;

function buildProximityExpression({ words }: Query): string {
  const phrases = words.map(({ patterns }) => buildPatternExpression(patterns[0] as TermPattern));
  return `NEAR(${phrases.join(" ")}, ${MAX_SENTENCE_SPAN_TERMS})`;
}

/** A sentence is seldom contained in one turn, and a session that discusses it outranks one that printed it in a log. */
function hasSessionWithAllWords({ ranking: { sessions, scores }, matches }: RerankInput): boolean {
  return sessions.some(({ id }) => scores?.matchedWordCount[id] === matches.scoredWords.length);
}

function appendSessions(ranking: Ranking, looserRanking: Ranking): Ranking {
  const sessionIds = new Set(ranking.sessions.map(({ id }) => id));
  return {
    ...ranking,
    sessions: [...ranking.sessions, ...looserRanking.sessions.filter(({ id }) => !sessionIds.has(id))],
    listHits: (id) => (sessionIds.has(id) ? ranking : looserRanking).listHits(id),
  };
}

/** `input` is the result for the conversation. Returns undefined if the request names its roles, or if no tool output matches all of `query`. */
export function matchToolOutput(
  input: RerankInput,
  query: Query,
): { matches: QueryMatches; ranking: Ranking } | undefined {
  const { store, scope } = input.searcher;
  if (scope.roles !== DEFAULT_ROLES) return undefined;
  if (query.isSentence && (query.words.length > MAX_SENTENCE_WORDS || hasSessionWithAllWords(input))) return undefined;
  const searcher = new Searcher(store, { ...scope, roles: ["tool"] });
  const nearbyDocs = query.isSentence ? searcher.findDocs(buildProximityExpression(query)) : undefined;
  if (nearbyDocs && countDocs(nearbyDocs) === 0) return undefined;
  const matches = findMatches(searcher, query, true);
  const allTermDocs = nearbyDocs ? intersectLists(matches.allTermDocs, nearbyDocs) : matches.allTermDocs;
  if (countDocs(allTermDocs) === 0) return undefined;
  const notes = [createNotice("search.toolOutputFallback", {}), ...matches.notes];
  const toolOutputMatches = { ...matches, allTermDocs, notes };
  const ranking = rankResolvedFirst(searcher, rankSessions(searcher, toolOutputMatches));
  return { matches: toolOutputMatches, ranking: query.isSentence ? appendSessions(ranking, input.ranking) : ranking };
}

/** A search of the default roles does not wait for tool output to be indexed, so its fallback may have missed some. */
export function listPendingToolOutputNotices({ store, scope }: Searcher): Notice[] {
  if (scope.roles !== DEFAULT_ROLES) return [];
  const { docCount, indexedCount } = getPartitionStats(store, TOOL_OUTPUT);
  return indexedCount < docCount ? [createNotice("search.toolOutputPending", {})] : [];
}
