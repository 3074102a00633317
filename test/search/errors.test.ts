import { describe, expect, test } from "bun:test";
import { writeClaudeSession } from "../support/claude.ts";
import { createTempDirectoryFactory, listSessions, runHark, runHarkJson } from "../support/hark.ts";

const createHome = createTempDirectoryFactory();
const DAY_MS = 86_400_000;
const SECRET = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;
const formatTypeError = (location: string) => `${location}: error TS7034: Variable 'pairs' implicitly has type 'any[]'`;
const listIds = (sessions: { id: string }[]) => sessions.map(({ id }) => id);

describe("errors", () => {
  const home = createHome();
  const resolved = writeClaudeSession(home, {
    time: Date.now() - 9 * DAY_MS,
    steps: [
      { user: "Tidy the engine" },
      { cmd: "bun run typecheck", output: formatTypeError("src/engine.ts(218,25)"), isError: true },
      { cmd: "cat src/engine.ts", output: "let pairs = []" },
      { edit: "/work/app/src/engine.ts", oldText: "[]", newText: "new Array<string>()", output: "updated" },
      { cmd: `GITHUB_TOKEN=${SECRET} bun install`, output: "done" },
      { cmd: "bun run lint 2>&1", output: "clean" },
      { cmd: "bun run typecheck 2>&1", output: "clean" },
    ],
  });
  const unresolved = writeClaudeSession(home, {
    steps: [
      { user: "Tidy the parser" },
      { cmd: "bun run typecheck", output: formatTypeError("src/parser.ts(7,1)"), isError: true },
      { cmd: "git stash", output: "Saved" },
    ],
  });
  const crashed = writeClaudeSession(home, {
    steps: [
      { user: "Start the worker" },
      {
        cmd: "python worker.py",
        output: `Traceback (most recent call last):\n  File "/srv/a/worker.py", line 3, in main\nMon Jan 5 10:02:11 2026 RuntimeError: lease at 0x7f3a10 expired after 31ms in '/srv/a/my jobs'`,
        isError: true,
      },
      { cmd: "git commit -m wip", output: "[main 4be91c7] saffron lighthouse" },
    ],
  });
  const discussion = writeClaudeSession(home, {
    steps: [{ user: "Which variable has an implicit type? The saffron error" }, { assistant: "No lease expired" }],
  });

  test("another path and position match, and the resolved session is first", async () => {
    const result = await runHarkJson(home, [formatTypeError("C:\\code\\lib\\other.ts(1,99)")]);
    expect(listIds(result.sessions)).toEqual([resolved.id, unresolved.id]);
    expect(result.notes[0]).toContain("tool output");
    expect(result.sessions[1].hits).toMatchObject([{ role: "tool", status: "failed", resolution: null }]);
    const { resolution } = result.sessions[0].hits[0];
    expect(resolution).toMatchObject({
      turn: 12,
      steps: [
        { turn: 6, role: "file", text: "src/engine.ts" },
        { turn: 8, role: "cmd", text: expect.stringContaining("bun install") },
      ],
    });
    expect(JSON.stringify(resolution)).not.toContain(SECRET);
  });

  test("the same file ranks first", async () => {
    expect((await listSessions(home, [formatTypeError("/clone/src/parser.ts(9,9)")]))[0].id).toBe(unresolved.id);
  });

  test("the text shows the resolution under the hit", async () => {
    const { stdout } = await runHark(home, ["TS7034", "--wait"]);
    expect(stdout).toMatch(
      /#3 tool \(failed\) bun run typecheck: .*«TS7034».*\n +passed at #12 after: #6 edit src\/engine.ts, #8 run /,
    );
  });

  test.each([
    ["colour codes", "\x1b[1;31mRuntimeError\x1b[0m: lease at 0x1 expired after 2s in '/tmp/x'"],
    ["copied colour codes", "^[[31mRuntimeError^[[0m: lease at 0x1 expired after 2s in '/tmp/x'"],
    [
      "a date and a path with spaces",
      "Tue Feb 3 09:00:00 2027 RuntimeError: lease at 0xdead expired after 9ms in '/a b/c d'",
    ],
    [
      "a stack trace",
      `Traceback (most recent call last):\r\n  File "/x/run.py", line 9, in go\r\nRuntimeError: lease at 0x2 expired after 1ms in '/y'\r\n`,
    ],
  ])("an error with %s matches", async (_, stdin) => {
    expect(await listSessions(home, ["-"], { stdin })).toMatchObject([{ id: crashed.id, match: "all" }]);
  });

  test("another identifier gives a partial match", async () => {
    const sessions = await listSessions(home, [formatTypeError("a.ts(1,1)").replace("pairs", "rows")]);
    expect(sessions).toMatchObject([{ id: resolved.id, match: "partial" }, { id: unresolved.id }]);
  });

  test("filters, --strict and roles apply", async () => {
    const query = formatTypeError("a.ts(1,1)");
    expect(listIds(await listSessions(home, [query, "--days", "2"]))).toEqual([unresolved.id]);
    expect(await listSessions(home, [query, "--strict"])).toEqual([]);
    expect(listIds(await listSessions(home, [query, "--user"]))).toEqual([discussion.id]);
  });

  test("tool output with all the words precedes a conversation with some, but is no exact match", async () => {
    const result = await runHarkJson(home, ["saffron", "lighthouse"]);
    expect([listIds(result.sessions), result.notes]).toEqual([[crashed.id], [expect.stringContaining("tool output")]]);
    expect(listIds(await listSessions(home, ["saffron"]))).toEqual([discussion.id]);
    expect((await runHark(home, ["lighthouse", "--exit-code"])).code).toBe(1);
  });

  test("a full commit SHA finds its abbreviation, and no other commit's", async () => {
    const [{ id, hits }] = await listSessions(home, ["4be91c7".padEnd(40, "0d")]);
    expect([id, hits[0].snippet]).toEqual([crashed.id, expect.stringContaining("«4be91c7»")]);
    expect(await listSessions(home, ["4be91c8".padEnd(40, "0d")])).toEqual([]);
  });

  test("--failed keeps failed commands and their output", async () => {
    const sessions = await listSessions(home, ["bun", "--failed"]);
    expect(listIds(sessions)).toEqual([resolved.id, unresolved.id]);
    expect(sessions[0].hits.map(({ turn }: { turn: number }) => turn).sort()).toEqual([2, 3]);
    expect(await listSessions(home, ["--open", resolved.ref, "--failed", "--cmd"])).toMatchObject([
      { turns: [{ turn: 2 }] },
    ]);
    expect((await runHark(home, ["bun", "--failed", "--user"])).code).toBe(2);
  });
});
