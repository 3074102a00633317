/** The picker beside fast-resume's, on the same pseudo-terminal and emulator. A time ends when its output arrives. */
import { writeClaudeSession } from "../../support/claude.ts";
import { KEY, TerminalSession } from "../../support/terminal.ts";
import { type Bench, memoize } from "../bench.ts";
import { listProcessIds, readPeakMb, waitForDescendants } from "../execute.ts";
import type { Sample } from "../interleave.ts";
import type { QueryKind } from "../queries.ts";
import { type Cell, type Cells, getMedian } from "../results.ts";
import { buildCommand, type Tool } from "../tools.ts";

const SCREEN_SIZE = { columns: 160, rows: 40 };
/** Both programs mark the selected session's row. */
const SELECTED_ROW = /^│?▸/m;
/** The first line below the query and the status, which change before the results do. */
const FIRST_RESULT_LINE: Record<string, number> = { hark: 2, compared: 2, "fast-resume": 6 };
const TYPED_KINDS: QueryKind[] = ["rare word", "two words", "common word", "phrase", "long question"];
/** The results are final once they have not changed for this long. */
const QUIET_MS = 300;
/** A key that changes no result within this time, such as a space, is not counted. */
const NO_CHANGE_MS = 1500;
const READER_TURN_COUNTS = { "short session": 30, "30,000 turns": 30_000 };

/** Runs `measure` on a new picker, and adds the sum of the peak memory of its processes. */
async function withPicker<Result>(
  tool: Tool,
  args: string[],
  measure: (terminal: TerminalSession) => Promise<Result>,
): Promise<Result & { peakMb: number }> {
  const { argv, env, cwd } = buildCommand(tool, args);
  const terminal = new TerminalSession(argv, { env, cwd, ...SCREEN_SIZE });
  try {
    const result = await measure(terminal);
    return { ...result, peakMb: listProcessIds(tool.program).reduce((sum, pid) => sum + readPeakMb(pid), 0) };
  } finally {
    await terminal.close();
    waitForDescendants(tool.program);
  }
}

/** Returns when the results last changed, or undefined if they did not. */
async function waitForFinalResults(terminal: TerminalSession, tool: Tool): Promise<number | undefined> {
  const readResults = (): string => terminal.lines.slice(FIRST_RESULT_LINE[tool.name]).join("\n");
  let changeTime: number | undefined;
  for (;;) {
    const previousResults = readResults();
    const change = terminal.waitForScreen(
      () => readResults() !== previousResults,
      changeTime ? QUIET_MS : NO_CHANGE_MS,
    );
    const [{ status }] = await Promise.allSettled([change]);
    if (status === "rejected") return changeTime;
    changeTime = terminal.lastOutputTime;
  }
}

function measureFirstFrame(tool: Tool): Promise<Sample> {
  return withPicker(tool, [], async (terminal) => {
    await terminal.waitForScreen(SELECTED_ROW);
    return { ms: terminal.lastOutputTime - terminal.startTime };
  });
}

/** Types each query one key at a time, after the start-up refresh has ended. */
function measureKeystrokes(bench: Bench, tool: Tool): Promise<{ samples: number[]; peakMb: number }> {
  return withPicker(tool, [], async (terminal) => {
    await terminal.waitForScreen(SELECTED_ROW);
    await Bun.sleep(NO_CHANGE_MS);
    const samples: number[] = [];
    for (const query of TYPED_KINDS.map((kind) => bench.queries.kinds[kind])) {
      for (const key of query) {
        const keyTime = performance.now();
        terminal.sendKeys(key);
        const changeTime = await waitForFinalResults(terminal, tool);
        if (changeTime) samples.push(changeTime - keyTime);
      }
      terminal.sendKeys(KEY.backspace.repeat(query.length));
      await waitForFinalResults(terminal, tool);
    }
    return { samples };
  });
}

/** Returns hark in a HOME whose one session has `turnCount` turns, with one hit at two thirds of them. */
function createReaderTool(bench: Bench, name: string, turnCount: number): Tool {
  const [tool] = bench.createTools(`reader-${turnCount}`);
  const { sentences } = bench.queries;
  const steps = Array.from({ length: turnCount }, (_, index) => {
    const text = `${index === (2 * turnCount) / 3 ? "zxneedle " : ""}${sentences[(index % 10) % sentences.length]}`;
    return index % 2 === 0 ? { user: text } : { assistant: text };
  });
  writeClaudeSession(tool.home, { steps });
  bench.ensureIndex(tool);
  return { ...tool, name };
}

function measureReaderOpening(tool: Tool): Promise<Sample> {
  return withPicker(tool, ["-i", "zxneedle"], async (terminal) => {
    await terminal.waitForScreen(/#\d+ user zxneedle/);
    await Bun.sleep(QUIET_MS);
    const keyTime = performance.now();
    terminal.sendKeys(KEY.right);
    await terminal.waitForScreen(/^▎ +zxneedle/m);
    return { ms: terminal.lastOutputTime - keyTime };
  });
}

function getPercentile(values: number[], fraction: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(fraction * values.length) - 1] ?? NaN;
}

export async function measurePicker(bench: Bench): Promise<void> {
  const listTools = memoize(() => {
    const tools = bench.tools.filter(({ name }) => name in FIRST_RESULT_LINE);
    for (const tool of tools) bench.prepareTool(tool);
    return tools;
  });
  await bench.measureRow("picker: first frame with sessions", () =>
    bench.compareTools(listTools(), (tool) => () => measureFirstFrame(tool)),
  );

  const getKeystrokeCells = memoize(async () => {
    const cells: [string, Cell][] = [];
    for (const tool of listTools()) cells.push([tool.name, await measureKeystrokes(bench, tool)]);
    return cells;
  });
  const summarizeKeystrokes = async (getStatistic: (samples: number[]) => number): Promise<Cells> =>
    Object.fromEntries(
      (await getKeystrokeCells()).map(([name, cell]) => [name, { ...cell, ms: getStatistic(cell.samples ?? []) }]),
    );
  await bench.measureRow("picker: key to results, median", () => summarizeKeystrokes(getMedian));
  await bench.measureRow("picker: key to results, 95th percentile", () =>
    summarizeKeystrokes((samples) => getPercentile(samples, 0.95)),
  );

  await bench.measureRow("reader: open at a hit", () => {
    const tools = Object.entries(READER_TURN_COUNTS).map(([name, turnCount]) =>
      createReaderTool(bench, name, turnCount),
    );
    return bench.compareTools(tools, (tool) => () => measureReaderOpening(tool));
  });
}
