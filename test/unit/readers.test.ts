/** The shared JSONL, JSON and SQLite readers, with minimal formats. */
import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { createJsonFileReader } from "../../src/adapters/readers/json-file.ts";
import { createJsonlReader, InvalidRecordError } from "../../src/adapters/readers/jsonl.ts";
import { createDatabaseReader } from "../../src/adapters/readers/sqlite.ts";
import { CollectingSink } from "../support/collecting-sink.ts";
import { toJsonl, writeTestFile } from "../support/fixture.ts";
import { createTempDirectoryFactory } from "../support/hark.ts";

const createTempDirectory = createTempDirectoryFactory();

async function readSource(reader, path: string, cursor?: unknown) {
  const sink = new CollectingSink();
  const nextCursor = await reader({ source: { path }, cursor, fullScan: false }, sink);
  return {
    sink,
    texts: sink.turns.map(({ text }) => text),
    cursor: nextCursor && JSON.parse(JSON.stringify(nextCursor)),
  };
}

const readJsonl = createJsonlReader({
  createState: () => null,
  parseRecord({ text, error }, _state, sink) {
    if (error) throw error === "invalid" ? new InvalidRecordError() : new TypeError();
    sink.selectSession({ id: "s" });
    if (text) sink.addTurn({ role: "user", text });
  },
});

test("the JSONL reader continues after an append, and restarts after a rewrite", async () => {
  const home = createTempDirectory();
  const longText = "x".repeat(2.5 * 1024 * 1024);
  const path = writeTestFile(home, "a.jsonl", toJsonl({ text: "one" }, { text: longText }));
  const firstRead = await readSource(readJsonl, path);
  expect(firstRead.texts).toEqual(["one", longText]);
  appendFileSync(path, toJsonl({ text: "two" }));
  const secondRead = await readSource(readJsonl, path, firstRead.cursor);
  expect([secondRead.texts, secondRead.sink.isContinuation]).toEqual([["two"], true]);
  writeTestFile(home, "a.jsonl", toJsonl({ text: "three" }));
  const thirdRead = await readSource(readJsonl, path, secondRead.cursor);
  expect([thirdRead.texts, thirdRead.sink.isContinuation]).toEqual([["three"], false]);
});

test("the JSONL reader reports invalid lines separately from adapter errors", async () => {
  const content = `{"cut\n${toJsonl({ error: "invalid" }, { error: "defect" }, { text: "kept" })}`;
  const { sink, texts } = await readSource(readJsonl, writeTestFile(createTempDirectory(), "a.jsonl", content));
  expect(texts).toEqual(["kept"]);
  expect(sink.problems).toEqual([
    "2 bad lines skipped: not a valid record",
    "1 valid record skipped: internal error in hark's adapter",
  ]);
});

test.each([
  [2, []],
  [12, ["unknown format: no message found in 12 records"]],
])("a JSONL file of %d records and no turn reports %j", async (recordCount, expectedProblems) => {
  const path = writeTestFile(createTempDirectory(), "a.jsonl", toJsonl(...Array(recordCount).fill({ body: "new" })));
  expect((await readSource(readJsonl, path)).sink.problems).toEqual(expectedProblems);
});

test("a JSON file without a session is reported", async () => {
  const path = writeTestFile(createTempDirectory(), "a.json", "{}");
  const { sink } = await readSource(
    createJsonFileReader(() => {}),
    path,
  );
  expect(sink.problems).toEqual([expect.stringContaining("unknown format")]);
});

/** Reads a database of `sessionCount` sessions, each with one prompt of `text`, or none if that is empty. */
function readGeneratedDatabase(sessionCount: number, text: string) {
  const path = join(createTempDirectory(), "a.db");
  new Database(path).close();
  const reader = createDatabaseReader({
    listSessions: () =>
      Array.from({ length: sessionCount }, (_, index) => ({ id: `s${index}`, rowFingerprint: "", updated: 0 })),
    getFingerprint: () => "",
    readRows: (_db, id) => ({ session: [{ id }] }),
    parseRows({ session }, _source, sink) {
      sink.selectSession(session[0]);
      if (text) sink.addTurn({ role: "user", text });
    },
  });
  return readSource(reader, path);
}

test("a database's checkpoints are in total no larger than its text", async () => {
  const [sessionCount, promptChars] = [2000, 500];
  const { sink } = await readGeneratedDatabase(sessionCount, "x".repeat(promptChars));
  expect(sink.turns).toHaveLength(sessionCount);
  expect(sink.checkpoints.length).toBeGreaterThan(0);
  expect(JSON.stringify(sink.checkpoints).length).toBeLessThan(sessionCount * promptChars);
});

test("a database whose sessions yield no turn is reported", async () => {
  expect((await readGeneratedDatabase(2, "")).sink.problems).toEqual([
    expect.stringContaining("no message found in 2 sessions"),
  ]);
});
