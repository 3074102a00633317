/** Tests the batching sink and the writer together, on an in-memory index. */
import { describe, expect, test } from "bun:test";
import { NO_EXCLUSIONS } from "../../src/core/exclusions.ts";
import { ADDED_LINE_BIT, hashLines } from "../../src/core/line-hashes.ts";
import { BatchingSink } from "../../src/ingest/batching-sink.ts";
import { findCommand, findSuccessfulRerun, listCommands } from "../../src/store/commands.ts";
import { openInMemoryStore } from "../../src/store/database.ts";
import { findEdits } from "../../src/store/edits.ts";
import { findFilesByBasename, listFileAccesses } from "../../src/store/files.ts";
import { removeSessions } from "../../src/store/forget.ts";
import { findSessionIdsByTitle } from "../../src/store/fulltext/titles.ts";
import { checkIndexIntegrity } from "../../src/store/integrity.ts";
import { listBranches, listRecentSessions, listSessionRows, listSessionStats } from "../../src/store/sessions.ts";
import { countTruncatedOutputs } from "../../src/store/truncated-outputs.ts";
import { getTextKey } from "../../src/store/turns/batch.ts";
import { getPartitionStats, getRoleCode } from "../../src/store/turns/doc-table.ts";
import { SessionReader } from "../../src/store/turns/session-reader.ts";
import { SourceReadState, Writer } from "../../src/store/writer.ts";

const SESSION_ID = 1;
const MODIFIED_TIME = Date.parse("2026-06-01T00:00:00Z");

/** Writes one read of a source. An item with no `role` updates the session's metadata. */
async function writeSource(store, items, { isContinuation = false, path = "/source" } = {}) {
  const writer = new Writer(store, NO_EXCLUSIONS);
  const read = new SourceReadState({
    harness: "claude",
    path,
    version: 1,
    fingerprint: 1,
    size: 1,
    modified: MODIFIED_TIME,
  });
  const sink = new BatchingSink((batch) => writer.write(read, batch));
  if (isContinuation) sink.markContinuation();
  const sessionInfo = { id: "session-1", project: "/work/app" };
  sink.selectSession(sessionInfo);
  for (const item of items) {
    if (item.role) sink.addTurn(item);
    else sink.selectSession({ ...sessionInfo, ...item });
  }
  await sink.end("read");
  writer.save();
}

function readTurns(store) {
  const reader = new SessionReader(store, SESSION_ID);
  return Array.from({ length: reader.turnCount }, (_, index) => reader.getTurn(index + 1));
}

const readTexts = (store) => readTurns(store).map(({ role, text }) => `${role}: ${text}`);
const countDocs = (store) => getPartitionStats(store, 0).docCount + getPartitionStats(store, 1).docCount;
const createUserTurn = (text, fields = {}) => ({ role: "user", text, ...fields });
const createToolTurn = (id, text, fields = {}) => ({ id, role: "tool", text, ...fields });

describe("turn numbers", () => {
  test("reading a source again adds no doc, and a continuation appends a repeated text", async () => {
    using store = openInMemoryStore();
    const turns = [createUserTurn("yes"), createUserTurn("yes"), createToolTurn("t", "output")];
    await writeSource(store, turns);
    await writeSource(store, turns);
    expect(countDocs(store)).toBe(3);
    await writeSource(store, [createUserTurn("yes")], { isContinuation: true });
    expect(readTexts(store)).toEqual(["user: yes", "user: yes", "tool: output", "user: yes"]);
  });

  test("a turn that a newer adapter finds takes the next number", async () => {
    using store = openInMemoryStore();
    await writeSource(store, [createUserTurn("first"), createUserTurn("last")]);
    await writeSource(store, [createUserTurn("first"), createUserTurn("queued"), createUserTurn("last")]);
    expect(readTexts(store)).toEqual(["user: first", "user: last", "user: queued"]);
    expect(checkIndexIntegrity(store)).toEqual([]);
  });

  test("a prompt that a later read finds before a stored reply counts as answered", async () => {
    using store = openInMemoryStore();
    const reply = { role: "assistant", text: "reply" };
    await writeSource(store, [createUserTurn("first"), reply]);
    await writeSource(store, [createUserTurn("first"), createUserTurn("queued"), reply, createUserTurn("unanswered")]);
    expect(listSessionStats(store, {})).toMatchObject([{ lastReplyDoc: 3 }]);
  });

  test("a changed role keeps the number, with or without an ID", async () => {
    using store = openInMemoryStore();
    const answer = "a long answer that was stored as tool output";
    await writeSource(store, [
      createToolTurn("a", answer),
      createToolTurn(undefined, "the plan"),
      createUserTurn("go"),
    ]);
    await writeSource(store, [
      createUserTurn("short", { id: "a" }),
      { role: "assistant", text: "plan", previous: { role: "tool", text: "the plan" } },
      createUserTurn("go"),
    ]);
    expect(readTexts(store)).toEqual(["user: short", "assistant: plan", "user: go"]);
    expect(checkIndexIntegrity(store)).toEqual([]);
  });

  test("a replace-only turn replaces a stored turn, and never adds one", async () => {
    using store = openInMemoryStore();
    const createReplacement = (text) =>
      createToolTurn(undefined, text, { replaceOnly: true, previous: { role: "user", text } });
    await writeSource(store, [createUserTurn("stored notice"), createUserTurn("prompt")]);
    await writeSource(store, [
      createReplacement("stored notice"),
      createReplacement("new notice"),
      createUserTurn("prompt"),
    ]);
    expect(readTexts(store)).toEqual(["tool: stored notice", "user: prompt"]);
  });

  test("neither a placeholder nor a shortened output replaces a stored output", async () => {
    using store = openInMemoryStore();
    await writeSource(store, [createToolTurn("t", "the whole output of the call")]);
    await writeSource(store, [
      createToolTurn("t", "a placeholder with even longer arguments", { isPlaceholder: true }),
    ]);
    await writeSource(store, [createToolTurn("t", "[pruned]")]);
    expect(readTexts(store)).toEqual(["tool: the whole output of the call"]);
  });
});

describe("commands", () => {
  const createCommand = (id, text) => ({ id, role: "cmd", text });

  test("a result links to the command that it names, or else to the latest one, also across reads", async () => {
    using store = openInMemoryStore();
    await writeSource(store, [createCommand("c1", "bun test"), createCommand("c2", "ls")]);
    const laterTurns = [
      createToolTurn("t2", "a.ts", { command: {}, status: "ok" }),
      createToolTurn("t1", "1 fail", { command: { turnId: "c1" }, status: "failed" }),
      createCommand("c3", "cd /work/app && bun test 2>&1"),
      createToolTurn("t3", "", { command: { turnId: "c3" }, status: "ok" }),
    ];
    await writeSource(store, laterTurns, { isContinuation: true });
    expect(listCommands(store, SESSION_ID)).toMatchObject([
      { turn: 1, status: "failed", outputTurn: 4 },
      { turn: 2, status: "ok", outputTurn: 3 },
      { turn: 5, status: "ok", outputTurn: null },
    ]);
    expect(readTurns(store).map(({ status }) => status)).toEqual(["failed", "ok", "ok", "failed", "ok"]);
    expect(findSuccessfulRerun(store, SESSION_ID, findCommand(store, SESSION_ID, 4))?.turn).toBe(5);
  });

  test("a read that adds only the status stores no new doc", async () => {
    using store = openInMemoryStore();
    await writeSource(store, [createCommand("c", "make"), createToolTurn("t", "error")]);
    await writeSource(store, [
      createCommand("c", "make"),
      createToolTurn("t", "error", { command: {}, status: "failed" }),
    ]);
    expect(listCommands(store, SESSION_ID)).toMatchObject([{ turn: 1, status: "failed", outputTurn: 2 }]);
    expect(countDocs(store)).toBe(2);
  });
});

describe("files and edits", () => {
  const longText = Array.from({ length: 300 }, (_, index) => `line(${index});`).join("\n");
  const edits = [
    { path: "/work/app/src/a.ts", oldText: "kept();", newText: "kept();\nadded();" },
    { path: "/work/app/src/a.ts", oldText: "", newText: longText },
  ];
  const findEditsAdding = (store, line) =>
    findEdits(store, "/other/clone/a.ts").filter(({ lineHashes }) =>
      lineHashes.includes(hashLines(line)[0] + ADDED_LINE_BIT),
    );

  test("an edit is found by basename and by a line that it adds", async () => {
    using store = openInMemoryStore();
    await writeSource(store, [createToolTurn("t", "updated", { edits })]);
    expect(findEditsAdding(store, "  added( );")).toMatchObject([{ turn: 1, editIndex: 0, path: "src/a.ts" }]);
    expect(findEditsAdding(store, "line(299);")).toMatchObject([{ editIndex: 1, lineHashes: { length: 300 } }]);
    expect(findEditsAdding(store, "kept();")).toEqual([]);
    expect(readTurns(store)[0].edits).toEqual(edits.map((edit) => ({ ...edit, path: "src/a.ts" })));
  });

  test("a stored turn gains its edits on a later read, and loses their index rows if the call fails", async () => {
    using store = openInMemoryStore();
    await writeSource(store, [createToolTurn("t", "arguments"), createToolTurn("u", "other")]);
    await writeSource(store, [createToolTurn("t", "arguments", { edits }), createToolTurn("u", "other")]);
    expect([findEdits(store, "a.ts").length, readTurns(store)[0].edits.length]).toEqual([2, 2]);
    await writeSource(store, [createToolTurn("t", "arguments\nno match", { edits, status: "failed" })]);
    expect(findEdits(store, "a.ts")).toEqual([]);
  });

  test("each file access has its turn and operation", async () => {
    using store = openInMemoryStore();
    await writeSource(
      store,
      ["read", "changed"].map((label) => ({ role: "file", text: "/work/app/src/a.ts", label })),
    );
    const expected = [
      { turn: 1, operation: "read", path: "src/a.ts" },
      { turn: 2, operation: "changed", path: "src/a.ts" },
    ];
    expect(listFileAccesses(store, SESSION_ID)).toEqual(expected);
    expect(findFilesByBasename(store, "C:\\clone\\a.ts")).toMatchObject(expected);
  });
});

describe("session filters", () => {
  test("a session is listed for the ranges in which it has turns", async () => {
    using store = openInMemoryStore();
    const dates = ["2026-01-10", "2026-03-10", "2026-05-10"];
    await writeSource(
      store,
      dates.map((date) => createUserTurn(date, { time: Date.parse(date) })),
    );
    const countInMonth = (list, month) =>
      list(store, { since: Date.UTC(2026, month, 1), until: Date.UTC(2026, month + 1, 1) }).length;
    for (const list of [listSessionRows, listRecentSessions]) {
      expect([-1, 0, 1, 2, 3, 4, 5].map((month) => countInMonth(list, month))).toEqual([0, 1, 0, 1, 0, 1, 0]);
    }
  });

  test("a turn without a time has that of the turn before it, or else of its file", async () => {
    using store = openInMemoryStore();
    await writeSource(store, [createUserTurn("timed", { time: 5000 }), createUserTurn("untimed")]);
    await writeSource(store, [createUserTurn("appended")], { isContinuation: true });
    const reader = new SessionReader(store, SESSION_ID);
    expect([1, 2, 3].map((turn) => reader.getTime(turn))).toEqual([5000, 5000, MODIFIED_TIME]);
  });

  test("every branch matches, and the row shows the latest", async () => {
    using store = openInMemoryStore();
    await writeSource(store, [{ branch: "main" }, createUserTurn("a"), { branch: "fix" }, createUserTurn("b")]);
    expect(listBranches(store, SESSION_ID)).toEqual(["fix", "main"]);
    expect(listSessionRows(store, { branch: "main" })).toMatchObject([{ branch: "fix" }]);
    expect(listSessionRows(store, { branch: "other" })).toEqual([]);
  });

  test("a session has a machine until a local source holds it", async () => {
    using store = openInMemoryStore();
    const turn = createUserTurn("prompt", { id: "u" });
    await writeSource(store, [{ machine: "devbox" }, turn], { path: "/remote" });
    expect(listSessionRows(store, { machine: "devbox" })).toHaveLength(1);
    await writeSource(store, [turn]);
    await writeSource(store, [{ machine: "devbox" }, turn], { path: "/remote" });
    expect(listSessionRows(store, {})).toMatchObject([{ machine: null }]);
  });

  test("only the current title is searchable", async () => {
    using store = openInMemoryStore();
    await writeSource(store, [{ title: "Fix the walrus parser" }, createUserTurn("prompt")]);
    await writeSource(store, [{ title: "Rename bufferStore everywhere" }]);
    expect(["walrus", "store"].map((term) => findSessionIdsByTitle(store, term))).toEqual([[], [SESSION_ID]]);
  });
});

describe("long tool output", () => {
  const createOutput = (chars) => "word ".repeat(chars / 5).trimEnd();

  test("an output is stored whole up to 4 MB, and counted as truncated past that", async () => {
    using store = openInMemoryStore();
    await writeSource(store, [
      createToolTurn("a", createOutput(4_000_000)),
      createToolTurn("b", createOutput(5_000_000)),
    ]);
    expect(readTurns(store).map(({ omittedChars }) => omittedChars > 0)).toEqual([false, true]);
    expect(countTruncatedOutputs(store)).toEqual(new Map([[SESSION_ID, 1]]));
  });

  test("an output without an ID has the key of the 64 KB that format 1 stored", async () => {
    using store = openInMemoryStore();
    const output = createOutput(100_000);
    const format1Text = `${output.slice(0, output.indexOf(" ", 48 * 1024))}\n…\n${output.slice(output.lastIndexOf(" ", output.length - 16 * 1024))}`;
    await writeSource(store, [createToolTurn(undefined, output)]);
    expect(new SessionReader(store, SESSION_ID).getKey(1)).toBe(
      getTextKey(Buffer.from(format1Text), getRoleCode("tool"), undefined),
    );
  });
});

test("removing a session leaves no row of it in any table with a session column", async () => {
  using store = openInMemoryStore();
  await writeSource(store, [
    { title: "Fix the walrus parser", branch: "main" },
    { id: "c", role: "cmd", text: "make" },
    { role: "file", text: "a.ts" },
    createToolTurn("t", "word ".repeat(1_000_000), { edits: [{ path: "a.ts", oldText: "", newText: "x" }] }),
  ]);
  const tables = store.queryColumn(
    "SELECT m.name FROM sqlite_master AS m, pragma_table_info(m.name) AS c WHERE c.name = 'session'",
  );
  const listNonEmptyTables = () =>
    [...tables, "block_checksums", "title_fts"].filter((table) => store.queryValue(`SELECT count(*) FROM ${table}`));
  expect(listNonEmptyTables()).toEqual(
    expect.arrayContaining(["commands", "edits", "session_files", "title_fts", "truncated_outputs"]),
  );
  removeSessions(store, [SESSION_ID]);
  expect(listNonEmptyTables()).toEqual([]);
  expect(store.queryValue("SELECT count(*) FROM title_fts_data WHERE instr(block, CAST('walrus' AS BLOB))")).toBe(0);
});
