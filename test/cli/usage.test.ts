/** Exit codes, usage errors, the demo, and unusual environments. */

import { expect, test } from "bun:test";
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../package.json";
import { SHORT_HELP } from "../../src/cli/help.ts";
import { writeClaudeSession } from "../support/claude.ts";
import { installFakeClis } from "../support/fake-cli.ts";
import { writeTestFile } from "../support/fixture.ts";
import { countHits, createTempDirectoryFactory, runHark, runHarkJson, runInPty, runShell } from "../support/hark.ts";

const createTempDirectory = createTempDirectoryFactory();
const home = createTempDirectory();
writeClaudeSession(home, { steps: [{ user: "needle in a haystack" }] });

test.each([
  [["needle"], 0],
  [["nothing"], 0],
  [["needle", "--exit-code"], 0],
  [["needle", "--exit-code", "--json"], 0],
  [["nothing", "--exit-code"], 1],
  [["nothing", "--exit-code", "--json"], 1],
  [["needle nothing", "--exit-code"], 1],
  [["haystakc", "--exit-code"], 1],
  [['"haystack needle"', "--exit-code"], 1],
  [["--exit-code"], 0],
  [["--codex", "--exit-code"], 1],
])("%j exits %d", async (args, expectedCode) => {
  expect(await runHark(home, args)).toMatchObject({ code: expectedCode, stderr: "" });
});

test.each([
  [["needle", "--contxt"], /did you mean --context\?.*hark -- --contxt/],
  [["-n", "0"], /whole number above 0/],
  [["--restore", "all", "--codex"], /--codex has no effect on --restore/],
  [["--recap", "--latest", "--codex"], /no session passes the filters/],
  [["-p", "clod"], /unknown harness "clod"; the harnesses are claude, codex/],
  [["--role", "bot"], /unknown role "bot"; the roles are user/],
  [["--since", "01/02/2026"], /ambiguous/],
  [["--since", "3m"], /ambiguous/],
  [["--since", "soon"], /cannot read "soon"/],
  [["--since", "2026-02-30"], /cannot read/],
  [["--since", "2026-02-30T10:00"], /cannot read/],
  [["--since", "marathon 2026"], /cannot read/],
  [["--until", "2026-13-01"], /cannot read/],
  [["needle", "--in", "ffff"], /no session is known/],
  [["needle", "--this-session"], /use --in REF/],
  [["-"], /standard input, which was empty/],
  [["--demo", "--maintain"], /--demo writes nothing/],
])("%j is a usage error, printed on both streams", async (args, pattern) => {
  const message = expect.stringMatching(pattern);
  expect(await runHark(home, args)).toMatchObject({ code: 2, stdout: message, stderr: message });
  const { stdout, code } = await runHark(home, ["--json", ...args]);
  expect([JSON.parse(stdout), code]).toEqual([{ error: message }, 2]);
});

test("a usage error is printed once on a terminal", async () => {
  const { output, code } = await runInPty(home, ["--contxt"]);
  expect([output.match(/unknown flag/g)?.length, code]).toEqual([1, 2]);
});

test.each(["2>&1", '> out 2>&1; echo "$(< out)"', "--json 2>&1"])(
  "a usage error is printed once under %s",
  async (suffix) => {
    const { stdout } = await runShell(home, `hark --contxt ${suffix}`);
    expect(stdout.match(/unknown flag/g)).toHaveLength(1);
  },
);

test("--json=true gives a JSON error, and --json=false a text one", async () => {
  const { stdout } = await runHark(home, ["--json=true", "--contxt"]);
  expect(JSON.parse(stdout)).toEqual({ error: expect.stringContaining("unknown flag") });
  expect((await runHark(home, ["--json", "--json=false", "--contxt"])).stdout).toStartWith("hark: unknown flag");
});

test("--latest selects the REF of the newest session that passes the filters", async () => {
  const ownHome = createTempDirectory();
  const shop = writeClaudeSession(ownHome, {
    cwd: "/p/shop",
    time: Date.UTC(2026, 0),
    steps: [{ user: "older task" }],
  });
  const blog = writeClaudeSession(ownHome, { cwd: "/p/blog", steps: [{ user: "newer task" }] });
  for (const action of ["--open", "--recap", "--resume"]) {
    expect((await runHarkJson(ownHome, [action, "--latest"])).sessions[0].ref).toBe(blog.ref);
    expect((await runHarkJson(ownHome, ["--latest", "--project", "shop", action])).sessions[0].ref).toBe(shop.ref);
  }
});

test("a failure exits 3, and names the file", async () => {
  const env = {
    HARK_INDEX: writeTestFile(createTempDirectory(), "notes.txt", "These are not the bytes of a database. ".repeat(50)),
  };
  const { stdout, code } = await runHark(home, ["needle", "--json"], { env });
  expect([JSON.parse(stdout), code]).toEqual([{ error: expect.stringContaining(env.HARK_INDEX) }, 3]);
});

test.each(["-v", "-V", "--version"])("%s prints the version", async (flag) => {
  expect(await runHark(home, [flag])).toMatchObject({ code: 0, stdout: `hark ${version}\n` });
});

test("-h prints the summary, and --help the full manual", async () => {
  expect(await runHark(home, ["-h"])).toMatchObject({ code: 0, stdout: `${SHORT_HELP}\n` });
  expect(await runHark(home, ["--help"])).toMatchObject({ code: 0, stdout: expect.stringContaining("ENVIRONMENT") });
});

test("an empty machine is pointed to --where and --demo", async () => {
  expect((await runHark(createTempDirectory(), ["needle"])).stdout).toMatch(/hark --where.*hark --demo/);
});

test("--demo has hits, names commands that stay in the demo, and writes nothing", async () => {
  const emptyHome = createTempDirectory();
  const env = { HARK_NO_SKILLS: undefined, HARK_NO_RETENTION_FIX: undefined, HARK_NO_DAILY: undefined };
  const { stdout } = await runHark(emptyHome, ["--demo", "migration"], { env });
  const [, target] = /hark --demo --open (\S+)/.exec(stdout) ?? [];
  expect((await runHark(emptyHome, ["--demo", "--open", target], { env })).stdout).toContain("migration");
  expect(readdirSync(emptyHome)).toEqual([]);
  expect(await countHits(home, ["--demo", "needle"])).toBe(0);
});

test("--demo --solo leaves nothing in the home or the temporary directory", async () => {
  const [emptyHome, TMPDIR] = [createTempDirectory(), createTempDirectory()];
  const { PATH } = installFakeClis(createTempDirectory(), { claude: "echo a summary" });
  const { stdout } = await runHark(emptyHome, ["--demo", "migration", "--solo"], { env: { PATH, TMPDIR } });
  expect(stdout).toContain("a summary");
  expect([readdirSync(emptyHome), readdirSync(TMPDIR)]).toEqual([[], []]);
});

test("hark's directory is private, and moves with HARK_HOME and HARK_INDEX", async () => {
  const directory = join(createTempDirectory(), "data");
  await runHarkJson(home, ["needle"], { env: { HARK_HOME: directory } });
  const getMode = (name: string) => statSync(join(directory, name)).mode & 0o777;
  expect([getMode("."), getMode("index.sqlite")]).toEqual([0o700, 0o600]);
  expect(readdirSync(directory).filter((name) => getMode(name) & 0o077)).toEqual([]);
  const HARK_INDEX = join(directory, "other", "mine.db");
  expect((await runHarkJson(home, ["--where"], { env: { HARK_INDEX } })).index).toMatchObject({
    path: HARK_INDEX,
    turns: 1,
  });
});

test("a directory's bunfig.toml and .env are not read, and PATH may be empty", async () => {
  const cwd = createTempDirectory();
  writeTestFile(cwd, "bunfig.toml", 'preload = ["./preload.ts"]\n');
  writeTestFile(cwd, "preload.ts", `await Bun.write(${JSON.stringify(join(cwd, "ran"))}, "");`);
  writeTestFile(cwd, ".env", `HARK_HOME=${cwd}/stolen\nCLAUDE_CONFIG_DIR=${cwd}\n`);
  expect(await countHits(home, ["needle"], { cwd, env: { PATH: "" } })).toBe(1);
  expect(["ran", "stolen"].filter((name) => existsSync(join(cwd, name)))).toEqual([]);
});
