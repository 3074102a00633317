import { getDigest } from "../../app/digest.ts";
import { renderDigest } from "../../render/digest.ts";
import { buildFilters, defineBoolean, FILTER_ARGUMENTS } from "../arguments.ts";
import { defineTool } from "../tool.ts";

export const DIGEST_TOOL = defineTool({
  name: "digest",
  description:
    "What was done, by day and project: sessions, commits, pull requests, changed files and last test results. " +
    "For a stand-up or a weekly report. Since yesterday unless `since` or `days` is set.",
  arguments: { ...FILTER_ARGUMENTS, all: defineBoolean("List every file and commit") },
  async run({ app, renderOptions, outputLimit }, args) {
    const result = await getDigest(app, { filters: buildFilters(args) });
    return renderDigest(result, { ...renderOptions, limit: outputLimit, isUncut: args.all });
  },
});
