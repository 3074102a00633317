import { formatLocalDate } from "../../lib/time.ts";
import type { SearchNotices } from "../../search/notices.ts";
import type { NoticeFormatters } from "./types.ts";

const MAX_QUOTED_CHARS = 60;
const SLOW_PATTERN_ADVICE = "avoid nested or adjacent repetition, such as (a+)+ or .*.*";

function quoteQueryText(text: string): string {
  if (text.length <= MAX_QUOTED_CHARS) return `"${text}"`;
  return `"${text.slice(0, text.lastIndexOf(" ", MAX_QUOTED_CHARS) + 1)}…"`;
}

function formatDatePhrase({ queryText, start, end }: SearchNotices["search.dateBoost"]): string {
  const dates = new Set([formatLocalDate(start), formatLocalDate(end)]);
  return `read ${quoteQueryText(queryText)} as the date ${[...dates].join(" to ")}`;
}

export const SEARCH_FORMATTERS: NoticeFormatters<SearchNotices> = {
  "regex.missingPattern": (_, hints) => `${hints.formatOption("regex")} needs a pattern as the query`,
  "regex.invalidPattern": ({ reason }, hints) =>
    `the query of ${hints.formatOption("regex")} is not a valid JavaScript regular expression: ${reason}`,
  "regex.timedOut": ({ timeoutSeconds }) =>
    `the regular expression timed out (HARK_REGEX_TIMEOUT is ${timeoutSeconds} s); ${SLOW_PATTERN_ADVICE}, or add filters`,
  "regex.backtrackLimit": () => `the regular expression backtracks too much to finish; ${SLOW_PATTERN_ADVICE}`,
  "search.outputsTruncated": ({ outputCount }) =>
    `${outputCount} long tool output${outputCount === 1 ? " is" : "s are"} cut in the index; the middle of such an output is not searched`,
  "search.emptyQuery": () => "the query holds no letters or digits to search for",
  "search.anyWordFallback": () => "no turn holds all the words; showing turns with any of them, rare words first",
  "search.toolOutputFallback": () => "no conversation turn holds all the words; tool output that does comes first",
  "search.toolOutputPending": (_, hints) =>
    `some tool output is not indexed yet, and was not searched; ${hints.formatOption("everything")} waits for it`,
  "search.readAsError": ({ addsToolOutput, isPartial }) =>
    `read as an error: matched ${isPartial ? "a part of its message" : "its message"} with any paths and numbers${addsToolOutput ? ", also in tool output" : ""}`,
  "search.partialMatches": (_, hints) =>
    `sessions marked partial hold most of the words, but no one turn holds all; ${hints.formatOption("strict")} leaves them out`,
  "search.semanticIgnored": (_, hints) =>
    `${hints.formatOption("strict")} keeps to the words, so ${hints.formatOption("semantic")} had no effect`,
  "search.spellingCorrected": ({ queryText, spelling }) =>
    `${quoteQueryText(queryText)} is found nowhere; searched for the spelling "${spelling}" instead`,
  "search.phraseSplit": ({ queryText }) => `the phrase ${quoteQueryText(queryText)} has no match; retried it as words`,
  "search.matchInToolOutput": ({ queryText }, hints) =>
    `${quoteQueryText(queryText)} does occur in tool output or thinking; add ${hints.formatOption("everything")}`,
  "search.matchOutsideFilters": ({ queryText }) =>
    `${quoteQueryText(queryText)} does occur in sessions or roles that the filters leave out`,
  "search.dateBoost": (params, hints) =>
    `${formatDatePhrase(params)}: turns of that time rank higher; ${hints.formatOption("since")} and ${hints.formatOption("until")} filter instead`,
  "search.dateList": (params) => `${formatDatePhrase(params)}: listing the sessions of that time`,
  "search.dateMentions": (params) =>
    `${formatDatePhrase(params)}: no session is from then; showing turns that mention it`,
  "search.callerHitsExcluded": ({ hitCount }, hints) =>
    `left out ${hitCount} hit${hitCount === 1 ? "" : "s"} in the calling session; ${hints.formatOption("include-self")} keeps them, ${hints.formatOption("this-session")} shows only them`,
};
