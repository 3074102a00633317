/**
 * Adds up the scores by words and by vectors, for each passage and each session. The unit is the z-score of a cosine
 * similarity, so the weights do not depend on the model.
 */
import { TARGET_PASSAGE_CHARS } from "../query/passages.ts";
import { PASSAGE_WEIGHT, rankByPassages } from "../search/ranking/passage-ranking.ts";
import { computeFullMatchScore, type ScoredPassage, scorePassages } from "../search/ranking/passage-scores.ts";
import type { RankedSession, Ranking } from "../search/ranking/rank.ts";
import type { RerankInput } from "../search/search.ts";
import { getRoleCode } from "../store/turns/doc-table.ts";
import type { SimilarPassage, VectorSearch } from "./vector-search.ts";

/** Each costs one turn to read and score by words. More did not improve the results. */
const MAX_NEAREST_PASSAGES = 40;
/** The score of a passage that contains each word of the query once. */
const WORD_WEIGHT = 9;
/** A session's best passage and its centroid each have the weight 1. A second passage corroborates the first. */
const SECOND_PASSAGE_WEIGHT = 0.3;
const SESSION_WORD_WEIGHT = 2;
/** Many sessions contain a few of a sentence's words. Only the excess over the session at this rank is evidence. */
const BASELINE_SESSION_RANK = 10;
/** Per unit of log length. A short reply, such as "Let me check the tests", is often near a query and rarely answers it. */
const SHORT_REPLY_PENALTY = 0.4;
/** A missing vector score is estimated from this many of the best passages by words. */
const IMPUTATION_SAMPLE_SIZE = 10;
const USER_ROLE_CODE = getRoleCode("user");

const getPassageKey = ({ docAddress, passageIndex }: SimilarPassage | ScoredPassage): string =>
  `${docAddress} ${passageIndex}`;
const computeMean = (values: number[]): number => Math.sumPrecise(values) / Math.max(1, values.length);

/** The softplus function keeps the score positive, as `rankByPassages` requires, and is linear for near passages. */
function computeVectorScore({ zScore, roleCode, charCount }: SimilarPassage): number {
  const lengthRatio = roleCode === USER_ROLE_CODE ? 1 : Math.min(1, charCount / TARGET_PASSAGE_CHARS);
  return Math.log1p(Math.exp(zScore + SHORT_REPLY_PENALTY * Math.log(lengthRatio)));
}

/** Squared, because a match of most of the query is strong evidence, and a paraphrase matches a few words by chance. */
function computeWordScore(input: RerankInput, score: number): number {
  return WORD_WEIGHT * (score / (computeFullMatchScore(input) || 1)) ** 2;
}

function selectNearestDocs({ getTimeFactor }: RerankInput, passages: SimilarPassage[]): number[] {
  return passages
    .map((passage) => ({ ...passage, score: computeVectorScore(passage) * (getTimeFactor?.(passage.docAddress) ?? 1) }))
    .sort((a, b) => b.score - a.score)
    .slice(0, MAX_NEAREST_PASSAGES)
    .map(({ docAddress }) => docAddress);
}

/**
 * Returns a score for each of `passages`, which are in descending order of word score. Commands and new turns have no
 * vector. So that they can compete, theirs is the mean of the best word matches, in proportion to their word score.
 */
function imputeMissingScores(passages: ScoredPassage[], scores: (number | undefined)[]): number[] {
  const typicalScore = computeMean(scores.filter((score) => score !== undefined).slice(0, IMPUTATION_SAMPLE_SIZE));
  const maxWordScore = passages[0]?.score || 1;
  return passages.map(({ score }, index) => scores[index] ?? (typicalScore * score) / maxWordScore);
}

function scoreVectors(vectorSearch: VectorSearch, passages: ScoredPassage[]): number[] {
  const similarPassages = vectorSearch.scoreTurns(passages.filter(({ passageIndex }) => passageIndex === 0));
  const scoresByKey = new Map(similarPassages.map((passage) => [getPassageKey(passage), computeVectorScore(passage)]));
  const scores = passages.map((passage) => scoresByKey.get(getPassageKey(passage)));
  return imputeMissingScores(passages, scores);
}

function scoreCentroids(vectorSearch: VectorSearch, passages: ScoredPassage[]): Map<number, number> {
  const passagesBySession = Map.groupBy(passages, ({ sessionId }) => sessionId);
  const bestPassages = Array.from(passagesBySession.values(), ([passage]) => passage as ScoredPassage);
  const zScoresBySession = vectorSearch.scoreSessions([...passagesBySession.keys()]);
  const zScores = bestPassages.map(({ sessionId }) => zScoresBySession.get(sessionId));
  const scores = imputeMissingScores(bestPassages, zScores);
  return new Map(bestPassages.map(({ sessionId }, index) => [sessionId, Math.max(0, scores[index] as number)]));
}

/** Returns the session-level scores other than by words. */
function scoreSessions(
  vectorSearch: VectorSearch,
  passages: ScoredPassage[],
  fusedPassages: ScoredPassage[],
): Map<number, number> {
  const scores = scoreCentroids(vectorSearch, passages);
  for (const [id, sessionPassages] of Map.groupBy(fusedPassages, ({ sessionId }) => sessionId)) {
    const [, secondScore = 0] = sessionPassages.map(({ score }) => score).sort((a, b) => b - a);
    scores.set(id, (scores.get(id) ?? 0) + SECOND_PASSAGE_WEIGHT * secondScore);
  }
  return scores;
}

/** The session-level word scores are relative to the best session, so they count only as far as the words match. */
function rescaleWordSessions(input: RerankInput, bestPassageScore: number, scale: number): RankedSession[] {
  const { sessions } = input.ranking;
  const titleScore = input.matches.titleSessionIds.length > 0 ? WORD_WEIGHT : 0;
  const weight = scale * SESSION_WORD_WEIGHT * Math.max(titleScore, computeWordScore(input, bestPassageScore));
  const ascendingScores = Float64Array.from(sessions, ({ sessionLevelScore }) => sessionLevelScore).sort();
  const baseline = ascendingScores.at(-1 - BASELINE_SESSION_RANK) ?? 0;
  return sessions.map((session) => ({
    ...session,
    sessionLevelScore: weight * Math.max(0, session.sessionLevelScore - baseline),
  }));
}

export function fuseRankings(input: RerankInput, vectorSearch: VectorSearch, excludedDocIds: Set<number>): Ranking {
  const nearestDocs = selectNearestDocs(input, vectorSearch.findNearestPassages(excludedDocIds));
  const passages = scorePassages(input, nearestDocs).sort((a, b) => b.score - a.score);
  if (passages.length === 0) return input.ranking;
  const vectorScores = scoreVectors(vectorSearch, passages);
  const fusedPassages = passages.map((passage, index) => ({
    ...passage,
    score: (vectorScores[index] as number) + computeWordScore(input, passage.score),
  }));

  // `rankByPassages` divides passage scores by their maximum, so the session scores are scaled to match.
  const scale = PASSAGE_WEIGHT / fusedPassages.reduce((max, { score }) => Math.max(max, score), Number.EPSILON);
  const sessionScores = scoreSessions(vectorSearch, passages, fusedPassages);
  for (const [id, score] of sessionScores) sessionScores.set(id, scale * score);
  const sessions = rescaleWordSessions(input, passages[0]?.score ?? 0, scale);
  return rankByPassages({ ...input, ranking: { ...input.ranking, sessions } }, fusedPassages, sessionScores);
}
