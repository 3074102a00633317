import { expect, test } from "bun:test";
import { HARNESS_REFERENCE_PATH, updateHarnessReference } from "../../bin/scripts/harness-reference.ts";
import { ADAPTERS } from "../../src/adapters/registry.ts";

test("the tables of docs/harnesses.md are current (`npm run docs` writes them)", async () => {
  const page = await Bun.file(HARNESS_REFERENCE_PATH).text();
  expect(page).toBe(updateHarnessReference(page));
  for (const { name } of ADAPTERS) expect(page).toContain(`| \`--${name}\` |`);
});
