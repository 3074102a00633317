import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { toFtsExpression } from "../../src/query/expression.ts";
import { parseQuery } from "../../src/query/parse.ts";
import { buildSnippet, createMatchFinder } from "../../src/query/snippet.ts";
import { VocabularyCollector } from "../../src/query/spelling.ts";
import { buildIndexedText, computeFirstLetterMask } from "../../src/query/terms.ts";
import { loadFixture } from "../support/fixture.ts";
import { createTempDirectoryFactory, listSessions, runHark, runHarkJson } from "../support/hark.ts";
import { createSeededRandom } from "../support/random.ts";

const createHome = createTempDirectoryFactory();

const WORDS = "a the or Store bufferStore HTTPServer x_y C++ c# f() 10.1 é İ ß ǅ ﬁ ½ 库 か 한 ไ Ω я 😀 𝒜".split(" ");
const SYNTAX = [...`"“”'()*^+-:,;|{}[]\\.?$#，\0\t\n\u0301\u200b\ud83d`, ..."OR AND NOT NEAR".split(" ")];
const FRAGMENTS = [...WORDS, ...SYNTAX, ...Array(20).fill(" "), ...Array(3).fill([" NOT ", " OR ", " (", ") "]).flat()];

function createFtsTable() {
  const db = new Database(":memory:");
  db.run("CREATE VIRTUAL TABLE turns USING fts5(text, tokenize='ascii')");
  return db;
}

test("any string parses to an expression that FTS5 accepts, and yields a well-formed snippet", () => {
  const { nextInt, pick } = createSeededRandom(1);
  using db = createFtsTable();
  const matchQuery = db.query("SELECT rowid FROM turns WHERE turns MATCH ?");
  const createRandomCharacter = () => String.fromCodePoint(nextInt(nextInt(2) ? 0x3400 : 0x20000));
  const createRandomQuery = () =>
    Array.from({ length: 1 + nextInt(40) }, () => (nextInt(10) ? pick(FRAGMENTS) : createRandomCharacter())).join("");
  const repeatFragment = (createFragment: (n: number) => string) =>
    Array.from({ length: 2000 }, (_, n) => createFragment(n)).join(" ");
  const deeplyNestedQueries = [
    repeatFragment((n) => `(a${n} OR b NOT`),
    repeatFragment((n) => `a${n} NOT b${n},`),
    repeatFragment((n) => `(a${n} (b,`),
  ];
  const rejectedQueries = [...Array.from({ length: 4000 }, createRandomQuery), ...deeplyNestedQueries].filter(
    (text) => {
      try {
        const { tree, excluded, words } = parseQuery(text);
        for (const part of [tree, excluded]) if (part) matchQuery.all(toFtsExpression(part));
        return !buildSnippet(text, createMatchFinder(words), 40).text.isWellFormed();
      } catch {
        return true;
      }
    },
  );
  expect(rejectedQueries).toEqual([]);
});

test("a text's first-letter mask equals the one-letter prefixes that FTS5 matches", () => {
  const { nextInt, pick } = createSeededRandom(4);
  using db = createFtsTable();
  const vocabulary = new VocabularyCollector();
  const matchQuery = db.query("SELECT 1 FROM turns WHERE turns MATCH ? AND rowid = ?");
  for (let rowid = 0; rowid < 300; rowid++) {
    const rawText = Array.from({ length: 1 + nextInt(6) }, () => pick(WORDS) + pick(["", " ", "_", "9"])).join("");
    const text = buildIndexedText(rawText, vocabulary);
    db.run("INSERT INTO turns (rowid, text) VALUES (?, ?)", [rowid, text]);
    const letters = [..."abcdefghijklmnopqrstuvwxyz"];
    const matchedLetters = letters.filter((letter) => matchQuery.get(`"${letter}"*`, rowid));
    expect(letters.filter((_, bit) => (computeFirstLetterMask(text) >> bit) & 1)).toEqual(matchedLetters);
  }
});

test("a text matches itself, as words and as a phrase", () => {
  const { nextInt, pick } = createSeededRandom(2);
  using db = createFtsTable();
  const vocabulary = new VocabularyCollector();
  const separators = [" ", " ", " ", "", "-", "/", ".", "_", ": "];
  const unmatchedQueries = Array.from({ length: 1500 }, (_, rowid) => {
    const text = Array.from({ length: 1 + nextInt(5) }, () => pick(WORDS) + pick(separators)).join("");
    db.run("INSERT INTO turns (rowid, text) VALUES (?, ?)", [rowid, buildIndexedText(text, vocabulary)]);
    const matchQuery = db.query("SELECT 1 FROM turns WHERE turns MATCH ? AND rowid = ?");
    return [text, `"${text}"`].filter((query) => !matchQuery.get(toFtsExpression(parseQuery(query).tree), rowid));
  });
  expect(unmatchedQueries.flat()).toEqual([]);
});

async function readAllSessions(home: string, env: Record<string, string>) {
  const listedSessions = await listSessions(home, ["-n", "1000"], { env });
  const openedSessions = listedSessions.map(async ({ id }) => [
    id,
    (await listSessions(home, ["--open", id, "--full"], { env }))[0],
  ]);
  const { skipped } = await runHarkJson(home, ["--where"], { env });
  return { sessions: Object.fromEntries(await Promise.all(openedSessions)), skipped };
}

const CASES = ["claude", "codex", "gemini"].flatMap((harness) => [1, 2].map((seed) => [harness, seed] as const));

test.each(CASES)(
  "indexing %s files in arbitrary chunks equals indexing them at once (seed %d)",
  async (harness, seed) => {
    const { nextInt } = createSeededRandom(seed);
    const home = createHome();
    (await loadFixture(harness)).write(home);
    const expected = await readAllSessions(home, { HARK_HOME: createHome() });

    const env = { HARK_HOME: createHome() };
    const files = readdirSync(home, { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith(".jsonl"))
      .sort()
      .map((name) => ({ path: join(home, name), remainingBytes: readFileSync(join(home, name)) }));
    for (const { path } of files) writeFileSync(path, "");
    for (let { path, remainingBytes } of files) {
      while (remainingBytes.length > 0) {
        const targetLength = nextInt(1600);
        // Half of the chunks end with a record, just before or after its newline.
        const length = nextInt(2) ? targetLength : Math.max(0, remainingBytes.indexOf("\n", targetLength)) + nextInt(2);
        appendFileSync(path, remainingBytes.subarray(0, length));
        remainingBytes = remainingBytes.subarray(length);
        expect((await runHark(home, ["--wait"], { env })).code).toBe(0);
      }
    }
    expect(await readAllSessions(home, env)).toEqual(expected);
  },
);
