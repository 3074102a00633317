import { z } from "zod";
import { OPTION_HELP } from "../../app/option-help.ts";
import { type AppSearchRequest, searchHistory } from "../../app/search.ts";
import { DEFAULT_ROLES, ROLES } from "../../core/turn.ts";
import { createSearchBudget, MAX_SEARCH_OUTPUT_CHARS } from "../../render/budget.ts";
import { renderSearchResult } from "../../render/search.ts";
import {
  buildFilters,
  defineBoolean,
  defineLimit,
  defineString,
  FILTER_ARGUMENTS,
  trimOptionalText,
} from "../arguments.ts";
import { createMcpHints } from "../hints.ts";
import { defineTool, type ToolContext } from "../tool.ts";

/** Also lists sessions, for an empty query. */
export async function runSearchRequest(context: ToolContext, request: AppSearchRequest): Promise<string> {
  const { app, outputLimit } = context;
  const renderOptions = {
    ...context.renderOptions,
    hints: createMcpHints({ limit: request.all ? Infinity : request.limit }),
  };
  const isExpanded = request.limit !== undefined || request.all || request.context;
  const maxSize = isExpanded ? outputLimit.maxSize : Math.min(outputLimit.maxSize, MAX_SEARCH_OUTPUT_CHARS);
  const budget = createSearchBudget({ ...outputLimit, maxSize }, renderOptions);
  return renderSearchResult(await searchHistory(app, { ...request, collapseSubagents: true, budget }), renderOptions);
}

export const SEARCH_TOOL = defineTool({
  name: "search",
  description:
    "Search past AI coding sessions, in every project unless filtered. Pass the whole question, or an error as it was " +
    "printed: one call returns the passages that answer it, and for a failed command what made it pass. " +
    'Example: {"query":"why did we choose websockets last month"}. Each session has a ref, and each hit a turn number.',
  arguments: {
    query: z.string().min(1).describe('A question, an error, or a few words; also "an exact phrase", a OR b, NOT x'),
    ...FILTER_ARGUMENTS,
    limit: defineLimit("Hits for each harness (default 20); also allows a longer answer"),
    role: defineString(
      `Separated by commas: ${ROLES.join(", ")}. Default: ${DEFAULT_ROLES.join(", ")}. "tool" is tool output`,
    ),
    failed: defineBoolean(OPTION_HELP.failed),
    everything: defineBoolean(OPTION_HELP.everything),
    in: defineString(`${OPTION_HELP.in}; takes a ref`),
    this_session: defineBoolean(OPTION_HELP.thisSession),
    latest: defineBoolean("Only the newest session"),
    all: defineBoolean("Every hit of each session, not only three, as far as one answer holds"),
    regex: defineBoolean(OPTION_HELP.regex),
    strict: defineBoolean(OPTION_HELP.strict),
    semantic: defineBoolean("Search by meaning as well as by words. Default: for a sentence, if a model is set up"),
    newest: defineBoolean(OPTION_HELP.newest),
    context: defineBoolean(OPTION_HELP.context),
  },
  run(toolContext, args) {
    const { query, limit, all, regex, role = "", strict, semantic, newest, context } = args;
    const filters = {
      ...buildFilters(args),
      roles: args.everything ? [role, ...ROLES] : [role],
      failed: args.failed,
      in: trimOptionalText(args.in),
      thisSession: args.this_session,
      latest: args.latest,
    };
    return runSearchRequest(toolContext, { query, filters, limit, all, regex, strict, semantic, newest, context });
  },
});
