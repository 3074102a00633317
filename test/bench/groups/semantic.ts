/** Embedding an indexed history, and the cost of the model for each kind of search. */
import { statSync } from "node:fs";
import { join } from "node:path";
import { type Bench, memoize } from "../bench.ts";
import { type Sample, SINGLE_RUN } from "../interleave.ts";
import { buildCommand, type Tool } from "../tools.ts";
import { measureMcpCalls } from "./mcp.ts";

/** Without a working model or complete vectors a search still succeeds, but it is not the one to be timed. */
const DEGRADED_SEARCH_NOTE = /^note: (?:searched by words only|meaning covers).*/m;

export async function measureSemantic(bench: Bench): Promise<void> {
  const { model } = bench.plan;
  if (!model) return;
  const getModelTool = memoize(() => bench.createHarkVariant("with the model", "copy", { HARK_MODEL: model }));
  const embedHistory = memoize((): Sample => {
    const setup = bench.runCommand(buildCommand(getModelTool(), ["--setup"], { detachedProcesses: "count" }), true);
    const maintenance = bench.runIndexer(getModelTool(), true);
    return { ms: setup.ms + maintenance.ms, peakMb: Math.max(setup.peakMb ?? 0, maintenance.peakMb ?? 0) };
  });
  const listTools = (): Tool[] => {
    embedHistory();
    return [bench.hark, getModelTool()];
  };

  await bench.measureRow("embedding", () => bench.compareTools([bench.hark], () => embedHistory, SINGLE_RUN));
  await bench.measureRow("vectors size", () => {
    embedHistory();
    return { hark: { megabytes: statSync(join(getModelTool().env?.HARK_HOME ?? "", "vectors.sqlite")).size / 1e6 } };
  });
  await bench.measureRow("binary size", () => ({ hark: { megabytes: statSync(bench.hark.program).size / 1e6 } }));
  for (const kind of ["two words", "long question"] as const) {
    const createCase = (tool: Tool) => (isWarmup: boolean) => {
      const sample = bench.runQuery(tool, { query: bench.queries.kinds[kind] }, isWarmup);
      return { ...sample, caveat: sample.caveat ?? sample.output.match(DEGRADED_SEARCH_NOTE)?.[0] };
    };
    await bench.measureRow(`with and without the model: ${kind}`, () =>
      bench.compareTools(listTools(), createCase, bench.preciseLimits),
    );
  }
  await measureMcpCalls(bench, "MCP call with and without the model", listTools, ["long question"]);
}
