/** The row that the large session and the opencode database share. */
import type { Bench } from "../bench.ts";
import type { Cells } from "../results.ts";
import type { Tool } from "../tools.ts";
import { createUniqueWord } from "../transcripts.ts";

/** Before each timed search, adds a prompt that holds the word searched for. */
export function searchAfterEachPrompt(
  bench: Bench,
  tools: Tool[],
  appendPrompt: (tool: Tool, text: string) => unknown,
): Promise<Cells> {
  bench.stopDaemons();
  return bench.compareTools(
    tools.filter(({ daemon }) => !daemon),
    (tool) => async (isWarmup) => {
      bench.prepareTool(tool);
      const query = createUniqueWord();
      await appendPrompt(tool, `please look at ${query} next`);
      return bench.runQuery(tool, { query }, isWarmup);
    },
  );
}
