import { expect, test } from "bun:test";
import { normalizeCommand } from "../../src/core/command-hash.ts";
import { ADDED_LINE_BIT, hashEditLines, hashLines } from "../../src/core/line-hashes.ts";

test("line hashes ignore white space, line endings and blank lines", () => {
  expect(hashLines("if (a) {\r\n\r\n\tb( c );\r\n}")).toEqual(hashLines("if(a){\n  b(c);\n}\n"));
});

test("lines that differ in one character have different hashes", () => {
  const lines = Array.from({ length: 2000 }, (_, index) => `x = ${index}`);
  expect(new Set(hashLines(lines.join("\n"))).size).toBe(lines.length);
});

test("only the lines that the old text lacks are marked as added", () => {
  const hashes = hashEditLines("a\nb", "  a\nc\nb");
  expect(hashes.map((hash) => hash & ADDED_LINE_BIT)).toEqual([0, 1, 0]);
});

test.each([
  ["bun   test\t-t x 2>&1", "bun test -t x"],
  ["cd /work/app && bun test", "bun test"],
  ['cd "/work/app/"; bun test', "bun test"],
  ["cd /work/other && bun test", "cd /work/other && bun test"],
  ["bun test 2>&1 | tail -5", "bun test | tail -5"],
])("the command %j is normalized to %j", (command, expected) => {
  expect(normalizeCommand(command, "/work/app")).toBe(expected);
});
