import { expect, test } from "bun:test";
import { findViolations, scanImports } from "../../bin/scripts/check-layers.ts";

function checkSources(sources: Record<string, string>) {
  return findViolations(new Map(Object.entries(sources).map(([file, source]) => [file, scanImports(file, source)])));
}

test("an import from a lower layer is allowed", () => {
  expect(checkSources({ "app/a.ts": 'import { b } from "../store/b.ts"; b();', "store/b.ts": "" })).toEqual([]);
});

test.each([
  ["static", 'import { a } from "../app/a.ts"; a();'],
  ["dynamic", 'await import("../app/a.ts");'],
  ["type-only", 'import type { A } from "../app/a.ts";'],
])("a %s upward import is a violation", (_, source) => {
  expect(checkSources({ "store/b.ts": source, "app/a.ts": "" })).toEqual([
    "store/b.ts imports app/a.ts: not a lower layer",
  ]);
});

test("a cycle is a violation", () => {
  expect(checkSources({ "lib/a.ts": 'import "./b.ts";', "lib/b.ts": 'import "./a.ts";' })).toEqual([
    "cycle: lib/a.ts -> lib/b.ts -> lib/a.ts",
  ]);
});

test.each(["fflate", "zod", "../semantic/a.ts"])("a plain search may load %s only dynamically", (specifier) => {
  const sources = { "cli/main.ts": 'import "../app/a.ts";', "semantic/a.ts": "" };
  expect(checkSources({ ...sources, "app/a.ts": `await import("${specifier}");` })).toEqual([]);
  expect(checkSources({ ...sources, "app/a.ts": `import "${specifier}";` })).toEqual([
    expect.stringContaining("in a plain search"),
  ]);
});

test("a front end may start another, but may not import the store", () => {
  const sources = {
    "cli/a.ts": 'await import("../mcp/b.ts");',
    "mcp/b.ts": 'import "../store/c.ts";',
    "store/c.ts": "",
  };
  expect(checkSources(sources)).toEqual(["mcp/b.ts imports store/c.ts: front ends go through app"]);
});
