import { describe, expect, test } from "bun:test";
import { writeClaudeSession } from "../support/claude.ts";
import { createTempDirectoryFactory, listSessions, runHark, runHarkJson } from "../support/hark.ts";

const createHome = createTempDirectoryFactory();
const home = createHome();

const buildStackFrame = (index: number) =>
  `    at Handler${index}.dispatch (/srv/node_modules/pkg${index}/lib/index.js:${index}:17), "NOT" ok`;
const STACK_TRACE = `TypeError: undefined is not iterable\n${Array.from({ length: 720 }, (_, index) => buildStackFrame(index)).join("\n")}`;

/** Each entry becomes a session, which the tests identify by its branch. */
const PROMPT_BY_BRANCH = {
  chinese: "修改deploy脚本后数据库连接超时",
  japanese: "サーバーを再起動しました",
  korean: "데이터베이스 연결이 끊겼습니다",
  auth: "Authentication failed twice",
  discuss: "Let us discuss pricing",
  accents: "Le Café près de Zürich, Привет",
  camel: "Rename bufferStore today",
  snake: "Rename buffer_store tomorrow",
  ticket: "Ticket OC-41252 reopened",
  otherTicket: "Ticket OC-41253 closed; 41252 rows",
  dont: "Please don't merge",
  address: "Ping 10.10.1.223 again",
  otherAddress: "Ping 10.1.10.223 again",
  pull: "Review PR #76 first",
  otherPull: "Review PR #761 later",
  rust: "Call foo::bar(1) here",
  near: "The near miss",
  main: "Enter main() early",
  version: "Ship v0.1.3 with log-search",
  cpp: "Port it to C++",
  sharp: "Port it to C# instead",
  c: "Port it to C, carefully",
  path: "Look in ~/dev/x for role:user",
  redFox: "red fox",
  foxRed: "fox red",
  redHen: "red hen",
  blueHen: "blue hen",
  go: "go build succeeded",
  google: "google build succeeded",
  theory: "theory behind cache eviction",
  the: "the cache eviction",
  flag: "Run it with --force and -v",
  index: "Drop the index after setup",
  find: "find xylophone",
  search: "Only xylophone",
  trace: STACK_TRACE,
};
for (const [branch, user] of Object.entries(PROMPT_BY_BRANCH)) writeClaudeSession(home, { branch, steps: [{ user }] });
writeClaudeSession(home, { branch: "apart", steps: [{ user: "walrus" }, { assistant: "narwhal" }] });
writeClaudeSession(home, { branch: "mixed", steps: [{ user: "otter kelp" }, { assistant: "otter clam" }] });

const listBranches = (sessions) => sessions.map(({ branch }) => branch).sort();
const splitNames = (names: string) => names.split(" ").filter(Boolean).sort();

describe("matching", () => {
  test.each([
    ["数据库", "chinese"],
    ["库", "chinese"],
    ["deploy", "chinese"],
    ["deploy脚本", "chinese"],
    ["库据", ""],
    ["再起動", "japanese"],
    ["サーバー", "japanese"],
    ["연결", "korean"],
    ["au", "auth"],
    ["auth", "auth"],
    ["authenticat", "auth"],
    ["AUTHENTICATION", "auth"],
    ["thentication", ""],
    ["failing", "auth"],
    ["discussing", "discuss"],
    ["cafe zurich", "accents"],
    ["CAFÉ привет", "accents"],
    ["cafe\u0301", "accents"],
    ["store", "camel snake"],
    ["buffer store", "camel snake"],
    ["bufferStore", "camel snake"],
    ["buffer_store", "camel snake"],
    ["bufferstore", "camel"],
    ["go build", "go"],
    ["go* build", "go google"],
    ["the eviction", "the"],
    ["walrus narwhal", ""],
    ["OC-41252", "ticket"],
    ["don't", "dont"],
    ["don’t", "dont"],
    ["10.10.1.223", "address"],
    ["PR #76", "pull"],
    ["foo::bar(", "rust"],
    ["near", "near"],
    ["NEAR(miss", "near"],
    ["main()", "main"],
    ["v0.1.3", "version"],
    ["log-search", "version"],
    ["C++", "cpp"],
    ["C#", "sharp"],
    ["~/dev/x", "path"],
    ["role:user", "path"],
    ["NOT", "trace"],
    ['"red fox"', "redFox"],
    ["“red fox”", "redFox"],
    ['"red fo"', ""],
    ['"red fo"*', "redFox"],
    ['"red fox', "redFox foxRed"],
    ["fox OR blue", "redFox foxRed blueHen"],
    ["fox or blue", "redFox foxRed blueHen"],
    ["fox | blue", "redFox foxRed blueHen"],
    ["red AND hen", "redHen"],
    ["red fox, blue hen; pricing", "redFox foxRed blueHen discuss"],
    ["the, blue", "blueHen"],
    ["red NOT fox", "redHen"],
    ["red not fox", ""],
    ['red NOT "red fox"', "foxRed redHen"],
    ["hen NOT (red OR fox)", "blueHen"],
    ["(red OR blue) hen", "redHen blueHen"],
    ["(fox OR hen) NOT red", "blueHen"],
    ["((blue", "blueHen"],
    ["blue))", "blueHen"],
    ["otter NOT kelp", "mixed"],
  ])("%s", async (query, expected) => {
    expect(listBranches(await listSessions(home, ["--strict", "--", query]))).toEqual(splitNames(expected));
  });

  test.each(['"', '""', "*", "()", ",", "😶"])("%s reports no hits", async (query) => {
    expect(await runHark(home, ["--", query])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^hark: no hits/),
    });
  });

  test("NOT alone lists the sessions without the word", async () => {
    const sessions = await listSessions(home, ["NOT", "red", "-n", "100"]);
    expect(listBranches(sessions)).toEqual(
      [...Object.keys(PROMPT_BY_BRANCH), "apart", "mixed"].filter((name) => !/red/i.test(name)).sort(),
    );
  });

  test("a pasted stack trace of 60 KB finds its turn", async () => {
    expect(STACK_TRACE.length).toBeGreaterThan(60_000);
    const [firstSession] = await listSessions(home, ["-"], { stdin: STACK_TRACE });
    expect(firstSession).toMatchObject({ branch: "trace", match: "all" });
  });

  test("a query is limited to 64 KB", async () => {
    const buildQuery = (bytes: number) =>
      "pricing "
        .repeat(9000)
        .slice(0, bytes - 1)
        .concat("p");
    expect((await runHark(home, ["-"], { stdin: buildQuery(65_536) })).code).toBe(0);
    const expectedError = { code: 2, stderr: expect.stringContaining("64 KB") };
    expect(await runHark(home, ["-"], { stdin: buildQuery(65_537) })).toMatchObject(expectedError);
    expect(await runHark(home, ["库".repeat(22_000)])).toMatchObject(expectedError);
  });
});

describe("fallbacks", () => {
  test.each([
    ['"hen blue"', "blueHen", /phrase "hen blue" has no match/],
    ["walrus|blue", "apart blueHen", /has no match/],
    ["walrus pricing", "apart discuss", /no turn holds all the words/],
    ["pricnig", "discuss", /spelling "pricing"/],
    ["authenticashon", "auth", /spelling "authentication"/],
    ["hen pricing NOT red", "blueHen discuss", /no turn holds all the words/],
    ['"hen red" NOT red', "blueHen", /has no match/],
    ["henn NOT red, pricnig NOT discuss", "", /spelling/],
    ["please merge the pricing don't", "discuss dont", /no turn holds all the words/],
  ])("%s is retried, with a note, unless --strict", async (query, expected, note) => {
    const result = await runHarkJson(home, [query]);
    expect(listBranches(result.sessions)).toEqual(splitNames(expected));
    expect(result.sessions.filter(({ match }) => match !== "partial")).toEqual([]);
    expect(result.notes.join("\n")).toMatch(note);
    expect((await runHark(home, [query])).stdout).toMatch(note);
    expect(await listSessions(home, [query, "--strict"])).toEqual([]);
  });

  test.each([
    ["of four letters", "blux"],
    ["two edits away, under nine letters", "prycang"],
    ["with a digit", "pricin9"],
    ["in quotes", '"pricnig"'],
  ])("a word %s is not spell-corrected", async (_, query) => {
    expect(await listSessions(home, [query])).toEqual([]);
  });

  test("the any-word fallback ranks a rare word first", async () => {
    expect((await listSessions(home, ["red pricing"]))[0].branch).toBe("discuss");
  });

  test("a sentence ranks sessions with most of its words together with those with all", async () => {
    const sessions = await listSessions(home, ["theory behind cache eviction"]);
    expect(sessions[0]).toMatchObject({ branch: "theory", match: "all" });
    const mixedSessions = await listSessions(home, ["ping again 10 223 10.10.1"]);
    expect(mixedSessions.map(({ branch, match }) => [branch, match])).toEqual([
      ["address", "all"],
      ["otherAddress", "partial"],
    ]);
  });
});

describe("words on the command line", () => {
  test.each([
    [["search", "xylophone"], "find search"],
    [["find", "xylophone"], "find search"],
    [["search"], "version"],
    [["--", "find", "xylophone"], "find"],
    [["--", "--force"], "flag"],
    [["with --force"], "flag"],
    [["--force and"], "flag"],
    [["force", "-v"], "flag"],
    [["red", "-q", "hen"], "redHen"],
    [["--query=red", "-q", "hen"], "redHen"],
    [["--reindex", "pricing"], "discuss"],
    [["--compact", "pricing"], "discuss"],
  ])("%j", async (args, expected) => {
    expect(listBranches(await listSessions(home, ["--strict", ...args]))).toEqual(splitNames(expected));
  });

  test("- appends standard input to the words", async () => {
    expect(listBranches(await listSessions(home, ["red", "-"], { stdin: "hen\n" }))).toEqual(["redHen"]);
  });

  test.each([
    ["index", "--reindex"],
    ["setup", "--setup"],
  ])("%s is searched for, with a note about %s", async (word, flag) => {
    const result = await runHarkJson(home, [word]);
    expect(listBranches(result.sessions)).toContain("index");
    expect(result.notes.join()).toContain(`hark ${flag}`);
  });
});

describe("very long queries and words", () => {
  const home = createHome();
  const repeatWord = (word: string, count: number) => `${word} `.repeat(count).trim();
  const steps = Array.from({ length: 3000 }, (_, index) => ({ assistant: `a b a a t${index} k${index % 100}x` }));
  writeClaudeSession(home, {
    steps: [...steps, { user: `${repeatWord("a", 300)} end` }, { user: `odd x${"я".repeat(2_000_000)}` }],
  });
  const searchStrictly = (query: string) => runHarkJson(home, ["--strict", "-"], { stdin: query });

  test.each([
    [repeatWord("a", 300), 1],
    [`${repeatWord("a", 300)} end`, 1],
    [repeatWord("a", 301), 0],
    [`${repeatWord("a", 299)} b`, 0],
    [repeatWord("a", 30_000), 0],
  ])("long phrase %# matches only in full", async (phrase, expectedHitCount) => {
    expect((await searchStrictly(`"${phrase}"`)).total.hits).toBe(expectedHitCount);
  });

  test("thousands of alternatives that share a word", async () => {
    const groups = Array.from({ length: 3000 }, (_, index) => `(t* k${index + 90}x)`);
    expect((await searchStrictly(groups.join(" OR "))).total.hits).toBe(300);
    expect((await searchStrictly(["(k1x NOT t101)", ...groups].join(" OR "))).total.hits).toBe(329);
  });

  test("a word is not highlighted inside a longer one", async () => {
    const [{ hits }] = (await searchStrictly("odd OR яяя")).sessions;
    expect(hits[0].snippet).toStartWith("«odd» xяяя");
    expect(hits[0].snippet.match(/«/g)).toHaveLength(1);
  });
});

test("each of a hundred alternatives is highlighted in its hit", async () => {
  const home = createHome();
  const words = Array.from({ length: 100 }, (_, index) => `needle${index}x`);
  for (const word of words) writeClaudeSession(home, { steps: [{ user: `${"filler ".repeat(60)}${word}` }] });
  const sessions = await listSessions(home, [words.join(" OR "), "-n", "100"]);
  expect(sessions.map(({ hits }) => /«(.*)»/.exec(hits[0].snippet)?.[1]).sort()).toEqual(words.sort());
});
