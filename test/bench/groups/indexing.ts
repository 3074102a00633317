/** Starting from no index, and what the index then holds. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Bench } from "../bench.ts";
import { type CommandResult, waitForDescendants } from "../execute.ts";
import type { BenchmarkCase, Sample } from "../interleave.ts";
import { PLANTED_WORDS_FILE, type PlantedWord } from "../make-history.ts";
import type { Cell } from "../results.ts";
import { buildCommand, type QuerySpec, type Tool } from "../tools.ts";
import { sumFileSizes } from "../transcripts.ts";

const WORDS_PER_QUERY = 50;
const SAMPLED_WORD_COUNT = 3;
/** The default time limit would leave the "full index" row with one sample. */
const INDEX_SECONDS_FACTOR = 25;
const INDEX_RUNS = 3;

interface JsonResult {
  sessions: { id: string; hits: { role: string; snippet: string }[] }[];
}

/** Times the first result. Remaining background work is killed, since the index is dropped again. */
function createColdCase(bench: Bench, tool: Tool, spec: QuerySpec): BenchmarkCase {
  return (isWarmup) => {
    bench.dropIndex(tool);
    return bench.runQuery(tool, spec, isWarmup, { detachedProcesses: tool.detachedProcesses && "kill" });
  };
}

/** Repeats the query until the result is complete. `--wait` would index tool output too, which a plain search does not need. */
function createCompleteColdCase(bench: Bench, hark: Tool, query: string): BenchmarkCase {
  return (isWarmup) => {
    bench.dropIndex(hark);
    const samples: (CommandResult & Sample)[] = [];
    do samples.push(bench.runQuery(hark, { query, flag: "--json" }, isWarmup, { detachedProcesses: undefined }));
    while (!JSON.parse(samples.at(-1)?.output ?? "").complete);
    const peaks = [waitForDescendants(hark.program, true), ...samples].map(({ peakMb = 0 }) => peakMb);
    return { ms: samples.reduce((sum, { ms }) => sum + ms, 0), peakMb: Math.max(...peaks) };
  };
}

export async function measureColdStart(bench: Bench): Promise<void> {
  const spec = { query: bench.queries.kinds["common word"] };
  const tools = bench.tools.filter(({ name, daemon }) => name !== "baseline" && !daemon);
  await bench.measureRow("first answer from cold", () =>
    bench.compareTools(tools, (tool) => createColdCase(bench, tool, spec)),
  );
}

/** Each word must be shown in its own session and role. */
function checkAllPlantedWords(bench: Bench, plantedWords: PlantedWord[]): Cell {
  bench.prepareTool(bench.hark);
  let passedCount = 0;
  for (let start = 0; start < plantedWords.length; start += WORDS_PER_QUERY) {
    const batch = plantedWords.slice(start, start + WORDS_PER_QUERY);
    const args = [batch.map(({ word }) => word).join(" OR "), "--everything", "--strict", "--json", "--limit=1000"];
    const { sessions }: JsonResult = JSON.parse(bench.runCommand(buildCommand(bench.hark, args)).output);
    const isShown = ({ word, role, session }: PlantedWord): boolean =>
      sessions.some(
        ({ id, hits }) => id === session && hits.some((hit) => hit.role === role && hit.snippet.includes(word)),
      );
    passedCount += batch.filter(isShown).length;
  }
  return { passedCount, total: plantedWords.length };
}

function checkEachPlantedWord(bench: Bench, tool: Tool, plantedWords: PlantedWord[]): Cell {
  bench.prepareTool(tool);
  const flag = tool.buildRequest({ flag: "--everything" }, tool.home) && "--everything";
  return {
    passedCount: plantedWords.filter(({ word }) => !bench.runQuery(tool, { query: word, flag }).caveat).length,
    total: plantedWords.length,
  };
}

export async function measureIndexing(bench: Bench): Promise<void> {
  const { hark, tools, plan } = bench;
  const indexers = tools.filter((tool) => tool.index);
  const query = bench.queries.kinds["no match"];
  await bench.measureRow("complete plain search from cold", () =>
    bench.compareTools(
      tools.filter(({ name, daemon }) => name !== "baseline" && !daemon),
      (tool) =>
        tool === hark || tool.name === "compared"
          ? createCompleteColdCase(bench, tool, query)
          : createColdCase(bench, tool, { query }),
    ),
  );
  const indexLimits = { runs: Math.min(plan.runs, INDEX_RUNS), seconds: plan.seconds * INDEX_SECONDS_FACTOR };
  await bench.measureRow("full index", () =>
    bench.compareTools(indexers, (tool) => bench.createIndexingCase(tool), indexLimits),
  );
  await bench.measureRow("index size", () =>
    bench.collectCells(indexers, (tool) => {
      bench.ensureIndex(tool);
      return tool.index && { megabytes: sumFileSizes(tool.home, tool.index.files) / 1e6 };
    }),
  );

  const plantedWordsPath = join(plan.history ?? plan.sources.history, PLANTED_WORDS_FILE);
  if (!existsSync(plantedWordsPath)) return;
  const plantedWords: PlantedWord[] = JSON.parse(readFileSync(plantedWordsPath, "utf8"));
  await bench.measureRow("every planted word", () => ({ hark: checkAllPlantedWords(bench, plantedWords) }));
  for (const role of ["assistant", "cmd", "tool"]) {
    const sample = plantedWords.filter((planted) => planted.role === role).slice(0, SAMPLED_WORD_COUNT);
    if (sample.length > 0)
      await bench.measureRow(`a few planted words: ${role}`, () =>
        bench.collectCells(indexers, (tool) => checkEachPlantedWord(bench, tool, sample)),
      );
  }
}
