/** Reports, each interleaved with the two-word search that its target is relative to, and `--regex` beside rg. */
import { DAY_MS } from "../../../src/lib/time.ts";
import type { Bench } from "../bench.ts";
import { runInterleaved } from "../interleave.ts";
import { buildCommand } from "../tools.ts";

/** A generated history ends before yesterday, so its last week starts eight days ago. */
const WEEK_START = new Date(Date.now() - 8 * DAY_MS).toISOString().slice(0, 10);
const REPORT_ARGUMENTS = {
  "--digest of a week": ["--digest", "--since", WEEK_START],
  "--stats": ["--stats"],
  "--cmd without a query": ["--cmd"],
};

export async function measureReports(bench: Bench): Promise<void> {
  const { hark, tools, queries } = bench;
  const twoWords = queries.kinds["two words"];
  for (const [name, args] of Object.entries(REPORT_ARGUMENTS)) {
    await bench.measureRow(name, () => {
      bench.prepareTool(hark);
      const cases = {
        hark: (isWarmup: boolean) => bench.runCommand(buildCommand(hark, args), isWarmup),
        "two words": bench.createQueryCase(hark, { query: twoWords }),
      };
      return runInterleaved(cases, bench.preciseLimits);
    });
  }

  const patterns = {
    "--regex with a literal": `${queries.kinds["rare word"]}\\s+\\w+`,
    "--regex without a literal": "\\b[a-z]{13}\\s[a-z]{10}\\b",
  };
  const regexTools = tools.filter(({ name }) => name === "hark" || name === "rg");
  for (const [name, query] of Object.entries(patterns)) {
    await bench.measureRow(name, () => bench.compareQuery(regexTools, { query, flag: "--regex" }));
  }
}
