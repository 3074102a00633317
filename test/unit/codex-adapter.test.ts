/** The turns that the Codex adapter emits. */
import { expect, test } from "bun:test";
import { collectSessions } from "../support/collecting-sink.ts";
import { createTempDirectoryFactory } from "../support/hark.ts";
import { buildCodexItem, buildCodexMessage, writeCodexSession } from "../support/rollouts.ts";

const createTempDirectory = createTempDirectoryFactory();

async function collectTurns(...records: object[]) {
  const home = createTempDirectory();
  writeCodexSession(home, ...records);
  return (await collectSessions("codex", home)).turns;
}

function buildCallRecords(callId: string, name: string, args: object, output: string) {
  return [
    buildCodexItem({ type: "function_call", call_id: callId, name, arguments: JSON.stringify(args) }),
    buildCodexItem({ type: "function_call_output", call_id: callId, output }),
  ];
}

test("the output of a long-running command is linked to that command", async () => {
  const turns = await collectTurns(
    ...buildCallRecords(
      "c1",
      "exec_command",
      { cmd: "make test" },
      "Process running with session ID 7\nOutput:\nstarted",
    ),
    ...buildCallRecords("c2", "exec_command", { cmd: "true" }, "Process exited with code 0\nOutput:\n"),
    ...buildCallRecords("c3", "write_stdin", { session_id: 7 }, "Process exited with code 2\nOutput:\n1 failure"),
  );
  expect(turns.filter(({ role }) => role === "tool").map(({ command, status }) => [command.turnId, status])).toEqual([
    ["c1:cmd", undefined],
    ["c2:cmd", "ok"],
    ["c1:cmd", "failed"],
  ]);
});

test("answers are paired with their questions by ID, and a secret answer is hidden", async () => {
  const questions = [
    { id: "db", question: "Which database?" },
    { id: "pin", question: "PIN?", isSecret: true },
  ];
  const answers = { db: { answers: ["SQLite", "with WAL"] }, pin: { answers: ["4711"] } };
  expect(
    await collectTurns(...buildCallRecords("c1", "request_user_input", { questions }, JSON.stringify({ answers }))),
  ).toMatchObject([{ role: "user", label: "answer", text: "Which database? → SQLite, with WAL\nPIN? → [hidden]" }]);
});

test("a proposed plan and a prompt after an interrupt are labelled", async () => {
  const turns = await collectTurns(
    buildCodexMessage("assistant", "<proposed_plan>\n# Split the module\n</proposed_plan>"),
    { type: "event_msg", payload: { type: "turn_aborted", reason: "interrupted" } },
    buildCodexMessage("user", "keep one file"),
    buildCodexMessage("user", "now commit"),
  );
  expect(turns.map(({ label, text }) => [label, text.trim()])).toEqual([
    ["plan", "# Split the module"],
    ["correction", "keep one file"],
    [undefined, "now commit"],
  ]);
});
