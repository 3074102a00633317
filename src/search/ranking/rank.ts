/** Ranks sessions by a sum of scores, each normalized by its maximum: the session as one document, and its best turn. */

import { DEFAULT_ROLES } from "../../core/turn.ts";
import { MIN_SENTENCE_WORDS } from "../../query/tokenize.ts";
import type { MatchKind } from "../../sessions/result.ts";
import { TOOL_OUTPUT } from "../../store/schema.ts";
import type { SessionStats } from "../../store/sessions.ts";
import type { QueryMatches } from "../fallbacks.ts";
import { countDocs } from "../posting-lists.ts";
import { type Searcher, toRoleMask } from "../searcher.ts";
import { computeTitleCoverage } from "../titles.ts";
import { buildFeatures } from "./features.ts";
import { HitAggregator, NO_REPLY_FACTOR } from "./hit-aggregator.ts";
import type { ScoredPassage } from "./passage-scores.ts";
import { getBestToolOutputScores, ScoreAccumulator } from "./scores.ts";

export interface RankedSession {
  id: number;
  harness: string;
  updated: number;
  score: number;
  /** `score` without the part for the best turn. */
  sessionLevelScore: number;
  match: MatchKind;
  hitCount: number;
}

export interface Hit {
  docAddress: number;
  turn: number;
  score: number;
  /** The best passage of the turn, if passages were ranked. */
  passage?: ScoredPassage;
}

export interface Ranking {
  /** In descending order of score. */
  sessions: RankedSession[];
  /** Whether no turn matches the whole query, so that `sessions` match only some of its words. */
  isAnyWordFallback: boolean;
  /** Undefined if no word matched. */
  scores?: ScoreAccumulator;
  /** For a sentence: the passages to show whole, in descending order of score. */
  bestPassages?: ScoredPassage[];
  /** Returns a session's hits in descending order of score. */
  listHits(sessionId: number): Hit[];
}

/** The weight of a word's other forms. Users choose the exact form of a few keywords, but not of a sentence's words. */
const INFLECTION_WEIGHT = 0.3;
export const SENTENCE_INFLECTION_WEIGHT = 0.7;
/** The tool-output score rarely exceeds a half, so this makes it comparable to a normalized score. */
const TOOL_OUTPUT_WEIGHT = 2;
/** A title that matches the whole query states the session's subject, so this exceeds the sum of the two main scores. */
const TITLE_WEIGHT = 2.1;
/** Multiplies the fraction of the query in any other title. Small, since a title mostly repeats the first prompt. */
const PARTIAL_TITLE_WEIGHT = 0.5;

/** Adds `values[id] / max` to the score of each session, where `max` is the highest value among `sessions`. */
function addNormalizedScores(sessions: RankedSession[], values: Float32Array): void {
  let maxValue = 0;
  for (let index = 0; index < sessions.length; index++) {
    maxValue = Math.max(maxValue, values[(sessions[index] as RankedSession).id] as number);
  }
  if (maxValue === 0) return;
  for (let index = 0; index < sessions.length; index++) {
    const session = sessions[index] as RankedSession;
    session.score += (values[session.id] as number) / maxValue;
  }
}

/** Whether the session contains more than half of the `wordCount` words, or several with more than half of the weight. */
function hasMostWords(scores: ScoreAccumulator, sessionId: number, wordCount: number): boolean {
  const matchedWordCount = scores.matchedWordCount[sessionId] as number;
  if (matchedWordCount > wordCount / 2) return true;
  return matchedWordCount > 1 && (scores.matchedWeight[sessionId] as number) > scores.totalWeight / 2;
}

/** Lowers the score of each session without a reply, and sorts `sessions` in place. Ties go to the newer session. */
export function sortSessions(searcher: Searcher, sessions: RankedSession[]): RankedSession[] {
  for (const session of sessions) {
    if (searcher.statsBySession[session.id]?.lastReplyDoc === 0) session.score *= NO_REPLY_FACTOR;
  }
  return sessions.sort((a, b) => b.score - a.score || b.updated - a.updated);
}

export function rankSessions(searcher: Searcher, matches: QueryMatches): Ranking {
  const { query, scoredWords, allTermDocs, anyTermDocs, titleSessionIds } = matches;
  if (countDocs(allTermDocs) + titleSessionIds.length === 0 && !anyTermDocs) {
    return { sessions: [], isAnyWordFallback: false, listHits: () => [] };
  }
  const features = buildFeatures(matches);
  const inflectionWeight = query.words.length >= MIN_SENTENCE_WORDS ? SENTENCE_INFLECTION_WEIGHT : INFLECTION_WEIGHT;
  const scores = new ScoreAccumulator(searcher, inflectionWeight);
  for (const feature of features) scores.addFeature(feature);
  const allTermHits = new HitAggregator(searcher, allTermDocs, scores);
  const anyTermHits = anyTermDocs ? new HitAggregator(searcher, anyTermDocs, scores) : allTermHits;
  const getHits = (id: number): HitAggregator => (allTermHits.hitCounts[id] === 0 ? anyTermHits : allTermHits);

  const titleCoverage = computeTitleCoverage(searcher, anyTermDocs ? scoredWords : [], scores.wordWeights);
  const titleWeight = query.tree?.kind === "or" ? PARTIAL_TITLE_WEIGHT : TITLE_WEIGHT;
  const titleIds = new Set(titleSessionIds);
  const fullMatchIds = new Set([...allTermHits.sessionIds, ...titleIds]);
  const partialMatchIds = [...new Set([...anyTermHits.sessionIds, ...titleCoverage.keys()])].filter(
    (id) => !fullMatchIds.has(id) && (fullMatchIds.size === 0 || hasMostWords(scores, id, scoredWords.length)),
  );
  const isAnyWordFallback = fullMatchIds.size === 0 && partialMatchIds.length > 0;
  const sessions = [...fullMatchIds, ...partialMatchIds].map((id): RankedSession => {
    const { harness, updated } = searcher.statsBySession[id] as SessionStats;
    const match = fullMatchIds.has(id) && !matches.wasRelaxed ? "all" : "partial";
    const score = titleIds.has(id) ? titleWeight : PARTIAL_TITLE_WEIGHT * (titleCoverage.get(id) ?? 0);
    return { id, harness, updated, score, sessionLevelScore: 0, match, hitCount: getHits(id).hitCounts[id] as number };
  });

  addNormalizedScores(sessions, scores.sessionBm25);
  const hasDefaultRoles = searcher.roleMask === toRoleMask(DEFAULT_ROLES);
  if (isAnyWordFallback && sessions.length > 1 && hasDefaultRoles && searcher.docTables[TOOL_OUTPUT].count > 0) {
    const toolOutputScores = getBestToolOutputScores(searcher, features);
    for (const session of sessions) session.score += TOOL_OUTPUT_WEIGHT * (toolOutputScores[session.id] as number);
  }
  for (const session of sessions) session.sessionLevelScore = session.score;
  addNormalizedScores(sessions, anyTermHits.bestTurnScores);
  sortSessions(searcher, sessions);

  return { sessions, isAnyWordFallback, scores, listHits: (id) => getHits(id).listHits(id) };
}
