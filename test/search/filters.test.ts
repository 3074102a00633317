import { describe, expect, test } from "bun:test";
import { appendFileSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { buildClaudeRecords, type ClaudeSession, writeClaudeSession, writeClaudeSubagent } from "../support/claude.ts";
import { toJsonl, writeTestFile } from "../support/fixture.ts";
import {
  countHits,
  createTempDirectoryFactory,
  listSessions,
  type RunOptions,
  runHark,
  runHarkJson,
  runInPty,
} from "../support/hark.ts";
import { buildCodexMessage, writeCodexSession } from "../support/rollouts.ts";

const createHome = createTempDirectoryFactory();
const HOUR_MS = 3_600_000;

/** Writes sessions that contain "needle". Returns a function that asserts which of them a search and a list return. */
function writeHistory(home: string, sessionsByName: Record<string, Partial<ClaudeSession>>) {
  const writtenSessions = Object.entries(sessionsByName).map(([name, session]) => ({
    name,
    ...writeClaudeSession(home, { ...session, steps: [{ user: `needle ${name}` }, ...(session.steps ?? [])] }),
  }));
  return async (args: string[], expected: string, options?: RunOptions) => {
    for (const query of [["needle"], []]) {
      const sessions = await listSessions(home, [...query, ...args], options);
      const names = sessions.map(
        ({ id, harness }) => writtenSessions.find((session) => session.id === id)?.name ?? harness,
      );
      expect(names.sort().join(" ")).toBe(expected.split(" ").sort().join(" "));
    }
  };
}

describe("roles", () => {
  const home = createHome();
  const { ref } = writeClaudeSession(home, {
    steps: [
      { user: "needle asked" },
      { thinking: "needle pondered" },
      { assistant: "needle answered" },
      { cmd: "grep needle", output: "needle printed, haystack" },
      { edit: "/work/app/needle.ts" },
      { summary: "needle summed up" },
    ],
  });

  test.each([
    [[], "user assistant cmd file summary"],
    [["--user"], "user"],
    [["--cmd"], "cmd"],
    [["--tool"], "tool"],
    [["--user", "--cmd"], "user cmd"],
    [["--role", "Thinking, file"], "thinking file"],
    [["--role", "user", "--role=summary"], "user summary"],
    [["--everything"], "user thinking assistant cmd tool file summary"],
  ])("%j", async (args, roles) => {
    const [{ hits }] = await listSessions(home, ["needle", "--in", ref, ...args]);
    expect(hits.map(({ role }) => role).join(" ")).toBe(roles);
  });

  test("a word that is only in tool output is found there, with a note", async () => {
    expect(await runHarkJson(home, ["haystack"])).toMatchObject({
      sessions: [{ hits: [{ role: "tool" }] }],
      notes: [expect.stringContaining("tool output")],
    });
  });
});

describe("directories, branches and files", () => {
  const home = createHome();
  const repo = join(home, "repo");
  mkdirSync(join(repo, "src"), { recursive: true });
  symlinkSync(repo, join(home, "link"));
  const expectSessions = writeHistory(home, {
    worktree: { cwd: `${repo}/.claude/worktrees/x`, branch: "feature/x" },
    src: { cwd: `${repo}/src`, steps: [{ edit: `${repo}/src/db/migrate.ts` }] },
    old: { cwd: `${repo}-old`, steps: [{ edit: `${repo}-old/db/remigrate.ts` }] },
    shop: { cwd: join(home, "shop"), steps: [{ edit: "/etc/db/migrate.ts" }] },
  });
  writeCodexSession(home, buildCodexMessage("user", "needle"));

  test.each([
    [["--here"], "worktree src"],
    [["--project", "repo"], "worktree src old"],
    [["--project", "~/Shop/"], "shop"],
    [["--project", "./src"], "src"],
    [["--project", "%"], ""],
    [["--project", "worktrees", "--here"], "worktree"],
    [["--branch", "feature/x"], "worktree"],
    [["--branch", "feature"], ""],
    [["--file", "migrate.ts"], "src shop"],
    [["--file", "src/db/migrate.ts"], "src"],
    [["--file", "./src/db/migrate.ts"], "src"],
    [["--file", "~/repo/src/db/migrate.ts"], "src"],
    [["--file", "/etc/db/migrate.ts"], "shop"],
    [["--codex"], "codex"],
    [["-p", "Claude"], "worktree src old shop"],
    [["-p", "pi-dev,codex"], "codex"],
    [["--provider", "omo-ai", "--source", "codex"], "codex"],
    [["--codex", "--claude"], "worktree src old shop codex"],
  ])("%j from the repository", (args, expected) => expectSessions(args, expected, { cwd: repo }));

  test("a Windows path, with either separator and either case of the drive letter", () => {
    const expectWindowsSessions = writeHistory(createHome(), {
      app: { cwd: "c:\\app", steps: [{ edit: "c:\\app\\db\\seed.ts" }] },
    });
    return expectWindowsSessions(["--file", "C:/app/db/seed.ts"], "app");
  });

  test("--here through a symbolic link", () => expectSessions(["--here"], "worktree src", { cwd: join(home, "link") }));
});

test("--branch matches every branch that a session was on", async () => {
  const home = createHome();
  const { id, path } = writeClaudeSession(home, { branch: "fix/cart", steps: [{ user: "needle" }] });
  appendFileSync(path, toJsonl(...buildClaudeRecords({ id, branch: "main", steps: [{ user: "Merge it" }] })));
  for (const branch of ["fix/cart", "main"]) {
    expect(await listSessions(home, ["needle", "--branch", branch])).toMatchObject([{ id, branch: "main" }]);
  }
});

describe("git worktrees", () => {
  const home = createHome();
  for (const [name, linkedRoot] of [
    ["absolute", `${home}/absolute`],
    ["relative", "../../../../relative"],
  ]) {
    writeTestFile(home, `repo/.git/worktrees/${name}/gitdir`, `${linkedRoot}/.git\n`);
    writeTestFile(home, `repo/.git/worktrees/${name}/commondir`, "../..\n");
    writeTestFile(home, `${name}/.git`, `gitdir: ../repo/.git/worktrees/${name}\n`);
  }
  mkdirSync(join(home, "repo/src"));
  const expectSessions = writeHistory(home, {
    main: { cwd: `${home}/repo` },
    absolute: { cwd: `${home}/absolute` },
    relative: { cwd: `${home}/relative/src` },
    unrelated: { cwd: `${home}/unrelated` },
  });

  test.each([
    ["repo", "main absolute relative"],
    ["absolute", "main absolute relative"],
    ["repo/src", "relative"],
  ])("--here from %s", (directory, expected) => expectSessions(["--here"], expected, { cwd: join(home, directory) }));
});

test.each(["C:\\work\\app", "/mnt/c/work/app"])("--project %s matches the Windows and WSL forms", (project) => {
  const expectSessions = writeHistory(createHome(), {
    windows: { cwd: "c:\\work\\app" },
    wsl: { cwd: "/mnt/c/work/app" },
    linux: { cwd: "/work/app" },
  });
  return expectSessions(["--project", project], "windows wsl");
});

test("--everything is suggested only where it would find something", async () => {
  const home = createHome();
  writeClaudeSession(home, { branch: "main", steps: [{ thinking: "needle" }] });
  const getNotes = async (branch: string) => (await runHarkJson(home, ["needle", "--branch", branch])).notes;
  expect(await getNotes("main")).toEqual([expect.stringContaining("add --everything")]);
  expect(await getNotes("other")).toEqual([expect.stringContaining("the filters leave out")]);
});

describe("dates", () => {
  const expectSessions = writeHistory(createHome(), {
    august: { time: Date.parse("2025-08-31T23:00:00Z") },
    first: { time: Date.parse("2025-09-01T23:00:00Z") },
    second: { time: Date.parse("2025-09-02T01:00:00Z") },
    week: { time: Date.now() - 7 * 24 * HOUR_MS },
    days: { time: Date.now() - 60 * HOUR_MS },
    hours: { time: Date.now() - 13 * HOUR_MS },
    now: { time: Date.now() - HOUR_MS },
  });
  const fromSeptember = "first second week days hours now";

  test.each([
    ["--since", "2025-09-01", fromSeptember],
    ["--since", "2025/9/1", fromSeptember],
    ["--since", "2025-09", fromSeptember],
    ["--since", "1 Sep 2025", fromSeptember],
    ["--since", "September 1st, 2025", fromSeptember],
    ["--since", "2025-09-01T23:30:00Z", "second week days hours now"],
    ["--since", "yesterday", "hours now"],
    ["--since", "12h", "now"],
    ["--since", "3d", "days hours now"],
    ["--since", "3 days", "days hours now"],
    ["--since", "2w", "week days hours now"],
    ["--days", "3", "days hours now"],
    ["--until", "2025-09-01", "august first"],
    ["--until", "31/08/2025", "august"],
    ["--until", "2025-08", "august"],
    ["--until", "3d", "august first second week"],
  ])("%s %s", (flag, value, expected) => expectSessions([flag, value], expected));

  test("dates are local", () =>
    expectSessions(["--since", "2025-09-01", "--until", "2025-09-01"], "august", { env: { TZ: "Asia/Tokyo" } }));

  test("a session's date is its last activity, shown in local time beside times in UTC", async () => {
    const home = createHome();
    const session = writeClaudeSession(home, { time: Date.parse("2025-08-31T23:00:00Z"), steps: [{ user: "needle" }] });
    const [view] = await listSessions(home, ["needle"], { env: { TZ: "Asia/Tokyo" } });
    expect(view).toMatchObject({ date: "2025-09-01", hits: [{ time: "2025-08-31T23:00:00Z" }] });
    expect(await countHits(home, ["needle", "--days", "1"])).toBe(0);
    session.append({ user: "Another needle" });
    expect(await countHits(home, ["needle", "--days", "1"])).toBe(1);
  });

  test.each([
    [["--since", "2025-09-01", "--until", "2025-09-30"], [1]],
    [["--until", "Wed Sep 10 10:00:00 2025 +0000"], [1]],
    [["--days", "1"], [2]],
    [["--since", "2025-10", "--until", "2025-10"], []],
  ])("%j selects a resumed session by the times of its turns", async (args, expectedTurns) => {
    const home = createHome();
    const session = writeClaudeSession(home, { time: Date.parse("2025-09-10T10:00Z"), steps: [{ user: "needle" }] });
    session.append({ user: "needle again" });
    const sessions = await listSessions(home, ["needle", ...args]);
    expect(sessions.flatMap(({ hits }) => hits.map(({ turn }) => turn))).toEqual(expectedTurns);
    expect(await listSessions(home, args)).toHaveLength(expectedTurns.length);
  });

  test("a range that ends before it starts is a usage error", async () => {
    expect(await runHark(createHome(), ["--since", "2025-09-10", "--until", "Sep 1 2025"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("(--until: 2025-09-01 23:59) before it starts (2025-09-10 00:00)"),
    });
  });
});

describe("the calling session and subagents", () => {
  const home = createHome();
  const getTimeMinutesAgo = (minutes: number) => Date.now() - minutes * 60_000;
  const otherSession = writeClaudeSession(home, { time: getTimeMinutesAgo(90), steps: [{ user: "needle long ago" }] });
  const callerSession = writeClaudeSession(home, {
    cwd: home,
    time: getTimeMinutesAgo(2),
    steps: [{ user: "needle now" }],
  });
  const subagent = writeClaudeSubagent(home, callerSession.id, {
    cwd: home,
    time: getTimeMinutesAgo(1),
    steps: [{ assistant: "needle below" }],
  });
  const env = { CLAUDE_CODE_SESSION_ID: callerSession.id };

  test.each([
    [[], [otherSession]],
    [["--latest"], [otherSession]],
    [["--include-self"], [otherSession, callerSession, subagent]],
    [["--this-session"], [callerSession, subagent]],
    [
      ["--in", callerSession.ref],
      [callerSession, subagent],
    ],
  ])("called from a session, with %j", async (args, expected) => {
    const listIds = (sessions) => sessions.map(({ id }) => id).sort();
    expect(listIds(await listSessions(home, ["needle", ...args], { env }))).toEqual(listIds(expected));
  });

  test.each([env, { CLAUDECODE: "1" }])("a note counts the excluded hits", async (env) => {
    expect((await runHark(home, ["needle"], { env })).stdout).toContain("left out 2 hits in the calling session");
  });

  test("a flag variable is ignored in a terminal, and when another harness set it", async () => {
    const { output } = await runInPty(home, ["needle"], { env: { CLAUDECODE: "1", NO_COLOR: "1" } });
    expect(output).toContain("3 hits in 3 sessions");
    expect(await countHits(home, ["needle"], { env: { CLAUDECODE: "1", AMP_CURRENT_THREAD_ID: "T-1" } })).toBe(3);
  });

  test("--json lists a subagent; the text list and --latest collapse it into its parent", async () => {
    expect((await listSessions(home, [])).map(({ id, parent }) => [id, parent])).toEqual([
      [subagent.id, callerSession.id],
      [callerSession.id, null],
      [otherSession.id, null],
    ]);
    const { stdout } = await runHark(home, []);
    expect(stdout.match(/(?<=ref )\w+/g)).toEqual([callerSession.ref, otherSession.ref]);
    expect(stdout).toContain("1 subagent");
    expect((await listSessions(home, ["--latest"]))[0].id).toBe(callerSession.id);
  });
});
