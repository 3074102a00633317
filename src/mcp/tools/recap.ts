import { z } from "zod";
import { getRecap } from "../../app/recap.ts";
import { createRecapBudget, renderRecap } from "../../render/recap.ts";
import { REF_HELP } from "../arguments.ts";
import { defineTool } from "../tool.ts";

export const RECAP_TOOL = defineTool({
  name: "recap",
  description:
    "A past session's summary, for continuing its work: the prompts, the plan, decisions, where it stopped, " +
    "commits, pull requests, changed files and commands.",
  arguments: { ref: z.string().describe(REF_HELP) },
  async run({ app, renderOptions, outputLimit }, { ref }) {
    const result = await getRecap(app, { ref, budget: createRecapBudget(outputLimit, renderOptions) });
    return renderRecap(result, renderOptions);
  },
});
