import { expect, test } from "bun:test";
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MemberPrefetcher } from "../../src/archive/member-prefetcher.ts";
import {
  appendMembers,
  compressFileChunk,
  createEmptyGeneration,
  createTextContent,
  MAX_MEMBER_BYTES,
} from "../../src/archive/members.ts";
import { createTempDirectoryFactory } from "../support/hark.ts";

const createTempDirectory = createTempDirectoryFactory();

test("a member is discarded if its file changed after a worker read it", async () => {
  const path = join(createTempDirectory(), "transcript");
  writeFileSync(path, "old content");
  const content = { ...createTextContent("new content", 0), takeMember: async () => compressFileChunk(path, 0) };
  await appendMembers(`${path}.gz`, createEmptyGeneration(1), content, createHash("sha256"), () => {});
  expect(Buffer.from(Bun.gunzipSync(readFileSync(`${path}.gz`))).toString()).toBe("new content");
});

test("prefetching skips the rest of an unused file, and a failed task yields no member", async () => {
  const submittedPaths: string[] = [];
  const submitTask = async ({ path }) => {
    submittedPaths.push(path);
    if (path === "deleted") throw new Error("ENOENT");
    return { data: Buffer.from(path), chunkHash: 0n };
  };
  const prefetcher = new MemberPrefetcher({ submitTask }, [
    { path: "excluded", size: 1000 * MAX_MEMBER_BYTES, getStartOffset: () => 0 },
    { path: "deleted", size: 10, getStartOffset: () => 0 },
    { path: "appended", size: 10, getStartOffset: () => 4 },
  ]);
  await prefetcher.finishFile();
  expect(submittedPaths.length).toBeLessThan(50);
  expect(await prefetcher.takeMember("deleted", 0)).toBeUndefined();
  await prefetcher.finishFile();
  expect(await prefetcher.takeMember("appended", 0)).toBeUndefined();
  expect((await prefetcher.takeMember("appended", 4))?.data).toEqual(Buffer.from("appended"));
});
