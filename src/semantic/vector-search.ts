/** Compares one query vector with the stored passages and sessions. */
import { computeCosineSimilarity } from "../embeddings/vector.ts";
import { EMPTY_POSTING_LIST, type PostingLists } from "../search/posting-lists.ts";
import type { Searcher } from "../search/searcher.ts";
import { findSessionsByRef } from "../store/embedding-checkpoint.ts";
import { CONVERSATION } from "../store/schema.ts";
import { listSessionRows } from "../store/sessions.ts";
import { TurnTable, unpackDocId, unpackPartition } from "../store/turns/turn-table.ts";
import type { StoredPassage, VectorStore } from "../store/vectors.ts";
import { sampleIds, scanCandidates } from "./binary-code.ts";

export interface SimilarPassage {
  sessionId: number;
  turn: number;
  docAddress: number;
  passageIndex: number;
  roleCode: number;
  charCount: number;
  /** The cosine similarity, in standard deviations above the mean over all passages. */
  zScore: number;
}

const FIRST_BATCH_SIZE = 200;
/** The scan continues until the passages in scope belong to this many sessions. */
const MIN_SESSION_COUNT = 10;
/** Some passage is always nearest. Below this cosine similarity, it is unrelated to the query. */
const MIN_SIMILARITY = 0.15;
const SAMPLE_SIZE = 256;
/** Bounds the z-scores in an index of a few nearly identical passages. */
const MIN_STANDARD_DEVIATION = 0.01;

/** Create and use it within one snapshot of the index and one of the vectors. */
export class VectorSearch {
  private readonly binaryCodes: Uint8Array;
  private readonly scopeSessionCount: number;
  private readonly mean: number;
  private readonly standardDeviation: number;
  private readonly sessionsByRef = new Map<string, { id: number; turnTable: TurnTable }>();

  constructor(
    private readonly searcher: Searcher,
    private readonly vectors: VectorStore,
    private readonly queryVector: Float32Array,
  ) {
    const { filter } = searcher.scope;
    const isFiltered = Object.values(filter).some((value) => value !== undefined);
    const refs = isFiltered ? listSessionRows(searcher.store, filter).map(({ ref }) => ref) : undefined;
    this.scopeSessionCount = refs?.length ?? Infinity;
    this.binaryCodes = vectors.readBinaryCodes(refs);
    // The range of similarities differs between models, so they are standardized on a sample.
    const sample = vectors.readPassages(sampleIds(this.binaryCodes, queryVector.length, SAMPLE_SIZE));
    const similarities = sample.map(({ vector }) => computeCosineSimilarity(queryVector, vector));
    const sampleSize = Math.max(1, sample.length);
    this.mean = Math.sumPrecise(similarities) / sampleSize;
    const variance = Math.sumPrecise(similarities.map((value) => (value - this.mean) ** 2)) / sampleSize;
    this.standardDeviation = Math.max(MIN_STANDARD_DEVIATION, Math.sqrt(variance));
  }

  private toZScore(similarity: number): number {
    return (similarity - this.mean) / this.standardDeviation;
  }

  private loadSessions(refs: string[]): void {
    const { store } = this.searcher;
    const newRefs = [...new Set(refs)].filter((ref) => !this.sessionsByRef.has(ref));
    for (const [ref, { id, turnCount }] of findSessionsByRef(store, newRefs)) {
      this.sessionsByRef.set(ref, { id, turnTable: new TurnTable(store, id, turnCount) });
    }
  }

  /** Scores `passages`, omitting those whose turn has changed since it was embedded. */
  private scorePassages(passages: StoredPassage[]): SimilarPassage[] {
    this.loadSessions(passages.map(({ ref }) => ref));
    return passages.flatMap(({ ref, turn, contentHash, passageIndex, roleCode, charCount, vector }) => {
      const session = this.sessionsByRef.get(ref);
      if (!session || turn > session.turnTable.turnCount) return [];
      const docAddress = session.turnTable.getDocAddress(turn);
      const isCurrent = session.turnTable.getContentHash(turn) === contentHash;
      if (!isCurrent || unpackPartition(docAddress) !== CONVERSATION) return [];
      const zScore = this.toZScore(computeCosineSimilarity(this.queryVector, vector));
      return { sessionId: session.id, turn, docAddress, passageIndex, roleCode, charCount, zScore };
    });
  }

  /** Applies the same filters as for word hits: the scope, the calling session and the duplicates in forks. */
  private filterPassages(passages: SimilarPassage[], excludedDocIds: Set<number>): SimilarPassage[] {
    const docIds = new Set(passages.map(({ docAddress }) => unpackDocId(docAddress))).difference(excludedDocIds);
    const lists: PostingLists = [Uint32Array.from(docIds).sort(), EMPTY_POSTING_LIST];
    const docIdsInScope = new Set(this.searcher.filterDocs(lists)[CONVERSATION]);
    return passages.filter(({ docAddress }) => docIdsInScope.has(unpackDocId(docAddress)));
  }

  /** Returns the nearest passages in scope, unordered. */
  findNearestPassages(excludedDocIds: Set<number>): SimilarPassage[] {
    const minZScore = this.toZScore(MIN_SIMILARITY);
    let candidates: SimilarPassage[] = [];
    let passagesInScope: SimilarPassage[] = [];
    for (const ids of scanCandidates(this.binaryCodes, this.queryVector, this.searcher.roleMask, FIRST_BATCH_SIZE)) {
      const batch = this.scorePassages(this.vectors.readPassages(ids)).filter(({ zScore }) => zScore >= minZScore);
      if (batch.length === 0) break;
      candidates = candidates.concat(batch);
      passagesInScope = this.filterPassages(candidates, excludedDocIds);
      const sessionCount = new Set(passagesInScope.map(({ sessionId }) => sessionId)).size;
      if (sessionCount >= Math.min(MIN_SESSION_COUNT, this.scopeSessionCount)) break;
    }
    return passagesInScope;
  }

  private getRefsById(sessionIds: number[]): Map<number, string> {
    return new Map(listSessionRows(this.searcher.store, { ids: sessionIds }).map(({ id, ref }) => [id, ref]));
  }

  /** Returns the passages of `turns` that have a vector. */
  scoreTurns(turns: { sessionId: number; turn: number }[]): SimilarPassage[] {
    const refsById = this.getRefsById([...new Set(turns.map(({ sessionId }) => sessionId))]);
    const keys = turns.map(({ sessionId, turn }): [string, number] => [refsById.get(sessionId) ?? "", turn]);
    return this.scorePassages(this.vectors.readTurnPassages(keys));
  }

  /** Returns the z-score of each session's centroid, for the sessions that have one. */
  scoreSessions(sessionIds: number[]): Map<number, number> {
    const refsById = this.getRefsById(sessionIds);
    const centroidsByRef = this.vectors.readCentroids([...refsById.values()]);
    const zScores = new Map<number, number>();
    for (const [id, ref] of refsById) {
      const centroid = centroidsByRef.get(ref);
      if (centroid?.length) zScores.set(id, this.toZScore(computeCosineSimilarity(this.queryVector, centroid)));
    }
    return zScores;
  }
}
