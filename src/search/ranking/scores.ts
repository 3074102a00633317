/** Sums ranking features into scores for turns and sessions. Uses doc IDs, roles and sizes only: no text is read. */

import { ROLES, type Role } from "../../core/turn.ts";
import { toFtsExpression } from "../../query/expression.ts";
import type { QueryWord } from "../../query/word.ts";
import { CONVERSATION, PARTITIONS, TOOL_OUTPUT } from "../../store/schema.ts";
import type { SessionStats } from "../../store/sessions.ts";
import type { DocTable } from "../../store/turns/doc-table.ts";
import {
  estimateBytes,
  getPartitionStats,
  NO_SESSION,
  unpackRoleCode,
  unpackSessionId,
  unpackSizeClass,
} from "../../store/turns/doc-table.ts";
import { countDocs } from "../posting-lists.ts";
import { IN_SCOPE, type Searcher } from "../searcher.ts";
import type { RankingFeature } from "./features.ts";

export const BM25_K1 = 1.2;
export const BM25_B = 0.75;
const SIZE_CLASS_COUNT = 64;
/** The low bits of a doc's metadata, which encode its role and size class. */
const ROLE_AND_SIZE_MASK = 511;
/** Tool output is many times larger than the conversation, so common words are the most expensive and least selective there. */
const MAX_TOOL_OUTPUT_LOOKUP_COST = 12_000;

interface RoleWeights {
  /** Multiplies the score of a turn. */
  turnWeight: number;
  /** What a matching turn adds to the term frequency of its session. */
  frequencyWeight: number;
  /** Length normalization reduces the score of a turn of this size by a third. */
  typicalBytes: number;
}

const ROLE_WEIGHTS: Record<Role, RoleWeights> = {
  user: { turnWeight: 1.15, frequencyWeight: 1.5, typicalBytes: 300 },
  assistant: { turnWeight: 1, frequencyWeight: 1, typicalBytes: 300 },
  cmd: { turnWeight: 1, frequencyWeight: 1, typicalBytes: 300 },
  file: { turnWeight: 1, frequencyWeight: 1, typicalBytes: 300 },
  summary: { turnWeight: 1.3, frequencyWeight: 1.5, typicalBytes: 3000 },
  tool: { turnWeight: 0.7, frequencyWeight: 1, typicalBytes: 2000 },
  thinking: { turnWeight: 0.7, frequencyWeight: 1, typicalBytes: 300 },
};

function computeIdf(matchCount: number, totalCount: number): number {
  return Math.log(1 + (Math.max(0, totalCount - matchCount) + 0.5) / (matchCount + 0.5));
}

/** Favors short turns, but only logarithmically: a bare path is not more relevant than a sentence. */
export function computeLengthFactor(sizeClass: number, typicalBytes: number, slope: number): number {
  return 1 / (1 + slope * Math.log2(1 + estimateBytes(sizeClass) / typicalBytes));
}

const turnFactorCache = new Float32Array(ROLE_AND_SIZE_MASK + 1);

/** Returns the score multiplier for the role and size in a doc's `metadata`. */
export function getTurnFactor(metadata: number): number {
  const cacheIndex = metadata & ROLE_AND_SIZE_MASK;
  if (turnFactorCache[cacheIndex] === 0) {
    const { turnWeight, typicalBytes } = ROLE_WEIGHTS[ROLES[unpackRoleCode(metadata)] as Role];
    turnFactorCache[cacheIndex] = turnWeight * computeLengthFactor(unpackSizeClass(metadata), typicalBytes, 0.5);
  }
  return turnFactorCache[cacheIndex] as number;
}

export class ScoreAccumulator {
  /** The sum of the feature weights in each turn, indexed by partition and doc ID. */
  readonly docScores: Float32Array[];
  /** BM25 of the session as one document. This and the next two arrays are indexed by session ID. */
  readonly sessionBm25: Float32Array;
  readonly matchedWordCount: Uint8Array;
  readonly matchedWeight: Float32Array;
  /** The IDF of each word feature, in the order in which they were added. */
  readonly wordWeights: number[] = [];
  /** The sum of the weights of the words that occur in the index. */
  totalWeight = 0;
  /** Term frequency by session ID for the current feature. All zero between calls of `addFeature`. */
  private readonly termFrequencies: Float32Array;
  private readonly docCount: number;
  private readonly averageSessionBytes: number;
  private readonly frequencyWeights = Float32Array.from(ROLES, (role) => ROLE_WEIGHTS[role].frequencyWeight);

  /** `inflectionWeight` multiplies a match of any form other than the one in the query. */
  constructor(
    private readonly searcher: Searcher,
    private readonly inflectionWeight: number,
  ) {
    const { partitions, docTables, store } = searcher;
    const sessionIdLimit = searcher.scopeStateBySession.length;
    this.docScores = PARTITIONS.map(
      (partition) => new Float32Array(partitions.includes(partition) ? docTables[partition].count : 0),
    );
    this.sessionBm25 = new Float32Array(sessionIdLimit);
    this.matchedWordCount = new Uint8Array(sessionIdLimit);
    this.matchedWeight = new Float32Array(sessionIdLimit);
    this.termFrequencies = new Float32Array(sessionIdLimit);
    this.docCount = partitions.reduce((sum: number, partition) => sum + docTables[partition].count, 0);
    const totalBytes = partitions.reduce(
      (sum: number, partition) => sum + getPartitionStats(store, partition).bytes,
      1,
    );
    this.averageSessionBytes = totalBytes / (sessionIdLimit - 1);
  }

  addFeature(feature: RankingFeature): void {
    const matchCount = countDocs(this.searcher.findDocs(feature.expression));
    const docWeight = feature.weight * computeIdf(matchCount, this.docCount);
    if (feature.isWord) this.wordWeights.push(docWeight);
    if (matchCount === 0) return;
    if (feature.isWord) this.totalWeight += docWeight;
    const matchingSessionIds = this.addDocScores(feature, docWeight);
    this.addSessionScores(feature, docWeight, matchingSessionIds);
  }

  /** Also fills `termFrequencies`. Returns the IDs of the sessions that match `feature`, in any scope. */
  private addDocScores({ expression, exactExpression }: RankingFeature, docWeight: number): number[] {
    const { searcher, termFrequencies, frequencyWeights, inflectionWeight } = this;
    const { roleMask, scopeStateBySession } = searcher;
    const lists = searcher.findDocs(expression);
    const exactLists = searcher.findDocs(exactExpression ?? expression);
    const matchingSessionIds: number[] = [];
    for (const partition of searcher.partitions) {
      const list: Uint32Array = lists[partition];
      const exactList: Uint32Array = exactLists[partition];
      const docScores: Float32Array = this.docScores[partition] as Float32Array;
      const metadataList: Uint32Array = searcher.docTables[partition].listMetadata(list);
      for (let index = 0, exactIndex = 0; index < list.length; index++) {
        const docId = list[index] as number;
        const metadata = metadataList[index] as number;
        const sessionId = unpackSessionId(metadata);
        const roleCode = unpackRoleCode(metadata);
        if (sessionId === NO_SESSION || !((roleMask >> roleCode) & 1)) continue;
        while (exactIndex < exactList.length && (exactList[exactIndex] as number) < docId) exactIndex++;
        const formWeight = exactIndex < exactList.length && exactList[exactIndex] === docId ? 1 : inflectionWeight;
        if (scopeStateBySession[sessionId] === IN_SCOPE) (docScores[docId] as number) += docWeight * formWeight;
        if (termFrequencies[sessionId] === 0) matchingSessionIds.push(sessionId);
        (termFrequencies[sessionId] as number) += formWeight * (frequencyWeights[roleCode] as number);
      }
    }
    return matchingSessionIds;
  }

  private addSessionScores({ weight, isWord }: RankingFeature, docWeight: number, sessionIds: number[]): void {
    const { termFrequencies } = this;
    const { partitions, scopeStateBySession, statsBySession } = this.searcher;
    const sessionWeight = weight * computeIdf(sessionIds.length, scopeStateBySession.length - 1);
    const conversationScale = partitions.includes(CONVERSATION) ? 1 / this.averageSessionBytes : 0;
    const toolOutputScale = partitions.includes(TOOL_OUTPUT) ? 1 / this.averageSessionBytes : 0;
    for (let index = 0; index < sessionIds.length; index++) {
      const sessionId = sessionIds[index] as number;
      const frequency = termFrequencies[sessionId] as number;
      termFrequencies[sessionId] = 0;
      if (scopeStateBySession[sessionId] !== IN_SCOPE) continue;
      const stats = statsBySession[sessionId] as SessionStats;
      const relativeLength = conversationScale * stats.conversationBytes + toolOutputScale * stats.toolOutputBytes;
      const saturation = BM25_K1 * (1 - BM25_B + BM25_B * relativeLength);
      (this.sessionBm25[sessionId] as number) += (sessionWeight * frequency) / (frequency + saturation);
      if (!isWord) continue;
      (this.matchedWordCount[sessionId] as number)++;
      (this.matchedWeight[sessionId] as number) += docWeight;
    }
  }
}

/** Returns the cheapest `features` within the cost limit. A feature's cost is the conversation frequency of its rarest word. */
function selectRarestFeatures(searcher: Searcher, features: RankingFeature[]): RankingFeature[] {
  const countMatches = (word: QueryWord): number => countDocs(searcher.findDocs(toFtsExpression(word)));
  const cheapestFirst = features
    .filter(({ words }) => words.length > 0)
    .map((feature) => ({ feature, cost: Math.min(...feature.words.map(countMatches)) }))
    .sort((a, b) => a.cost - b.cost);
  const selectedFeatures: RankingFeature[] = [];
  let totalCost = 0;
  for (const { feature, cost } of cheapestFirst) {
    totalCost += cost;
    if (totalCost > MAX_TOOL_OUTPUT_LOOKUP_COST) break;
    selectedFeatures.push(feature);
  }
  return selectedFeatures;
}

/**
 * Returns by session ID the score of the best tool-output turn, as a fraction of the weight of all words. It is a signal
 * for when no conversation turn has every word, and is not scaled to its maximum, which would amplify chance matches.
 */
export function getBestToolOutputScores(searcher: Searcher, features: RankingFeature[]): Float32Array {
  const docTable: DocTable = searcher.docTables[TOOL_OUTPUT];
  const docScores = new Float32Array(docTable.count);
  let totalWordWeight = 0;
  for (const { expression, exactExpression, weight, isWord } of selectRarestFeatures(searcher, features)) {
    const list: Uint32Array = searcher.findDocsInPartition(TOOL_OUTPUT, exactExpression ?? expression);
    const docWeight = weight * computeIdf(list.length, docTable.count);
    if (isWord) totalWordWeight += docWeight;
    for (let index = 0; index < list.length; index++) (docScores[list[index] as number] as number) += docWeight;
  }
  const lengthFactors = Float32Array.from({ length: SIZE_CLASS_COUNT }, (_, sizeClass) =>
    computeLengthFactor(sizeClass, 1000, 0.1),
  );
  const bestScores = new Float32Array(searcher.scopeStateBySession.length);
  for (let docId = 0; docId < docScores.length; docId++) {
    if (docScores[docId] === 0) continue;
    const metadata = docTable.getMetadata(docId);
    const sessionId = unpackSessionId(metadata);
    const score = (docScores[docId] as number) * (lengthFactors[unpackSizeClass(metadata)] as number);
    if (score > (bestScores[sessionId] as number)) bestScores[sessionId] = score;
  }
  return bestScores.map((score) => score / (totalWordWeight || Infinity));
}
