import { expect, test } from "bun:test";
import { buildClaudeRecords, type ClaudeStep, getClaudePath } from "../support/claude.ts";
import { toJsonl, writeTestFile } from "../support/fixture.ts";
import { createTempDirectoryFactory, listSessions, runHark } from "../support/hark.ts";

const createHome = createTempDirectoryFactory();
const SECRET_TOKEN = `ghp_${"x9Y8".repeat(9)}`;

type RecapStep = ClaudeStep | { tool: "Edit" | "Read"; path: string } | { summary: string };

function writeSession(home: string, steps: RecapStep[]) {
  const id = crypto.randomUUID();
  const records = steps.flatMap((step): object[] => {
    const [baseRecord] = buildClaudeRecords({ id, steps: [{ user: "summary" in step ? step.summary : "" }] });
    if ("summary" in step) return [{ ...baseRecord, isCompactSummary: true }];
    if (!("tool" in step)) return buildClaudeRecords({ id, steps: [step] });
    const content = [{ type: "tool_use", id: crypto.randomUUID(), name: step.tool, input: { file_path: step.path } }];
    return [{ ...baseRecord, type: "assistant", message: { role: "assistant", content } }];
  });
  writeTestFile(home, getClaudePath(id), toJsonl(...records));
  return id.slice(0, 8);
}

test("contains the prompts, the last summary, the final turns, the changed files and the commands", async () => {
  const home = createHome();
  const ref = writeSession(home, [
    { user: `Fix the rounding, using ${SECRET_TOKEN}` },
    { tool: "Read", path: "/work/app/README.md" },
    { cmd: "ls src && git status" },
    { tool: "Edit", path: "/work/app/src/cart.ts" },
    { summary: "An early summary." },
    { cmd: "npm test" },
    { tool: "Edit", path: "/work/app/src/cart.ts" },
    { cmd: "npm test" },
    { cmd: "hark rounding" },
    { summary: "Totals are now in cents." },
    { user: "Commit it" },
    { cmd: "git commit -m cents" },
    { assistant: "Committed. Refunds still round." },
  ]);
  const [{ recap }] = await listSessions(home, ["--recap", ref]);
  const getTexts = (turns: { text: string }[]) => turns.map(({ text }) => text);
  expect(getTexts(recap.asked)).toEqual(["Fix the rounding, using [masked]", "Commit it"]);
  expect(recap.summary.text).toBe("Totals are now in cents.");
  expect(getTexts(recap.stopped).slice(-2)).toEqual(["git commit -m cents", "Committed. Refunds still round."]);
  expect(recap.files).toMatchObject([{ path: "src/cart.ts", times: 2 }]);
  expect(recap.commands).toMatchObject([
    { text: "npm test", times: 2 },
    { text: "git commit -m cents", times: 1 },
  ]);

  const { stdout } = await runHark(home, ["--recap", ref]);
  expect(stdout).toMatch(/Files changed\n#\d+ src\/cart.ts \(2 times\)/);
  expect(stdout).not.toContain("x9Y8");
  const endTarget = /read the end: hark --open (\S+)/.exec(stdout)?.[1] as string;
  expect((await runHark(home, ["--open", endTarget])).stdout).toContain("Refunds still round");
  expect((await runHark(home, ["--recap", ref, "--reveal"])).stdout).toContain(SECRET_TOKEN);
});

test.each([
  ["prose", "a few words "],
  ["short lines", "a\n"],
  ["quotes", '"\\'],
])("a long session of %s fits in 30,000 characters, with its first and last prompts", async (_, filler) => {
  const home = createHome();
  const steps = Array.from({ length: 400 }, (_, n): RecapStep[] => [
    { user: `request${n} ${filler.repeat(200)}` },
    { tool: "Edit", path: `/work/app/${"nested/".repeat(10)}${n}.ts` },
    { cmd: `make target${n} ${filler.repeat(100)}` },
  ]).flat();
  const ref = writeSession(home, [...steps, { summary: filler.repeat(30_000) }, { assistant: filler.repeat(30_000) }]);
  for (const formatFlags of [[], ["--json"]]) {
    const { stdout } = await runHark(home, ["--recap", ref, "--wait", ...formatFlags]);
    expect(stdout.length).toBeWithin(12_000, 30_001);
    expect(stdout).toContain("request0 ");
    expect(stdout).toContain("request399 ");
    if (formatFlags.length === 0) expect(stdout).toContain(`prompts left out: hark --open ${ref} --role user`);
  }
});

test("works on the demo history, and rejects an unknown ref", async () => {
  const home = createHome();
  const [{ ref }] = await listSessions(home, ["--demo", "migration"]);
  expect((await runHark(home, ["--demo", "--recap", ref])).stdout).toMatch(/What was asked.*hark --demo --open/s);
  expect(await runHark(home, ["--recap", "nothing"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no session"),
  });
});

test("accepts REF:N as a session ref", async () => {
  const home = createHome();
  const ref = writeSession(home, [{ user: "Fix the rounding" }]);
  expect(await listSessions(home, ["--recap", `${ref}:1`])).toMatchObject([{ ref }]);
});

function writePlannedSession(home: string, plan: string, exchangeCount: number) {
  const id = crypto.randomUUID();
  const exchanges = Array.from({ length: exchangeCount }, (_, n): ClaudeStep[] => [
    { assistant: `report${n} ${"detail ".repeat(300)} Shall I push${n}?` },
    { user: `request${n} ${"reason ".repeat(300)}` },
  ]).flat();
  const steps: ClaudeStep[] = [
    { user: "Round totals in cents" },
    { assistant: "PLAN" },
    { user: "[Request interrupted by user]" },
    { user: "No, keep the column" },
    ...exchanges,
    { cmd: "npm test | tail", output: "1 failed" },
    { cmd: "git commit -am x && gh pr create -f", output: "[cents 2222222] Use cents\nhttps://git.example/a/b/pull/7" },
  ];
  const records = buildClaudeRecords({ id, branch: "cents", steps });
  const content = [{ type: "tool_use", id: "plan", name: "ExitPlanMode", input: { plan } }];
  Object.assign(records[1]?.message ?? {}, { content });
  writeTestFile(home, getClaudePath(id), toJsonl(...records));
  return id.slice(0, 8);
}

test("has the whole plan, decisions, statuses, commits and pull requests, and fills its budget", async () => {
  const home = createHome();
  const plan = `${"A step of the plan. ".repeat(700)}The last step.`;
  const ref = writePlannedSession(home, plan, 20);
  const [{ recap }] = await listSessions(home, ["--recap", ref]);
  expect(recap).toMatchObject({
    plan: { text: plan },
    decisions: [{ label: "correction", text: "No, keep the column" }],
    commands: [{ status: "failed" }, { status: "ok" }],
    commits: [{ sha: "2222222", subject: "Use cents" }],
    pull_requests: [{ number: 7 }],
    last_test: { status: "failed" },
    branches: ["cents"],
  });
  const { stdout } = await runHark(home, ["--recap", ref]);
  expect(stdout.length).toBeWithin(29_000, 30_001);
  for (const text of [plan, "branch: cents", "correction: No, keep", "cmd (failed): npm test", "Shall I push18?"]) {
    expect(stdout).toContain(text);
  }
  const fullOutput = (await runHark(home, ["--recap", ref, "--full"])).stdout;
  expect(fullOutput.match(/reason/g)?.length).toBeGreaterThanOrEqual(20 * 300);
  expect(fullOutput).not.toMatch(/…|left out/);
});

test("cuts nothing while everything fits", async () => {
  const home = createHome();
  const ref = writePlannedSession(home, "One step.", 5);
  expect((await runHark(home, ["--recap", ref])).stdout).not.toMatch(/…|left out/);
});
