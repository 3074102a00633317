/** Ranks sessions by their best passage, and passages by how likely they are to contain the answer. */
import type { SessionStats } from "../../store/sessions.ts";
import { unpackDocId } from "../../store/turns/turn-table.ts";
import type { RerankInput } from "../search.ts";
import { NO_REPLY_FACTOR } from "./hit-aggregator.ts";
import { type ScoredPassage, scoreTurns } from "./passage-scores.ts";
import { type Hit, type RankedSession, type Ranking, sortSessions } from "./rank.ts";
import { findReply, getRole } from "./replies.ts";

/** Against 1 for the session as one document: a question is usually about one passage of a session. */
export const PASSAGE_WEIGHT = 1.5;
/** A passage below this fraction of the best one's score is not shown whole. */
const MIN_RELATIVE_SCORE = 0.2;
/** More passages than this never fit the output. */
const MAX_RANKED_PASSAGES = 60;
/** The fraction of a question's score that its reply inherits. */
const REPLY_WEIGHT = 0.5;
/** Only this many of the best passages are checked for a reply. */
const MAX_QUESTION_COUNT = 5;

const compareByScore = (a: { score: number }, b: { score: number }): number => b.score - a.score;

/** The session-level scores of the ranking by words, plus the sessions that only `passages` add. */
function listCandidateSessions(
  { searcher, ranking }: RerankInput,
  passages: ScoredPassage[],
): Map<number, RankedSession> {
  const sessionsById = new Map(ranking.sessions.map((session) => [session.id, { ...session }]));
  for (const { sessionId: id, score } of passages) {
    if (sessionsById.has(id) || score <= 0) continue;
    const { harness, updated } = searcher.statsBySession[id] as SessionStats;
    sessionsById.set(id, { id, harness, updated, score: 0, sessionLevelScore: 0, match: "semantic", hitCount: 0 });
  }
  return sessionsById;
}

/** Applies the factors for a date in the query and for a prompt without a reply. */
function weighPassage({ searcher, getTimeFactor }: RerankInput, passage: ScoredPassage): ScoredPassage {
  const { docAddress, sessionId, score } = passage;
  const { lastReplyDoc } = searcher.statsBySession[sessionId] as SessionStats;
  const isUnanswered = getRole(searcher, docAddress) === "user" && unpackDocId(docAddress) >= lastReplyDoc;
  return { ...passage, score: score * (getTimeFactor?.(docAddress) ?? 1) * (isUnanswered ? NO_REPLY_FACTOR : 1) };
}

/** Raises the best passage of the reply to each of the best questions. `passages` is sorted, and so is the result. */
function addReplies(input: RerankInput, passages: ScoredPassage[]): ScoredPassage[] {
  const result = passages.map((passage) => ({ ...passage }));
  const seenAddresses = new Set<number>();
  for (const question of passages.slice(0, MAX_QUESTION_COUNT)) {
    const replyAddress = findReply(input.searcher, question);
    if (replyAddress === undefined || seenAddresses.has(replyAddress)) continue;
    seenAddresses.add(replyAddress);
    let reply = result.find(({ docAddress }) => docAddress === replyAddress);
    if (!reply) {
      [reply] = scoreTurns(input, [replyAddress]).sort(compareByScore);
      if (!reply) continue;
      reply.score = 0;
      result.push(reply);
    }
    // The mean of the two scores if that is higher: a reply does not overtake its question by inheritance.
    reply.score += REPLY_WEIGHT * Math.max(0, question.score - reply.score);
  }
  return result.sort(compareByScore);
}

/** Returns one hit for each turn of the sorted `passages`, then the other `wordHits`. */
function mergeHits(passages: ScoredPassage[], wordHits: Hit[]): Hit[] {
  const hitsByTurn = new Map<number, Hit>();
  for (const passage of passages) {
    const { turn, docAddress, score } = passage;
    if (!hitsByTurn.has(turn)) hitsByTurn.set(turn, { turn, docAddress, score, passage });
  }
  return [...hitsByTurn.values(), ...wordHits.filter(({ turn }) => !hitsByTurn.has(turn))];
}

/**
 * A session's score is its session-level score by words, plus its best passage's score relative to the best of all,
 * plus its entry in `extraSessionScores`. A session that is not in `input.ranking` is marked as a semantic match.
 */
export function rankByPassages(
  input: RerankInput,
  scoredPassages: ScoredPassage[],
  extraSessionScores?: Map<number, number>,
): Ranking {
  const { searcher, matches, ranking: wordRanking, getTimeFactor } = input;
  const sessionsById = listCandidateSessions(input, scoredPassages);
  const passages = scoredPassages
    .filter(({ score }) => score > 0)
    .map((passage) => weighPassage(input, passage))
    .sort(compareByScore);
  const passagesBySession = Map.groupBy(passages, ({ sessionId }) => sessionId);
  const maxPassageScore = passages[0]?.score ?? 1;
  for (const session of sessionsById.values()) {
    const [bestPassage] = passagesBySession.get(session.id) ?? [];
    const timeFactor = (bestPassage && getTimeFactor?.(bestPassage.docAddress)) ?? 1;
    const sessionLevelScore = session.sessionLevelScore + (extraSessionScores?.get(session.id) ?? 0);
    session.score = timeFactor * sessionLevelScore + (PASSAGE_WEIGHT * (bestPassage?.score ?? 0)) / maxPassageScore;
  }
  const sessions = sortSessions(searcher, [...sessionsById.values()]);

  // A passage is more likely to hold the answer if its session is likely to be the right one.
  let bestPassages = passages
    .map((passage) => ({ ...passage, score: passage.score * (sessionsById.get(passage.sessionId)?.score ?? 0) }))
    .sort(compareByScore)
    .slice(0, MAX_RANKED_PASSAGES);
  // A strict search has no `anyTermDocs`, and shows matching turns only.
  if (matches.anyTermDocs) bestPassages = addReplies(input, bestPassages);
  const minScore = MIN_RELATIVE_SCORE * (bestPassages[0]?.score ?? 0);
  bestPassages = bestPassages.filter(({ score }) => score >= minScore);

  const bestPassagesBySession = Map.groupBy(bestPassages, ({ sessionId }) => sessionId);
  const hitsBySession = new Map<number, Hit[]>();
  for (const [id, sessionPassages] of passagesBySession) {
    const session = sessionsById.get(id) as RankedSession;
    const wordHits = session.match === "semantic" ? [] : wordRanking.listHits(id);
    const hits = mergeHits(bestPassagesBySession.get(id) ?? sessionPassages.slice(0, 1), wordHits);
    hitsBySession.set(id, hits);
    session.hitCount = hits.length;
  }
  const listHits = (id: number): Hit[] => hitsBySession.get(id) ?? wordRanking.listHits(id);
  return { ...wordRanking, sessions, bestPassages, listHits };
}
