import { beforeAll, describe, expect, test } from "bun:test";
import { readFileSync, statSync } from "node:fs";
import { writeClaudeSession } from "../support/claude.ts";
import { createTempDirectoryFactory, listSessions, runHark, runHarkJson } from "../support/hark.ts";
import { connectMcpClient } from "../support/mcp.ts";
import { buildExchange, findSessionIds, getVectorsPath, setUpAndEmbed } from "../support/semantic.ts";

const createTempDirectory = createTempDirectoryFactory();
const DAY_MS = 86_400_000;
/** Four words, none of which occurs in a session. */
const CAR_SENTENCE = "automobile trouble after midnight";

describe("a hybrid search", () => {
  const home = createTempDirectory();
  const carSession = writeClaudeSession(home, {
    steps: [...buildExchange("hello"), ...buildExchange("it will not start", "The vehicle needs a battery.")],
  });
  const dogSession = writeClaudeSession(home, {
    cwd: "/work/pets",
    steps: buildExchange("the dog chews the Volvo seats"),
  });
  const houndSession = writeClaudeSession(home, { steps: buildExchange("walk the hound at six") });
  const unicodeSessions = ["Le CAFÉ!", "send bitcoin", "唱歌吧"].map((text) =>
    writeClaudeSession(home, { steps: buildExchange(text) }),
  );
  beforeAll(() => setUpAndEmbed(home));

  test("finds a session that has no query word, and returns its real turns", async () => {
    const { sessions, notes } = await runHarkJson(home, ["--semantic", "--context", "automobile"]);
    expect(sessions).toMatchObject([
      { id: carSession.id, match: "semantic", hits: [{ turn: 4, snippet: "The vehicle needs a battery." }] },
    ]);
    expect(notes.join()).toContain("by meaning alone");
  });

  test("ranks an exact word above a synonym", async () => {
    expect(await listSessions(home, ["--semantic", "hound"])).toMatchObject([
      { id: houndSession.id, match: "all", hit_count: 1 },
      { id: dogSession.id, match: "semantic" },
    ]);
  });

  test("tokenizes with case and accent folding, word pieces and ideographs", async () => {
    const results = await Promise.all(
      ["loaf", "cash", "melody"].map((word) => findSessionIds(home, ["--semantic", word])),
    );
    expect(results).toEqual(unicodeSessions.map(({ id }) => [id]));
  });

  test("is the default for a sentence", async () => {
    expect(await findSessionIds(home, [CAR_SENTENCE])).toEqual([carSession.id]);
  });

  test.each([
    [["automobile"]],
    [["automobile trouble midnight"]],
    [['"automobile trouble" after midnight again']],
    [["automobile trouble after midnight OR dawn"]],
    [["automobile trouble after midnight NOT dawn"]],
    [["--strict", CAR_SENTENCE]],
    [["--strict", "--semantic", "automobile"]],
  ])("is not used for %j", async (args) => {
    expect(await findSessionIds(home, args)).toEqual([]);
  });

  test("follows the same rules over MCP", async () => {
    await using client = await connectMcpClient(home);
    expect(await client.getText("search", { query: CAR_SENTENCE })).toContain(carSession.ref);
    expect(await client.getText("search", { query: CAR_SENTENCE, semantic: false })).not.toContain(carSession.ref);
    expect(await client.getText("search", { query: "automobile" })).not.toContain(carSession.ref);
    expect(await client.getText("search", { query: "automobile", semantic: true })).toContain(carSession.ref);
  });

  test("does not count as a match for --exit-code", async () => {
    expect((await runHark(home, ["--semantic", "--exit-code", "automobile"])).code).toBe(1);
  });

  test("applies NOT, the filters and the exclusion of the calling session", async () => {
    const search = (args: string[], env = {}) => findSessionIds(home, ["--semantic", ...args], { env });
    expect(await search(["puppy NOT volvo"])).toEqual([houndSession.id]);
    expect(await search(["puppy NOT automobile"])).not.toContain(carSession.id);
    expect(await search(["puppy", "--project", "pets"])).toEqual([dogSession.id]);
    expect(await search(["puppy", "--codex"])).toEqual([]);
    expect(await search(["puppy"], { CLAUDE_CODE_SESSION_ID: dogSession.id })).toEqual([houndSession.id]);
    expect(await search(["--user", "automobile"])).toEqual([]);
    expect((await runHarkJson(home, ["--semantic", "--tool", "automobile"])).notes.join()).toContain("words only");
  });

  test("is not used by --demo", async () => {
    const bytesBefore = readFileSync(getVectorsPath(home));
    expect((await runHarkJson(home, ["--demo", "--semantic", "migration"])).notes.join()).toContain("words only");
    expect(readFileSync(getVectorsPath(home)).equals(bytesBefore)).toBe(true);
  });

  test("creates the vectors file with mode 0600", () => {
    expect(statSync(getVectorsPath(home)).mode & 0o777).toBe(0o600);
  });
});

test("filters and NOT apply before the nearest passages are selected", async () => {
  const home = createTempDirectory();
  const steps = Array.from({ length: 700 }, (_, index) => buildExchange(`parked car number ${index}`)).flat();
  writeClaudeSession(home, { steps });
  const distantSession = writeClaudeSession(home, {
    branch: "other",
    steps: buildExchange("a car, a tree and a shoe"),
  });
  await setUpAndEmbed(home);
  expect(await findSessionIds(home, ["--semantic", "automobile", "--branch", "other"])).toEqual([distantSession.id]);
  expect(await findSessionIds(home, ["--semantic", "automobile NOT parked"])).toEqual([distantSession.id]);
});

test("a turn that a fork copied is a hit only in the original session", async () => {
  const home = createTempDirectory();
  const steps = buildExchange("my car will not start");
  const original = writeClaudeSession(home, { time: Date.now() - DAY_MS, steps });
  const fork = writeClaudeSession(home, { steps: [...steps, ...buildExchange("now about the dog")] });
  await setUpAndEmbed(home);
  expect(await findSessionIds(home, ["--semantic", "automobile"])).toEqual([original.id]);
  expect(await findSessionIds(home, ["--semantic", "puppy"])).toEqual([fork.id]);
});

test("vectors outrank a match of few query words, and a match of most outranks vectors", async () => {
  const home = createTempDirectory();
  const carSession = writeClaudeSession(home, { steps: buildExchange("my car") });
  const invoiceSession = writeClaudeSession(home, { steps: buildExchange("the quarterly invoice totals, for a shoe") });
  writeClaudeSession(home, {
    steps: ["insurance", "claim", "rejected"].flatMap((word) => buildExchange(`dog ${word}`)),
  });
  await setUpAndEmbed(home);
  expect((await findSessionIds(home, ["automobile insurance claim rejected invoice"]))[0]).toBe(carSession.id);
  expect((await findSessionIds(home, ["automobile quarterly invoice totals"]))[0]).toBe(invoiceSession.id);
});

test("the nearest passage is shown, even at the end of a long reply", async () => {
  const home = createTempDirectory();
  const paragraphs = Array.from(
    { length: 40 },
    (_, index) => `Step ${index} trims the oak. ${"Filler text. ".repeat(55)}`,
  );
  const conclusion = `The vehicle needs a new battery. ${"Closing text. ".repeat(50)}`.trim();
  writeClaudeSession(home, { steps: buildExchange("Report, please", [...paragraphs, conclusion].join("\n\n")) });
  await setUpAndEmbed(home);
  const [session] = await listSessions(home, [CAR_SENTENCE]);
  expect(session.hits[0].snippet).toContain(conclusion);
});

test("a command, which has no vector, outranks a passage that is only similar", async () => {
  const home = createTempDirectory();
  writeClaudeSession(home, { steps: buildExchange("my car") });
  const { id } = writeClaudeSession(home, {
    steps: [{ cmd: "migrate automobile owners table" }, { assistant: "Done." }],
  });
  await setUpAndEmbed(home);
  expect((await findSessionIds(home, ["migrate automobile owners table"]))[0]).toBe(id);
});
