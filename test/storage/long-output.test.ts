import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { writeClaudeSession } from "../support/claude.ts";
import { countHits, createTempDirectoryFactory, runHark, runHarkJson } from "../support/hark.ts";

const createHome = createTempDirectoryFactory();

const MEGABYTE = 1024 * 1024;

/** Writes a session whose tool output has the word "zebrafault" at 70% of its length. */
function writeLongOutput(home: string, outputBytes: number, cwd = "/work/app") {
  const createLog = (fraction: number) => "a line of the build log\n".repeat((fraction * outputBytes) / 24);
  const output = `${createLog(0.7)}zebrafault\n${createLog(0.3)}`;
  return writeClaudeSession(home, { cwd, steps: [{ user: "build it" }, { cmd: "make", output }] });
}

test("the middle of a 3 MB tool output is searchable, and readable after its transcript is deleted", async () => {
  const home = createHome();
  const { ref, path } = writeLongOutput(home, 3 * MEGABYTE);
  expect(await countHits(home, ["zebrafault", "--tool"])).toBe(1);
  rmSync(path);
  expect((await runHark(home, ["--open", `${ref}:3-3`, "--full"])).stdout).toContain("zebrafault");
  expect((await runHarkJson(home, ["walrus", "--tool"])).notes).toEqual([]);
});

test("a search without hits counts the truncated outputs within its filters", async () => {
  const home = createHome();
  writeLongOutput(home, 6 * MEGABYTE);
  writeLongOutput(home, 6 * MEGABYTE, "/work/other");
  const searchToolOutput = (...args: string[]) => runHarkJson(home, ["--tool", ...args]);
  expect(await searchToolOutput("zebrafault")).toMatchObject({
    sessions: [],
    notes: [expect.stringContaining("2 long tool outputs")],
  });
  expect((await searchToolOutput("zebrafault", "--project", "other")).notes).toEqual([
    expect.stringContaining("1 long tool output"),
  ]);
  expect((await searchToolOutput("build")).notes).toEqual([]);
});

test("--full says that a truncated output has no other copy, instead of naming itself", async () => {
  const home = createHome();
  const { ref, path } = writeLongOutput(home, 6 * MEGABYTE);
  const openArgs = ["--open", `${ref}:3-3`, "--full", "--wait"];
  expect((await runHark(home, openArgs)).stdout.includes("zebrafault")).toBe(true);
  rmSync(path);
  expect((await runHark(home, openArgs)).stdout.slice(-200)).toContain("no transcript or archived copy holds them");
});
