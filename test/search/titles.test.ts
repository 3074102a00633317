import { describe, expect, test } from "bun:test";
import { appendFileSync } from "node:fs";
import { writeClaudeSession } from "../support/claude.ts";
import { toJsonl } from "../support/fixture.ts";
import { createTempDirectoryFactory, listSessions, runHark } from "../support/hark.ts";

const createHome = createTempDirectoryFactory();

describe("searching titles", () => {
  const home = createHome();
  const renamed = writeClaudeSession(home, { steps: [{ user: "Fix the totals" }, { assistant: "Rounded once" }] });
  appendFileSync(renamed.path, toJsonl({ type: "custom-title", customTitle: "Copper Lantern", sessionId: renamed.id }));
  const mentioning = writeClaudeSession(home, {
    steps: [{ user: "Order the pipes" }, { user: "In copper" }, { assistant: "Ordered" }],
  });

  test("a session that matches by its title alone has no hits", async () => {
    expect(await listSessions(home, ["lanterns", "copper"])).toMatchObject([
      { id: renamed.id, match: "all", hits: [] },
    ]);
    const { code, stdout } = await runHark(home, ["lantern", "--exit-code"]);
    expect([code, stdout]).toEqual([0, expect.stringContaining("Copper Lantern")]);
    expect(stdout).not.toContain("the rest:");
  });

  test.each([
    [["copper"], [renamed, mentioning]],
    [
      ["copper", "--everything"],
      [renamed, mentioning],
    ],
    [["copper", "-n", "1"], [renamed]],
    [["copper", "--role", "user"], [mentioning]],
    [["copper", "NOT", "lantern"], [mentioning]],
    [["lantern", "--until", "2020"], []],
    [["lantern", "--in", mentioning.ref], []],
  ])("%j", async (args, expectedSessions) => {
    expect((await listSessions(home, args)).map(({ id }) => id)).toEqual(expectedSessions.map(({ id }) => id));
  });

  test("the calling session is not found by its title", async () => {
    expect(await listSessions(home, ["lantern"], { env: { CLAUDE_CODE_SESSION_ID: renamed.id } })).toEqual([]);
  });
});

describe("a list", () => {
  const home = createHome();
  const writeSession = (time: string, prompt: string) =>
    writeClaudeSession(home, {
      time: Date.parse(time),
      branch: "fix/cart",
      steps: [{ user: prompt }, { assistant: "Done" }],
    });
  for (let minute = 10; minute < 50; minute++) writeSession(`2026-03-01T09:${minute}Z`, "Review the open diff");
  writeSession("2026-03-01T09:30:30Z", "Fix the totals");

  test("shows the local time, the branch and the turn count, and collapses repeated titles", async () => {
    const { stdout } = await runHark(home, ["--wait"], { env: { TZ: "Asia/Tokyo" } });
    expect(stdout.replace(/ref \w+/g, "ref").match(/^\[.*/gm)).toEqual([
      "[1] 2026-03-01 18:49  claude  /work/app  fix/cart  ref  (2 turns, 39 more with this title)  Review the open diff",
      "[2] 2026-03-01 18:30  claude  /work/app  fix/cart  ref  (2 turns)  Fix the totals",
    ]);
    expect(stdout).toMatch(/showing 2 of 41 sessions; the rest: .* -n 41/);
  });

  test("has every repeat with -n, and in JSON", async () => {
    expect((await runHark(home, ["--wait", "-n", "41"])).stdout.match(/^\[/gm)).toHaveLength(41);
    const sessions = await listSessions(home, []);
    expect([sessions.length, sessions[0].time]).toEqual([20, "2026-03-01T09:49:01Z"]);
  });
});
