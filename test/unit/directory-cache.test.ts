import { afterAll, beforeEach, expect, setSystemTime, test } from "bun:test";
import { existsSync, mkdirSync, readFileSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DirectoryCache } from "../../src/lib/directory-cache.ts";
import { createTempDirectoryFactory } from "../support/hark.ts";

const createTempDirectory = createTempDirectoryFactory();
const advanceClock = () => setSystemTime(Date.now() + 60_000);
beforeEach(() => void setSystemTime());
afterAll(() => void setSystemTime());

function createTree() {
  const root = createTempDirectory();
  const directories = Array.from({ length: 70 }, (_, index) => join(root, `day-${index}`));
  for (const directory of directories) mkdirSync(join(directory, "subagents"), { recursive: true });
  const [directory] = directories;
  writeFileSync(join(directory, "first.jsonl"), "");
  symlinkSync("first.jsonl", join(directory, "link"));
  const cachePath = join(root, "cache");
  const listFirstDirectory = (device = statSync(root).dev) => {
    const cache = new DirectoryCache(cachePath, device);
    const [entries] = directories.map((path) => cache.listEntries(path));
    cache.save();
    return entries.map(({ name, type }) => `${type} ${name}`).sort();
  };
  return { directory, cachePath, listFirstDirectory };
}

const ENTRIES = ["directory subagents", "file first.jsonl", "link link"];

test("a cached listing equals the real one", () => {
  const { cachePath, listFirstDirectory } = createTree();
  advanceClock();
  expect(listFirstDirectory()).toEqual(ENTRIES);
  expect(readFileSync(cachePath, "utf8")).toContain("first.jsonl");
  expect(listFirstDirectory()).toEqual(ENTRIES);
});

test("a new file is listed, even if the directory's mtime is set back", async () => {
  const { directory, listFirstDirectory } = createTree();
  utimesSync(directory, 1000, 1000);
  advanceClock();
  listFirstDirectory();
  // The advanced clock bypasses the minimum age, so the next change must fall in a later timestamp tick.
  await Bun.sleep(20);
  writeFileSync(join(directory, "second.jsonl"), "");
  utimesSync(directory, 1000, 1000);
  expect(listFirstDirectory()).toContain("file second.jsonl");
});

test("a directory that has just changed is not cached", () => {
  const startTime = Date.now();
  const { cachePath, listFirstDirectory } = createTree();
  setSystemTime(startTime);
  expect(listFirstDirectory()).toEqual(ENTRIES);
  expect(existsSync(cachePath)).toBe(false);
});

test("a directory on another device is not cached", () => {
  const { cachePath, listFirstDirectory } = createTree();
  advanceClock();
  expect(listFirstDirectory(-1)).toEqual(ENTRIES);
  expect(existsSync(cachePath)).toBe(false);
});

test("a corrupt cache file is ignored", () => {
  const { cachePath, listFirstDirectory } = createTree();
  advanceClock();
  listFirstDirectory();
  writeFileSync(cachePath, readFileSync(cachePath, "utf8").replace("first.jsonl", "wrong.jsonl"));
  expect(listFirstDirectory()).toEqual(ENTRIES);
});
