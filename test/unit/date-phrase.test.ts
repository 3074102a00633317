import { expect, test } from "bun:test";
import { formatLocalDate } from "../../src/lib/time.ts";
import { findDatePhrase } from "../../src/search/date-phrase.ts";
import { resolveDatePhrase } from "../../src/search/ranking/time-factor.ts";

/** A Wednesday. */
const NOW = new Date(2026, 8, 16, 12).getTime();

test.each([
  ["yesterday", "2026-09-15", "2026-09-15"],
  ["last night", "2026-09-15", "2026-09-15"],
  ["last week", "2026-09-07", "2026-09-13"],
  ["this week", "2026-09-14", "2026-09-20"],
  ["last month", "2026-08-01", "2026-08-31"],
  ["in the last month", "2026-08-16", "2026-09-16"],
  ["in the past week", "2026-09-09", "2026-09-16"],
  ["over the last 3 days", "2026-09-13", "2026-09-16"],
  ["last Friday", "2026-09-11", "2026-09-11"],
  ["on monday", "2026-09-14", "2026-09-14"],
  ["three weeks ago", "2026-08-19", "2026-09-02"],
  ["a couple of days ago", "2026-09-13", "2026-09-15"],
  ["in March", "2026-03-01", "2026-03-31"],
  ["in May", "2026-05-01", "2026-05-31"],
  ["last December", "2025-12-01", "2025-12-31"],
  ["since August", "2026-08-01", "2026-09-16"],
  ["on 7 May, 2023", "2023-05-07", "2023-05-07"],
  ["on October 3rd", "2025-10-03", "2025-10-03"],
  ["on the 3rd of June", "2026-06-03", "2026-06-03"],
  ["on 2026-02-03", "2026-02-03", "2026-02-03"],
  ["in 2024", "2024-01-01", "2024-12-31"],
])("%s in a sentence is %s to %s", (expression, firstDay, lastDay) => {
  const phrase = findDatePhrase(`what broke ${expression} in the build?`);
  expect(phrase.remainingText).toBe("what broke in the build?");
  const { start, end } = resolveDatePhrase(phrase, NOW);
  expect([formatLocalDate(start), formatLocalDate(end)]).toEqual([firstDay, lastDay]);
});

test.each([
  "why sign in may fail twice",
  "the march of the penguins",
  "upgrade to version 2024.1 failed",
  "timeout in 2048 byte frames",
  "call getToday() or today.ts",
  "the last week of the sprint",
  "job failed on 2026-09-01 10:00:03 with code 1",
  "first line\nwritten yesterday",
])("%j has no date expression", (sentence) => {
  expect(findDatePhrase(sentence)).toBeUndefined();
});

test("a date that does not exist has no range", () => {
  expect(resolveDatePhrase(findDatePhrase("what broke on February 30"), NOW)).toBeUndefined();
});
