import { describe, expect, test } from "bun:test";
import { constants, copyFileSync, mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { createFakeSystem, type FakeSystem, getSkillPath, JOB_FILE } from "../support/fake-system.ts";
import { BINARY, buildTestEnv, createTempDirectoryFactory } from "../support/hark.ts";

const createHome = createTempDirectoryFactory();
const FIND_COMMAND_PATH = ".claude/skills/find/SKILL.md";
const CURSOR_CONFIG = '{\r\n\t"mcpServers": {\r\n\t\t"other": { "command": "x" }\r\n\t}\r\n}\r\n';

/** `codex mcp add hark -- PROGRAM --mcp` and `codex mcp remove hark`. */
const FAKE_CODEX_SCRIPT = `if [ "$2" = add ]; then printf '[mcp_servers.hark]\\ncommand = "%s"\\nargs = ["%s"]\\n' "$5" "$6"; fi > "$HOME/.codex/config.toml"`;

function createSystemWithHarnesses() {
  const system = createFakeSystem(createHome(), [".claude", ".codex", ".gemini", ".continue", ".local/share/opencode"]);
  system.installFakeProgram("codex", FAKE_CODEX_SCRIPT);
  system.writeFile(".cursor/mcp.json", CURSOR_CONFIG);
  return system;
}

async function runSteps(system: FakeSystem, args: string[], env = {}) {
  const { stdout, code } = await system.runHark([...args, "--json"], env);
  expect(code).toBe(0);
  return JSON.parse(stdout).steps as { subject: string; outcome: string; text: string }[];
}

const readServerEntry = (system: FakeSystem, path: string) => JSON.parse(system.readFile(path)).mcpServers.hark;

test("--setup runs every step, and a second run changes nothing", async () => {
  const system = createSystemWithHarnesses();
  const { code, stdout } = await system.runHark(["--setup"]);
  expect(code).toBe(0);
  for (const subject of ["retention", "skill card", "/find", "daily job", "MCP", "index"])
    expect(stdout).toContain(`+ ${subject} `);
  expect(stdout).toMatch(/^! semantic +.*HF_HUB_OFFLINE/m);
  expect(stdout).toContain(`in Continue, add a stdio server that runs: ${BINARY} --mcp`);
  expect(system.readFile(FIND_COMMAND_PATH)).toContain("$ARGUMENTS");
  expect(system.listProgramCalls()).toContain(`codex mcp add hark -- ${BINARY} --mcp`);
  expect(readServerEntry(system, ".claude.json")).toEqual({ type: "stdio", command: BINARY, args: ["--mcp"] });
  expect(readServerEntry(system, ".gemini/settings.json")).toEqual({ command: BINARY, args: ["--mcp"] });
  expect(JSON.parse(system.readFile(".config/opencode/opencode.json")).mcp.hark.command).toEqual([BINARY, "--mcp"]);

  const initialSnapshot = system.snapshotExternalFiles();
  const secondSteps = await runSteps(system, ["--setup"]);
  expect(secondSteps.filter(({ outcome, subject }) => outcome === "changed" && subject !== "index")).toEqual([]);
  expect((await system.runHark(["anything"])).stderr).toBe("");
  expect(system.snapshotExternalFiles()).toEqual(initialSnapshot);
});

test("--uninstall reverts all but retention and the data, and only --setup installs anything again", async () => {
  const system = createSystemWithHarnesses();
  await system.runHark(["--setup"]);
  system.writeFile(getSkillPath(".gemini"), "my own notes");
  const { code, stdout } = await system.runHark(["--uninstall"]);
  expect(code).toBe(0);
  for (const keptItem of ["~/.hark", "the setting in ~/.claude/settings.json", "~/.gemini/skills"])
    expect(stdout).toContain(`left ${keptItem}`);
  expect(Object.entries(system.snapshotExternalFiles()).filter(([, text]) => text.includes("hark"))).toEqual([]);
  expect([system.isJobLoaded(), system.readFile(".cursor/mcp.json"), system.readFile(getSkillPath(".gemini"))]).toEqual(
    [false, CURSOR_CONFIG, "my own notes"],
  );
  expect(system.readFile(".claude/settings.json")).toContain("36500");

  system.writeFile(".qwen/settings.json", "{}");
  const initialSnapshot = system.snapshotExternalFiles();
  expect((await system.runHark(["anything"])).stderr).toBe("");
  expect(system.snapshotExternalFiles()).toEqual(initialSnapshot);
  await system.runHark(["--setup"]);
  expect([FIND_COMMAND_PATH, JOB_FILE, getSkillPath(".claude")].every(system.hasFile)).toBe(true);
});

test.each([FIND_COMMAND_PATH, ".claude/commands/find.md"])(
  "the user's %s is neither replaced nor overridden",
  async (path) => {
    const system = createFakeSystem(createHome(), []);
    system.writeFile(path, "user content");
    expect(await runSteps(system, ["--setup"])).toContainEqual(
      expect.objectContaining({ subject: "/find", outcome: "skipped" }),
    );
    await system.runHark(["--uninstall"]);
    expect(Object.keys(system.snapshotExternalFiles()).filter((file) => file.includes("find"))).toEqual([path]);
    expect(system.readFile(path)).toBe("user content");
  },
);

test("each MCP error is one line, and no file is modified", async () => {
  const system = createFakeSystem(createHome(), [".claude", ".codex"]);
  system.installFakeProgram("claude", "echo not logged in >&2; exit 1");
  const files = { ".factory/mcp.json": "// mine\n{}", ".cursor/mcp.json": '{"mcpServers":{"hark":{"url":"x"}}}' };
  for (const [path, text] of Object.entries(files)) system.writeFile(path, text);
  const messages = (await runSteps(system, ["--setup"]))
    .filter(({ subject }) => subject === "MCP")
    .map(({ text }) => text);
  expect(messages).toEqual(
    ["not logged in", "codex is not on the PATH", "another server named hark", "is not plain JSON"].map((text) =>
      expect.stringContaining(text),
    ),
  );
  expect(system.listProgramCalls()).toContain(`claude mcp add -s user hark -- ${BINARY} --mcp`);
  await system.runHark(["--uninstall"]);
  for (const [path, text] of Object.entries(files)) expect(system.readFile(path)).toBe(text);
});

test("the server is started with a HARK_HOME that is not the default", async () => {
  const system = createFakeSystem(createHome(), [".cursor"]);
  await system.runHark(["--setup"], { HARK_HOME: "~/.hark/a b" });
  const args = [`HARK_HOME=${system.resolvePath(".hark/a b")}`, BINARY, "--mcp"];
  expect(readServerEntry(system, ".cursor/mcp.json")).toEqual({ command: "/usr/bin/env", args });
});

test("the job, skills and MCP entries survive a Homebrew upgrade, and are updated when the binary moves", () => {
  const system = createSystemWithHarnesses();
  const runBinary = (binary: string, ...args: string[]) =>
    Bun.spawnSync([system.resolvePath(binary), ...args], {
      env: buildTestEnv(system.home, system.autoSetupEnv),
      cwd: system.home,
    }).stderr.toString();
  const generatedFiles = [
    JOB_FILE,
    getSkillPath(".claude"),
    FIND_COMMAND_PATH,
    ".claude.json",
    ".codex/config.toml",
    ".cursor/mcp.json",
  ];
  const listFilesWithPath = (binary: string) =>
    generatedFiles.filter((path) => system.readFile(path).includes(system.resolvePath(binary)));
  const getKegPath = (version: string) => system.resolvePath(`bin/Cellar/hark/${version}`);

  for (const directory of [`${getKegPath("1")}/bin`, system.resolvePath("bin/opt")])
    mkdirSync(directory, { recursive: true });
  copyFileSync(BINARY, `${getKegPath("1")}/bin/hark`, constants.COPYFILE_FICLONE);
  symlinkSync(getKegPath("1"), system.resolvePath("bin/opt/hark"));
  runBinary("bin/Cellar/hark/1/bin/hark", "--setup");
  expect(listFilesWithPath("bin/opt/hark/bin/hark")).toEqual(generatedFiles);

  renameSync(getKegPath("1"), getKegPath("2"));
  rmSync(system.resolvePath("bin/opt/hark"));
  symlinkSync(getKegPath("2"), system.resolvePath("bin/opt/hark"));
  expect(runBinary("bin/Cellar/hark/2/bin/hark", "anything")).toBe("");

  renameSync(`${getKegPath("2")}/bin/hark`, system.resolvePath("bin/moved"));
  rmSync(dirname(getKegPath("2")), { recursive: true });
  expect(runBinary("bin/moved", "anything")).toContain("pointed the daily job at ~/bin/moved");
  expect([listFilesWithPath("bin/moved"), listFilesWithPath("bin/opt")]).toEqual([generatedFiles, []]);
  expect(system.isJobLoaded()).toBe(true);
});

test("/find is removed once it would override a command that the user has added", async () => {
  const system = createFakeSystem(createHome(), [".claude"]);
  await system.runHark(["--setup"]);
  system.writeFile(".claude/commands/find.md", "user content");
  expect((await system.runHark(["anything"], { HARK_NO_DAILY: "1" })).stderr).toContain("overrode ~/.claude/commands");
  expect(system.hasFile(FIND_COMMAND_PATH)).toBe(false);
});

test("--uninstall deletes the MCP files that --setup created, and no others", async () => {
  const system = createFakeSystem(createHome(), [".claude", ".factory", ".local/share/opencode"]);
  system.writeFile(".cursor/mcp.json", "{}\n");
  await system.runHark(["--setup"], { HARK_NO_RETENTION_FIX: "1" });
  const withUserServer = JSON.parse(system.readFile(".factory/mcp.json"));
  withUserServer.mcpServers.other = { command: "x" };
  system.writeFile(".factory/mcp.json", JSON.stringify(withUserServer));
  expect([".claude.json", ".config/opencode/opencode.json"].every(system.hasFile)).toBe(true);
  await system.runHark(["--uninstall"]);
  expect(Object.keys(system.snapshotExternalFiles())).toEqual([".cursor/mcp.json", ".factory/mcp.json"]);
  expect(system.readFile(".cursor/mcp.json")).toBe("{}\n");
  expect(JSON.parse(system.readFile(".factory/mcp.json"))).toEqual({ mcpServers: { other: { command: "x" } } });
});

test.each([
  [".gemini", ".gemini/settings.json", "mcpServers"],
  [".qwen", ".qwen/settings.json", "mcpServers"],
  [".local/share/opencode", ".config/opencode/opencode.jsonc", "mcp"],
  [".local/share/kilo", ".config/kilo/kilo.jsonc", "mcp"],
  [".local/share/amp", ".config/amp/settings.jsonc", "amp.mcpServers"],
])("with %s installed, the entry is added to a commented %s and removed again", async (directory, path, key) => {
  const system = createFakeSystem(createHome(), [directory]);
  const content = '// my settings\n{\n  "denied": ["git push*"] // never\n}\n';
  const env = { HARK_NO_RETENTION_FIX: "1", HARK_NO_SKILLS: "1", HARK_NO_DAILY: "1" };
  system.writeFile(path, content);
  await system.runHark(["--setup"], env);
  expect(Object.keys(system.snapshotExternalFiles())).toEqual([path]);
  expect(Bun.JSONC.parse(system.readFile(path))).toEqual({
    denied: ["git push*"],
    [key]: { hark: expect.any(Object) },
  });
  await system.runHark(["--uninstall"], env);
  expect(system.readFile(path)).toBe(content);
});

describe("Amp ignores settings.jsonc while settings.json exists", () => {
  const [JSON_PATH, JSONC_PATH] = [".config/amp/settings.json", ".config/amp/settings.jsonc"];
  const USER_SETTINGS = '{\n  // no pushes\n  "amp.permissions": []\n}\n';
  const HARK_SERVERS = { "amp.mcpServers": { hark: { command: BINARY, args: ["--mcp"] } } };

  function createShadowedSystem(jsonSettings: object) {
    const system = createFakeSystem(createHome(), [".local/share/amp"]);
    system.writeFile(JSONC_PATH, USER_SETTINGS);
    system.writeFile(JSON_PATH, JSON.stringify(jsonSettings, null, 2));
    return system;
  }

  test.each(["anything", "--setup"])("hark %s moves its entry out of a file that has nothing else", async (arg) => {
    const system = createShadowedSystem(HARK_SERVERS);
    const { stdout, stderr } = await system.runHark([arg]);
    expect(stdout + stderr).toContain(`made Amp ignore ~/${JSONC_PATH}`);
    expect(system.hasFile(JSON_PATH)).toBe(false);
    expect(system.readFile(JSONC_PATH)).toContain("// no pushes");
    expect(Bun.JSONC.parse(system.readFile(JSONC_PATH))).toEqual({ "amp.permissions": [], ...HARK_SERVERS });
  });

  test.each([
    ["anything", {}],
    ["--uninstall", {}],
    ["--uninstall", HARK_SERVERS],
  ])("hark %s deletes a settings.json with %j, and registers nothing", async (arg, jsonSettings) => {
    const system = createShadowedSystem(jsonSettings);
    await system.runHark([arg]);
    expect([system.hasFile(JSON_PATH), system.readFile(JSONC_PATH)]).toEqual([false, USER_SETTINGS]);
  });

  test("a settings.json that also has the user's keys is kept, with one warning", async () => {
    const system = createShadowedSystem({ ...HARK_SERVERS, "amp.showCosts": false });
    const content = system.readFile(JSON_PATH);
    expect((await system.runHark(["anything"])).stderr).toContain(`Amp ignores ~/${JSONC_PATH}`);
    expect((await system.runHark(["anything"], { HARK_NO_SKILLS: "1" })).stderr).toBe("");
    expect([system.readFile(JSON_PATH), system.readFile(JSONC_PATH)]).toEqual([content, USER_SETTINGS]);
  });

  test("AMP_SETTINGS_FILE replaces both", async () => {
    const system = createShadowedSystem({});
    await system.runHark(["--setup"], { AMP_SETTINGS_FILE: system.resolvePath("amp.json") });
    expect(JSON.parse(system.readFile("amp.json"))["amp.mcpServers"].hark.args).toContain("--mcp");
    expect([system.readFile(JSON_PATH), system.readFile(JSONC_PATH)]).toEqual(["{}", USER_SETTINGS]);
  });
});
