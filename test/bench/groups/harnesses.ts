/** What it costs to look for every harness's transcripts, on the small histories of the tests. */
import { join } from "node:path";
import { ADAPTERS } from "../../../src/adapters/registry.ts";
import type { Bench } from "../bench.ts";
import type { Tool } from "../tools.ts";

const FIXTURES = join(import.meta.dir, "..", "..", "adapters", "fixtures");
const COMMON_HARNESSES = ["claude", "codex", "gemini"];

interface Fixture {
  write(home: string): void;
  words: { word: string; role: string }[];
}

const loadFixture = async (harness: string): Promise<Fixture> =>
  (await import(join(FIXTURES, `${harness}.ts`))).default;

async function createHarkWithFixtures(bench: Bench, name: string, harnessNames: string[]): Promise<Tool> {
  const [hark] = bench.createTools(`harnesses-${harnessNames.length}`);
  for (const harness of harnessNames) (await loadFixture(harness)).write(hark.home);
  return { ...hark, name };
}

export async function measureHarnesses(bench: Bench): Promise<void> {
  const query = (await loadFixture("claude")).words.find(({ role }) => role === "user")?.word;
  // With `--compare` set to a build whose registry has only these three, the difference is the cost of the absent ones.
  await bench.measureRow("search with three harnesses", async () => {
    const tools = bench.createTools("common-harnesses", ["compared"]);
    for (const { home } of tools) {
      for (const harness of COMMON_HARNESSES) (await loadFixture(harness)).write(home);
    }
    return bench.comparePrecisely(tools, { query });
  });
  await bench.measureRow("search with every harness", async () => {
    const three = await createHarkWithFixtures(bench, "three harnesses", COMMON_HARNESSES);
    const all = await createHarkWithFixtures(
      bench,
      "all harnesses",
      ADAPTERS.map(({ name }) => name),
    );
    return bench.comparePrecisely([three, all], { query });
  });
}
