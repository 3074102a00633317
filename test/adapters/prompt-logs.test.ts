/** Prompts that survive only in a harness's input history. */
import { expect, test } from "bun:test";
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeClaudeSession } from "../support/claude.ts";
import { toJsonl, writeTestFile } from "../support/fixture.ts";
import { countHits, createTempDirectoryFactory, listSessions, readTurns, runHarkJson } from "../support/hark.ts";
import {
  buildCodexMessage,
  buildGeminiChat,
  buildGeminiMessage,
  getGeminiPath,
  writeCodexSession,
} from "../support/rollouts.ts";

const createTempDirectory = createTempDirectoryFactory();
const TIME = Date.parse("2026-01-05T12:00:00Z");
const DELETED_ID = "de1e7ed0-0000-4000-8000-000000000001";
const EXISTING_ID = "abcd1234-0000-4000-8000-000000000002";

const buildClaudeEntry = (sessionId, display, fields = {}) => ({
  sessionId,
  display,
  timestamp: TIME,
  project: "/work/app",
  ...fields,
});

function writeLogsJson(home: string, path: string) {
  const entries = [
    [DELETED_ID, "lost prompt"],
    [EXISTING_ID, "kept prompt"],
  ];
  const timestamp = new Date(TIME).toISOString();
  writeTestFile(
    home,
    path,
    JSON.stringify(entries.map(([sessionId, message]) => ({ sessionId, message, timestamp, type: "user" }))),
  );
}

const HOME_WRITERS = {
  claude(home) {
    writeClaudeSession(home, { id: EXISTING_ID, cwd: "/work/other", steps: [{ user: "kept prompt" }] });
    const entries = [
      buildClaudeEntry(DELETED_ID, "[Pasted text #1 +1 lines] prompt", { pastedContents: { 1: { content: "lost" } } }),
      buildClaudeEntry(EXISTING_ID, "kept prompt"),
      buildClaudeEntry(crypto.randomUUID(), "/resume"),
    ];
    writeTestFile(home, ".claude/history.jsonl", toJsonl(...entries));
  },
  codex(home) {
    const { id } = writeCodexSession(home, buildCodexMessage("user", "kept prompt"));
    const ts = TIME / 1000;
    writeTestFile(
      home,
      ".codex/history.jsonl",
      toJsonl({ session_id: DELETED_ID, ts, text: "lost prompt" }, { session_id: id, ts, text: "kept prompt" }),
    );
  },
  gemini(home) {
    writeTestFile(
      home,
      getGeminiPath(EXISTING_ID),
      buildGeminiChat(EXISTING_ID, buildGeminiMessage("user", "m1", "kept prompt")),
    );
    writeLogsJson(home, ".gemini/tmp/app/logs.json");
  },
  qwen(home) {
    const record = { type: "user", uuid: "m1", message: { parts: [{ text: "kept prompt" }] } };
    writeTestFile(home, `.qwen/projects/-app/chats/${EXISTING_ID}.jsonl`, toJsonl(record));
    writeLogsJson(home, ".qwen/tmp/0123/logs.json");
  },
};

test.each(Object.keys(HOME_WRITERS))(
  "%s: only a session without a transcript is read from the log",
  async (harness) => {
    const home = createTempDirectory();
    HOME_WRITERS[harness](home);
    expect(await listSessions(home, [])).toMatchObject([
      { title: "kept prompt", turn_count: 1 },
      { id: DELETED_ID, title: "lost prompt", turn_count: 1, date: "2026-01-05", resume: null },
    ]);
  },
);

test("the log adds nothing to a stored session whose transcript is deleted, and is not archived", async () => {
  const home = createTempDirectory();
  const options = { env: { HARK_ARCHIVE: "all" } };
  const { id, path } = writeClaudeSession(home, { steps: [{ user: "kept prompt" }] });
  const logPath = writeTestFile(home, ".claude/history.jsonl", toJsonl(buildClaudeEntry(undefined, "old prompt")));
  expect((await runHarkJson(home, ["--maintain"], options)).archived.files).toBe(1);
  rmSync(path);
  appendFileSync(logPath, toJsonl(buildClaudeEntry(id, "kept prompt")));
  expect(await countHits(home, ["prompt"])).toBe(2);

  for (const suffix of ["", "-wal", "-shm"]) rmSync(join(home, `.hark/index.sqlite${suffix}`), { force: true });
  await runHarkJson(home, ["--maintain"], options);
  expect(await countHits(home, ["prompt"])).toBe(2);
});

test("a transcript that reappears is read in order, and its logged prompts are no longer hits", async () => {
  const home = createTempDirectory();
  const entries = ["retry upload", "retry upload", "only logged"].map((text) => buildClaudeEntry(DELETED_ID, text));
  writeTestFile(home, ".claude/history.jsonl", toJsonl(...entries));
  expect(await countHits(home, ["upload"])).toBe(2);

  const steps = [{ user: "retry upload" }, { assistant: "Failed" }, { user: "retry upload" }, { assistant: "Done" }];
  const { ref } = writeClaudeSession(home, { id: DELETED_ID, steps });
  for (const flags of [[], ["--reindex"]]) {
    expect(await countHits(home, ["upload", "--everything", ...flags])).toBe(2);
    const turns = await readTurns(home, ref);
    expect(turns.map(({ role }) => role)).toEqual(["tool", "tool", "user", "user", "assistant", "user", "assistant"]);
    expect(turns[2].text).toBe("only logged");
  }
  expect((await runHarkJson(home, ["--verify"])).ok).toBe(true);
});
