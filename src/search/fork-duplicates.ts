/** Finds the matching turns that a fork copied from an earlier session that also matched. */
import type { Store } from "../store/database.ts";
import { CONVERSATION } from "../store/schema.ts";
import { DocTable, getRoleCode, unpackRoleCode } from "../store/turns/doc-table.ts";
import { TurnReader } from "../store/turns/turn-reader.ts";
import { isNativeKey, TurnTable, unpackDocId, unpackPartition } from "../store/turns/turn-table.ts";

export interface ForkCandidate {
  id: number;
  turnCount: number;
  started: number;
  matchedTurns: number[];
}

interface LoadedCandidate extends ForkCandidate {
  turnTable: TurnTable;
}

const FILE_ROLE_CODE = getRoleCode("file");
/** Unrelated sessions often start with the same prompt, so one equal turn is no evidence of a fork. */
const MIN_COMMON_PREFIX_TURNS = 2;

/** A fork keeps the times of the copied turns, so on a tie the older session is the one that diverged first. */
function compareByAge(reader: TurnReader, a: LoadedCandidate, b: LoadedCandidate): number {
  if (a.started !== b.started) return a.started - b.started;
  const commonTurnCount = Math.min(a.turnCount, b.turnCount);
  let turn = 1;
  while (turn <= commonTurnCount && a.turnTable.getContentHash(turn) === b.turnTable.getContentHash(turn)) turn++;
  const getDivergenceTime = ({ turnCount, turnTable }: LoadedCandidate): number =>
    turn > turnCount ? 0 : (reader.readTurn(turnTable.getDocAddress(turn)).time ?? 1);
  return getDivergenceTime(a) - getDivergenceTime(b) || a.id - b.id;
}

/**
 * Returns, for each turn up to `lastTurn`, a 52-bit hash of it and the preceding conversation. Tool output, thinking
 * and paths do not affect the hashes of later turns, since a harness may omit some of them from a fork.
 */
function computePrefixHashes(turnTable: TurnTable, conversationDocs: DocTable, lastTurn: number): Float64Array {
  const hashes = new Float64Array(lastTurn + 1);
  let low = 0;
  let high = 0;
  for (let turn = 1; turn <= lastTurn; turn++) {
    const contentHash = turnTable.getContentHash(turn);
    const docAddress = turnTable.getDocAddress(turn);
    const nextLow = Math.imul(low ^ contentHash, 0x9e3779b1) + 1;
    const nextHigh = Math.imul(((high << 13) | (high >>> 19)) + contentHash, 0x85ebca6b);
    hashes[turn] = (nextHigh >>> 12) * 2 ** 32 + (nextLow >>> 0);
    const isAlwaysCopied =
      unpackPartition(docAddress) === CONVERSATION &&
      unpackRoleCode(conversationDocs.getMetadata(unpackDocId(docAddress))) !== FILE_ROLE_CODE;
    if (turn <= MIN_COMMON_PREFIX_TURNS || isAlwaysCopied) {
      low = nextLow;
      high = nextHigh;
    }
  }
  return hashes;
}

/** Returns the doc addresses of turns that repeat an older candidate's native ID and text, or its leading turns. */
export function findForkDuplicates(store: Store, candidates: ForkCandidate[]): number[] {
  if (candidates.length < 2) return [];
  const reader = new TurnReader(store);
  const oldestFirst = candidates
    .map((candidate) => ({ ...candidate, turnTable: new TurnTable(store, candidate.id, candidate.turnCount) }))
    .sort((a, b) => compareByAge(reader, a, b));
  const conversationDocs = new DocTable(store, CONVERSATION);
  const seenTurnHashes = new Set<number>();
  const seenPrefixHashes = new Set<number>();
  const duplicateAddresses: number[] = [];
  for (const { turnTable, matchedTurns, turnCount } of oldestFirst) {
    const lastMatchedTurn = matchedTurns.reduce((a, b) => Math.max(a, b), MIN_COMMON_PREFIX_TURNS);
    const prefixHashes = computePrefixHashes(turnTable, conversationDocs, Math.min(turnCount, lastMatchedTurn));
    for (const turn of matchedTurns) {
      const key = turnTable.getKey(turn);
      const turnHash = isNativeKey(key) ? key + turnTable.getContentHash(turn) : undefined;
      // Turn 1 is a duplicate only if turn 2 is. The sign keeps their two keys distinct.
      const prefixHash = turn > 1 ? prefixHashes[turn] : -(prefixHashes[MIN_COMMON_PREFIX_TURNS] ?? 0);
      if ((turnHash && seenTurnHashes.has(turnHash)) || (prefixHash && seenPrefixHashes.has(prefixHash))) {
        duplicateAddresses.push(turnTable.getDocAddress(turn));
      }
      if (turnHash) seenTurnHashes.add(turnHash);
      if (prefixHash) seenPrefixHashes.add(prefixHash);
    }
  }
  return duplicateAddresses;
}
