import { buildFilters, defineLimit, defineString, FILTER_ARGUMENTS } from "../arguments.ts";
import { defineTool } from "../tool.ts";
import { runSearchRequest } from "./search.ts";

export const SESSIONS_TOOL = defineTool({
  name: "sessions",
  description: "List recent AI coding sessions, newest first, with their refs, directories and titles.",
  arguments: {
    ...FILTER_ARGUMENTS,
    limit: defineLimit("How many sessions or turns to list (default 20)"),
    role: defineString(
      'List their turns of these roles instead, newest first: "cmd" is the shell history, "user" the prompts',
    ),
  },
  run: (context, args) =>
    runSearchRequest(context, {
      query: "",
      filters: { ...buildFilters(args), roles: [args.role ?? ""] },
      limit: args.limit,
    }),
});
