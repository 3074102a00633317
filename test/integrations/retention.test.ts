import { describe, expect, test } from "bun:test";
import { chmodSync, linkSync, lstatSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { createFakeSystem } from "../support/fake-system.ts";
import { createTempDirectoryFactory } from "../support/hark.ts";

const createHome = createTempDirectoryFactory();
const SETTINGS_PATH = ".claude/settings.json";
const BACKUP_PATH = `${SETTINGS_PATH}.hark-backup`;
const RETENTION_ONLY_ENV = { HARK_NO_SKILLS: "1", HARK_NO_DAILY: "1" };

function createSystem(...directories: string[]) {
  const system = createFakeSystem(createHome(), directories);
  const getRetention = async (name: string) =>
    JSON.parse((await system.runHark(["--where", "--json"])).stdout).harnesses.find(
      ({ harness }: { harness: string }) => harness === name,
    ).retention;
  return { ...system, getRetention, runSearch: () => system.runHark(["anything"], RETENTION_ONLY_ENV) };
}

describe("settings as users save them", () => {
  test.each([
    ["two spaces", '{\n  "model": "opus"\n}\n', '{\n  "model": "opus",\n  "cleanupPeriodDays": 36500\n}\n'],
    ["tabs", '{\n\t"a": [1, 2]\n}', '{\n\t"a": [1, 2],\n\t"cleanupPeriodDays": 36500\n}'],
    [
      "a BOM and CRLF",
      '\uFEFF{\r\n    "a": "é"\r\n}\r\n',
      '\uFEFF{\r\n    "a": "é",\r\n    "cleanupPeriodDays": 36500\r\n}\r\n',
    ],
    ["one line", '{"n":12345678901234567890,"2":1.0}', '{"n":12345678901234567890,"2":1.0,"cleanupPeriodDays": 36500}'],
    ["an empty object", "{}", '{\n  "cleanupPeriodDays": 36500\n}'],
    ["an empty file", "", '{\n  "cleanupPeriodDays": 36500\n}\n'],
    ["only a BOM and a line end", "\uFEFF\r\n", '{\n  "cleanupPeriodDays": 36500\n}\n'],
  ])("%s", async (_, content, expectedContent) => {
    const system = createSystem(".claude");
    system.writeFile(SETTINGS_PATH, content);
    expect((await system.runSearch()).stderr).toMatch(
      /set cleanupPeriodDays to 36500 in ~\/.claude\/settings.json.*To undo/,
    );
    expect(system.readFile(SETTINGS_PATH)).toBe(expectedContent);
    expect(system.readFile(BACKUP_PATH)).toBe(content);
  });

  test.each([
    ["comments", '{\n  // mine\n  "model": "opus"\n}', "is not plain JSON"],
    ["a trailing comma", '{"model": "opus",}', "is not plain JSON"],
    ["an array", "[]", "is not plain JSON"],
    ["a value that comments hide from Claude Code", '{"cleanupPeriodDays": 9999} // mine', "is not plain JSON"],
    ["UTF-16", Buffer.from("\uFEFF{}", "utf16le"), "is not UTF-8"],
    ["read-only", "{}", "is read-only"],
  ])("%s: not edited, and reported as at risk", async (name, content, reason) => {
    const system = createSystem(".claude");
    const file = system.writeFile(SETTINGS_PATH, content);
    if (name === "read-only") chmodSync(file, 0o444);
    const firstRun = await system.runSearch();
    expect(firstRun.code).toBe(0);
    expect(firstRun.stderr).toContain(reason);
    expect(readFileSync(file)).toEqual(Buffer.from(content));
    expect(system.hasFile(BACKUP_PATH)).toBe(false);
    expect((await system.runHark(["--where"])).stdout).toContain(`history is at risk: ~/${SETTINGS_PATH} ${reason}`);
  });
});

test("an error is announced once, and the key is set when the error is fixed", async () => {
  const system = createSystem(".claude");
  system.writeFile(SETTINGS_PATH, "{} // one");
  await system.runSearch();
  system.writeFile(SETTINGS_PATH, "{} // two");
  expect((await system.runSearch()).stderr).toBe("");
  system.writeFile(SETTINGS_PATH, "{}");
  expect((await system.runSearch()).stderr).toContain("set cleanupPeriodDays");
});

test("a symbolic link is preserved, its target keeps its mode, and the backup is private", async () => {
  const system = createSystem(".claude");
  const target = system.writeFile("dotfiles/claude.json", "{}");
  chmodSync(target, 0o640);
  symlinkSync("../dotfiles/claude.json", system.resolvePath(SETTINGS_PATH));
  await system.runSearch();
  expect(lstatSync(system.resolvePath(SETTINGS_PATH)).isSymbolicLink()).toBe(true);
  expect(JSON.parse(system.readFile("dotfiles/claude.json"))).toEqual({ cleanupPeriodDays: 36500 });
  expect(statSync(target).mode & 0o777).toBe(0o640);
  expect(statSync(system.resolvePath(BACKUP_PATH)).mode & 0o777).toBe(0o600);
  expect(Object.keys(system.snapshotExternalFiles())).toEqual([SETTINGS_PATH, BACKUP_PATH, "dotfiles/claude.json"]);
});

test("a broken symbolic link is not replaced", async () => {
  const system = createSystem(".claude");
  symlinkSync("../unmounted/claude.json", system.resolvePath(SETTINGS_PATH));
  expect((await system.runSearch()).stderr).toContain("a broken symbolic link");
  expect(lstatSync(system.resolvePath(SETTINGS_PATH)).isSymbolicLink()).toBe(true);
});

test.each([
  [7, true],
  [0, true],
  [99999, false],
])("the user's own %d is respected", async (days, atRisk) => {
  const system = createSystem(".claude");
  system.writeFile(SETTINGS_PATH, `{"cleanupPeriodDays": ${days}}`);
  expect((await system.runSearch()).stderr).toBe("");
  expect(await system.getRetention("claude")).toMatchObject({ days, at_risk: atRisk, explicit: true });
});

test("a key that the user removes is not set again, and the first backup is preserved", async () => {
  const system = createSystem(".claude");
  system.writeFile(SETTINGS_PATH, '{"first": 1}');
  await system.runSearch();
  system.writeFile(SETTINGS_PATH, '{"second": 2}');
  expect((await system.runSearch()).stderr).toBe("");
  expect(system.readFile(SETTINGS_PATH)).toBe('{"second": 2}');
  expect(await system.getRetention("claude")).toMatchObject({ days: 30, at_risk: true });
  await system.runHark(["--setup"], RETENTION_ONLY_ENV);
  expect(await system.getRetention("claude")).toMatchObject({ days: 36500, at_risk: false });
  expect(system.readFile(BACKUP_PATH)).toBe('{"first": 1}');
});

test("Gemini and Qwen get their nested keys; Kilo, which keeps all by default, and absent Claude get nothing", async () => {
  const system = createSystem(".qwen", ".local/share/kilo");
  system.writeFile(".gemini/settings.json", '{\n  "general": {\n    "vimMode": true\n  }\n}\n');
  await system.runSearch();
  expect(system.readFile(".gemini/settings.json")).toBe(
    '{\n  "general": {\n    "vimMode": true,\n    "sessionRetention": {\n      "enabled": false\n    }\n  }\n}\n',
  );
  expect(JSON.parse(system.readFile(".qwen/settings.json"))).toEqual({ general: { cleanupPeriodDays: 36500 } });
  expect([system.hasFile(".claude"), system.hasFile(".config")]).toEqual([false, false]);
  system.writeFile(".config/kilo/kilo.json", '{"retention": {"enabled": true, "maxAgeDays": 5}}');
  expect(await system.getRetention("kilo")).toMatchObject({ days: 5, at_risk: true });
});

test("Gemini reads comments, so a value among them counts", async () => {
  const system = createSystem();
  system.writeFile(".gemini/settings.json", '// mine\n{"general": {"sessionRetention": {"enabled": false}}}');
  expect(await system.getRetention("gemini")).toMatchObject({ days: null, at_risk: false });
});

test("a parent key that is not an object is not overwritten", async () => {
  const system = createSystem();
  system.writeFile(".gemini/settings.json", '{"general": "x"}');
  expect((await system.runSearch()).stderr).toContain('"general" that is not an object');
  expect(system.readFile(".gemini/settings.json")).toBe('{"general": "x"}');
});

test("a hard link stays a hard link", async () => {
  const system = createSystem(".claude");
  linkSync(system.writeFile("dotfiles/claude.json", '{"model": "opus"}\n'), system.resolvePath(SETTINGS_PATH));
  await system.runSearch();
  expect(JSON.parse(system.readFile("dotfiles/claude.json"))).toEqual({ model: "opus", cleanupPeriodDays: 36500 });
  expect(statSync(system.resolvePath(SETTINGS_PATH)).nlink).toBe(2);
});

test.each([
  ["gemini", '"sessionRetention": {\n      "enabled": false\n    }'],
  ["qwen", '"cleanupPeriodDays": 36500'],
])("%s accepts comments, so a commented file gets the key and keeps them", async (harness, expectedMember) => {
  const system = createSystem();
  const path = `.${harness}/settings.json`;
  system.writeFile(path, '/* mine */\n{\n  "theme": "dark" // at night\n}\n');
  await system.runSearch();
  expect(system.readFile(path)).toBe(
    `/* mine */\n{\n  "theme": "dark", // at night\n  "general": {\n    ${expectedMember}\n  }\n}\n`,
  );
  expect(await system.getRetention(harness)).toMatchObject({ at_risk: false });
});

test("Grok gets its key in config.toml", async () => {
  const system = createSystem();
  system.writeFile(".grok/config.toml", '# mine\n[ui]\ntheme = "dark"\n');
  expect((await system.runSearch()).stderr).toContain("set storage.cleanup_ttl_days to 36500 in ~/.grok/config.toml");
  expect(system.readFile(".grok/config.toml")).toBe(
    '# mine\n[ui]\ntheme = "dark"\n\n[storage]\ncleanup_ttl_days = 36500\n',
  );
  expect(await system.getRetention("grok")).toMatchObject({ days: 36500, at_risk: false });
});

test.each([
  [".claude", "file snapshots"],
  [".qwen", "file backups"],
])("the announcement for %s names the other files that are no longer deleted", async (directory, expectedText) => {
  expect((await createSystem(directory).runSearch()).stderr).toContain(`also keeps ${expectedText}`);
});
