/** Whether an index that grew a turn at a time is as fast as one built at once. */
import { join } from "node:path";
import { type Bench, memoize } from "../bench.ts";
import type { Tool } from "../tools.ts";
import { appendPrompt, createUniqueWord } from "../transcripts.ts";

export async function measureAppends(bench: Bench): Promise<void> {
  const { queries, appendableFiles, hark, plan } = bench;
  const runAppends = memoize(async (): Promise<Tool[]> => {
    const appendedTool = bench.createHarkVariant("after appends", "copy");
    bench.prepareTool(appendedTool);
    for (let count = 0; count < plan.appends; count++) {
      const query = createUniqueWord();
      const file = join(hark.home, appendableFiles.newest[count % appendableFiles.newest.length]?.path ?? "");
      await appendPrompt(file, `${queries.sentences[count % queries.sentences.length]} ${query}`);
      if (bench.runQuery(appendedTool, { query }).caveat) throw new Error(`append ${count + 1} was not found`);
    }
    return [bench.createHarkVariant("fresh index", "empty"), appendedTool];
  });
  for (const kind of ["rare word", "two words", "common word", "long question"] as const) {
    await bench.measureRow(`after ${plan.appends} appends: ${kind}`, async () =>
      bench.comparePrecisely(await runAppends(), { query: queries.kinds[kind] }),
    );
  }
}
