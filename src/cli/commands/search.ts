/** A search, or with no query, the list of sessions. */

import { type AppSearchRequest, type AppSearchResult, searchHistory } from "../../app/search.ts";
import type { SummarizedResult } from "../../app/summarize.ts";
import { createNotice, type Notice } from "../../core/notice.ts";
import { UsageError } from "../../lib/errors.ts";
import { logMessage } from "../../lib/log.ts";
import { readStdin } from "../../lib/stdin.ts";
import { STDERR } from "../../lib/stdio.ts";
import { MAX_QUERY_BYTES } from "../../query/parse.ts";
import {
  createCharLimit,
  createSearchBudget,
  MAX_READ_OUTPUT_CHARS,
  MAX_SEARCH_OUTPUT_CHARS,
} from "../../render/budget.ts";
import { toJsonSession } from "../../render/highlight.ts";
import { listJsonNotes, renderSearchResult } from "../../render/search.ts";
import { renderHint } from "../../render/text.ts";
import { hasTurnFilter } from "../../sessions/scope.ts";
import { getAudience } from "../audience.ts";
import { type CommandContext, EXIT } from "../context.ts";
import { buildFilters, parseLimit } from "../flag-values.ts";
import { FLAGS, type FlagName, isFlagName } from "../flags/index.ts";
import { isTerminal, printJson, printOutput } from "../terminal.ts";

/** Subcommands of similar tools, and the flag that hark has for each. */
const FLAG_BY_SUBCOMMAND = new Map<string, FlagName>([
  ["index", "reindex"],
  ["reindex", "reindex"],
  ["status", "where"],
  ["doctor", "verify"],
  ["list", "sessions"],
  ["sessions", "sessions"],
]);

function readQueryFromStdin(): string {
  // Reads just past the limit, so that an endless input is rejected at once.
  const maxBytes = MAX_QUERY_BYTES + 16;
  const bytes = readStdin(maxBytes);
  const text = new TextDecoder().decode(bytes);
  if (text.trim() === "") throw new UsageError("- reads the query from standard input, which was empty");
  return bytes.length < maxBytes ? text.trim() : text;
}

function listSubcommandNotices(query: string): Notice[] {
  const isAction = query.length > 1 && isFlagName(query) && FLAGS[query].action;
  const flag = isAction ? query : FLAG_BY_SUBCOMMAND.get(query);
  return flag ? [createNotice("app.queryIsCommandName", { query, flag })] : [];
}

function buildSearchRequest({ flags, words, readsStdin, renderOptions }: CommandContext): AppSearchRequest {
  const query = [...words, flags.query, readsStdin && readQueryFromStdin()].filter(Boolean).join(" ");
  const limit = parseLimit(flags.limit);
  if (flags.all && limit !== undefined) throw new UsageError("--all and -n cannot be combined");
  const filters = buildFilters(flags);
  const isJsonList = flags.json && query === "" && (flags.sessions || !hasTurnFilter(filters));
  const outputLimit = createCharLimit(flags.context ? MAX_READ_OUTPUT_CHARS : MAX_SEARCH_OUTPUT_CHARS);
  return {
    query,
    filters,
    limit,
    all: flags.all,
    regex: flags.regex,
    strict: flags.strict,
    needsExactMatchStatus: flags["exit-code"],
    semantic: flags.semantic,
    newest: flags.newest,
    context: flags.context,
    reveal: flags.reveal,
    listsSessions: flags.sessions,
    collapseSubagents: !flags.json,
    budget:
      limit === undefined && !flags.all && !isJsonList ? createSearchBudget(outputLimit, renderOptions) : undefined,
    extraNotes: listSubcommandNotices(query),
  };
}

/** A backend's flag alone implies `--solo`. */
function isSummaryRequested({ flags }: CommandContext): boolean {
  return Boolean(flags.solo || flags.summary || flags.ollama || flags.llmgemini);
}

async function runSummarizedSearch(
  { app, flags }: CommandContext,
  search: AppSearchRequest,
): Promise<SummarizedResult> {
  if (flags.solo && flags.summary) throw new UsageError("--solo and --summary cannot be combined");
  if (flags.ollama && flags.llmgemini) throw new UsageError("--ollama and --llmgemini cannot be combined");
  if (search.query.trim() === "") {
    throw new UsageError("a summary is of a search's hits, so it needs a query; for one session, use --recap REF");
  }
  const { searchAndSummarize } = await import("../../app/summarize.ts");
  return searchAndSummarize(app, {
    search,
    perSession: flags.summary === true,
    requiredBackend: flags.ollama ? "ollama" : flags.llmgemini ? "gemini" : undefined,
    onStart(timeoutSeconds) {
      if (isTerminal(STDERR)) logMessage("info", `summarising, for up to ${timeoutSeconds} s`);
    },
  });
}

function buildJsonOutput(context: CommandContext, result: SummarizedResult): object {
  const { query, complete, total, sessions, summaries } = result;
  return {
    query,
    complete,
    notes: listJsonNotes(result, context.renderOptions.hints),
    total,
    ...(isSummaryRequested(context) && { engine: summaries?.engine ?? null, summary: summaries?.overall ?? null }),
    sessions: context.flags.summary
      ? sessions.map((session) => ({ ...toJsonSession(session), summary: summaries?.byRef?.get(session.ref) ?? null }))
      : sessions.map(toJsonSession),
  };
}

export async function runCommand(context: CommandContext): Promise<number> {
  const { app, flags, renderOptions } = context;
  const request = buildSearchRequest(context);
  const result: AppSearchResult = isSummaryRequested(context)
    ? await runSummarizedSearch(context, request)
    : await searchHistory(app, request);
  if (flags.json) printJson(buildJsonOutput(context, result));
  else printOutput(renderSearchResult(result, renderOptions));
  if (context.argvWithoutLimit.length === 0 && getAudience(app.environment.home.env) === "unknown") {
    printOutput(`${renderHint("search as you type: hark -i", renderOptions)}\n`);
  }
  return flags["exit-code"] && !result.isExactMatch ? EXIT.noMatch : EXIT.ok;
}
