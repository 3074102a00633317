/** The turns that the Claude Code adapter emits. */
import { expect, test } from "bun:test";
import { getClaudePath } from "../support/claude.ts";
import { buildAssistantRecord, buildToolCallRecords, buildUserRecord } from "../support/claude-records.ts";
import { collectSessions } from "../support/collecting-sink.ts";
import { toJsonl, writeTestFile } from "../support/fixture.ts";
import { createTempDirectoryFactory } from "../support/hark.ts";

const createTempDirectory = createTempDirectoryFactory();
const SESSION_ID = "abcd1234-0000-4000-8000-000000000001";
const REJECTION = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n";

function collectRecords(...records: object[]) {
  const home = createTempDirectory();
  writeTestFile(home, getClaudePath(SESSION_ID), toJsonl(...records));
  return collectSessions("claude", home);
}

const listUserTexts = ({ turns }) => turns.filter(({ role }) => role === "user").map(({ text }) => text);
const buildQueueRecord = (operation: string, content?: string) => ({ type: "queue-operation", operation, content });
const buildAttachment = (prompt: string, fields = {}) => ({
  type: "attachment",
  uuid: crypto.randomUUID(),
  attachment: { type: "queued_command", prompt, ...fields },
});
const buildCommandRecords = () => buildToolCallRecords("Bash", { command: "make" }, "built");

test.each([
  ["only in the queue", [buildQueueRecord("remove")], 1],
  ["repeated by a user record", [buildQueueRecord("dequeue"), buildUserRecord("skip the docs")], 1],
  [
    "repeated by a later attachment",
    [buildQueueRecord("remove"), ...buildCommandRecords(), buildAttachment("skip the docs")],
    1,
  ],
  ["moved back into the editor", [buildQueueRecord("popAll"), buildQueueRecord("remove")], 0],
  [
    "sent by another agent",
    [buildQueueRecord("remove"), buildAttachment("skip the docs", { origin: { kind: "peer" } })],
    0,
  ],
])("a queued prompt that is %s", async (_, records, expectedCount) => {
  const sink = await collectRecords(
    buildUserRecord("build it"),
    buildQueueRecord("enqueue", "skip the docs"),
    ...records,
    buildAssistantRecord("Done."),
  );
  expect(listUserTexts(sink)).toEqual(["build it", ...Array(expectedCount).fill("skip the docs")]);
});

test("in a version without attachments, a queued prompt precedes its reply, and notifications are left out", async () => {
  const { turns } = await collectRecords(
    buildQueueRecord("enqueue", '{"task_id":"a1"}'),
    buildQueueRecord("enqueue", "skip the docs"),
    buildQueueRecord("remove"),
    buildAssistantRecord("Skipped.", { version: "2.1.40" }),
  );
  expect(turns.map(({ text }) => text)).toEqual(["skip the docs", "Skipped."]);
});

test.each([
  ["structured", { toolUseResult: { answers: { "Which queue?": "SQS", "Retry?": "twice" } } }],
  ["text-only", {}],
])("%s answers replace the question's tool turn", async (_, fields) => {
  const output = 'User has answered your questions: "Which queue?"="SQS", "Retry?"="twice". You can now continue.';
  const questions = [{ question: "Which queue?" }, { question: "Retry?" }];
  const { turns } = await collectRecords(...buildToolCallRecords("AskUserQuestion", { questions }, output, fields));
  expect(turns).toMatchObject([{ role: "user", label: "answer", text: "Which queue? → SQS\nRetry? → twice" }]);
});

test("a plan is an assistant turn, and feedback on it or after an interrupt is a correction", async () => {
  const { turns } = await collectRecords(
    ...buildToolCallRecords("ExitPlanMode", { plan: "# Rewrite it" }, `${REJECTION}patch it instead`),
    buildAssistantRecord("Patching."),
    buildUserRecord("[Request interrupted by user]"),
    buildUserRecord("not that file"),
    buildAssistantRecord("Done."),
    buildUserRecord("now commit"),
  );
  expect(turns.map(({ role, label, text }) => [role, label, text])).toEqual([
    ["assistant", "plan", "# Rewrite it"],
    ["user", "correction", "patch it instead"],
    ["assistant", undefined, "Patching."],
    ["user", "correction", "not that file"],
    ["assistant", undefined, "Done."],
    ["user", undefined, "now commit"],
  ]);
});

test("harness text is not typed text, and a teammate's task is the title", async () => {
  const sink = await collectRecords(
    buildUserRecord('<teammate-message teammate_id="lead">\nProfile the importer\n</teammate-message>'),
    buildUserRecord(
      'Another Claude session sent a message:\n<teammate-message teammate_id="b">Idle</teammate-message>',
    ),
    ...buildToolCallRecords(
      "AskUserQuestion",
      { questions: [] },
      `${REJECTION}The user wants to clarify these questions.`,
    ),
    buildUserRecord('See\n<pasted_content id="a1">\nstack trace\n</pasted_content id="a1">'),
  );
  expect(listUserTexts(sink)).toEqual(["See\n\nstack trace"]);
  expect(sink.retractedTurns).toHaveLength(2);
  expect(sink.sessions[0].title).toBe("Profile the importer");
});

test("a rejected or failed edit has no edits, and a background command has no status", async () => {
  const editInput = { file_path: "a.ts", old_string: "a", new_string: "b" };
  const [failedCall, failedResult] = buildToolCallRecords("Edit", editInput, "String not found");
  failedResult.message.content[0].is_error = true;
  const { turns } = await collectRecords(
    failedCall,
    failedResult,
    ...buildToolCallRecords("Bash", { command: "cat > a <<EOF\nb\nEOF" }, `${REJECTION}no`),
    ...buildToolCallRecords("Bash", { command: "make" }, "Command running in background with ID: b1"),
  );
  const toolTurns = turns.filter(({ role }) => role === "tool");
  expect(toolTurns.map(({ status, edits }) => [status, edits])).toEqual([
    ["failed", undefined],
    ["failed", undefined],
    [undefined, undefined],
  ]);
  expect(toolTurns[2].command).toEqual({ turnId: turns.findLast(({ role }) => role === "cmd").id });
});
