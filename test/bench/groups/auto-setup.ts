/** What the checks of skills, retention and the daily job add to a search. */
import type { Bench } from "../bench.ts";
import { AUTO_SETUP_OFF_ENV } from "../tools.ts";

export async function measureAutoSetup(bench: Bench): Promise<void> {
  await bench.measureRow("search with auto-setup", () => {
    const tool = bench.createHarkVariant("auto-setup on", "copy");
    const env = Object.fromEntries(Object.entries(tool.env ?? {}).filter(([name]) => !(name in AUTO_SETUP_OFF_ENV)));
    return bench.comparePrecisely([bench.createHarkVariant("auto-setup off", "copy"), { ...tool, env }]);
  });
}
