/** The ranking features of a query: its words, adjacent and nearby pairs of them, and the parts of compound words. */
import { isStopWord } from "../../query/english.ts";
import {
  buildNearExpression,
  buildPairExpression,
  buildPatternExpression,
  toFtsExpression,
} from "../../query/expression.ts";
import { splitCamelCase, splitTerms } from "../../query/terms.ts";
import type { QueryWord } from "../../query/word.ts";
import type { QueryMatches } from "../fallbacks.ts";

export interface RankingFeature {
  expression: string;
  /** For a word with several forms, the expression for the form in the query. */
  exactExpression?: string;
  weight: number;
  isWord?: boolean;
  /** The scored words that the feature consists of. Empty for a part of a word. */
  words: QueryWord[];
}

const PAIR_WEIGHT = 0.25;
const STOP_WORD_PAIR_WEIGHT = 0.15;
const NEAR_WEIGHT = 0.25;
const PART_WEIGHT = 0.3;
/** Each feature costs an index lookup. */
const MAX_FEATURES_PER_KIND = 10;
/** More words than this, as in a pasted stack trace, identify a session without further features. */
const MAX_WORDS_FOR_PROXIMITY = 16;
const MIN_PART_LETTERS = 3;
/** The last parts of a path or a long identifier are the most specific. */
const MAX_PARTS_PER_WORD = 3;
/** A word with more terms, such as a path, is already a selective phrase, and is expensive to look up again. */
const MAX_TERMS_IN_PAIRED_WORD = 2;

function listAdjacentPairs(words: QueryWord[]): [QueryWord, QueryWord][] {
  return words
    .slice(1, MAX_FEATURES_PER_KIND + 1)
    .map((word, index): [QueryWord, QueryWord] => [words[index] as QueryWord, word])
    .filter((pair) => pair.every(({ terms }) => terms.length <= MAX_TERMS_IN_PAIRED_WORD));
}

function splitCompoundWord(word: QueryWord): string[] {
  const parts = word.isQuoted ? [] : splitTerms(splitCamelCase(word.text)).slice(-MAX_PARTS_PER_WORD);
  return parts.length > 1 ? parts.filter((part) => part.length >= MIN_PART_LETTERS && !isStopWord(part)) : [];
}

export function buildFeatures({ query, scoredWords, anyTermDocs }: QueryMatches): RankingFeature[] {
  const wordFeatures = scoredWords.map((word) => ({
    expression: toFtsExpression(word),
    exactExpression: word.exactPattern && buildPatternExpression(word.exactPattern),
    weight: 1,
    isWord: true,
    words: [word],
  }));
  if (scoredWords.length > MAX_WORDS_FOR_PROXIMITY) return wordFeatures;
  const pairFeatures = listAdjacentPairs(query.words)
    .filter(([first, second]) => !first.isStopWord || !second.isStopWord)
    .map(([first, second]) => ({
      expression: buildPairExpression(first, second),
      weight: first.isStopWord || second.isStopWord ? STOP_WORD_PAIR_WEIGHT : PAIR_WEIGHT,
      words: [first, second].filter((word) => scoredWords.includes(word)),
    }));
  const nearFeatures = listAdjacentPairs(scoredWords).map((words) => ({
    expression: buildNearExpression(...words),
    weight: NEAR_WEIGHT,
    words,
  }));
  const parts = anyTermDocs ? scoredWords.flatMap(splitCompoundWord).slice(0, MAX_FEATURES_PER_KIND) : [];
  const partFeatures = parts.map((part) => ({
    expression: buildPatternExpression({ terms: [part], isPrefix: false }),
    weight: PART_WEIGHT,
    words: [],
  }));
  return [...wordFeatures, ...pairFeatures, ...nearFeatures, ...partFeatures];
}
