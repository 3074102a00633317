/**
 * A stored turn keeps its number when a later read gives it another role. Each test first indexes a transcript that
 * yields the turns of adapter version 1, and then rewrites it with the fields that version ignored.
 */
import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { getClaudePath } from "../support/claude.ts";
import { buildAssistantRecord, buildToolCallRecords, buildUserRecord } from "../support/claude-records.ts";
import { toJsonl, writeTestFile } from "../support/fixture.ts";
import { countHits, createTempDirectoryFactory, listSessions, readTurns } from "../support/hark.ts";
import { buildCodexMessage, writeCodexSession } from "../support/rollouts.ts";

const createTempDirectory = createTempDirectoryFactory();
const SESSION_ID = "abcd1234-0000-4000-8000-000000000001";

const readRoles = async (home: string) => (await readTurns(home, SESSION_ID)).map(({ role }) => role);

test("an answer, a plan and harness text change role in place", async () => {
  const home = createTempDirectory();
  const transcript = toJsonl(
    buildUserRecord("hi"),
    buildUserRecord("move to a queue"),
    ...buildToolCallRecords("OldAskUserQuestion", { questions: [] }, "answered", {
      toolUseResult: { answers: { "Which?": "SQS" } },
    }),
    ...buildToolCallRecords("OldExitPlanMode", { plan: "# Migrate" }, "approved"),
    buildUserRecord("OldAnother Claude session sent a message: idle"),
    buildAssistantRecord("Done."),
  );
  const path = writeTestFile(home, getClaudePath(SESSION_ID), transcript);
  expect(await readRoles(home)).toEqual(["user", "user", "tool", "tool", "user", "assistant"]);
  writeFileSync(path, transcript.replaceAll("Old", ""));
  expect(await readRoles(home)).toEqual(["user", "user", "user", "assistant", "tool", "assistant"]);
  expect(await countHits(home, ["idle"])).toBe(0);
  expect(await listSessions(home, ["SQS", "--user"])).toMatchObject([
    { title: "move to a queue", hits: [{ turn: 3, label: "answer" }] },
  ]);
});

test("an approval review is not listed, whether it is new or already stored", async () => {
  const home = createTempDirectory();
  const writeSession = (prompt: string) => writeCodexSession(home, buildCodexMessage("user", prompt));
  const markAsReview = ({ path }) =>
    writeFileSync(
      path,
      readFileSync(path, "utf8").replace('"cwd"', '"source":{"subagent":{"other":"guardian"}},"cwd"'),
    );
  const { id } = writeSession("rotate the keys");
  const storedReview = writeSession("assess this: rotate the keys");
  expect(await listSessions(home, [])).toHaveLength(2);
  markAsReview(storedReview);
  markAsReview(writeSession("assess again: rotate the keys"));
  expect(await listSessions(home, [])).toMatchObject([{ id }]);
  expect(await listSessions(home, ["rotate", "--everything"])).toMatchObject([{ id }]);
});
