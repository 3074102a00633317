/** The state of one search: the docs that match each expression, and the sessions that are in scope. */
import type { Role } from "../core/turn.ts";
import { toFtsExpression } from "../query/expression.ts";
import { combineNodes, type QueryNode } from "../query/parse.ts";
import type { QueryWord } from "../query/word.ts";
import { listPartitionsForRoles, type Scope } from "../sessions/scope.ts";
import { listFailedCommandTurns } from "../store/commands.ts";
import type { Store } from "../store/database.ts";
import { findMatchingDocs } from "../store/fulltext/fts.ts";
import { PARTITIONS, type Partition } from "../store/schema.ts";
import { getMaxSessionId, listRecentSessions, listSessionStats, type SessionStats } from "../store/sessions.ts";
import { type DocTable, getRoleCode, NO_SESSION, unpackRoleCode, unpackSessionId } from "../store/turns/doc-table.ts";
import { type DocTables, openDocTables } from "../store/turns/session-reader.ts";
import { packDocAddress } from "../store/turns/turn-table.ts";
import { type ForkCandidate, findForkDuplicates } from "./fork-duplicates.ts";
import {
  countDocs,
  EMPTY_POSTING_LIST,
  intersectLists,
  mapPartitions,
  mergeLists,
  type PostingLists,
  subtractLists,
} from "./posting-lists.ts";
import { findSearchCache, type SearchCache } from "./search-cache.ts";

/** FTS5 expands every word of an expression before it reads a doc, so a long one runs in batches that can stop early. */
const WORDS_PER_BATCH = 24;
/** FTS5 reads one posting list for each term of a phrase, including repeats, so a longer phrase's prefix is tried first. */
const LONG_PHRASE_CHARS = 64;
const FIRST_PREFIX_CHARS = 16;

// The values of `Searcher.scopeStateBySession`.
const UNCHECKED = 0;
export const IN_SCOPE = 1;
const OUT_OF_SCOPE = 2;
const IN_CALLER = 3;

/** Returns a mask with the bit at each role's code set. */
export function toRoleMask(roles: readonly Role[]): number {
  return roles.reduce((mask, role) => mask | (1 << getRoleCode(role)), 0);
}

export class Searcher {
  readonly partitions: Partition[];
  readonly docTables: DocTables;
  private readonly cache?: SearchCache;
  readonly roleMask: number;
  readonly scopeStateBySession: Uint8Array;
  /** Sparse: contains the sessions that passed the scope's filter. */
  readonly statsBySession: SessionStats[] = [];
  private readonly forkCandidates = new Map<number, ForkCandidate>();
  private readonly listsByExpression = new Map<string, PostingLists>();

  constructor(
    readonly store: Store,
    readonly scope: Scope,
  ) {
    this.partitions = listPartitionsForRoles(scope.roles);
    this.cache = findSearchCache(store);
    this.docTables = store.memoizeUntilWrite(openDocTables);
    this.roleMask = toRoleMask(scope.roles);
    this.scopeStateBySession = new Uint8Array(getMaxSessionId(store) + 1);
    this.scopeStateBySession[NO_SESSION] = OUT_OF_SCOPE;
  }

  /** Returns the docs that match the FTS5 `expression` in the searched partitions, in any scope. Cached. */
  findDocs(expression: string): PostingLists {
    let lists = this.listsByExpression.get(expression);
    lists ??= mapPartitions((partition) =>
      this.partitions.includes(partition) ? this.findDocsInPartition(partition, expression) : EMPTY_POSTING_LIST,
    );
    this.listsByExpression.set(expression, lists);
    return lists;
  }

  /** A long phrase whose prefix matches nothing is replaced by that prefix, which gives the same result faster. */
  findDocsInPartition(partition: Partition, expression: string): Uint32Array {
    const simplifiedExpression = expression.replace(/"([^"]*)"\*?/g, (phrase, terms: string) => {
      if (terms.length <= LONG_PHRASE_CHARS) return phrase;
      for (let end = terms.indexOf(" ", FIRST_PREFIX_CHARS); end > 0; end = terms.indexOf(" ", 4 * end)) {
        const prefixPhrase = `"${terms.slice(0, end)}"`;
        if (findMatchingDocs(this.store, partition, prefixPhrase).length === 0) return prefixPhrase;
      }
      return phrase;
    });
    return (
      this.cache?.findMatchingDocs(partition, simplifiedExpression) ??
      findMatchingDocs(this.store, partition, simplifiedExpression)
    );
  }

  /** Returns the docs that match `tree`. Reuses the posting lists of `scoredWords`, which ranking needs anyway. */
  findDocsForTree(tree: QueryNode, scoredWords: QueryWord[]): PostingLists {
    if (tree.kind === "not") {
      const includedDocs = this.findDocsForTree(tree.included, scoredWords);
      return subtractLists(includedDocs, this.findDocs(toFtsExpression(tree.excluded)));
    }
    if (tree.kind === "and") return this.findDocsForConjunction(tree.children, scoredWords);
    const groupCount = tree.kind === "or" ? tree.children.filter(({ kind }) => kind !== "word").length : 0;
    return groupCount > WORDS_PER_BATCH ? this.evaluateWordByWord(tree) : this.findDocs(toFtsExpression(tree));
  }

  findDocsWithAnyWord(words: QueryWord[]): PostingLists {
    return mergeLists(words.map((word) => this.findDocs(toFtsExpression(word))));
  }

  /** Whether any turn outside the calling session contains `word`, in any partition and scope. */
  isWordIndexed(word: QueryWord): boolean {
    const expression = toFtsExpression(word);
    return PARTITIONS.some((partition) => {
      const list: Uint32Array = this.partitions.includes(partition)
        ? this.findDocs(expression)[partition]
        : this.findDocsInPartition(partition, expression);
      return list.some((docId) => {
        const sessionId = this.docTables[partition].getSessionId(docId);
        return sessionId !== NO_SESSION && !this.scope.callerSessionIds.has(sessionId);
      });
    });
  }

  /** Returns the docs that are in scope, without the duplicates in forks. */
  filterDocs(lists: PostingLists): PostingLists {
    return this.removeForkDuplicates(this.filterByScope(lists));
  }

  filterByScope(lists: PostingLists): PostingLists {
    return this.filterByScopeState(lists, IN_SCOPE);
  }

  /** Returns the `sessionIds` that are in scope. */
  filterSessions(sessionIds: number[]): number[] {
    const { scopeStateBySession, scope } = this;
    this.loadSessionStats(sessionIds.filter((id) => scopeStateBySession[id] === UNCHECKED));
    const ids = sessionIds.filter((id) => scopeStateBySession[id] === IN_SCOPE);
    const { since, until } = scope.filter;
    if (ids.length === 0 || since === undefined || until === undefined) return ids;
    // A session that spans the time range may have no turn within it.
    return listRecentSessions(this.store, { ids, since, until }).map(([id]) => id);
  }

  /** Counts the docs that are out of scope only because they belong to the calling session. */
  countCallerDocs(lists: PostingLists): number {
    return this.scope.callerSessionIds.size > 0 ? countDocs(this.filterByScopeState(lists, IN_CALLER)) : 0;
  }

  /** For many alternatives that share words: FTS5 would look a word up again for each alternative. */
  private evaluateWordByWord(node: QueryNode): PostingLists {
    if (node.kind === "word") return this.findDocs(toFtsExpression(node));
    if (node.kind === "not") {
      return subtractLists(this.evaluateWordByWord(node.included), this.evaluateWordByWord(node.excluded));
    }
    // An iterator, so that only one intermediate result is in memory.
    const operands = node.children.values().map((child) => this.evaluateWordByWord(child));
    return operands.reduce((a, b) => (node.kind === "and" ? intersectLists(a, b) : mergeLists([a, b])));
  }

  private findDocsForConjunction(children: QueryNode[], scoredWords: QueryWord[]): PostingLists {
    const scoredExpressions = new Set(scoredWords.map(toFtsExpression));
    const unscoredChildren: QueryNode[] = [];
    let result: PostingLists | undefined;
    let rarestChild: QueryNode | undefined;
    let minDocCount = Infinity;
    for (const [expression, child] of new Map(children.map((child) => [toFtsExpression(child), child]))) {
      if (!scoredExpressions.has(expression)) {
        unscoredChildren.push(child);
        continue;
      }
      const lists = this.findDocs(expression);
      if (countDocs(lists) < minDocCount) {
        rarestChild = child;
        minDocCount = countDocs(lists);
      }
      result = result ? intersectLists(result, lists) : lists;
    }
    for (let start = 0; start < unscoredChildren.length; start += WORDS_PER_BATCH) {
      if (result && countDocs(result) === 0) break;
      // Adding the rarest word lets FTS5 skip most of the other posting lists.
      const batch = combineNodes("and", [rarestChild, ...unscoredChildren.slice(start, start + WORDS_PER_BATCH)]);
      const lists = this.findDocs(toFtsExpression(batch as QueryNode));
      result = result ? intersectLists(result, lists) : lists;
    }
    return result as PostingLists;
  }

  private filterByScopeState(lists: PostingLists, expectedState: number): PostingLists {
    const { scopeStateBySession, roleMask } = this;
    const metadataLists = mapPartitions((partition) => this.docTables[partition].listMetadata(lists[partition]));
    this.loadSessionStats(this.takeUncheckedSessions(metadataLists));
    return mapPartitions((partition) => {
      const list: Uint32Array = lists[partition];
      const docTable: DocTable = this.docTables[partition];
      const metadataList: Uint32Array = metadataLists[partition];
      const result = new Uint32Array(list.length);
      let resultCount = 0;
      for (let index = 0; index < list.length; index++) {
        const docId = list[index] as number;
        const metadata = metadataList[index] as number;
        if (!((roleMask >> unpackRoleCode(metadata)) & 1)) continue;
        if (scopeStateBySession[unpackSessionId(metadata)] === expectedState) result[resultCount++] = docId;
      }
      return this.filterByStatus(docTable, this.filterByTime(docTable, result.subarray(0, resultCount)));
    });
  }

  private filterByStatus(docTable: DocTable, list: Uint32Array): Uint32Array {
    if (!this.scope.onlyFailed) return list;
    // Other tools fail too, so the status alone does not identify a command's output.
    const turnsBySession = new Map<number, Set<number | null>>();
    const getFailedTurns = (sessionId: number): Set<number | null> =>
      turnsBySession.getOrInsertComputed(sessionId, () => listFailedCommandTurns(this.store, sessionId));
    return list.filter(
      (docId) =>
        docTable.getStatus(docId) === "failed" &&
        getFailedTurns(docTable.getSessionId(docId)).has(docTable.getTurnNumber(docId)),
    );
  }

  private filterByTime(docTable: DocTable, list: Uint32Array): Uint32Array {
    const { since = -Infinity, until = Infinity } = this.scope.filter;
    if (since === -Infinity && until === Infinity) return list;
    // Doc times are stored in whole seconds.
    const minTime = 1000 * Math.floor(since / 1000);
    return list.filter((docId) => {
      const time = docTable.getTime(docId);
      return time >= minTime && time <= until;
    });
  }

  /** Returns the sessions in `metadataLists` that are unchecked, and marks them as out of scope. */
  private takeUncheckedSessions(metadataLists: Uint32Array[]): number[] {
    const { scopeStateBySession } = this;
    const uncheckedIds: number[] = [];
    for (const metadataList of metadataLists) {
      for (let index = 0; index < metadataList.length; index++) {
        const sessionId = unpackSessionId(metadataList[index] as number);
        if (scopeStateBySession[sessionId] !== UNCHECKED) continue;
        scopeStateBySession[sessionId] = OUT_OF_SCOPE;
        uncheckedIds.push(sessionId);
      }
    }
    return uncheckedIds;
  }

  /** Records the scope state and statistics of the `sessionIds` that pass the scope's filter, in one query. */
  private loadSessionStats(sessionIds: number[]): void {
    const { filter, callerSessionIds } = this.scope;
    const ids = filter.ids ? [...new Set(sessionIds).intersection(new Set(filter.ids))] : sessionIds;
    if (ids.length === 0) return;
    for (const stats of this.cache?.listSessionStats(filter, ids) ?? listSessionStats(this.store, { ...filter, ids })) {
      const { id, turnCount, started } = stats;
      this.statsBySession[id] = stats;
      this.scopeStateBySession[id] = callerSessionIds.has(id) ? IN_CALLER : IN_SCOPE;
      if (stats.mayHaveFork) this.forkCandidates.set(id, { id, turnCount, started, matchedTurns: [] });
    }
  }

  private removeForkDuplicates(lists: PostingLists): PostingLists {
    const { forkCandidates } = this;
    if (forkCandidates.size < 2) return lists;
    for (const candidate of forkCandidates.values()) candidate.matchedTurns = [];
    for (const partition of this.partitions) {
      const docTable: DocTable = this.docTables[partition];
      const list: Uint32Array = lists[partition];
      const metadataList: Uint32Array = docTable.listMetadata(list);
      for (let index = 0; index < list.length; index++) {
        const candidate = forkCandidates.get(unpackSessionId(metadataList[index] as number));
        candidate?.matchedTurns.push(docTable.getTurnNumber(list[index] as number));
      }
    }
    const matchedCandidates = [...forkCandidates.values()].filter(({ matchedTurns }) => matchedTurns.length > 0);
    const duplicateAddresses = new Set(findForkDuplicates(this.store, matchedCandidates));
    if (duplicateAddresses.size === 0) return lists;
    return mapPartitions((partition) =>
      lists[partition].filter((docId) => !duplicateAddresses.has(packDocAddress(partition, docId))),
    );
  }
}
