/** The turns that the Gemini CLI and Qwen Code adapters emit. */
import { expect, test } from "bun:test";
import { getAdapter } from "../../src/adapters/registry.ts";
import { collectSessions } from "../support/collecting-sink.ts";
import { toJsonl, writeTestFile } from "../support/fixture.ts";
import { createTempDirectoryFactory } from "../support/hark.ts";
import { buildGeminiChat, buildGeminiMessage, getGeminiPath } from "../support/rollouts.ts";

const createTempDirectory = createTempDirectoryFactory();
const SESSION_ID = "abcd1234-0000-4000-8000-000000000001";
const QUESTIONS = [{ header: "Format", question: "Which format?" }];

const buildResponse = (id: string, output: string) => ({ functionResponse: { id, response: { output } } });
const listUserTurns = ({ turns }) =>
  turns.filter(({ role }) => role === "user").map(({ label, text }) => [label, text]);

test("Gemini CLI: answers, plan feedback and a prompt after a cancellation are user turns", async () => {
  const home = createTempDirectory();
  const toolCalls = [
    {
      id: "c1",
      name: "ask_user",
      args: { questions: QUESTIONS },
      result: [buildResponse("c1", '{"answers":{"0":"CSV"}}')],
    },
    {
      id: "c2",
      name: "exit_plan_mode",
      result: [buildResponse("c2", "Plan rejected. User feedback: add tests\n\nThe plan is stored at: a.md")],
    },
    { id: "c3", name: "run_shell_command", args: { command: "make" }, status: "cancelled" },
  ];
  const messages = [
    buildGeminiMessage("gemini", "m1", "", { toolCalls }),
    buildGeminiMessage("user", "m2", "use just"),
  ];
  writeTestFile(home, getGeminiPath(SESSION_ID), buildGeminiChat(SESSION_ID, ...messages));
  expect(listUserTurns(await collectSessions("gemini", home))).toEqual([
    ["answer", "Which format? → CSV"],
    ["correction", "add tests"],
    ["correction", "use just"],
  ]);
});

function writeQwenSession(home: string, runtimeDirectory: string) {
  const buildRecord = (type: string, ...parts: object[]) => ({ type, uuid: crypto.randomUUID(), message: { parts } });
  const records = [
    buildRecord("assistant", { functionCall: { id: "c1", name: "ask_user_question", args: { questions: QUESTIONS } } }),
    buildRecord(
      "tool_result",
      buildResponse("c1", "User has provided the following answers:\n\n**Format**: CSV\nwith a header"),
    ),
    buildRecord("assistant", { functionCall: { id: "c2", name: "exit_plan_mode", args: { plan: "# Export" } } }),
  ];
  writeTestFile(home, `${runtimeDirectory}/projects/-app/chats/${SESSION_ID}.jsonl`, toJsonl(...records));
}

test("Qwen Code: answers and plans are read from the directory in advanced.runtimeOutputDir", async () => {
  const home = createTempDirectory();
  writeTestFile(
    home,
    ".qwen/settings.json",
    '// Comments are allowed.\n{"advanced": {"runtimeOutputDir": "~/runtime"}}',
  );
  writeQwenSession(home, "runtime");
  expect((await collectSessions("qwen", home)).turns).toMatchObject([
    { role: "user", label: "answer", text: "Which format? → CSV\nwith a header" },
    { role: "assistant", label: "plan", text: "# Export" },
  ]);
  expect((await collectSessions("qwen", home, { QWEN_RUNTIME_DIR: createTempDirectory() })).sessions).toEqual([]);
});

test("Qwen Code: an archived session has no resume command", () => {
  const path = `/home/me/.qwen/projects/-app/chats/archive/${SESSION_ID}.jsonl`;
  expect(getAdapter("qwen").resume.getResumeArgv({ id: SESSION_ID, parent: null, path })).toBeUndefined();
});
