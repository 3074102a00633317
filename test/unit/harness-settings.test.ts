import { expect, test } from "bun:test";
import { join } from "node:path";
import { getAdapter } from "../../src/adapters/registry.ts";
import { writeTestFile } from "../support/fixture.ts";
import { createTempDirectoryFactory } from "../support/hark.ts";

const createTempDirectory = createTempDirectoryFactory();
const createHome = (env = {}) => ({ directory: createTempDirectory(), env, platform: process.platform });

test.each([
  [{ "kilo.jsonc": '// comment\n{"retention": {"enabled": true, "maxAgeDays": 7},}' }, "kilo.jsonc", 7],
  [{ "config.json": '{"retention": {"enabled": true}}', "kilo.json": "{}" }, "config.json", 30],
  [
    { "kilo.json": '{"retention": {"enabled": true}}', "opencode.json": '{"retention": {"maxAgeDays": 3}}' },
    "kilo.json",
    3,
  ],
  [
    { "kilo.json": '{"retention": {"enabled": true}}', "opencode.jsonc": '{"retention": {"enabled": false}}' },
    "opencode.jsonc",
    Infinity,
  ],
])("Kilo's retention is merged from its configuration files: %j", (files, expectedFile, expectedDays) => {
  const home = createHome();
  for (const [name, text] of Object.entries(files)) writeTestFile(home.directory, `.config/kilo/${name}`, text);
  const { file, getRetentionDays } = getAdapter("kilo").integration.getRetention(home);
  expect(file).toBe(join(home.directory, ".config/kilo", expectedFile));
  expect(getRetentionDays(Bun.JSONC.parse(files[expectedFile]).retention)).toBe(expectedDays);
});

test("CRUSH_GLOBAL_CONFIG is the directory of Crush's MCP configuration", () => {
  const { file } = getAdapter("crush").integration.getMcpConfig(createHome({ CRUSH_GLOBAL_CONFIG: "/etc/custom" }));
  expect(file).toBe(join("/etc/custom", "crush.json"));
});
