/** Whether each adapter indexes in linear time: its fixture is scaled to `--sessions`, and to a tenth of that. */
import { rmSync } from "node:fs";
import { ADAPTERS } from "../../../src/adapters/registry.ts";
import type { Bench } from "../bench.ts";
import { SINGLE_RUN } from "../interleave.ts";
import type { Cells } from "../results.ts";
import { writeScaledFixture } from "../scale-fixture.ts";
import { buildCommand } from "../tools.ts";

async function measureIndexing(bench: Bench, harness: string, sessionCount: number): Promise<Cells> {
  const [hark] = bench.createTools(`scaling-${harness}-${sessionCount}`);
  await writeScaledFixture(harness, hark.home, sessionCount);
  const indexOnce = () => {
    const result = bench.runIndexer(hark, true);
    const { sessions } = JSON.parse(bench.runCommand(buildCommand(hark, ["--where", "--json"])).output).index;
    // A session whose ID is not stored literally, or that shares a plain file with others, is not copied.
    return { ...result, caveat: sessions < sessionCount ? `${sessions} sessions` : undefined };
  };
  const cells = await bench.compareTools([hark], () => indexOnce, SINGLE_RUN);
  rmSync(hark.home, { recursive: true });
  return cells;
}

export async function measureScaling(bench: Bench): Promise<void> {
  const { sessionCount } = bench.plan;
  for (const { name } of ADAPTERS) {
    for (const count of [Math.ceil(sessionCount / 10), sessionCount]) {
      await bench.measureRow(`${name}: index ${count} sessions`, () => measureIndexing(bench, name, count));
    }
  }
}
