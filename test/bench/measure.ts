/** Runs the selected groups of rows. run.ts starts it inside the namespaces, with the path of a plan. */
import { cpus, totalmem } from "node:os";
import { Bench } from "./bench.ts";
import { measureAppends } from "./groups/appends.ts";
import { measureArchive } from "./groups/archive.ts";
import { measureAutoSetup } from "./groups/auto-setup.ts";
import { measureBlame } from "./groups/blame.ts";
import { measureHarnesses } from "./groups/harnesses.ts";
import { measureHooks } from "./groups/hooks.ts";
import { measureColdStart, measureIndexing } from "./groups/indexing.ts";
import { measureLargeSession } from "./groups/large-session.ts";
import { measureMcp } from "./groups/mcp.ts";
import { measureOpencode } from "./groups/opencode.ts";
import { measurePicker } from "./groups/picker.ts";
import { measureReports } from "./groups/reports.ts";
import { measureScaling } from "./groups/scaling.ts";
import { measureSearch } from "./groups/search.ts";
import { measureSemantic } from "./groups/semantic.ts";
import { measureSync } from "./groups/sync.ts";
import type { GroupName } from "./options.ts";
import type { Plan } from "./prepare.ts";
import { chooseQueries } from "./queries.ts";
import { buildCommand } from "./tools.ts";
import { listTranscripts } from "./transcripts.ts";

const MEASURERS: Record<GroupName, (bench: Bench) => Promise<void>> = {
  cold: measureColdStart,
  index: measureIndexing,
  search: measureSearch,
  reports: measureReports,
  blame: measureBlame,
  picker: measurePicker,
  mcp: measureMcp,
  "auto-setup": measureAutoSetup,
  hooks: measureHooks,
  semantic: measureSemantic,
  appends: measureAppends,
  archive: measureArchive,
  sync: measureSync,
  "large-session": measureLargeSession,
  harnesses: measureHarnesses,
  scaling: measureScaling,
  opencode: measureOpencode,
};

// Outside the PID namespace, killing a tool's detached processes could kill the user's own.
if (process.pid !== 1) throw new Error("start the benchmark with run.ts");
// The first process of a namespace ignores signals that it has no handler for.
process.on("SIGINT", () => process.exit(130));

const plan: Plan = await Bun.file(process.argv[2] ?? "").json();
if (!Bun.spawnSync([plan.programs.ip, "link", "set", "lo", "up"]).success) throw new Error("loopback did not come up");

const files = listTranscripts(plan.sources.history);
const queries = await chooseQueries(plan.sources.history, files);
const bench = new Bench(plan, files, queries, {
  command: plan.command,
  machine: `${cpus().length} cores of ${cpus()[0]?.model}, ${(totalmem() / 1e9).toFixed(0)} GB, Linux`,
  history: { files: files.length, megabytes: files.reduce((sum, { bytes }) => sum + bytes, 0) / 1e6 },
  tools: [],
  queries: {
    ...queries.kinds,
    ...Object.fromEntries(
      queries.filters.map(({ flag, query, value }) => [flag, [query, flag, value].join(" ").trim()]),
    ),
  },
  rows: [],
});
for (const tool of bench.tools) {
  const output = tool.name === "baseline" ? Bun.version : bench.runCommand(buildCommand(tool, ["--version"])).output;
  bench.results.tools.push({
    name: tool.name,
    version: output.match(/\d+(\.\d+)+/)?.[0] ?? "",
    description: tool.description,
  });
}

for (const group of plan.groups) {
  bench.group = group;
  await MEASURERS[group](bench);
  bench.stopDaemons();
}
