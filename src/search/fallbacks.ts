/** Finds the docs that match a query. If there are none, it relaxes the query, with a notice for each change. */

import { createNotice, type Notice } from "../core/notice.ts";
import { ROLES } from "../core/turn.ts";
import { formatQueryTree, toFtsExpression } from "../query/expression.ts";
import { hasUnspacedScript } from "../query/fold.ts";
import { type Query, rewriteQuery } from "../query/parse.ts";
import { findNearestSpellings, mayBeTypo } from "../query/spelling.ts";
import { parsePhrase, parseWord, type QueryWord } from "../query/word.ts";
import { readVocabularyRows } from "../store/fulltext/vocabulary.ts";
import { TOOL_OUTPUT } from "../store/schema.ts";
import { listSessionStats } from "../store/sessions.ts";
import { countTruncatedOutputs } from "../store/truncated-outputs.ts";
import { countDocs, EMPTY_POSTING_LISTS, type PostingLists, subtractLists } from "./posting-lists.ts";
import { Searcher } from "./searcher.ts";
import { findTitleMatches } from "./titles.ts";

export interface QueryMatches {
  /** The query after relaxation, if any. */
  query: Query;
  /** The words that ranking uses. */
  scoredWords: QueryWord[];
  /** Turns that match the whole query. */
  allTermDocs: PostingLists;
  /** Sessions whose title matches the whole query. */
  titleSessionIds: number[];
  /** Turns that contain any scored word. Set for a sentence, and when no turn or title matches the whole query. */
  anyTermDocs?: PostingLists;
  /** Whether a phrase was split or a spelling corrected. */
  wasRelaxed: boolean;
  notes: Notice[];
}

/** Each word costs an index lookup, and a pasted stack trace has thousands. */
const MAX_SCORED_WORDS = 24;
const MAX_RELAXED_WORDS = 12;
const MAX_SPELLING_CANDIDATES = 12;

function selectScoredWords({ words }: Query): QueryWord[] {
  const contentWords = words.filter((word) => !word.isStopWord);
  const candidates = contentWords.length > 0 ? contentWords : words;
  const distinctWords = [...new Map(candidates.map((word) => [word.terms.join(" "), word])).values()];
  if (distinctWords.length <= MAX_SCORED_WORDS) return distinctWords;
  // Long words are the most likely to be rare. They are sampled from the whole text, whose start may be boilerplate.
  const bucketSize = distinctWords.length / MAX_SCORED_WORDS;
  return Array.from({ length: MAX_SCORED_WORDS }, (_, index) => {
    const bucket = distinctWords.slice(Math.floor(index * bucketSize), Math.floor((index + 1) * bucketSize));
    return bucket.reduce((a, b) => (b.text.length > a.text.length ? b : a));
  });
}

/** Returns the words of a phrase, or none for a plain word. A script without spaces is split into character bigrams. */
function splitPhrase(word: QueryWord): QueryWord[] {
  const { terms } = word;
  if (terms.length > 2 && terms.some(hasUnspacedScript) && !word.text.includes(" ")) {
    return terms.flatMap((term, index) => {
      if (!hasUnspacedScript(term)) return parsePhrase(term, false) ?? [];
      const nextTerm = terms[index + 1] ?? "";
      return hasUnspacedScript(nextTerm) ? (parsePhrase(term + nextTerm, false) ?? []) : [];
    });
  }
  // `a|b` is literal text, but if that has no match it was meant as a grep alternation.
  const parts = word.isQuoted || word.text.includes("|") ? word.text.trim().split(/\s+|\\?\|/) : [];
  return parts.flatMap((part) => parseWord(part, parts.length === 1) ?? []);
}

function countHits(searcher: Searcher, expression: string): number {
  return countDocs(searcher.filterDocs(searcher.findDocs(expression)));
}

/** If `word` is not in the index, returns the nearest spelling with the most hits. */
function findCorrectSpelling(searcher: Searcher, word: QueryWord): string | undefined {
  const [term = ""] = word.terms;
  if (word.terms.length > 1 || word.isStopWord || !mayBeTypo(term) || word.text.endsWith("*")) return undefined;
  if (searcher.isWordIndexed(word) || findTitleMatches(searcher, { tree: word, words: [word] }).length > 0) {
    return undefined;
  }
  const wordLists = searcher.partitions.values().flatMap((partition) => readVocabularyRows(searcher.store, partition));
  const [bestCandidate] = findNearestSpellings(term, wordLists)
    .slice(0, MAX_SPELLING_CANDIDATES)
    .map((spelling) => ({ spelling, hitCount: countHits(searcher, `"${spelling}"`) }))
    .sort((a, b) => b.hitCount - a.hitCount);
  return bestCandidate?.hitCount ? bestCandidate.spelling : undefined;
}

/** Splits the phrases and corrects the words that have no hits. Returns one notice for each change. */
function relaxQuery(searcher: Searcher, query: Query): { query: Query; notes: Notice[] } {
  const notes: Notice[] = [];
  if (query.words.length > MAX_RELAXED_WORDS && !query.words.some((word) => word.isQuoted)) return { query, notes };
  const candidates = new Set(selectScoredWords(query));
  const relaxedQuery = rewriteQuery(query, (word) => {
    if (!candidates.has(word)) return [word];
    const phraseWords = splitPhrase(word);
    if (phraseWords.length > 0) {
      if (countHits(searcher, toFtsExpression(word)) > 0) return [word];
      notes.push(createNotice("search.phraseSplit", { queryText: word.text }));
      return phraseWords;
    }
    const spelling = findCorrectSpelling(searcher, word);
    if (spelling === undefined) return [word];
    notes.push(createNotice("search.spellingCorrected", { queryText: word.text, spelling }));
    return [parseWord(spelling, true) ?? word];
  });
  return { query: relaxedQuery, notes };
}

/** For a single `word` without hits that is in the index, returns a notice that names what excludes it. */
function explainNoHits(searcher: Searcher, word: QueryWord): Notice[] {
  if (!searcher.isWordIndexed(word)) return [];
  const allRoleSearcher = new Searcher(searcher.store, { ...searcher.scope, roles: ROLES });
  const isInToolOutput =
    !searcher.partitions.includes(TOOL_OUTPUT) &&
    allRoleSearcher.filterByScope(allRoleSearcher.findDocs(toFtsExpression(word)))[TOOL_OUTPUT].length > 0;
  const queryText = formatQueryTree(word).replace(/^"|["*]+$/g, "");
  return [createNotice(isInToolOutput ? "search.matchInToolOutput" : "search.matchOutsideFilters", { queryText })];
}

/** A query without a match may occur in the part of a long tool output that the index lacks. */
function reportTruncatedOutputs({ store, scope }: Searcher): Notice[] {
  const countsBySession = countTruncatedOutputs(store);
  const { filter } = scope;
  const ids = [...countsBySession.keys()].filter((id) => filter.ids?.includes(id) ?? true);
  const sessions = ids.length > 0 ? listSessionStats(store, { ...filter, ids }) : [];
  const outputCount = sessions.reduce((sum, { id }) => sum + (countsBySession.get(id) ?? 0), 0);
  return outputCount > 0 ? [createNotice("search.outputsTruncated", { outputCount })] : [];
}

function findAllTermDocs(searcher: Searcher, query: Query): PostingLists {
  return query.tree ? searcher.findDocsForTree(query.tree, selectScoredWords(query)) : EMPTY_POSTING_LISTS;
}

function findAnyTermDocs(searcher: Searcher, { excluded }: Query, scoredWords: QueryWord[]): PostingLists {
  const lists = searcher.findDocsWithAnyWord(scoredWords);
  return excluded ? subtractLists(lists, searcher.findDocs(toFtsExpression(excluded))) : lists;
}

/** With `isStrict`, no fallback is used. */
export function findMatches(searcher: Searcher, originalQuery: Query, isStrict: boolean): QueryMatches {
  const unfilteredDocs = findAllTermDocs(searcher, originalQuery);
  let allTermDocs = searcher.filterDocs(unfilteredDocs);
  let callerHitCount = searcher.countCallerDocs(unfilteredDocs);
  let titleSessionIds = findTitleMatches(searcher, originalQuery);

  const shouldRelax = !isStrict && countDocs(allTermDocs) + titleSessionIds.length === 0;
  const { query, notes } = shouldRelax ? relaxQuery(searcher, originalQuery) : { query: originalQuery, notes: [] };
  const wasRelaxed = notes.length > 0;
  if (wasRelaxed) {
    allTermDocs = searcher.filterDocs(findAllTermDocs(searcher, query));
    titleSessionIds = findTitleMatches(searcher, query);
  }
  const hasFullMatch = countDocs(allTermDocs) + titleSessionIds.length > 0;

  const scoredWords = selectScoredWords(query);
  let anyTermDocs: PostingLists | undefined;
  if (!isStrict && query.words.length > 1 && (query.isSentence || !hasFullMatch)) {
    const unfilteredAnyTermDocs = findAnyTermDocs(searcher, query, scoredWords);
    anyTermDocs = searcher.filterDocs(unfilteredAnyTermDocs);
    if (!hasFullMatch) callerHitCount ||= searcher.countCallerDocs(unfilteredAnyTermDocs);
  }

  if (callerHitCount > 0) notes.push(createNotice("search.callerHitsExcluded", { hitCount: callerHitCount }));
  const hasPartialMatch = anyTermDocs !== undefined && countDocs(anyTermDocs) > 0;
  if (!hasFullMatch && !hasPartialMatch && scoredWords.length === 1 && !query.excluded) {
    notes.push(...explainNoHits(searcher, scoredWords[0] as QueryWord));
  }
  if (!hasFullMatch && query.tree) notes.push(...reportTruncatedOutputs(searcher));
  return { query, scoredWords, allTermDocs, titleSessionIds, anyTermDocs, wasRelaxed, notes };
}
