/** Finds the turns that contain a pasted error, whatever its paths and numbers, in the conversation and in tool output. */
import { createNotice } from "../core/notice.ts";
import { DEFAULT_ROLES } from "../core/turn.ts";
import {
  type ErrorLine,
  type ErrorToken,
  hasDiagnosticSyntax,
  isMessageToken,
  listTermRuns,
  parseErrorLines,
  statesCause,
} from "../query/error-text.ts";
import { buildPatternExpression } from "../query/expression.ts";
import { combineNodes } from "../query/parse.ts";
import { parsePhrase } from "../query/word.ts";
import { TOOL_OUTPUT } from "../store/schema.ts";
import type { SessionStats } from "../store/sessions.ts";
import { packDocAddress, unpackDocId, unpackPartition } from "../store/turns/turn-table.ts";
import { countDocs, intersectLists, mergeLists, type PostingLists } from "./posting-lists.ts";
import type { Hit, RankedSession } from "./ranking/rank.ts";
import { isFailedHit, isResolvedHit } from "./ranking/resolved-first.ts";
import type { RankedQuery } from "./search.ts";
import { Searcher } from "./searcher.ts";

/** Each line and each detail costs an index lookup. */
const MAX_LINES = 8;
const MAX_DETAILS = 16;
const MAX_RESOLUTION_LOOKUPS = 200;
/** How many terms next to a detail must match with it. */
const CONTEXT_TERMS = 2;

/**
 * In descending order: the message; that a command printed it, rather than a source file containing it; the same file
 * or identifier; a resolution; and the same numbers, which are mostly coincidence.
 */
const WEIGHTS = { message: 20, failed: 3, detail: 1, resolved: 0.9, number: 0.1 };

interface LineMatch {
  line: ErrorLine;
  phrases: string[][];
  /** In scope. */
  docs: PostingLists;
  /** Whether only the wording matched, without the line's identifiers or some of its clauses. */
  isPartial: boolean;
}

const toExpression = (terms: string[]): string => buildPatternExpression({ terms, isPrefix: false });
const countTerms = (phrases: string[][]): number => phrases.flat().length;

function findDocsWithPhrases(searcher: Searcher, phrases: string[][]): PostingLists {
  return searcher.filterDocs(searcher.findDocs(phrases.map(toExpression).join(" AND ")));
}

/** Returns the turns that have all of the line's message, or undefined if there are none. */
export function matchWholeMessage(searcher: Searcher, line: ErrorLine): LineMatch | undefined {
  const phrases = listTermRuns(line.tokens, isMessageToken);
  const docs = findDocsWithPhrases(searcher, phrases);
  return countDocs(docs) > 0 ? { line, phrases, docs, isPartial: false } : undefined;
}

/** Drops the identifiers, and the clauses that occur nowhere. Most of the wording must remain. */
function matchWording(searcher: Searcher, line: ErrorLine): LineMatch | undefined {
  const clauses = listTermRuns(line.tokens, ({ kind }) => kind === "word", true);
  const phrases = clauses.filter((terms) => countDocs(searcher.findDocs(toExpression(terms))) > 0);
  if (countTerms(phrases) <= countTerms(clauses) / 2 || phrases.every((terms) => terms.length < 3)) return undefined;
  const docs = searcher.filterDocs(
    phrases.map((terms) => searcher.findDocs(toExpression(terms))).reduce(intersectLists),
  );
  return countDocs(docs) > 0 ? { line, phrases, docs, isPartial: true } : undefined;
}

/** A compiler prints the decisive line first, and a stack trace may print it last. */
export function selectOuterLines(lines: ErrorLine[], maxCount: number): ErrorLine[] {
  return lines.length <= maxCount ? lines : [...lines.slice(0, maxCount / 2), ...lines.slice(-maxCount / 2)];
}

/** Returns the phrases that a turn has only if a path, an identifier or a number of `tokens` is the same there. */
function listDetails(tokens: ErrorToken[], isPartial: boolean): { terms: string[]; weight: number }[] {
  const getContext = (index: number): string[] => (tokens[index]?.kind === "word" ? tokens[index].terms : []);
  return tokens.flatMap(({ kind, terms }, index) => {
    if (kind === "word" || (kind === "name" && !isPartial)) return [];
    const precedingTerms = getContext(index - 1).slice(-CONTEXT_TERMS);
    const followingTerms = getContext(index + 1).slice(0, CONTEXT_TERMS);
    const exactTerms = [...precedingTerms, ...terms, ...followingTerms];
    const hasLetters = terms.some((term) => /^[a-z]{3,}$/.test(term));
    const endIndex = terms.findLastIndex((term) => !/^\d+$/.test(term)) + 1;
    if (!hasLetters) return [{ terms: exactTerms, weight: WEIGHTS.number }];
    // The end of a path, without its line and column, is the same in every clone.
    const tailTerms = terms.slice(0, endIndex).slice(-3);
    const weight = WEIGHTS.detail;
    return endIndex < terms.length && kind === "path"
      ? [{ terms: tailTerms, weight }]
      : [
          { terms: [...tailTerms, ...followingTerms], weight },
          { terms: exactTerms, weight },
        ];
  });
}

/** Returns a score for each doc of `matches`, by doc address. */
function scoreDocs(searcher: Searcher, matches: LineMatch[]): Map<number, number> {
  const scores = new Map<number, number>();
  const addScore = (docs: PostingLists, weight: number): void => {
    for (const partition of searcher.partitions) {
      for (const docId of docs[partition]) {
        const docAddress = packDocAddress(partition, docId);
        scores.set(docAddress, (scores.get(docAddress) ?? 0) + weight);
      }
    }
  };
  for (const { docs, isPartial } of matches) {
    // A line that many turns contain says less about which of them had this error.
    addScore(docs, (isPartial ? 0.5 : 1) * WEIGHTS.message * (1 + 1 / Math.log2(1 + countDocs(docs))));
  }
  const allDocs = mergeLists(matches.map(({ docs }) => docs));
  const details = matches.flatMap(({ line, isPartial }) => listDetails(line.tokens, isPartial));
  for (const { terms, weight } of details.slice(0, MAX_DETAILS)) {
    addScore(intersectLists(allDocs, searcher.findDocs(toExpression(terms))), weight);
  }
  return scores;
}

function groupHitsBySession(searcher: Searcher, scores: Map<number, number>): Map<number, Hit[]> {
  const hits = Array.from(scores, ([docAddress, score]) => {
    const docTable = searcher.docTables[unpackPartition(docAddress)];
    const docId = unpackDocId(docAddress);
    const hit = { docAddress, turn: docTable.getTurnNumber(docId), score, sessionId: docTable.getSessionId(docId) };
    if (isFailedHit(searcher, hit)) hit.score += WEIGHTS.failed;
    return hit;
  });
  hits.sort((a, b) => b.score - a.score || b.docAddress - a.docAddress);
  for (const hit of hits.slice(0, MAX_RESOLUTION_LOOKUPS)) {
    if (isResolvedHit(searcher, hit.sessionId, hit)) hit.score += WEIGHTS.resolved;
  }
  // The sort is stable, so the last of equal failures stays first: the fewest steps separate it from the resolution.
  hits.sort((a, b) => b.score - a.score);
  return Map.groupBy(hits, ({ sessionId }) => sessionId);
}

function hasFailedOutput(searcher: Searcher, { docs }: LineMatch): boolean {
  return docs[TOOL_OUTPUT].some((docId) => searcher.docTables[TOOL_OUTPUT].getStatus(docId) === "failed");
}

/** Returns the matches of the lines that identify the error, or none if `queryText` is not known to be an error. */
function matchLines(searcher: Searcher, queryText: string): { lineCount: number; matches: LineMatch[] } {
  const allLines = parseErrorLines(queryText);
  const causeLines = allLines.filter(statesCause);
  const lines = selectOuterLines(causeLines.length > 0 ? causeLines : allLines, MAX_LINES);
  const isDiagnostic = hasDiagnosticSyntax(queryText);
  const matches = lines.flatMap(
    (line) => matchWholeMessage(searcher, line) ?? (isDiagnostic ? matchWording(searcher, line) : undefined) ?? [],
  );
  // Any other text is an error only if a command that failed has printed it.
  const isError =
    isDiagnostic || (matches.length > lines.length / 2 && matches.some((match) => hasFailedOutput(searcher, match)));
  return { lineCount: lines.length, matches: isError ? matches : [] };
}

/** Returns undefined if `queryText` is not an error, or if no turn in the scope of `querySearcher` has its message. */
export function searchError(querySearcher: Searcher, queryText: string): Omit<RankedQuery, "isExactMatch"> | undefined {
  const { store, scope } = querySearcher;
  const addsToolOutput = scope.roles === DEFAULT_ROLES;
  const isPhraseQuery = /^\s*["“][^"“”]*["”]\s*$/.test(queryText);
  if (isPhraseQuery || !(addsToolOutput || scope.roles.includes("tool"))) return undefined;
  const searcher = addsToolOutput ? new Searcher(store, { ...scope, roles: [...scope.roles, "tool"] }) : querySearcher;
  const { lineCount, matches } = matchLines(searcher, queryText);
  if (matches.length === 0) return undefined;

  const hitsBySession = groupHitsBySession(searcher, scoreDocs(searcher, matches));
  const isComplete = matches.length === lineCount && matches.every(({ isPartial }) => !isPartial);
  const completeDocs = matches.map(({ docs }) => docs).reduce(intersectLists);
  const completeSessionIds = new Set(
    searcher.partitions.flatMap((partition) =>
      Array.from(completeDocs[partition], (docId) => searcher.docTables[partition].getSessionId(docId)),
    ),
  );
  const sessions = Array.from(hitsBySession, ([id, hits]): RankedSession => {
    const { harness, updated } = searcher.statsBySession[id] as SessionStats;
    const match = isComplete && completeSessionIds.has(id) ? "all" : "partial";
    return { id, harness, updated, score: hits[0]?.score ?? 0, sessionLevelScore: 0, match, hitCount: hits.length };
  });
  sessions.sort((a, b) => b.score - a.score || b.updated - a.updated);

  const words = matches.flatMap(({ phrases }) => phrases).flatMap((terms) => parsePhrase(terms.join(" "), false) ?? []);
  return {
    tree: combineNodes("and", words),
    highlightedWords: words,
    ranking: { sessions, isAnyWordFallback: false, listHits: (id) => hitsBySession.get(id) ?? [] },
    notes: [createNotice("search.readAsError", { addsToolOutput, isPartial: !isComplete })],
  };
}
