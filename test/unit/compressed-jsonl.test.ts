import { expect, test } from "bun:test";
import { appendFileSync } from "node:fs";
import { createJsonlReader } from "../../src/adapters/readers/jsonl.ts";
import { CollectingSink } from "../support/collecting-sink.ts";
import { toJsonl, writeTestFile } from "../support/fixture.ts";
import { createTempDirectoryFactory } from "../support/hark.ts";

const createTempDirectory = createTempDirectoryFactory();
const compressFrame = (text: string) => Bun.zstdCompressSync(toJsonl({ text }));
const readLines = createJsonlReader({
  createState: () => null,
  parseRecord(record, _state, sink) {
    sink.selectSession({ id: "session" });
    sink.addTurn({ role: "user", text: String(record.text) });
  },
});

async function readFile(path: string, previousCursor?: unknown) {
  const sink = new CollectingSink();
  const cursor = await readLines({ source: { path }, cursor: previousCursor, fullScan: false }, sink);
  return { cursor, texts: sink.turns.map(({ text }) => text) };
}

test("only the appended zstd frames are read", async () => {
  const path = writeTestFile(createTempDirectory(), "log.jsonl.zstd", compressFrame("first"));
  const { cursor } = await readFile(path);
  appendFileSync(path, Buffer.concat([compressFrame("second"), compressFrame("third")]));
  expect((await readFile(path, cursor)).texts).toEqual(["second", "third"]);
});

test("a frame that is truncated at any byte is read once it is complete", async () => {
  const frame = compressFrame("second");
  for (let offset = 1; offset < frame.length; offset++) {
    const path = writeTestFile(
      createTempDirectory(),
      "log.jsonl.zstd",
      Buffer.concat([compressFrame("first"), frame.subarray(0, offset)]),
    );
    const { cursor, texts } = await readFile(path);
    expect(texts[0]).toBe("first");
    appendFileSync(path, frame.subarray(offset));
    expect((await readFile(path, cursor)).texts.at(-1)).toBe("second");
  }
});
