/** `--regex`: scans the stored text of every turn in scope, and lists the sessions with a match newest first. */
import { createNotice } from "../core/notice.ts";
import { createMask } from "../core/secrets.ts";
import { truncateText } from "../lib/text.ts";
import type { MatchFinder, TextRange } from "../query/snippet.ts";
import type { SearchResult } from "../sessions/result.ts";
import { resolveScope } from "../sessions/scope.ts";
import type { IndexContext } from "../store/context.ts";
import type { Store } from "../store/database.ts";
import { CONVERSATION, type Partition } from "../store/schema.ts";
import type { SessionStats } from "../store/sessions.ts";
import { getSearchableText } from "../store/turns/block.ts";
import { listBlocksFrom, readBlockContaining, type StoredBlock } from "../store/turns/block-table.ts";
import { packDocAddress } from "../store/turns/turn-table.ts";
import { EMPTY_POSTING_LIST, mapPartitions, type PostingLists } from "./posting-lists.ts";
import type { RankedSession, Ranking } from "./ranking/rank.ts";
import { compilePattern } from "./regex-pattern.ts";
import { parseRegexTimeout, runScanRequests } from "./regex-pool.ts";
import type { ScanRequest } from "./regex-scanner.ts";
import { MAX_PARSED_QUERY_CHARS, type SearchRequest } from "./search.ts";
import { selectResults } from "./search-result.ts";
import { Searcher } from "./searcher.ts";

/** The numbers of `ScanResponse.matches` for each doc. */
const MATCH_FIELD_COUNT = 3;
const REQUEST_BYTES = 1024 * 1024;
const CONVERSATION_BLOCKS_PER_QUERY = 128;
const TOOL_OUTPUT_BLOCKS_PER_QUERY = 16;
const MAX_HIGHLIGHT_CHARS = 160;
/** The text before a match that tells it from an earlier occurrence of the same characters. */
const MATCH_CONTEXT_CHARS = 32;

/** Yields each block that holds one of `docIds`, with the index of the first doc ID past it. */
function* readBlocks(
  store: Store,
  partition: Partition,
  docIds: Uint32Array,
): Generator<[StoredBlock, endIndex: number]> {
  const queryCount = partition === CONVERSATION ? CONVERSATION_BLOCKS_PER_QUERY : TOOL_OUTPUT_BLOCKS_PER_QUERY;
  let docIndex = 0;
  while (docIndex < docIds.length) {
    const firstDocId = docIds[docIndex] as number;
    const nextBlocks = listBlocksFrom(store, partition, firstDocId + 1, queryCount, false);
    const blocks = [readBlockContaining(store, partition, firstDocId), ...nextBlocks];
    // A block ends where the next begins, so the last block of a full page is left for the next page.
    for (const [blockIndex, block] of blocks.slice(0, queryCount).entries()) {
      const endDocId = blocks[blockIndex + 1]?.[0] ?? Infinity;
      const startIndex = docIndex;
      while ((docIds[docIndex] ?? Infinity) < endDocId) docIndex++;
      if (docIndex > startIndex) yield [block, docIndex];
    }
  }
}

function* createScanRequests(
  store: Store,
  partition: Partition,
  docIds: Uint32Array,
  { source, flags }: RegExp,
): Generator<ScanRequest> {
  let blocks: StoredBlock[] = [];
  let requestBytes = 0;
  let startIndex = 0;
  for (const [block, endIndex] of readBlocks(store, partition, docIds)) {
    blocks.push(block);
    requestBytes += block[1].length;
    if (requestBytes < REQUEST_BYTES && endIndex < docIds.length) continue;
    yield { source, flags, blocks, docIds: docIds.slice(startIndex, endIndex) };
    blocks = [];
    requestBytes = 0;
    startIndex = endIndex;
  }
}

interface RegexMatches {
  docs: PostingLists;
  /** The first match in each doc's searchable text, by doc address. */
  rangeByAddress: Map<number, TextRange>;
}

async function findRegexMatches(searcher: Searcher, pattern: RegExp, timeoutSeconds: number): Promise<RegexMatches> {
  const allDocs = mapPartitions((partition) => {
    if (!searcher.partitions.includes(partition)) return EMPTY_POSTING_LIST;
    return new Uint32Array(searcher.docTables[partition].count).map((_, docId) => docId);
  });
  const scannedDocs = searcher.filterByScope(allDocs);
  const matchedDocIds: [number[], number[]] = [[], []];
  const rangeByAddress = new Map<number, TextRange>();
  for (const partition of searcher.partitions) {
    const requests = createScanRequests(searcher.store, partition, scannedDocs[partition], pattern);
    for (const matches of await runScanRequests(requests, timeoutSeconds)) {
      for (let index = 0; index < matches.length; index += MATCH_FIELD_COUNT) {
        const [docId = 0, start = 0, end = 0] = matches.subarray(index, index + MATCH_FIELD_COUNT);
        matchedDocIds[partition].push(docId);
        rangeByAddress.set(packDocAddress(partition, docId), { start, end });
      }
    }
  }
  return { docs: mapPartitions((partition) => Uint32Array.from(matchedDocIds[partition])), rangeByAddress };
}

/** A pattern has no relevance score, so sessions and their hits are ordered newest first. */
function rankByRecency(searcher: Searcher, docs: PostingLists): Ranking {
  const hitsBySession = new Map<number, { docAddress: number; turn: number; score: number }[]>();
  for (const partition of searcher.partitions) {
    const docTable = searcher.docTables[partition];
    for (const docId of docs[partition]) {
      const turn = docTable.getTurnNumber(docId);
      const hits = hitsBySession.getOrInsertComputed(docTable.getSessionId(docId), () => []);
      hits.push({ docAddress: packDocAddress(partition, docId), turn, score: turn });
    }
  }
  const sessions = Array.from(hitsBySession, ([id, hits]): RankedSession => {
    const { harness, updated } = searcher.statsBySession[id] as SessionStats;
    return { id, harness, updated, score: updated, sessionLevelScore: 0, match: "all", hitCount: hits.length };
  });
  return {
    sessions: sessions.sort((a, b) => b.score - a.score),
    isAnyWordFallback: false,
    listHits: (sessionId) => hitsBySession.get(sessionId)?.sort((a, b) => b.score - a.score) ?? [],
  };
}

/**
 * Finds the text that the scanner matched in a masked, shortened copy of the turn. The user's pattern is not run
 * again, since this process could not interrupt it.
 */
function createLiteralFinder(searchableText: string, { start, end }: TextRange): MatchFinder {
  const toPatternSource = (literal: string): string => literal.split(/\s+/).map(RegExp.escape).join("\\s+");
  const matchSource = toPatternSource(searchableText.slice(start, Math.min(end, start + MAX_HIGHLIGHT_CHARS)).trim());
  const contextSource = toPatternSource(searchableText.slice(Math.max(0, start - MATCH_CONTEXT_CHARS), start).trim());
  const patterns = [`${contextSource}\\s*(${matchSource})`, `(${matchSource})`].map(
    (source) => new RegExp(source, "d"),
  );
  return (text) => {
    for (const pattern of patterns) {
      const [matchStart, matchEnd] = pattern.exec(text)?.indices?.[1] ?? [0, 0];
      if (matchEnd > matchStart) return [{ start: matchStart, end: matchEnd, wordIndex: 0 }];
    }
    return [];
  };
}

async function runRegexSearch(context: IndexContext, request: SearchRequest): Promise<SearchResult> {
  const pattern = compilePattern(request.query);
  const timeoutSeconds = parseRegexTimeout(context.environment.home.env.HARK_REGEX_TIMEOUT);
  const scope = resolveScope(context, request.filters);
  const searcher = new Searcher(context.store, scope);
  // The calling session is scanned too, so that a notice can count its hits.
  const scanSearcher = new Searcher(context.store, { ...scope, callerSessionIds: new Set() });
  const { docs, rangeByAddress } = await findRegexMatches(scanSearcher, pattern, timeoutSeconds);
  const ranking = rankByRecency(searcher, searcher.filterDocs(docs));
  const callerHitCount = searcher.countCallerDocs(docs);
  const notes = callerHitCount > 0 ? [createNotice("search.callerHitsExcluded", { hitCount: callerHitCount })] : [];

  const mask = createMask(request.reveal);
  const query = mask(request.query);
  const results = await selectResults(context, ranking, {
    request,
    scope,
    notes,
    mask,
    findMatches: () => [],
    createHitFinder: ({ docAddress }, turn) =>
      createLiteralFinder(getSearchableText(turn), rangeByAddress.get(docAddress) as TextRange),
  });
  const parsedQueryText = `/${truncateText(query, MAX_PARSED_QUERY_CHARS)}/`;
  return { query, parsedQueryText, notes, ...results, isExactMatch: ranking.sessions.length > 0 };
}

export function searchByRegex(context: IndexContext, request: SearchRequest): Promise<SearchResult> {
  return context.store.withAsyncSnapshot(() => runRegexSearch(context, request));
}
