/** Warm commands, each with its check for changed transcripts. */
import { join } from "node:path";
import type { Bench } from "../bench.ts";
import { QUERY_KINDS, SELECTIVE_KINDS } from "../queries.ts";
import { appendPrompt, createUniqueWord } from "../transcripts.ts";

export async function measureSearch(bench: Bench): Promise<void> {
  const { tools, hark, queries } = bench;
  for (const kind of QUERY_KINDS) {
    const comparedTools = tools.filter(({ name }) => name !== "baseline" || SELECTIVE_KINDS.includes(kind));
    await bench.measureRow(kind, () => bench.compareQuery(comparedTools, { query: queries.kinds[kind] }));
  }
  for (const spec of [...queries.filters, ...queries.readActions])
    await bench.measureRow(spec.flag ?? "", () => bench.compareQuery(tools, spec));

  await bench.measureRow("append to the oldest session is seen", async () => {
    const indexers = tools.filter((tool) => tool.index);
    bench.collectCells(indexers, (tool) => void bench.prepareTool(tool));
    const query = createUniqueWord();
    for (const { path } of bench.appendableFiles.oldest) await appendPrompt(join(hark.home, path), `remember ${query}`);
    // A daemon is queried first; otherwise the other tools' runs would give it time to index the append.
    const inOrder = indexers.toSorted((a, b) => Number(!a.daemon) - Number(!b.daemon));
    const cells = bench.collectCells(inOrder, (tool) => ({
      passedCount: bench.runQuery(tool, { query }).caveat ? 0 : 1,
      total: 1,
    }));
    return { hark: {}, ...cells };
  });
}
