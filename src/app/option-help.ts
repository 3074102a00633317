/** Descriptions of the options that the command line and the MCP server share. */
export const OPTION_HELP = {
  context: "Show each hit at more length, between its neighbouring turns",
  strict: "Only turns that match the whole query: no fallback of any kind",
  regex: "Read the query as a JavaScript regular expression; start it with (?i) to ignore case",
  everything: "Every role, tool output and thinking included",
  failed: "Only failed commands and their output, resolved ones first",
  project: "Sessions whose directory contains this text",
  notProject: "Leave out the sessions whose directory contains this text",
  branch: "Sessions on this git branch",
  days: "Sessions last active in the past N days",
  since: "Last active since then: 2026-09-01, yesterday, 12h, 3d, 2w",
  until: "Last active up to then; a date counts to its end",
  in: "One session and its subagents, with all of their hits",
  thisSession: "Only the calling session, as after a compaction",
  includeSelf: "Keep the calling session, which is otherwise left out",
  file: "Sessions that read or changed this file",
  newest: "Newest session first, instead of best first",
} as const;
