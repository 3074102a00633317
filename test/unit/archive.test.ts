import { expect, test } from "bun:test";
import { findSpaceShortage } from "../../src/archive/disk-space.ts";
import { SessionCollector } from "../../src/archive/session-collector.ts";

const MEBIBYTE = 1024 * 1024;

test.each([
  ["a large disk above its reserve", { blocks: 1e6, bavail: 1030 }, 4, undefined],
  ["a large disk at its reserve", { blocks: 1e6, bavail: 1026 }, 4, "1026 MB free, 1028 MB required"],
  ["a small disk above 5%", { blocks: 200, bavail: 12 }, 1, undefined],
  ["a small disk below 5%", { blocks: 200, bavail: 9 }, 0, "9 MB free, 10 MB required"],
  ["few free inodes", { blocks: 200, bavail: 99, files: 1e6, ffree: 30 }, 0, "30 inodes free, 10000 required"],
  ["a file system that reports no size", { blocks: 0, bavail: 0 }, 4, undefined],
])("free space on %s", (_, stats, writeMebibytes, expectedShortage) => {
  const shortage = findSpaceShortage({ bsize: MEBIBYTE, files: 0, ffree: 0, ...stats }, writeMebibytes * MEBIBYTE);
  expect(shortage).toBe(expectedShortage);
});

test("selecting a session reads no other session of the file, and merges with its earlier record", () => {
  let idReadCount = 0;
  const sessions = Array.from({ length: 1000 }, (_, index) => ({
    get id() {
      idReadCount++;
      return `s${index}`;
    },
    hasTurns: false,
  }));
  const { sink } = new SessionCollector(sessions);
  for (let index = 0; index < 1000; index++) sink.selectSession({ id: `s${index}`, project: "/work/app" });
  sink.selectSession({ id: "s0", identity: "second" });
  sink.addTurn({ role: "user", text: "hello" });
  expect(idReadCount).toBe(1000);
  expect(sessions).toHaveLength(1001);
  expect(sessions.at(999)).toMatchObject({ project: "/work/app", hasTurns: false });
  expect(sessions.at(-1)).toMatchObject({ id: "s0", identity: "second", hasTurns: true });
});
