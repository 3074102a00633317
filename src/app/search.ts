/** Searches the history, or lists its sessions when the query is empty. */

import { createNotice, type Notice, NoticeError } from "../core/notice.ts";
import { compilePattern } from "../search/regex-pattern.ts";
import { type SearchRequest, searchSessions, validateQuerySize } from "../search/search.ts";
import { subtractNotesFromBudget } from "../search/search-result.ts";
import type { SearchResult } from "../sessions/result.ts";
import { parseFilters, parseRoles } from "../sessions/scope.ts";
import { getMaxSessionId } from "../store/sessions.ts";
import type { AppContext, IndexFreshness } from "./context.ts";
import { addFileActivity, listFileNotices, reserveFileActivity } from "./file-activity.ts";
import { createReranker } from "./rerank.ts";
import { type RefreshedIndex, withAppIndex } from "./with-index.ts";

export interface AppSearchRequest extends SearchRequest {
  /** Whether `query` is a regular expression. */
  regex?: boolean;
  /** The front end's own notices. They count against the budget. */
  extraNotes?: Notice[];
}

export type AppSearchResult = SearchResult & IndexFreshness;

/** Throws for a request that is wrong whatever the index holds, so that a typo costs no refresh. */
function validateSearchRequest({ query, filters, regex, semantic }: AppSearchRequest): void {
  validateQuerySize(query);
  if (regex && semantic === true) {
    throw new NoticeError(createNotice("app.conflictingOptions", { options: ["regex", "semantic"] }));
  }
  if (regex) compilePattern(query);
  parseFilters(filters);
}

function isHistoryEmpty({ store, refreshResult }: RefreshedIndex): boolean {
  return refreshResult.discovery.sourceFiles.length === 0 && getMaxSessionId(store) === 0;
}

async function runSearchRequest(index: RefreshedIndex, request: AppSearchRequest): Promise<SearchResult> {
  if (!request.regex) return searchSessions(index, request, createReranker(index, request));
  const { searchByRegex } = await import("../search/regex.ts");
  return searchByRegex(index, request);
}

/** Searches an index that is already open, without refreshing it. */
export async function searchOpenIndex(index: RefreshedIndex, request: AppSearchRequest): Promise<AppSearchResult> {
  const { complete, notes: refreshNotes } = index.refreshResult;
  const leadingNotes = [...refreshNotes, ...(request.extraNotes ?? [])];
  const { file } = request.filters;
  if (file !== undefined) leadingNotes.push(...listFileNotices(file));
  const budget = subtractNotesFromBudget(request.budget, leadingNotes);
  const result = await runSearchRequest(index, {
    ...request,
    budget: budget && file ? reserveFileActivity(budget) : budget,
  });
  if (file !== undefined) addFileActivity(index, result.sessions, file);
  const notes = [...leadingNotes, ...result.notes];
  if (result.sessions.length === 0 && isHistoryEmpty(index)) notes.push(createNotice("app.noTranscripts", {}));
  return { ...result, complete, notes };
}

/** Runs `callback` on the index, refreshed for the roles that `request` searches. */
export function withSearchIndex<Result>(
  context: AppContext,
  request: AppSearchRequest,
  callback: (index: RefreshedIndex) => Promise<Result>,
): Promise<Result> {
  validateSearchRequest(request);
  return withAppIndex(context, request.query ? parseRoles(request.filters) : [], callback);
}

export function searchHistory(context: AppContext, request: AppSearchRequest): Promise<AppSearchResult> {
  return withSearchIndex(context, request, (index) => searchOpenIndex(index, request));
}
