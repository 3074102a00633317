/** The pager, session lists on a terminal, and the rule that an agent gets neither picker nor pager. */
import { beforeAll, expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { writeClaudeSession } from "../support/claude.ts";
import { installFakeClis } from "../support/fake-cli.ts";
import { createTempDirectoryFactory, runHark } from "../support/hark.ts";
import { createTerminalFactory } from "../support/picker.ts";

const home = createTempDirectoryFactory()();
const startHark = createTerminalFactory();
const steps = Array.from({ length: 3000 }, (_, index) => ({ user: `message ${index + 1} ${"word ".repeat(10)}` }));
const { id, ref } = writeClaudeSession(home, { steps });
writeClaudeSession(home, { steps: [{ user: `数据库迁移失败 ${"宽".repeat(90)}` }], time: Date.now() - 1000 });
const { PATH, listCalls } = installFakeClis(home, {
  less: "echo paged by less",
  mypager: "echo paged by mypager",
  claude: "read line",
});
symlinkSync(Bun.which("head") ?? "", join(PATH, "head"));
beforeAll(() => runHark(home, ["--maintain"]));

/** Sends no keys, so it times out if hark waits for one. */
async function runToExit(args: string[], env = {}, columns = 100) {
  const terminal = startHark(home, args, { script: '"$@"; echo "exit $?"; read', env: { PATH, ...env }, columns });
  await terminal.waitForScreen(/^exit \d+$/m);
  return terminal;
}

test("output longer than the screen goes whole to less -RFX, or to PAGER", async () => {
  expect((await runToExit(["--open", ref])).screen.trim()).toBe("paged by less\nexit 0");
  expect(listCalls().at(-1)?.argv).toEqual(["less", "-RFX"]);
  expect(
    listCalls()
      .at(-1)
      ?.input.match(/ message \d+/g),
  ).toHaveLength(3000);
  expect((await runToExit(["--help"], { PAGER: "mypager -x 'a b'" })).screen).toContain("paged by mypager");
  expect(listCalls().at(-1)?.argv).toEqual(["mypager", "-x", "a b"]);
});

test("short output and JSON are not paged", async () => {
  expect((await runToExit(["--open", `${ref}:9`])).screen).toContain("message 12");
  expect((await runToExit(["--open", ref, "--json"])).rawOutput).not.toContain("paged by");
});

test("a pager that exits early is no error", async () => {
  const { lines } = await runToExit(["--open", ref], { PAGER: "head -n 1" }, 200);
  expect(lines.slice(0, 2)).toEqual([expect.stringContaining(`ref ${ref}`), "exit 0"]);
});

test.each([{ PAGER: "" }, { PAGER: "no-such-pager" }, { PATH: "" }])("with %j, long output is printed", async (env) => {
  expect((await runToExit(["--open", ref], env)).screen).toMatch(/message 3000 .*\nexit 0/);
});

test.each([
  { CI: "true" },
  { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: "s1" },
  { CODEX_THREAD_ID: "t1" },
  { GEMINI_CLI: "1" },
  { QWEN_CODE: "1" },
  { COPILOT_CLI: "1" },
  { CURSOR_AGENT: "1" },
  { CLINE_ACTIVE: "true" },
  { AI_AGENT: "other" },
  { PROMPT_COMMAND: 'export PS1="###PS1JSON###"' },
])("with %j, nothing waits for a key", async (env) => {
  const [list, page, resume, words, forget] = await Promise.all(
    [[], ["--open", ref], ["--resume", ref], ["--resume", "two", "words"], ["--forget", ref]].map((args) =>
      runToExit(args, env),
    ),
  );
  expect(list.screen).toContain("2 sessions, newest first");
  expect(page.screen).toContain("message 3000");
  expect(resume.screen).toContain(`claude --resume ${id}`);
  expect(forget.screen).toMatch(/--yes\nexit 2/);
  expect(words.screen).toMatch(/hark -i WORDS[\s\S]*exit 2/);
});

test.each([{ CLAUDECODE: "1" }, { GIT_PAGER: "cat" }, { TERM: "dumb" }])(
  "with %j, hark prints text and names -i, which opens the picker",
  async (env) => {
    expect((await runToExit([], env)).screen).toMatch(/newest first[\s\S]*hark -i\nexit 0/);
    expect((await runToExit(["--open", ref], env)).screen).toContain("message 3000");
    await startHark(home, ["-i"], { env }).waitForScreen(/❯ .* 2 sessions/);
  },
);

test("without a terminal, bare hark prints the list and -i is a usage error", async () => {
  expect((await runHark(home, [])).stdout).toContain(`ref ${ref}`);
  expect(await runHark(home, ["-i"])).toMatchObject({ code: 2, stderr: expect.stringContaining("needs a terminal") });
});

test.each([40, 60, 80, 160])("--sessions prints one row a session at %d columns", async (columns) => {
  const { lines } = await runToExit(["--sessions"], {}, columns);
  expect(lines[1]).toMatch(/^\d{4}-\d\d-\d\d .* 数据库迁移.*…$/);
  expect(lines[2]).toContain(`${ref}  `);
  expect(lines[3]).toStartWith("→");
  expect(lines[2].includes("3000 turns")).toBe(columns >= 100);
});
