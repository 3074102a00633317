import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { type ClaudeStep, writeClaudeSession, writeClaudeSubagent } from "../support/claude.ts";
import { createTempDirectoryFactory, listSessions, runHark, runHarkJson } from "../support/hark.ts";

const createHome = createTempDirectoryFactory();
const SECRET_TOKEN = `ghp_${"x9Y8".repeat(9)}`;
const DAY_MS = 86_400_000;
/** A Monday. */
const START_TIME = Date.parse("2026-03-02T09:00:00Z");
const MARCH = ["--since", "2026-03-01", "--until", "2026-03-31"];
const WORK_STEPS: ClaudeStep[] = [
  { user: "Round totals in cents" },
  { edit: "/work/app/src/cart.ts" },
  { cmd: "npm test | tail", output: "1 failed, 3 passed" },
  { cmd: "git commit -am wip", output: "[main 1111111] wip" },
  { cmd: "git commit --amend -m x", output: `[main 2222222] Use cents ${SECRET_TOKEN}` },
  { cmd: "gh pr create --title 'Use cents'", output: "https://git.example/shop/app/pull/7" },
  { assistant: "Opened." },
];

test("a digest has each session's work, with its subagents', by day and project", async () => {
  const home = createHome();
  const { id, ref } = writeClaudeSession(home, { time: START_TIME, branch: "cents", steps: WORK_STEPS });
  writeClaudeSubagent(home, id, { time: START_TIME + 2000, steps: [{ user: "Help" }, { edit: "/work/app/tax.ts" }] });
  writeClaudeSession(home, { time: START_TIME + DAY_MS, cwd: "/work/blog", steps: [{ user: "Fix the feed" }] });

  const [blog, app, ...otherSessions] = await listSessions(home, ["--digest", ...MARCH]);
  expect(otherSessions).toEqual([]);
  expect(blog.activity).toMatchObject({ prompt_count: 1, files: [], commits: [], pull_requests: [], last_test: null });
  expect(app).toMatchObject({ ref, subagents: 1, hits: [], days: [{ date: "2026-03-02" }] });
  expect(app.activity).toMatchObject({
    start: "2026-03-02T09:00:00Z",
    end: "2026-03-02T09:00:11Z",
    prompt_count: 1,
    files: ["tax.ts", "src/cart.ts"],
    commits: [{ sha: "2222222", subject: "Use cents [masked]" }],
    pull_requests: [{ action: "opened", number: 7, url: "https://git.example/shop/app/pull/7" }],
    last_test: { command: "npm test", status: "failed" },
  });
  expect((await runHark(home, ["--digest", ...MARCH])).stdout).toContain(`
Monday 2026-03-02
- /work/app
  - Round totals in cents (09:00, cents, claude, ref ${ref})
    - opened PR #7: Use cents https://git.example/shop/app/pull/7
    - committed 2222222 Use cents [masked]
    - changed tax.ts, src/cart.ts
    - tests failed: npm test

Tuesday 2026-03-03
- /work/blog
`);
  expect(await listSessions(home, ["--digest", ...MARCH, "--not-project", "blog"])).toMatchObject([{ ref }]);
  expect(await runHarkJson(home, ["--digest", ...MARCH, "-n", "1"])).toMatchObject({
    total: { sessions: 2 },
    sessions: [{ ref: blog.ref }],
    notes: [expect.stringContaining("the rest: hark -n 2")],
  });
});

test("a digest starts yesterday, and has only the turns in its range", async () => {
  const home = createHome();
  const { ref, append } = writeClaudeSession(home, { time: START_TIME, steps: WORK_STEPS });
  expect((await runHark(home, ["--digest"])).stdout).toContain("--since 2026-03-02 includes it");
  append({ user: "Now refunds" }, { edit: "/work/app/refund.ts" });
  const [{ activity }] = await listSessions(home, ["--digest"]);
  expect(activity).toMatchObject({ prompt_count: 1, files: ["refund.ts"], commits: [] });
  const [{ days }] = await listSessions(home, ["--digest", "--in", ref]);
  expect(days).toMatchObject([{ date: "2026-03-02", files: ["src/cart.ts"] }, { files: ["refund.ts"] }]);
});

test("a long digest keeps its newest days, and names the call for the rest", async () => {
  const home = createHome();
  const steps = Array.from({ length: 10 }, (_, n) => ({
    cmd: "git commit",
    output: `[a 111111${n}] ${"word ".repeat(40)}`,
  }));
  for (let day = 0; day < 20; day++) {
    writeClaudeSession(home, { time: START_TIME + day * DAY_MS, steps: [{ user: `task${day} begins` }, ...steps] });
  }
  const { stdout } = await runHark(home, ["--digest", "--wait", ...MARCH]);
  expect(stdout.length).toBeWithin(25_000, 30_001);
  expect(stdout).toMatch(/task19 .*and 2 earlier commits.*add --all/s);
  const until = /set --until to (\S+)/.exec(stdout)?.[1] as string;
  const earlierOutput = (await runHark(home, ["--digest", "--since", "2026-03-01", "--until", until])).stdout;
  expect((earlierOutput + stdout).match(/task\d+/g)).toHaveLength(20);
  expect((await runHark(home, ["--digest", "--all", ...MARCH])).stdout.match(/committed/g)).toHaveLength(200);
});

test("reports count the turns that a fork copied once", async () => {
  const home = createHome();
  const { id, path } = writeClaudeSession(home, { time: START_TIME, steps: WORK_STEPS });
  const forkId = crypto.randomUUID();
  writeFileSync(path.replace(id, forkId), readFileSync(path, "utf8").replaceAll(id, forkId));
  expect(await listSessions(home, ["--digest", ...MARCH])).toHaveLength(1);
  expect((await runHarkJson(home, ["--stats"])).total).toMatchObject({ prompts: 1, commands: 4 });
});

test("stats count in local time, and chart the same numbers in 80 columns", async () => {
  const home = createHome();
  const longProject = `/work/${"项目".repeat(30)}`;
  const { id } = writeClaudeSession(home, { time: START_TIME, steps: [...WORK_STEPS, { user: "Thanks" }] });
  writeClaudeSubagent(home, id, { time: START_TIME, steps: [{ user: "Help" }, { cmd: "ls" }] });
  writeClaudeSession(home, {
    time: START_TIME + 14 * DAY_MS + 1_800_000,
    cwd: longProject,
    steps: [{ user: "Translate" }],
  });
  const options = { env: { TZ: "Asia/Kolkata" } };
  const stats = await runHarkJson(home, ["--stats"], options);
  expect(stats).toMatchObject({
    total: { sessions: 2, subagents: 1, prompts: 3, commands: 5 },
    harnesses: [{ harness: "claude", sessions: 2, prompts: 3 }],
    projects: [
      { project: "/work/app", prompts: 2, commands: 5 },
      { project: longProject, prompts: 1 },
    ],
    weeks: [
      { week: "2026-03-02", prompts: 2 },
      { week: "2026-03-09", prompts: 0 },
      { week: "2026-03-16", prompts: 1 },
    ],
  });
  expect(stats.hours.slice(14, 16)).toEqual([
    { hour: 14, prompts: 2 },
    { hour: 15, prompts: 1 },
  ]);
  const { stdout } = await runHark(home, ["--stats"], options);
  expect(stdout).toMatch(/^\/work\/app +1 +5 +2 █+$/m);
  expect(Math.max(...stdout.split("\n").map((line) => Bun.stringWidth(line)))).toBe(80);
  expect((await runHarkJson(home, ["--stats", "--since", "2026-03-10"])).total).toMatchObject({
    sessions: 1,
    prompts: 1,
  });
  expect((await runHark(home, ["--stats", "--codex"])).stdout).toBe("hark: 0 sessions, 0 prompts, 0 commands\n");
});

test.each([
  ["--digest", "--cmd"],
  ["--digest", "word"],
  ["--stats", "--reveal"],
])("%s rejects %s", async (...args) => {
  expect((await runHark(createHome(), args)).code).toBe(2);
});

test("a role flag without a query lists those turns, newest first", async () => {
  const home = createHome();
  const older = writeClaudeSession(home, {
    time: START_TIME,
    steps: [{ cmd: "make one" }, { cmd: "make two", output: "no", isError: true }],
  });
  writeClaudeSession(home, {
    cwd: "/work/blog",
    steps: [{ user: "Publish" }, { cmd: `deploy ${SECRET_TOKEN}` }, { cmd: "hark feed" }],
  });
  const listSnippets = async (...args: string[]) =>
    (await listSessions(home, args)).flatMap(({ hits }: { hits: { snippet: string }[] }) =>
      hits.map(({ snippet }) => snippet),
    );
  expect(await listSnippets("--cmd")).toEqual(["deploy [masked]", "make two", "make one"]);
  expect(await listSnippets("--user")).toEqual(["Publish"]);
  expect(await listSnippets("--cmd", "--failed")).toEqual(["make two"]);
  expect(await listSnippets("--cmd", "--sessions")).toEqual([]);
  older.append({ cmd: "make three" });
  expect(await listSnippets("--cmd", "-n", "2")).toEqual(["make three", "deploy [masked]"]);
  expect((await runHark(home, ["--cmd", "-n", "2"])).stdout).toContain(
    "showing 2 of 4 turns; the rest: hark -n 4 --cmd",
  );
  expect((await runHark(home, ["--cmd", "--codex", "--exit-code"])).code).toBe(1);
});

test("--not-project may be repeated, and applies to a search", async () => {
  const home = createHome();
  for (const name of ["app", "blog", "Docs"])
    writeClaudeSession(home, { cwd: `/work/${name}`, steps: [{ user: `rounding in ${name}` }] });
  const sessions = await listSessions(home, ["rounding", "--not-project", "blog", "--not-project", "docs"]);
  expect(sessions).toMatchObject([{ project: "/work/app" }]);
  expect(await listSessions(home, ["rounding", "--not-project", "unknown"])).toHaveLength(3);
});

test("a quoted secret in a test command is masked whole", async () => {
  const home = createHome();
  writeClaudeSession(home, { steps: [{ cmd: "make test DB_PASSWORD='x9Y8k2 q7Z6w5'", output: "done" }] });
  const { stdout } = await runHark(home, ["--digest"]);
  expect(stdout).toContain("tests passed: make test");
  expect(stdout).not.toMatch(/x9Y8|q7Z6/);
});
