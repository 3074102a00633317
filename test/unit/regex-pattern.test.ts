import { expect, test } from "bun:test";
import { compilePattern, findRequiredLiteral } from "../../src/search/regex-pattern.ts";
import { createSeededRandom } from "../support/random.ts";

test.each([
  ["git push.*--force", "git push"],
  ["colou?r", "colo"],
  ["ab+cd", "ab"],
  ["x{0,2}yz", "yz"],
  ["src\\/db\\.ts", "src/db.ts"],
  ["(long|longer)ab", "ab"],
  ["[)|]abc", "abc"],
  ["\\x41\\u0042\\cJ\\p{Letter}z", "z"],
  ["(?<name>a)\\k<name>b", "b"],
  ['say "x"', "say "],
  ["one|two", ""],
  ["(?i)word", ""],
])("every match of %s contains %j", (query, expectedLiteral) => {
  expect(findRequiredLiteral(compilePattern(query))).toBe(expectedLiteral);
});

test("the required literal never excludes a text that a random pattern matches", () => {
  const { nextInt, pick } = createSeededRandom(7);
  const pickMany = (items: string[], count: number) => Array.from({ length: count }, () => pick(items)).join("");
  const tokens = "a a b b 1 , . ? * + | ( ) (?! (?i: [ ] [^ { } {0} {1,2} \\ \\. \\1 \\x61 \\d \\b $".split(" ");
  let checkedCount = 0;
  for (let attempt = 0; attempt < 5000; attempt++) {
    const query = pickMany(tokens, 1 + nextInt(6));
    let pattern: RegExp;
    try {
      pattern = compilePattern(query);
    } catch {
      continue;
    }
    const literal = findRequiredLiteral(pattern);
    const texts = Array.from({ length: 30 }, () => pickMany([..."aabbA1,.{}]"], nextInt(7)));
    const matchingTexts = literal ? texts.filter((text) => pattern.test(text)) : [];
    expect(
      matchingTexts.filter((text) => !text.includes(literal)),
      query,
    ).toEqual([]);
    checkedCount += matchingTexts.length;
  }
  expect(checkedCount).toBeGreaterThan(1000);
});
