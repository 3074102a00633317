import { describe, expect, test } from "bun:test";
import { listOtherForms } from "../../src/query/english.ts";
import { formatQueryTree, toFtsExpression } from "../../src/query/expression.ts";
import { parseQuery } from "../../src/query/parse.ts";
import { buildSnippet, createMatchFinder } from "../../src/query/snippet.ts";
import { computeEditDistance, findNearestSpellings } from "../../src/query/spelling.ts";

describe("parseQuery", () => {
  test.each([
    ["red fox", "red* fox*"],
    ["go to definition", "go to definition*"],
    ["go", "go*"],
    ["red fox OR hen", "red* fox* OR hen*"],
    ["(red | blue) AND hen", "(red* OR blue*) hen*"],
    ["red,blue; hen", "red* OR blue* OR hen*"],
    ["so, hen", "hen*"],
    ["red, blue NOT hen", "(red* OR blue*) NOT hen*"],
    ["red NOT fox, blue", "(red* NOT fox*) OR blue*"],
    ['“red fox” "blue he"*', '"red fox" "blue he"*'],
    ['"red fox', '"red* fox*'],
    ["main() 1,000", "main() 1,000*"],
    ["red or fox", "red* OR fox*"],
    ["did we pick red or blue", "did we pick* red* or blue*"],
    ["isn't Ada's hen", "isn't Ada* hen*"],
    ["hey, did we pick red, finally?", "hey* did we pick* red* finally*"],
    ["red OR", "red* OR"],
    [`${"(".repeat(50)}red fox${")".repeat(50)}`, "red* fox*"],
  ])("%s is parsed as %s", (input, expected) => {
    expect(formatQueryTree(parseQuery(input).tree)).toBe(expected);
  });

  test.each([
    ["why is the build slow", true],
    ["slow build, (flaky tests)", true],
    ["slow flaky build", false],
    ['why is "the build" slow today', false],
    ["slow build OR flaky tests", false],
    ["slow flaky nightly build NOT docker", false],
  ])("isSentence of %s is %p", (input, expected) => {
    expect(parseQuery(input).isSentence).toBe(expected);
  });

  test("a query that only excludes has no tree", () => {
    expect(parseQuery("NOT red")).toMatchObject({ tree: undefined, words: [], excluded: { text: "red" } });
  });

  test("pasted text has no operators", () => {
    const { tree, excluded } = parseQuery('one two NOT three\nfour, five OR six\n"seven eight" nine ten');
    expect([tree.kind, excluded]).toEqual(["and", undefined]);
  });

  test.each([
    ['a"b:c^', '"a b c"'],
    ["C++", '"c⁺⁺"'],
    ["数据", '"数 据"'],
    ['"red fox" NOT "hen"', '("red fox" NOT "hen")'],
  ])("%s becomes the FTS5 expression %s", (input, expected) => {
    expect(toFtsExpression(parseQuery(input).tree)).toBe(expected);
  });
});

test.each([
  ["stopped", "stop"],
  ["hoping", "hope"],
  ["retries", "retry"],
  ["wrote", "written"],
  ["migration", "migrate"],
  ["boxes", "box"],
])("the other forms of %s include %s", (word, expectedForm) => {
  expect(listOtherForms(word)).toContain(expectedForm);
});

test.each([
  ["pricing", "pricing", 0],
  ["pricnig", "pricing", 1],
  ["pricng", "pricing", 1],
  ["prycang", "pricing", 2],
  ["walrus", "pricing", 3],
])("the edit distance from %s to %s, with a maximum of 2, is %d", (a, b, expected) => {
  expect(computeEditDistance(a, b, 2)).toBe(expected);
});

test("findNearestSpellings returns only the words at the smallest distance", () => {
  const wordList = Buffer.from(" migration migrations integration ");
  expect(findNearestSpellings("migartion", [wordList])).toEqual(["migration"]);
});

test.each([
  ["cafe strasse", "Das  Café\nan der Straße", ["Café", "Straße"]],
  ["store", `${"padding ".repeat(50)}a bufferStore, not a restore ${"padding ".repeat(50)}`, ["Store"]],
  ["数据", "修复数据库", ["数据"]],
])("the highlights for %s are offsets in the snippet", (query, turnText, expected) => {
  const { text, highlights } = buildSnippet(turnText, createMatchFinder(parseQuery(query).words), 80);
  expect(highlights.map(({ start, end }) => text.slice(start, end))).toEqual(expected);
});
