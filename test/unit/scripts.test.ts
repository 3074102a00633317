import { expect, test } from "bun:test";
import { isHarkScript } from "../../src/adapters/formats/scripts.ts";

test.each([
  ['tools.hark.search({ query: "x" })', true],
  ['tools["hark"]["recap"]({ ref })', true],
  ["await tools.mcp__hark__open(args)", true],
  ['tools.bash({ command: "cd app && hark retry" })', true],
  ['tools.bash({ command: "ls hark" })', false],
  ['tools.read({ path: "hark/README.md" })', false],
  ["tools.shark.search({})", false],
  ["tools.harken.search({})", false],
])("isHarkScript(%s) is %p", (code, expected) => {
  expect(isHarkScript({ code })).toBe(expected);
});
