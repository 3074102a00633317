/** Finds sessions by their titles, and by the user's names and notes. */

import { DEFAULT_ROLES } from "../core/turn.ts";
import { toFtsExpression } from "../query/expression.ts";
import type { Query } from "../query/parse.ts";
import type { QueryWord } from "../query/word.ts";
import { findAnnotatedSessionIds } from "../sessions/annotations.ts";
import { findMatchingAnnotations } from "../store/fulltext/annotations.ts";
import { findSessionIdsByTitle } from "../store/fulltext/titles.ts";
import type { Searcher } from "./searcher.ts";

/** A longer query is pasted text, which is slow to evaluate as one expression and is not a title. */
const MAX_TITLE_QUERY_TERMS = 128;

/** Returns the sessions in scope whose title matches `query`. A search of selected roles ignores titles. */
export function findTitleMatches(searcher: Searcher, { tree, words }: Pick<Query, "tree" | "words">): number[] {
  const termCount = words.reduce((sum, { terms }) => sum + terms.length, 0);
  const includesDefaultRoles = DEFAULT_ROLES.every((role) => searcher.scope.roles.includes(role));
  if (!tree || !includesDefaultRoles || termCount > MAX_TITLE_QUERY_TERMS) return [];
  const { store, scope } = searcher;
  const expression = toFtsExpression(tree);
  const annotatedIds = findAnnotatedSessionIds(store, findMatchingAnnotations(scope.annotations, expression));
  return searcher.filterSessions([...new Set([...annotatedIds, ...findSessionIdsByTitle(store, expression)])]);
}

/** Returns, for each session in scope whose title has one of `words`, the fraction of their total weight that it has. */
export function computeTitleCoverage(searcher: Searcher, words: QueryWord[], weights: number[]): Map<number, number> {
  const totalWeight = weights.reduce((sum, weight) => sum + weight, 0);
  const coverageBySession = new Map<number, number>();
  for (const [index, word] of words.entries()) {
    for (const id of findTitleMatches(searcher, { tree: word, words: [word] })) {
      coverageBySession.set(id, (coverageBySession.get(id) ?? 0) + (weights[index] as number) / totalWeight);
    }
  }
  return coverageBySession;
}
