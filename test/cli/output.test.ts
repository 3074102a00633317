import { describe, expect, test } from "bun:test";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { writeClaudeSession } from "../support/claude.ts";
import { createTempDirectoryFactory, listSessions, runHark, runHarkJson, runInPty, runShell } from "../support/hark.ts";
import { buildCodexMessage, writeCodexSession } from "../support/rollouts.ts";

const createTempDirectory = createTempDirectoryFactory();
const createArray = <Item>(count: number, createItem: (index: number) => Item) =>
  Array.from({ length: count }, (_, index) => createItem(index));
const listHits = (sessions) => sessions.flatMap(({ hits }) => hits);

describe("one session", () => {
  const home = createTempDirectory();
  const { id, ref, path } = writeClaudeSession(home, {
    cwd: join(home, "clients/shop"),
    time: Date.parse("2026-09-28T10:04:10Z"),
    steps: [{ user: "Fix the runner" }, { assistant: "The migration reads drizzle/*.sql" }, { user: "Thanks" }],
  });

  test("as text", async () => {
    expect(await runHark(home, ["drizzle", "migration"])).toMatchObject({
      code: 0,
      stderr: "",
      stdout: `hark: 1 hit in 1 session · query: drizzle* migration*
[1] 2026-09-28  claude  ~/clients/shop  ref ${ref}  (1 hit)  Fix the runner
    #2 assistant: The «migration» reads «drizzle»/*.sql
→ read around a hit: hark --open ${ref}:2 · expand all: add --context
→ transcript [1]: ${path}
→ resume [1]: cd ~/clients/shop && claude --resume ${id}
`,
    });
  });

  test("as JSON", async () => {
    const session = {
      ref,
      id,
      parent: null,
      harness: "claude",
      project: join(home, "clients/shop"),
      branch: "main",
      title: "Fix the runner",
      date: "2026-09-28",
      path,
      machine: null,
      on_disk: true,
      resume: `cd ~/clients/shop && claude --resume ${id}`,
      match: "all",
    };
    const hit = {
      turn: 2,
      role: "assistant",
      time: "2026-09-28T10:04:11Z",
      snippet: "The «migration» reads drizzle/*.sql",
    };
    expect(await runHarkJson(home, ["migration"])).toMatchObject({
      query: "migration",
      complete: true,
      notes: [],
      sessions: [{ ...session, hit_count: 1, hits: [hit] }],
    });
    expect(await runHarkJson(home, ["--sessions"])).toMatchObject({ query: "", sessions: [{ ...session, hits: [] }] });
  });

  test("--context shows a hit between its neighbours", async () => {
    expect((await runHark(home, ["migration", "--context"])).stdout).toMatch(
      /#1 user: Fix the runner\n.*#2 assistant: The «?migration.*\n.*#3 user: Thanks/,
    );
  });

  test.each([
    [{}, true],
    [{ NO_COLOR: "1" }, false],
    [{ TERM: "dumb" }, false],
  ])("color on a terminal with %j: %p", async (env, isColored) => {
    const { output } = await runInPty(home, ["migration"], { env });
    expect(output).toContain("«migration»");
    expect(output.includes("\x1b[")).toBe(isColored);
  });

  test("a terminal's lines break between words, but for commands to copy", async () => {
    const { output } = await runInPty(home, ["--demo", "migration"], { env: { NO_COLOR: "1" } });
    const { stdout } = await runHark(home, ["--demo", "migration"]);
    const listOverlongLines = (text: string) =>
      text.split(/\r?\n/).filter((line) => line.length > 80 && !line.startsWith("→"));
    expect(listOverlongLines(stdout)).not.toBeEmpty();
    expect(listOverlongLines(output)).toEqual([]);
    expect(output.split(/\s+/)).toEqual(stdout.split(/\s+/));
    expect(listOverlongLines((await runInPty(home, ["--help"])).output)).toEqual([]);
  });

  test("no color in a pipe, in CI either", async () => {
    for (const args of [["migration"], ["--open", ref], ["--nonsense"]]) {
      const { stdout, stderr } = await runHark(home, args, { env: { CI: "true", TERM: "xterm-256color" } });
      expect(stdout + stderr).not.toContain("\x1b");
    }
  });
});

describe("budgets", () => {
  const home = createTempDirectory();
  const buildLongPrompt = (index: number) =>
    `${"Plenty of other words come first. ".repeat(30)}needle ${index} ${"and more. ".repeat(150)}`;
  const claudeSessions = createArray(40, (sessionIndex) =>
    writeClaudeSession(home, {
      steps: createArray(5, (index) => ({ user: `${sessionIndex} ${buildLongPrompt(index)}` })),
    }),
  );
  createArray(2, (index) =>
    writeCodexSession(home, buildCodexMessage("user", `${buildLongPrompt(index)} ${"longer still ".repeat(500)}`)),
  );
  const hugePrompt = `${"padding ".repeat(6400)}boulder ${"padding ".repeat(6400)}`;
  createArray(10, (index) => writeClaudeSession(home, { steps: [{ user: `${index} ${hugePrompt}` }] }));

  test.each([
    [["needle"], 8000],
    [["needle", "--context"], 30_000],
    [["boulder"], 8000],
    [["boulder", "--context"], 30_000],
  ])("%j stays within %d characters, and --json holds the same hits", async (args, maxChars) => {
    const { stdout } = await runHark(home, args);
    const result = await runHarkJson(home, args);
    expect(stdout.length).toBeLessThanOrEqual(maxChars);
    expect(JSON.stringify(result).length).toBeLessThanOrEqual(2 * maxChars);
    expect(stdout).toContain("hark --open");
    expect(stdout.match(/(?<=ref )\w+/g)).toEqual(result.sessions.map(({ ref }) => ref));
    expect(stdout.split("«").length - 1).toBe(listHits(result.sessions).length);
  });

  test.each(["needle", "needle --context", "-- needle", "--sessions"])(
    "the truncation hint of %s shows the rest",
    async (line) => {
      const [, command] = /the rest: (.*)/.exec((await runShell(home, `hark ${line}`)).stdout) ?? [];
      const { stdout } = await runShell(home, command);
      expect(stdout.match(/^\[\d+\] /gm)).toHaveLength(line === "--sessions" ? 52 : 42);
      expect(stdout).not.toContain("the rest");
    },
  );

  test("a session shows three hits and counts all; --in shows all", async () => {
    const [{ hits, hit_count }] = await listSessions(home, ["needle", "--claude"]);
    expect([hits.length, hit_count]).toEqual([3, 5]);
    expect(listHits(await listSessions(home, ["needle", "--in", claudeSessions[0].ref]))).toHaveLength(5);
  });

  test.each([
    [[], 20],
    [["-n", "4"], 4],
    [["-n7"], 7],
    [["--limit=100"], 100],
  ])("%j gives each harness its own %d hits", async (args, count) => {
    const sessionsByHarness = Object.groupBy(await listSessions(home, ["needle", ...args]), ({ harness }) => harness);
    expect([listHits(sessionsByHarness.claude).length, listHits(sessionsByHarness.codex).length]).toEqual([count, 2]);
  });

  test("in a list, -n counts sessions", async () => {
    expect(await listSessions(home, [])).toHaveLength(20);
    expect(await listSessions(home, ["-n", "3"])).toHaveLength(3);
  });

  test.each(["needle -n 500 --context", "needle -n 500 --context --json", "--latest --full"])(
    "%s exits 0 when the pipe is closed",
    async (line) => {
      const { stdout, stderr, code } = await runShell(home, `hark ${line} | ${Bun.which("head")} -c 5`);
      expect([stdout.length, stderr, code]).toEqual([5, "", 0]);
    },
  );
});

describe("hostile transcripts", () => {
  const ESCAPES = "\x1b[31m\x1b]0;title\x07\x1b]52;c;aGk=\x1b\\\x9b2J\x07\x08\r\x00\x7f\u202e\x1b";

  test("no escape or control character reaches any output", async () => {
    const home = createTempDirectory();
    const { ref } = writeClaudeSession(home, {
      cwd: `/work/${ESCAPES}`,
      branch: ESCAPES,
      steps: [{ user: `needle${ESCAPES} it` }, { cmd: `needle ${ESCAPES}`, output: `\x1b[1mneedle\x1b[0m${ESCAPES}` }],
    });
    writeClaudeSession(home, { id: "odd\x1b[31m", steps: [{ user: "needle" }] });
    const calls = [
      [],
      ["needle", "--everything", "--context"],
      ["--open", ref],
      ["--where"],
      [ESCAPES],
      ["--open", ESCAPES],
    ];
    for (const args of calls.flatMap((call) => [call, [...call, "--json"]])) {
      const { stdout, stderr } = await runHark(
        home,
        args.map((arg) => arg.replaceAll("\0", "")),
      );
      expect(stdout).not.toBe("");
      expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
    }
  });

  test.each(["a b; $(echo >pwned)", "it's `echo >pwned`", "line\n→ break", "~tilde *", "数据!"])(
    "the resume command keeps the directory %j as text",
    async (name) => {
      const home = createTempDirectory();
      const cwd = join(home, name);
      mkdirSync(cwd);
      const { id } = writeClaudeSession(home, { cwd, steps: [{ user: "needle" }] });
      const [, command] = /resume \[1\]: (.*)/.exec((await runHark(home, ["needle"])).stdout) ?? [];
      expect((await runShell(home, `claude() { echo "$PWD" "$@"; }; ${command}`)).stdout).toBe(
        `${cwd} --resume ${id}\n`,
      );
      expect(existsSync(join(home, "pwned"))).toBe(false);
    },
  );
});
