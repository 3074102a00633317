/** Checks the import rules of docs/architecture.md: `bun bin/scripts/check-layers.ts`. Prints one line per violation. */
import { readFileSync } from "node:fs";
import { join, posix } from "node:path";

export interface Import {
  /** A path relative to `src`, or a package name. */
  target: string;
  /** `type` imports vanish at run time; `dynamic` ones load on demand. */
  kind: "static" | "dynamic" | "type";
}

/** Imports by file path relative to `src`. */
export type ImportGraph = Map<string, Import[]>;

const LAYERS = [
  ["lib"],
  ["core", "query"],
  ["adapters", "store", "embeddings"],
  ["ingest", "archive", "sessions", "integrations"],
  ["search", "maintenance", "import", "summary"],
  ["semantic", "analysis"],
  ["app"],
  ["render"],
  ["cli", "mcp", "tui", "hooks"],
];
const FRONT_END_LAYER = LAYERS.length - 1;
const HIDDEN_FROM_FRONT_ENDS = ["store", "ingest", "archive"];
const PLAIN_SEARCH_ENTRY_POINTS = ["cli/main.ts", "cli/commands/search.ts"];
const LAZY_ONLY = ["semantic", "embeddings", "analysis", "summary", "import", "mcp", "tui", "hooks", "fflate", "zod"];
/** `Bun.Transpiler.scanImports` omits these, but a type still couples two layers. */
const IMPORT_STATEMENT_WITH_TYPES = /^(?:import|export) (?:type )?(?:\{[^}]*\}|\*(?: as \w+)?) from "([^"]+)"/gm;

const getTopDirectory = (path: string): string => path.split("/")[0] ?? "";
const getLayer = (path: string): number => LAYERS.findIndex((layer) => layer.includes(getTopDirectory(path)));

export function scanImports(file: string, source: string): Import[] {
  const resolveSpecifier = (specifier: string): string =>
    specifier.startsWith(".") ? posix.join(posix.dirname(file), specifier) : specifier;
  const imports = new Bun.Transpiler({ loader: "ts" }).scanImports(source).map(
    ({ path, kind }): Import => ({
      target: resolveSpecifier(path),
      kind: kind === "import-statement" ? "static" : "dynamic",
    }),
  );
  for (const [, specifier = ""] of source.matchAll(IMPORT_STATEMENT_WITH_TYPES)) {
    const target = resolveSpecifier(specifier);
    if (!imports.some((entry) => entry.target === target)) imports.push({ target, kind: "type" });
  }
  return imports;
}

function readImportGraph(sourceDirectory: string): ImportGraph {
  const graph: ImportGraph = new Map();
  for (const path of [...new Bun.Glob("**/*.ts").scanSync(sourceDirectory)].sort()) {
    if (path.endsWith(".d.ts")) continue;
    const file = path.replaceAll("\\", "/");
    graph.set(file, scanImports(file, readFileSync(join(sourceDirectory, path), "utf8")));
  }
  return graph;
}

/** Returns the rule that the import breaks, if any. */
function findBrokenRule(graph: ImportGraph, file: string, { target, kind }: Import): string | undefined {
  const directory = getTopDirectory(file);
  if (directory === "query" && getTopDirectory(target) !== "query") return "query imports nothing";
  if (!graph.has(target) || directory === getTopDirectory(target)) return undefined;
  if (target.startsWith("adapters/harnesses/")) return "only adapters may import a harness";
  if (directory === "cli" && kind === "dynamic" && getLayer(target) === FRONT_END_LAYER) return undefined;
  if (getLayer(target) >= getLayer(file)) return "not a lower layer";
  if (getLayer(file) === FRONT_END_LAYER && HIDDEN_FROM_FRONT_ENDS.includes(getTopDirectory(target))) {
    return "front ends go through app";
  }
  if (["archive", "integrations"].includes(directory) && getTopDirectory(target) === "store") {
    return "it must work without the index";
  }
  return undefined;
}

function findLayerViolations(graph: ImportGraph): string[] {
  const violations: string[] = [];
  for (const [file, imports] of graph) {
    if (getLayer(file) < 0) violations.push(`${file} is in no layer`);
    for (const entry of imports) {
      const rule = findBrokenRule(graph, file, entry);
      if (rule) violations.push(`${file} imports ${entry.target}: ${rule}`);
    }
  }
  return violations;
}

/** Follows run-time imports only: two files of one directory may refer to each other's types. */
function findCycles(graph: ImportGraph): string[] {
  const cycles: string[] = [];
  const visited = new Set<string>();
  const visitFile = (file: string, ancestors: string[]): void => {
    if (ancestors.includes(file)) {
      cycles.push(`cycle: ${[...ancestors.slice(ancestors.indexOf(file)), file].join(" -> ")}`);
    }
    if (visited.has(file)) return;
    visited.add(file);
    for (const { target, kind } of graph.get(file) ?? []) {
      if (kind !== "type") visitFile(target, [...ancestors, file]);
    }
  };
  for (const file of graph.keys()) visitFile(file, []);
  return cycles;
}

function findEagerImports(graph: ImportGraph): string[] {
  const violations: string[] = [];
  // A Set also iterates over the entries that are added during the loop.
  const reachable = new Set(PLAIN_SEARCH_ENTRY_POINTS);
  for (const file of reachable) {
    for (const { target, kind } of graph.get(file) ?? []) {
      if (kind !== "static") continue;
      if (LAZY_ONLY.includes(getTopDirectory(target))) violations.push(`${file} loads ${target} in a plain search`);
      else reachable.add(target);
    }
  }
  return violations;
}

export function findViolations(graph: ImportGraph): string[] {
  return [...new Set([...findLayerViolations(graph), ...findCycles(graph), ...findEagerImports(graph)])];
}

if (import.meta.main) {
  const graph = readImportGraph(join(import.meta.dir, "..", "..", "src"));
  const missing = PLAIN_SEARCH_ENTRY_POINTS.filter((file) => !graph.has(file));
  const violations = [...missing.map((file) => `entry point ${file} does not exist`), ...findViolations(graph)];
  for (const violation of violations) console.log(violation);
  process.exitCode = violations.length > 0 ? 1 : 0;
}
