import { expect, test } from "bun:test";
import { rmSync, statSync } from "node:fs";
import { createFakeSystem, getSkillPath, JOB_FILE } from "../support/fake-system.ts";
import { BINARY, createTempDirectoryFactory } from "../support/hark.ts";

const createHome = createTempDirectoryFactory();
const splitLines = (text: string) => text.split("\n").filter(Boolean);

test("each change is announced once, on stderr, with its undo; later runs write and start nothing", async () => {
  const system = createFakeSystem(createHome(), [".claude"]);
  const firstRun = await system.runHark(["anything", "--json"]);
  expect(JSON.parse(firstRun.stdout).sessions).toEqual([]);
  expect(splitLines(firstRun.stderr)).toEqual([
    expect.stringMatching(/cleanupPeriodDays.*To undo: remove that key/),
    expect.stringMatching(/skill card in ~\/.claude\/skills\/hark-session-recall.*To undo: delete/),
    expect.stringMatching(/daily.*To undo: hark --daily off$/),
  ]);
  const snapshotSideEffects = () => [
    system.snapshotExternalFiles(),
    system.listProgramCalls(),
    statSync(system.resolvePath(".hark/upkeep.json")).mtimeMs,
  ];
  const initialSnapshot = snapshotSideEffects();
  expect((await system.runHark(["anything"])).stderr).toBe("");
  expect(snapshotSideEffects()).toEqual(initialSnapshot);
  expect(statSync(system.resolvePath(".hark/upkeep.json")).mode & 0o777).toBe(0o600);
});

test("eight concurrent first runs make and announce each change once", async () => {
  const system = createFakeSystem(createHome(), [".claude", ".gemini"]);
  const runs = await Promise.all(Array.from({ length: 8 }, () => system.runHark(["anything"])));
  expect(runs.map(({ code }) => code)).toEqual(Array(8).fill(0));
  const announcements = runs.flatMap(({ stderr }) => splitLines(stderr));
  expect([announcements.length, new Set(announcements).size]).toEqual([5, 5]);
  expect(system.listProgramCalls().filter((call) => /enable|bootstrap/.test(call))).toHaveLength(1);
});

test.each([
  [["anything"], { CI: "true" }],
  [["anything"], { HARK_NO_SKILLS: "1", HARK_NO_RETENTION_FIX: "1", HARK_NO_DAILY: "1" }],
  [["--demo", "migration"], {}],
  [["--demo", "--where"], {}],
  [["--help"], {}],
  [["--version"], {}],
  [["--skill"], {}],
  [["--where"], {}],
  [["--daily", "status"], {}],
])("%j with %j changes no external file", async (args, env) => {
  const system = createFakeSystem(createHome(), [".claude"]);
  expect(await system.runHark(args, env)).toMatchObject({ code: 0, stderr: "" });
  expect([system.snapshotExternalFiles(), system.listProgramCalls()]).toEqual([{}, []]);
});

test("a harness installed later, or a second profile of one, is detected", async () => {
  const system = createFakeSystem(createHome(), [".codex"]);
  await system.runHark(["anything"]);
  system.writeFile(".gemini/settings.json", "{}");
  expect(splitLines((await system.runHark(["anything"])).stderr)).toHaveLength(2);
  system.writeFile("work/settings.json", "{}");
  await system.runHark(["anything"], { CLAUDE_CONFIG_DIR: system.resolvePath("work") });
  expect(system.readFile("work/settings.json")).toContain("cleanupPeriodDays");
  expect([".codex", ".gemini", "work"].map((directory) => system.hasFile(getSkillPath(directory)))).toEqual([
    true,
    true,
    true,
  ]);
});

test("a change that the user reverts is not repeated when setup has other work", async () => {
  const system = createFakeSystem(createHome(), [".claude", ".codex"]);
  await system.runHark(["anything"]);
  const removedPaths = [".claude/settings.json", ".claude/skills", ".codex/skills", JOB_FILE];
  for (const path of removedPaths) rmSync(system.resolvePath(path), { recursive: true });
  system.writeFile(".continue/config.yaml", "");
  expect(splitLines((await system.runHark(["anything"])).stderr)).toEqual([
    expect.stringContaining("~/.continue/skills"),
  ]);
  expect([...removedPaths, ".agents"].filter(system.hasFile)).toEqual([]);
});

test("the daily job's changes are announced by the next interactive run", async () => {
  const system = createFakeSystem(createHome(), []);
  await system.runHark(["anything"]);
  expect(system.readFile(JOB_FILE)).toContain("HARK_SCHEDULED");
  system.writeFile(".claude/settings.json", "{}");
  expect((await system.runHark(["--maintain"], { HARK_SCHEDULED: "1" })).stderr).toBe("");
  expect(system.readFile(".claude/settings.json")).toContain("36500");
  expect((await system.runHark(["anything"])).stderr).toContain("set cleanupPeriodDays");
  expect((await system.runHark(["anything"])).stderr).toBe("");
});

test("no change is made if the state cannot be saved", async () => {
  const system = createFakeSystem(createHome(), [".claude", ".hark/upkeep.json"]);
  expect((await system.runHark(["anything"])).code).toBe(0);
  expect(system.snapshotExternalFiles()).toEqual({});
});

test.each(['{"cards": [', "", "null", '{"cards": 7}'])(
  "the corrupt state %p suspends automatic setup, so --uninstall is not reverted",
  async (content) => {
    const system = createFakeSystem(createHome(), [".claude"]);
    await system.runHark(["anything"]);
    await system.runHark(["--uninstall"]);
    const initialSnapshot = system.snapshotExternalFiles();
    system.writeFile(".hark/upkeep.json", content);
    const { code, stderr } = await system.runHark(["anything"]);
    expect([code, stderr]).toEqual([0, expect.stringMatching(/upkeep.json cannot be read.*hark --setup/)]);
    expect(system.snapshotExternalFiles()).toEqual(initialSnapshot);
    expect(system.readFile(".hark/upkeep.json")).toBe(content);
  },
);

test("an explicit command rewrites a corrupt state, and only --setup enables automatic setup again", async () => {
  const system = createFakeSystem(createHome(), [".claude"]);
  system.writeFile(".hark/upkeep.json", "{");
  await system.runHark(["--daily", "off"]);
  expect((await system.runHark(["anything"])).stderr).toBe("");
  expect(system.snapshotExternalFiles()).toEqual({});
  await system.runHark(["--setup"]);
  expect(system.hasFile(getSkillPath(".claude"))).toBe(true);
});

test("the state of version 0.1.0 is read, and saved under the same keys", async () => {
  const system = createFakeSystem(createHome(), [".claude"]);
  const storedState = {
    retention: [system.resolvePath(".claude/settings.json")],
    cards: [system.resolvePath(".claude/skills")],
    told: ["an earlier error"],
    daily: { mode: "off" },
    mcp: false,
    uninstalled: false,
  };
  system.writeFile(".hark/upkeep.json", JSON.stringify({ ...storedState, untold: ["an earlier change"], settled: [] }));
  expect((await system.runHark(["anything"])).stderr).toBe("hark: an earlier change\n");
  expect(system.snapshotExternalFiles()).toEqual({});
  expect(JSON.parse(system.readFile(".hark/upkeep.json"))).toMatchObject({
    ...storedState,
    command: [BINARY],
    untold: [],
    settled: [expect.any(String)],
  });
});

test("--where suggests an import when another tool's index exists", async () => {
  const system = createFakeSystem(createHome(), []);
  expect((await system.runHark(["--where"])).stdout).not.toContain("--import recall");
  system.writeFile(".recall.db", "");
  expect((await system.runHark(["--where"])).stdout).toContain("hark --import recall");
  expect(JSON.parse((await system.runHark(["--where", "--json"])).stdout).importable).toEqual(["recall"]);
});
