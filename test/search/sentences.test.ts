import { describe, expect, test } from "bun:test";
import { writeClaudeSession } from "../support/claude.ts";
import { createTempDirectoryFactory, listSessions, runHark, runHarkJson } from "../support/hark.ts";

const createHome = createTempDirectoryFactory();
const DAY_MS = 24 * 3600 * 1000;
const removeMarkers = (text: string) => text.replace(/[«»]/g, "");
const buildFiller = (paragraphCount: number, topic = "Routine") =>
  Array.from(
    { length: paragraphCount },
    (_, index) => `${topic} step ${index}. ${"Nothing changed here. ".repeat(30)}`,
  ).join("\n\n");

describe("passages", () => {
  const QUESTION = "why was the invoice queue moved to postgres";
  const ANSWER = `The invoice queue moved to Postgres. ${"There were several reasons. ".repeat(15)}Chiefly, jobs vanished on restart.`;

  test.each(["assistant", "summary"])("the answer at the end of a long %s turn is shown whole", async (role) => {
    const home = createHome();
    const steps = [{ user: "Go on" }, { [role]: `${buildFiller(3000, "Queue")}\n\n${ANSWER}` }, { assistant: "Done" }];
    writeClaudeSession(home, { steps });
    for (const flags of [[], ["-n", "5"]]) {
      const [{ hits }] = await listSessions(home, [QUESTION, ...flags]);
      expect(removeMarkers(hits[0].snippet)).toContain(ANSWER);
    }
    expect(removeMarkers((await runHark(home, [QUESTION])).stdout)).toContain(ANSWER);
  });

  test("words in one passage rank above the same words spread over a turn", async () => {
    const home = createHome();
    const writeReply = (parts: string[]) =>
      writeClaudeSession(home, { steps: [{ user: "Go on" }, { assistant: parts.join("\n\n") }] });
    const together = writeReply([buildFiller(9), "An invoice. A retry. A queue. Then Postgres."]);
    const spread = writeReply([
      "An invoice.",
      buildFiller(3),
      "A retry.",
      buildFiller(3),
      "A queue.",
      buildFiller(2),
      "Postgres.",
    ]);
    const sessions = await listSessions(home, ["postgres queue invoice retry"]);
    expect(sessions.map(({ id }) => id)).toEqual([together.id, spread.id]);
  });

  test("the output fits 8,000 characters, gives the first session the most, and names the rest", async () => {
    const home = createHome();
    for (let index = 0; index < 30; index++) {
      const topic = index === 0 ? "Invoice queue postgres" : `Invoice ${index} queue`;
      writeClaudeSession(home, { steps: [{ user: "Go on" }, { assistant: buildFiller(6, topic) }] });
    }
    const sessions = await listSessions(home, [QUESTION]);
    expect(sessions[0].hits).toHaveLength(1);
    expect(sessions[0].hits[0].snippet.length).toBeGreaterThan(3000);
    expect(sessions.slice(1).map(({ hits }) => hits[0].snippet.length < 250)).toEqual([true, true, true, true]);
    for (const query of [QUESTION, "the invoice queue step"]) {
      const { stdout } = await runHark(home, [query]);
      expect(stdout.length).toBeWithin(4000, 8001);
      expect(stdout).toContain("of 30 sessions; the rest:");
    }
  });

  test("a secret is masked even if it is longer than a passage", async () => {
    const home = createHome();
    const keyLines = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n".repeat(60);
    const key = `-----BEGIN PRIVATE KEY-----\n${keyLines}-----END PRIVATE KEY-----`;
    writeClaudeSession(home, { steps: [{ user: "Go on" }, { assistant: `${buildFiller(1)}\n${key}\n${ANSWER}` }] });
    const { stdout } = await runHark(home, ["--wait", QUESTION]);
    expect(stdout).toContain("vanished on restart");
    expect(stdout).not.toContain("MIIEvQ");
  });
});

describe("replies", () => {
  const home = createHome();
  writeClaudeSession(home, {
    steps: [
      { user: "How do I rotate the signing certificate?" },
      { assistant: "Let me look." },
      { cmd: "ls scripts" },
      { assistant: "Run renew.sh, then restart. Should the staging cluster keep its backups?" },
      { user: "Only for a month" },
    ],
  });

  test.each([
    [["how to rotate the signing certificate"], [1, 4]],
    [["should the staging cluster keep backups"], [4, 5]],
    [["how to rotate the signing certificate", "--user"], [1]],
    [["how do I rotate the certificate", "--strict"], [1]],
  ])("%j shows the turns %j", async (args, expectedTurns) => {
    const [{ hits, hit_count: hitCount }] = await listSessions(home, args);
    expect([hits.map(({ turn }) => turn), hitCount]).toEqual([expectedTurns, expectedTurns.length]);
  });
});

describe("a date in a sentence", () => {
  const home = createHome();
  const writeSession = (ageDays: number, reply: string) =>
    writeClaudeSession(home, {
      time: Date.now() - ageDays * DAY_MS,
      steps: [{ user: `Topic ${ageDays.toFixed(0).padStart(2, "0")}` }, { assistant: reply }],
    });
  const recent = writeSession(0.001, "We chose a cache policy");
  const lastWeek = writeSession(7, "We chose a cache policy, after much debate about it");
  const old = writeSession(90, "We chose a cache policy");

  test.each([
    ["which cache policy did we choose", recent],
    ["which cache policy did we choose last week?", lastWeek],
    ["cache policy 3 months ago", old],
  ])("%s", async (query, expectedSession) => {
    const sessions = await listSessions(home, [query]);
    expect([sessions[0].id, sessions.length]).toEqual([expectedSession.id, 3]);
  });

  test("a note states the range, and --strict searches for the words", async () => {
    const { notes } = await runHarkJson(home, ["cache policy last week"]);
    expect(notes).toEqual([expect.stringMatching(/"last week" as the date [\d-]{10} to [\d-]{10}/)]);
    expect(await listSessions(home, ["cache policy last week", "--strict"])).toEqual([]);
  });

  test("a sentence without a subject lists the sessions of that time", async () => {
    expect(await listSessions(home, ["what did I work on last week"])).toMatchObject([{ id: lastWeek.id, hits: [] }]);
  });
});

test("a question whose only content word has hits does not blame the filters", async () => {
  const home = createHome();
  writeClaudeSession(home, { steps: [{ user: "Opening hours changed" }] });
  const { notes, total } = await runHarkJson(home, ["what are my hours"]);
  expect(total.hits).toBe(1);
  expect(notes.join()).not.toContain("filters");
});

test("a question about a time without sessions finds the turns that mention it", async () => {
  const home = createHome();
  writeClaudeSession(home, { steps: [{ user: "In 2019 I moved to Oslo" }, { assistant: "Noted" }] });
  expect(await listSessions(home, ["What happened in 2019?"])).toMatchObject([{ hits: [{ turn: 1 }] }]);
  const { sessions, notes } = await runHarkJson(home, ["What happened in 2018?"]);
  expect(sessions).toEqual([]);
  expect(notes.join()).toContain("listing the sessions of that time");
});
