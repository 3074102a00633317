/** The steps that only a sentence needs. They are imported on demand, to keep a search for a few words fast. */

import { createNotice, type Notice } from "../core/notice.ts";
import type { TimeRange } from "../lib/time.ts";
import { parseQuery, type Query } from "../query/parse.ts";
import { type DatePhrase, findDatePhrase, formatMentionQuery } from "./date-phrase.ts";
import { rankByPassages } from "./ranking/passage-ranking.ts";
import { scorePassages } from "./ranking/passage-scores.ts";
import type { Ranking } from "./ranking/rank.ts";
import { createTimeFactor, resolveDatePhrase } from "./ranking/time-factor.ts";
import type { RerankInput } from "./search.ts";

/** Beside stop words, these are all that a question such as "what did I work on yesterday" consists of. */
const ACTIVITY_WORDS = new Set(["work", "worked", "working", "doing", "done", "happen", "happened"]);

export interface DatedSentence {
  phrase: DatePhrase;
  range: TimeRange;
  /** The sentence without `phrase`. Undefined if that names no subject. */
  query?: Query;
  /** Finds the turns that mention the date. Undefined if it is relative, and so means another time in a turn. */
  mentionQuery?: string;
}

/** Returns undefined unless `queryText` has a valid date expression. */
export function parseDatedSentence(queryText: string): DatedSentence | undefined {
  const phrase = findDatePhrase(queryText);
  const range = phrase && resolveDatePhrase(phrase, Date.now());
  if (!range) return undefined;
  const query = parseQuery(phrase.remainingText);
  const hasSubject = query.words.some(({ isStopWord, text }) => !isStopWord && !ACTIVITY_WORDS.has(text.toLowerCase()));
  const mentionQuery = phrase.isRelative ? undefined : formatMentionQuery(phrase);
  return { phrase, range, mentionQuery, query: hasSubject ? { ...query, isSentence: true } : undefined };
}

export function createDateBoost(
  { searcher, ranking }: RerankInput,
  phrase: DatePhrase,
): { getTimeFactor: RerankInput["getTimeFactor"]; note: Notice } | undefined {
  // `in March` is the latest March in which anything could match.
  const lastActivity = ranking.sessions.reduce((time, { updated }) => Math.max(time, updated), 0);
  const range = resolveDatePhrase(phrase, phrase.isYearless ? Math.min(Date.now(), lastActivity) : Date.now());
  if (!range || ranking.sessions.length === 0) return undefined;
  return {
    getTimeFactor: createTimeFactor(searcher, phrase, range),
    note: createNotice("search.dateBoost", { queryText: phrase.text, ...range }),
  };
}

export function rankSentence(input: RerankInput): Ranking {
  return rankByPassages(input, scorePassages(input));
}
