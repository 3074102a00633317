import type { NoParams } from "../core/notice.ts";

/** Formatted by `render/notices/search.ts`. */
export interface SearchNotices {
  "regex.missingPattern": NoParams;
  "regex.invalidPattern": { reason: string };
  "regex.timedOut": { timeoutSeconds: number };
  "regex.backtrackLimit": NoParams;
  "search.emptyQuery": NoParams;
  "search.outputsTruncated": { outputCount: number };
  "search.anyWordFallback": NoParams;
  "search.toolOutputFallback": NoParams;
  "search.toolOutputPending": NoParams;
  "search.readAsError": { addsToolOutput: boolean; isPartial: boolean };
  "search.partialMatches": NoParams;
  "search.semanticIgnored": NoParams;
  "search.spellingCorrected": { queryText: string; spelling: string };
  "search.phraseSplit": { queryText: string };
  "search.matchInToolOutput": { queryText: string };
  "search.matchOutsideFilters": { queryText: string };
  "search.dateBoost": { queryText: string; start: number; end: number };
  "search.dateList": { queryText: string; start: number; end: number };
  "search.dateMentions": { queryText: string; start: number; end: number };
  "search.callerHitsExcluded": { hitCount: number };
}

declare module "../core/notice.ts" {
  interface NoticeParams extends SearchNotices {}
}
