/** State shared by the row groups: the tools and their homes, the queries, and the ways to time a command. */
import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getErrorMessage } from "../../src/lib/errors.ts";
import { type Command, type CommandResult, executeCommand, waitForDescendants } from "./execute.ts";
import { type BenchmarkCase, type RunLimits, runInterleaved, type Sample } from "./interleave.ts";
import type { GroupName } from "./options.ts";
import type { Plan } from "./prepare.ts";
import type { Queries } from "./queries.ts";
import type { Cell, Cells, Results } from "./results.ts";
import {
  buildCommand,
  buildQueryCommand,
  createVariant,
  type QuerySpec,
  TOOL_DEFINITIONS,
  type Tool,
  type ToolName,
} from "./tools.ts";
import { globFiles, isSessionFile, linkTranscripts, type TranscriptFile } from "./transcripts.ts";

const APPENDED_SESSION_COUNT = 20;
/** Resolving a 1 ms difference between two hark configurations needs more samples than comparing with a peer. */
const PRECISE_RUN_FACTOR = 6;

/** hark comes first. */
export type Tools = [Tool, ...Tool[]];

export class Bench {
  group: GroupName = "index";
  /** All installed tools, on the main history. */
  readonly tools: Tools;
  readonly hark: Tool;
  /** The only transcripts of the main history that may be appended to. */
  readonly appendableFiles: { oldest: TranscriptFile[]; newest: TranscriptFile[] };
  private readonly indexedTools = new Set<Tool>();
  private readonly runningDaemons = new Set<Tool>();

  constructor(
    readonly plan: Plan,
    readonly files: TranscriptFile[],
    readonly queries: Queries,
    readonly results: Results,
  ) {
    const sessions = files.filter(isSessionFile);
    this.appendableFiles = { oldest: sessions.slice(0, 1), newest: sessions.slice(-APPENDED_SESSION_COUNT) };
    this.tools = this.createTools("main", ["compared", ...plan.peers, "baseline"]);
    [this.hark] = this.tools;
    const homes = new Set(this.tools.map(({ home }) => home));
    linkTranscripts(plan.sources.history, [...homes], Object.values(this.appendableFiles).flat());
  }

  /** hark and the named tools, each with an empty HOME. Those that write nothing share hark's. */
  createTools(directory: string, names: ToolName[] = []): Tools {
    const createTool = (name: ToolName): Tool => {
      const home = join(this.plan.tempDirectory, directory, TOOL_DEFINITIONS[name].index ? name : "hark");
      mkdirSync(home, { recursive: true });
      return { ...TOOL_DEFINITIONS[name], name, program: this.plan.programs[name] ?? "", home };
    };
    return [createTool("hark"), ...names.filter((name) => this.plan.programs[name]).map(createTool)];
  }

  /** Measures a row unless it is filtered out. The results are saved each time, so that a long run can be interrupted. */
  async measureRow(name: string, measure: () => Cells | Promise<Cells>): Promise<void> {
    if (!new RegExp(this.plan.rows).test(name)) return;
    const start = performance.now();
    let cells: Cells;
    try {
      cells = await measure();
    } catch (error) {
      cells = { hark: { failure: getErrorMessage(error) } };
    }
    this.results.rows.push({ group: this.group, name, cells });
    writeFileSync(this.plan.json, JSON.stringify(this.results, null, 1));
    console.error(`${this.group}: ${name} (${((performance.now() - start) / 1000).toFixed(1)} s)`);
  }

  runCommand(command: Command, measureMemory = false): CommandResult {
    return executeCommand(this.plan, command, measureMemory);
  }

  compareTools(
    tools: Tool[],
    createCase: (tool: Tool) => BenchmarkCase | undefined,
    limits: RunLimits = this.plan,
  ): Promise<Cells> {
    return runInterleaved(Object.fromEntries(tools.map((tool) => [tool.name, createCase(tool)])), limits);
  }

  /** Collects one untimed cell from each tool that supports it. */
  collectCells(tools: Tool[], getCell: (tool: Tool) => Cell | undefined): Cells {
    const cells: Cells = {};
    for (const tool of tools) {
      try {
        const cell = getCell(tool);
        if (cell) cells[tool.name] = cell;
      } catch (error) {
        cells[tool.name] = { failure: getErrorMessage(error) };
      }
    }
    return cells;
  }

  /** Indexes to completion, including the work of any detached process. */
  runIndexer(tool: Tool, measureMemory = false): CommandResult {
    const detachedProcesses = tool.detachedProcesses && "count";
    const result = this.runCommand(
      buildCommand(tool, tool.index?.args ?? [], { env: tool.index?.env, detachedProcesses }),
      measureMemory,
    );
    this.indexedTools.add(tool);
    return result;
  }

  dropIndex(tool: Tool): void {
    this.indexedTools.delete(tool);
    for (const path of tool.index ? globFiles(tool.home, tool.index.files) : []) rmSync(join(tool.home, path));
  }

  createIndexingCase(tool: Tool): BenchmarkCase | undefined {
    if (!tool.index) return undefined;
    return (isWarmup) => {
      this.dropIndex(tool);
      return this.runIndexer(tool, isWarmup);
    };
  }

  ensureIndex(tool: Tool): void {
    if (tool.name === "baseline") this.ensureIndex(this.hark);
    else if (tool.index && !this.indexedTools.has(tool)) this.runIndexer(tool);
  }

  /** Builds the tool's index and starts its daemon, unless an earlier row did. */
  prepareTool(tool: Tool): void {
    this.ensureIndex(tool);
    if (!tool.daemon || this.runningDaemons.has(tool)) return;
    this.runningDaemons.add(tool);
    this.runCommand(buildCommand(tool, tool.daemon.start));
  }

  /** A daemon that watches the transcripts would take a core from whatever is timed next. */
  stopDaemons(): void {
    this.collectCells(
      [...this.runningDaemons],
      (tool) => void this.runCommand(buildCommand(tool, tool.daemon?.stop ?? [])),
    );
    for (const tool of this.runningDaemons) waitForDescendants(tool.program, true);
    this.runningDaemons.clear();
  }

  /** Runs one query. A result with no hits gets a caveat, except for the "no match" query. */
  runQuery(tool: Tool, spec: QuerySpec, measureMemory = false, overrides?: Partial<Command>): CommandResult & Sample {
    const command = buildQueryCommand(tool, spec);
    if (!command) throw new Error(`${tool.name} does not support ${JSON.stringify(spec)}`);
    const result = this.runCommand({ ...command, ...overrides }, measureMemory);
    const hasNoHits = tool.noHitsPattern.test(result.output) && spec.query !== this.queries.kinds["no match"];
    return { ...result, caveat: hasNoHits ? "no hits" : undefined };
  }

  createQueryCase(tool: Tool, spec: QuerySpec): BenchmarkCase | undefined {
    if (!tool.buildRequest(spec, tool.home)) return undefined;
    return (isWarmup) => {
      this.prepareTool(tool);
      return this.runQuery(tool, spec, isWarmup);
    };
  }

  compareQuery(tools: Tool[], spec: QuerySpec, limits?: RunLimits): Promise<Cells> {
    return this.compareTools(tools, (tool) => this.createQueryCase(tool, spec), limits);
  }

  /** Compares hark with itself in another state. */
  comparePrecisely(tools: Tool[], spec: QuerySpec = { query: this.queries.kinds["two words"] }): Promise<Cells> {
    return this.compareQuery(tools, spec, this.preciseLimits);
  }

  get preciseLimits(): RunLimits {
    return { runs: this.plan.runs * PRECISE_RUN_FACTOR, seconds: this.plan.seconds * PRECISE_RUN_FACTOR };
  }

  /** Returns hark on the main history with a separate HARK_HOME, which is empty or a copy of the default one. */
  createHarkVariant(name: string, initialState: "empty" | "copy", env: Record<string, string> = {}): Tool {
    const directory = join(this.plan.tempDirectory, name.replaceAll(" ", "-"));
    if (initialState === "copy") {
      this.ensureIndex(this.hark);
      cpSync(join(this.hark.home, ".hark"), directory, { recursive: true });
    }
    return createVariant(this.hark, name, { HARK_HOME: directory, ...env });
  }
}

/** Defers a costly setup until a selected row needs it. */
export function memoize<Value>(create: () => Value): () => Value {
  let cache: [Value] | undefined;
  return () => {
    cache ??= [create()];
    return cache[0];
  };
}
