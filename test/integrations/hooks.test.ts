import { describe, expect, test } from "bun:test";
import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY_ROOT, renderPluginFiles } from "../../bin/scripts/plugin.ts";
import { createFakeSystem, type FakeSystem, getSkillPath } from "../support/fake-system.ts";
import { BINARY, createTempDirectoryFactory, runHark, runShell, waitForBackgroundExit } from "../support/hark.ts";

const createHome = createTempDirectoryFactory();
const HARNESS_DIRECTORIES = [
  ".claude",
  ".codex",
  ".gemini",
  ".copilot",
  ".cursor",
  ".local/share/opencode",
  ".pi/agent",
];
const SETTINGS_PATH = ".claude/settings.json";
const USER_GROUP = '{ "hooks": [{ "type": "command", "command": "mine" }] }';

const readFiles = (system: FakeSystem) =>
  Object.keys(system.snapshotExternalFiles()).map((path) => [path, system.readFile(path)]);
const listCommands = (system: FakeSystem) =>
  JSON.parse(system.readFile(SETTINGS_PATH)).hooks.SessionStart.flatMap(({ hooks }) =>
    hooks.map(({ command }) => command),
  );
const listStates = async (system: FakeSystem) =>
  JSON.parse((await system.runHark(["--hooks", "status", "--json"])).stdout).hooks.map(({ state }) => state);

test.each([[["--hooks", "off"]], [["--uninstall"]]])(
  "on registers all seven harnesses once, and %j restores them",
  async (args) => {
    const system = createFakeSystem(createHome(), HARNESS_DIRECTORIES);
    system.writeFile(
      ".gemini/settings.json",
      '{\n  // mine\n  "hooks": {\n    "AfterTool": [\n      {} // first\n    ]\n  }\n}\n',
    );
    system.writeFile(".cursor/hooks.json", '{"version":1,"hooks":{}}');
    const originalFiles = readFiles(system);
    expect((await system.runHark(["--hooks", "on"])).stdout).toMatch(/Codex.*trust/);
    expect(await listStates(system)).toEqual(Array(7).fill("on"));
    expect(system.hasFile(".codex/config.toml")).toBe(false);
    const snapshot = system.snapshotExternalFiles();
    await system.runHark(["--hooks", "on"]);
    expect(system.snapshotExternalFiles()).toEqual(snapshot);
    await system.runHark(args);
    expect(readFiles(system)).toEqual(originalFiles);
  },
);

describe("a settings file", () => {
  test.each([
    "{}",
    `{"hooks":{"SessionStart":[${USER_GROUP}],"SessionEnd":[]}}`,
    `\uFEFF{\r\n\t"hooks": {\r\n\t\t"SessionStart": [\r\n\t\t\t${USER_GROUP}\r\n\t\t]\r\n\t},\r\n\t"model": "x"\r\n}\r\n`,
    `{\n  "hooks": {\n    "SessionStart": [${USER_GROUP}],\n    "SessionEnd": []\n  }\n}\n`,
  ])("is byte for byte the same after on and off: %j", async (text) => {
    const system = createFakeSystem(createHome(), [".claude"]);
    system.writeFile(SETTINGS_PATH, text);
    expect((await system.runHark(["--hooks", "on"])).code).toBe(0);
    await system.runHark(["--hooks", "off"]);
    expect(system.readFile(SETTINGS_PATH)).toBe(text);
  });

  test.each(["{", '{"hooks":[]}', '{"hooks":{"SessionEnd":{}}}', '{"hooks":{},"hooks":{}}'])(
    "%s is reported and kept",
    async (text) => {
      const system = createFakeSystem(createHome(), [".claude"]);
      system.writeFile(SETTINGS_PATH, text);
      expect(await system.runHark(["--hooks", "on"])).toMatchObject({
        code: 3,
        stdout: expect.stringContaining(SETTINGS_PATH),
      });
      expect(system.readFile(SETTINGS_PATH)).toBe(text);
    },
  );

  test("keeps a handler that the user added to hark's group", async () => {
    const system = createFakeSystem(createHome(), [".claude"]);
    await system.runHark(["--hooks", "on"]);
    const settings = JSON.parse(system.readFile(SETTINGS_PATH));
    settings.hooks.SessionStart[0].hooks.push({ command: "mine" });
    system.writeFile(SETTINGS_PATH, JSON.stringify(settings));
    await system.runHark(["--hooks", "off"]);
    expect(listCommands(system)).toEqual(["mine"]);
  });
});

test("the command follows the user's, is harmless once hark is removed, and is updated in place", async () => {
  const system = createFakeSystem(createHome(), [".claude"]);
  system.writeFile(SETTINGS_PATH, `{"hooks":{"SessionStart":[${USER_GROUP}]}}`);
  const binary = system.resolvePath("bin/it's hark");
  copyFileSync(BINARY, binary);
  await runHark(system.home, ["--hooks", "on"], { binary });
  rmSync(binary);
  const [userCommand, command] = listCommands(system);
  expect([userCommand, await runShell(system.home, command)]).toEqual(["mine", { code: 0, stdout: "", stderr: "" }]);
  await runHark(system.home, ["anything"]);
  expect(listCommands(system)).toEqual([
    "mine",
    expect.stringMatching(/dist\/hark --hook claude:session-start .*\|\| true$/),
  ]);
});

test("--setup offers hooks, and removes what the plugin supplies", async () => {
  const system = createFakeSystem(createHome(), [".claude"]);
  expect((await system.runHark(["--setup"])).stdout).toContain("hark --hooks on");
  expect(await listStates(system)).toEqual(["off"]);
  await system.runHark(["--hooks", "on"]);
  const settings = JSON.parse(system.readFile(SETTINGS_PATH));
  system.writeFile(SETTINGS_PATH, JSON.stringify({ ...settings, enabledPlugins: { "hark@hark": true } }));
  await system.runHark(["--setup"]);
  await system.runHark(["--hooks", "on"]);
  await waitForBackgroundExit(system.home);
  expect(await listStates(system)).toEqual(["plugin"]);
  expect([getSkillPath(".claude"), ".claude/skills/find/SKILL.md", ".claude.json"].filter(system.hasFile)).toEqual([]);
});

test("the plugin's files are current (`npm run docs` writes them)", async () => {
  for (const [path, text] of Object.entries(renderPluginFiles())) {
    expect(await Bun.file(join(REPOSITORY_ROOT, path)).text()).toBe(text);
  }
});
