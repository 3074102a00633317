import { getStats } from "../../app/stats.ts";
import { renderStats } from "../../render/stats.ts";
import { buildFilters, defineBoolean, FILTER_ARGUMENTS } from "../arguments.ts";
import { defineTool } from "../tool.ts";

export const STATS_TOOL = defineTool({
  name: "stats",
  description: "Count sessions, prompts and commands by harness and project, and prompts by week and hour.",
  arguments: { ...FILTER_ARGUMENTS, all: defineBoolean("Chart every project and week") },
  async run({ app, renderOptions }, args) {
    return renderStats(await getStats(app, buildFilters(args)), { ...renderOptions, isUncut: args.all });
  },
});
