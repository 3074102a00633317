/** The second stage of ranking a sentence: reads the best turns of the first stage, and scores each of their passages. */

import { splitPassages, TARGET_PASSAGE_CHARS } from "../../query/passages.ts";
import { createMatchFinder } from "../../query/snippet.ts";
import { splitTerms } from "../../query/terms.ts";
import type { QueryWord } from "../../query/word.ts";
import type { DocTable } from "../../store/turns/doc-table.ts";
import { estimateBytes, unpackSessionId, unpackSizeClass } from "../../store/turns/doc-table.ts";
import { TurnReader } from "../../store/turns/turn-reader.ts";
import { packDocAddress, unpackDocId, unpackPartition } from "../../store/turns/turn-table.ts";
import type { RerankInput } from "../search.ts";
import { SENTENCE_INFLECTION_WEIGHT } from "./rank.ts";
import { BM25_B, BM25_K1, computeLengthFactor } from "./scores.ts";

export interface ScoredPassage {
  sessionId: number;
  turn: number;
  docAddress: number;
  /** The index in `splitPassages` of the masked turn text. */
  passageIndex: number;
  /** The number of passages in the turn. */
  passageCount: number;
  /** Masked. */
  text: string;
  /** Not negative. 0 if the passage has no word of the query. */
  score: number;
}

/** More candidates than this did not change the order of the first results. */
const MAX_CANDIDATE_TURNS = 120;
/** Bounds the time of a search when candidates are very long. The best turn is always read. */
const MAX_CANDIDATE_BYTES = 2 * 1024 * 1024;
/** These sessions contribute their best hit even if other sessions fill the candidate list. */
const TOP_SESSION_COUNT = 10;
/** Weak, since a long turn may have its matches in one passage. */
const CANDIDATE_LENGTH_SLOPE = 0.15;
/** A sentence has incidental words, so the rare ones get more weight than in BM25 (1), but less than in TF-IDF (2). */
const IDF_EXPONENT = 1.25;

/** Returns the addresses of the best turns of the ranked sessions, best first. */
function selectBestTurns({ searcher, matches, ranking, getTimeFactor }: RerankInput): number[] {
  const isRanked = new Uint8Array(searcher.scopeStateBySession.length);
  for (const { id } of ranking.sessions) isRanked[id] = 1;
  let candidates: { docAddress: number; score: number }[] = [];
  let minScore = 0;
  const retainTopScores = (): void => {
    candidates = candidates.sort((a, b) => b.score - a.score).slice(0, MAX_CANDIDATE_TURNS);
    minScore = candidates[MAX_CANDIDATE_TURNS - 1]?.score ?? 0;
  };
  for (const partition of searcher.partitions) {
    const list: Uint32Array = (matches.anyTermDocs ?? matches.allTermDocs)[partition];
    const docTable: DocTable = searcher.docTables[partition];
    const docScores: Float32Array = ranking.scores?.docScores[partition] as Float32Array;
    for (let index = list.length - 1; index >= 0; index--) {
      const docId = list[index] as number;
      const docAddress = packDocAddress(partition, docId);
      let score = (docScores[docId] as number) * (getTimeFactor?.(docAddress) ?? 1);
      if (score <= minScore) continue;
      const metadata = docTable.getMetadata(docId);
      score *= computeLengthFactor(unpackSizeClass(metadata), TARGET_PASSAGE_CHARS, CANDIDATE_LENGTH_SLOPE);
      if (score <= minScore || !isRanked[unpackSessionId(metadata)]) continue;
      if (candidates.push({ docAddress, score }) === 2 * MAX_CANDIDATE_TURNS) retainTopScores();
    }
  }
  retainTopScores();
  return candidates.map(({ docAddress }) => docAddress);
}

function selectCandidateTurns(input: RerankInput): number[] {
  const { searcher, ranking } = input;
  const topSessionHits = ranking.sessions
    .slice(0, TOP_SESSION_COUNT)
    .flatMap(({ id }) => ranking.listHits(id)[0] ?? []);
  const docAddresses = new Set([...selectBestTurns(input), ...topSessionHits.map(({ docAddress }) => docAddress)]);
  let remainingBytes = MAX_CANDIDATE_BYTES;
  return [...docAddresses].filter((docAddress, index) => {
    if (index === 0) return true;
    const metadata = searcher.docTables[unpackPartition(docAddress)].getMetadata(unpackDocId(docAddress));
    const byteCount = estimateBytes(unpackSizeClass(metadata));
    if (byteCount > remainingBytes) return false;
    remainingBytes -= byteCount;
    return true;
  });
}

/** Returns a function that computes the BM25 score of a passage's text, with the turn-level IDF of each word. */
function createBm25Scorer(words: QueryWord[], wordWeights: number[]): (text: string) => number {
  const findMatches = createMatchFinder(words);
  const exactForms = words.map(({ terms }) => terms.join(" "));
  return (text) => {
    const frequencies = new Map<number, number>();
    const exactWordIndexes = new Set<number>();
    for (const { wordIndex, start, end } of findMatches(text)) {
      frequencies.set(wordIndex, (frequencies.get(wordIndex) ?? 0) + 1);
      if (splitTerms(text.slice(start, end)).join(" ") === exactForms[wordIndex]) exactWordIndexes.add(wordIndex);
    }
    const saturation = BM25_K1 * (1 - BM25_B + (BM25_B * text.length) / TARGET_PASSAGE_CHARS);
    let score = 0;
    for (const [wordIndex, frequency] of frequencies) {
      const formWeight = exactWordIndexes.has(wordIndex) ? 1 : SENTENCE_INFLECTION_WEIGHT;
      score +=
        (formWeight * (wordWeights[wordIndex] ?? 0) ** IDF_EXPONENT * frequency * (BM25_K1 + 1)) /
        (frequency + saturation);
    }
    return score;
  };
}

/** Returns the score of a passage of typical length that contains each of the query's words once. */
export function computeFullMatchScore({ ranking }: RerankInput): number {
  return (ranking.scores?.wordWeights ?? []).reduce((sum, weight) => sum + weight ** IDF_EXPONENT, 0);
}

/** Returns every passage of the turns at `docAddresses`, scored by the query's words. */
export function scoreTurns({ searcher, matches, ranking, mask }: RerankInput, docAddresses: number[]): ScoredPassage[] {
  const reader = new TurnReader(searcher.store);
  const computeBm25 = createBm25Scorer(matches.scoredWords, ranking.scores?.wordWeights ?? []);
  // In storage order, so that each block is decompressed once.
  return docAddresses
    .toSorted((a, b) => a - b)
    .flatMap((docAddress) => {
      const partition = unpackPartition(docAddress);
      const docId = unpackDocId(docAddress);
      const docTable: DocTable = searcher.docTables[partition];
      const turnText = mask(reader.readTurn(docAddress).text);
      const ranges = splitPassages(turnText);
      const turn = { sessionId: docTable.getSessionId(docId), turn: docTable.getTurnNumber(docId), docAddress };
      return ranges.map(({ start, end }, passageIndex) => {
        const text = turnText.slice(start, end);
        return { ...turn, passageIndex, passageCount: ranges.length, text, score: computeBm25(text) };
      });
    });
}

/** Returns every passage of the best turns by words, and of the turns at `extraDocAddresses`. */
export function scorePassages(input: RerankInput, extraDocAddresses: number[] = []): ScoredPassage[] {
  const candidateAddresses = input.ranking.scores ? selectCandidateTurns(input) : [];
  return scoreTurns(input, [...new Set([...candidateAddresses, ...extraDocAddresses])]);
}
