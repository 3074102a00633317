/** Ordering invariants that do not depend on the ranking weights. */
import { expect, test } from "bun:test";
import { type ClaudeStep, writeClaudeSession } from "../support/claude.ts";
import { createTempDirectoryFactory, listSessions } from "../support/hark.ts";

const createHome = createTempDirectoryFactory();
const buildAlternatingTurns = (count: number, getText: (index: number) => string) =>
  Array.from(
    { length: count },
    (_, index): ClaudeStep => (index % 2 ? { assistant: getText(index) } : { user: getText(index) }),
  );
const buildExchange = (assistant: string): ClaudeStep[] => [{ user: "Go on" }, { assistant }];
const SCATTERED_MENTIONS = ["a webhook", "one retry", "some backoff", "webhook, so retry it, with no backoff"];

test.each<[string, string, ClaudeStep[], ClaudeStep[]]>([
  [
    "a short session about the words, before a huge one that scatters them",
    "webhook retry backoff",
    buildAlternatingTurns(
      20,
      (index) => `Step ${index}: ${index % 4 ? "the webhook is resent" : "webhook retry backoff doubles"}`,
    ),
    buildAlternatingTurns(
      30_000,
      (index) => `Step ${index} mentions ${index % 100 ? "other work" : SCATTERED_MENTIONS[(index / 100) % 4]}`,
    ),
  ],
  [
    "an answered question, before an unanswered one",
    "rotate signing certificate",
    [{ user: "How do I rotate the signing certificate?" }, { assistant: "Run the renewal script and restart." }],
    [{ user: "How do I rotate the signing certificate?" }],
  ],
  ["the exact form, before another form", "discussing", buildExchange("discussing it"), buildExchange("discussed it")],
  ["the exact word, before a prefix match", "auth", buildExchange("auth broke"), buildExchange("author broke")],
  [
    "more of the groups, before fewer",
    "kafka, redis",
    buildExchange("kafka and redis"),
    buildExchange("kafka and mongo"),
  ],
  [
    "a compaction summary, before a reply",
    "quota",
    [...buildExchange("Yes"), { summary: "The quota was raised" }],
    [...buildExchange("Yes"), { assistant: "The quota was raised" }].with(0, { user: "Go in" }),
  ],
])("ranks %s", async (_, query, higherSteps, lowerSteps) => {
  const home = createHome();
  const higherSession = writeClaudeSession(home, { time: Date.parse("2026-01-01"), steps: higherSteps });
  const lowerSession = writeClaudeSession(home, { time: Date.parse("2026-01-02"), steps: lowerSteps });
  expect((await listSessions(home, [query])).map(({ id }) => id)).toEqual([higherSession.id, lowerSession.id]);
  expect((await listSessions(home, [query, "--newest"])).map(({ id }) => id)).toEqual([
    lowerSession.id,
    higherSession.id,
  ]);
});

test("--role with the five default roles ranks like the default", async () => {
  const home = createHome();
  const steps = buildExchange("the walrus is here");
  const withToolMatch = writeClaudeSession(home, {
    time: Date.parse("2026-01-01"),
    steps: [...steps, { cmd: "make", output: "walrus" }],
  });
  const withoutToolMatch = writeClaudeSession(home, {
    time: Date.parse("2026-01-02"),
    steps: [{ user: "Go in" }, steps[1], { cmd: "make", output: "seal" }],
  });
  for (const roleFlags of [[], ["--role", "summary,file,cmd,assistant,user"]]) {
    const sessions = await listSessions(home, ["walrus", "absent", ...roleFlags]);
    expect(sessions.map(({ id }) => id)).toEqual([withToolMatch.id, withoutToolMatch.id]);
  }
});
