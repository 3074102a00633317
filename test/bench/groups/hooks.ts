/** Each hook event, against `--version` or a two-word search. */
import type { SessionView } from "../../../src/sessions/result.ts";
import type { Bench } from "../bench.ts";
import type { BenchmarkCase } from "../interleave.ts";
import { runInterleaved } from "../interleave.ts";
import { buildCommand } from "../tools.ts";

const FAILED_OUTPUT = "Exit code 1\nsrc/main.ts:12:5: error: cannot read the file because the connection was closed";

export async function measureHooks(bench: Bench): Promise<void> {
  const { hark, queries } = bench;
  bench.ensureIndex(hark);
  const { sessions } = JSON.parse(bench.runCommand(buildCommand(hark, ["--sessions", "--json", "--wait"])).output);
  const { id, project } = sessions.find(({ harness, parent }: SessionView) => harness === "claude" && !parent);
  const versionCase: BenchmarkCase = (isWarmup) => bench.runCommand(buildCommand(hark, ["--version"]), isWarmup);
  const searchCase = bench.createQueryCase(hark, { query: queries.kinds["two words"] });
  const toolInput = { tool_input: { command: "npm run build" } };
  const rows: [name: string, target: string, input: object][] = [
    ["tool-result, success", "codex:tool-result", { ...toolInput, tool_response: "compiled 12 modules\n".repeat(100) }],
    ["tool-result, failure", "claude:tool-result", { ...toolInput, error: FAILED_OUTPUT }],
    ["session-start", "claude:session-start", { source: "startup" }],
    ["session-start, compaction", "claude:session-start", { source: "compact" }],
    ["session-end", "claude:session-end", {}],
  ];
  for (const [name, target, input] of rows) {
    const stdin = JSON.stringify({ session_id: id, cwd: project, ...input });
    const hookCase: BenchmarkCase = (isWarmup) =>
      bench.runCommand(buildCommand(hark, ["--hook", target], { stdin, detachedProcesses: "wait" }), isWarmup);
    const reference = name.endsWith("success") ? { "--version": versionCase } : { "two words": searchCase };
    await bench.measureRow(name, () => runInterleaved({ ...reference, hook: hookCase }, bench.preciseLimits));
  }
}
