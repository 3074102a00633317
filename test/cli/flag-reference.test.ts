import { expect, test } from "bun:test";
import { REFERENCE_PATH, renderFlagReference } from "../../bin/scripts/flag-reference.ts";

test("docs/flags.md is current (`npm run docs` writes it)", async () => {
  expect(await Bun.file(REFERENCE_PATH).text()).toBe(renderFlagReference());
});
