import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { chmodSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { withLock } from "../../src/lib/lock.ts";
import { getClaudePath, writeClaudeSession } from "../support/claude.ts";
import { writeTestFile } from "../support/fixture.ts";
import {
  countHits,
  createTempDirectoryFactory,
  getNonRootOptions,
  runHark,
  runHarkJson,
  runInPty,
  waitForBackgroundExit,
} from "../support/hark.ts";
import { DEFAULT_ARCHIVE_OPTIONS, getIndexPath, runMaintenance } from "../support/storage.ts";

const createTempDirectory = createTempDirectoryFactory();

function withIndexLock<Result>(home: string, callback: () => Promise<Result>) {
  return withLock(`${getIndexPath(home)}.lock`, {}, callback);
}

async function createHomeWithUnindexedTurn() {
  const home = createTempDirectory();
  const session = writeClaudeSession(home, { steps: [{ user: "needle one" }] });
  await runHarkJson(home, []);
  session.append({ user: "needle two" });
  return home;
}

/** Large enough for workers and a progress bar. */
function createLargeHistory() {
  const home = createTempDirectory();
  const output = "a line of the build log\n".repeat(2000);
  for (let index = 0; index < 40; index++)
    writeClaudeSession(home, { steps: [{ user: `needle ${index}` }, ...Array(10).fill({ cmd: "make", output })] });
  return home;
}

test("a turn written just before the search is found, in tool output too", async () => {
  const home = createTempDirectory();
  const { append } = writeClaudeSession(home, { steps: [{ user: "Start" }] });
  for (const hits of [2, 4, 6]) {
    append({ cmd: `echo needle ${hits}`, output: "needle" });
    const { stdout } = await runHark(home, ["needle", "--everything", "--json"]);
    expect(JSON.parse(stdout)).toMatchObject({ complete: true, total: { hits } });
  }
});

test("a one-letter query matches words by their first letter, in appended turns too", async () => {
  const home = createTempDirectory();
  const { append } = writeClaudeSession(home, { steps: [{ user: "Zebra crossing" }, { assistant: "a lazy fizz" }] });
  expect(await countHits(home, ["z"])).toBe(1);
  append({ user: "rename timeZone" }, { assistant: "done" }, { user: "Żółw" });
  expect(await countHits(home, ["z"])).toBe(3);
});

test("the full-text segments of small appends are merged in the background", async () => {
  const home = createTempDirectory();
  const { append } = writeClaudeSession(home, { steps: [{ user: "Start" }] });
  for (let index = 0; index < 20; index++) {
    append({ cmd: `echo ${index}`, output: "needle" });
    await runHark(home, ["needle"]);
    await waitForBackgroundExit(home);
  }
  using db = new Database(join(home, ".hark/index.sqlite"), { readonly: true });
  expect(db.query("SELECT DISTINCT segid FROM tool_output_fts_idx").all().length).toBeWithin(1, 14);
  expect(await countHits(home, ["needle", "--tool"])).toBe(20);
});

test("while the index is locked, a search uses the stored turns, and --wait and --exit-code block", async () => {
  const home = await createHomeWithUnindexedTurn();
  let waitingCalls: Promise<unknown> | undefined;
  const [text, json] = await withIndexLock(home, () => {
    waitingCalls = Promise.all([runHarkJson(home, ["needle"]), runHark(home, ["two", "--exit-code"])]);
    return Promise.all([runHark(home, ["needle"]), runHark(home, ["needle", "--json"])]);
  });
  expect(text).toMatchObject({ code: 0, stdout: expect.stringMatching(/another hark is indexing.*\d+%.*--wait/) });
  expect(JSON.parse(json.stdout)).toMatchObject({ complete: false, total: { hits: 1 } });
  expect(await waitingCalls).toMatchObject([{ complete: true, total: { hits: 2 } }, { code: 0 }]);
  await waitForBackgroundExit(home);
});

test("the background process finishes the work of an incomplete search, and exits", async () => {
  const home = await createHomeWithUnindexedTurn();
  await withIndexLock(home, () => runHark(home, ["needle"]));
  await waitForBackgroundExit(home);
  // With the lock held again, the next search can only read.
  const { stdout } = await withIndexLock(home, () => runHark(home, ["needle", "--json"]));
  expect(JSON.parse(stdout)).toMatchObject({ complete: true, total: { hits: 2 } });
});

test("eight searches during a first index all succeed, and each is complete or says that it is not", async () => {
  const home = createLargeHistory();
  const runs = await Promise.all(Array.from({ length: 8 }, () => runHark(home, ["needle", "--json"])));
  for (const { stdout, stderr, code } of runs) {
    expect([code, stderr]).toEqual([0, ""]);
    const { complete, notes, total } = JSON.parse(stdout);
    if (complete) expect(total.hits).toBe(40);
    else expect(notes.join()).toMatch(/\d+% of the history/);
  }
  await waitForBackgroundExit(home);
  expect((await runHarkJson(home, ["--where"])).index).toMatchObject({ sessions: 40, turns: 40 * 21 });
  expect(await countHits(home, ["log", "--tool"])).toBe(400);
});

test("a terminal shows a progress bar, and then the complete result", async () => {
  const home = createLargeHistory();
  const { output } = await runInPty(home, ["needle"]);
  expect(output).toMatch(/[█░]{24} +\d+%[\s\S]*40 hits in 40 sessions/);
  await waitForBackgroundExit(home);
});

test("with a read-only data directory, hark searches without refreshing, and says so", async () => {
  const home = await createHomeWithUnindexedTurn();
  const options = getNonRootOptions(home);
  const dataDirectory = join(home, ".hark");
  for (const name of readdirSync(dataDirectory)) chmodSync(join(dataDirectory, name), 0o400);
  chmodSync(dataDirectory, 0o500);
  const result = await runHarkJson(home, ["needle"], options).finally(() => chmodSync(dataDirectory, 0o700));
  expect(result).toMatchObject({
    complete: false,
    notes: [expect.stringContaining("not refreshed")],
    total: { hits: 1 },
  });
});

test("an unknown file among the pending markers starts no background process", async () => {
  const home = await createHomeWithUnindexedTurn();
  await runMaintenance(home);
  writeTestFile(home, ".hark/pending/.DS_Store", "");
  expect(await countHits(home, ["needle"])).toBe(2);
  await waitForBackgroundExit(home);
  expect(existsSync(join(home, ".hark/background.log"))).toBe(false);
});

test("the background process logs each pass, and no log quotes a transcript", async () => {
  const home = await createHomeWithUnindexedTurn();
  writeTestFile(home, getClaudePath(crypto.randomUUID()), '{"text": needle}\n');
  writeTestFile(home, ".gemini/tmp/app/chats/session-2026-01-01T00-00-abcd1234.json", '{"text": needle}');
  const { stderr } = await runHark(home, ["two"], { env: { ...DEFAULT_ARCHIVE_OPTIONS.env, HARK_LOG: "debug" } });
  await waitForBackgroundExit(home);
  const logPath = join(home, ".hark/background.log");
  const logText = readFileSync(logPath, "utf8");
  expect(logText).toMatch(/ debug .*abcd1234\.json: SyntaxError$/m);
  expect(logText).toMatch(/ info maintenance pass finished: .*"files":3/);
  expect(stderr + logText).not.toContain("needle");
  expect(statSync(logPath).mode & 0o777).toBe(0o600);
});

test("--maintain retries a source whose read failed, but not one that only has a malformed line", async () => {
  const home = createTempDirectory();
  // The path is part of the error message, and must not affect the decision.
  const unreadable = writeClaudeSession(home, { cwd: "/work/command-line", steps: [{ user: "needle" }] });
  const malformed = writeClaudeSession(home, { steps: [{ user: "haystack" }] });
  writeTestFile(home, malformed.path.slice(home.length), `not JSON\n${readFileSync(malformed.path, "utf8")}`);
  const options = getNonRootOptions(home);
  chmodSync(unreadable.path, 0);
  expect(await runMaintenance(home, options)).toMatchObject({ read: 2 });
  expect(await runMaintenance(home, options)).toMatchObject({ read: 1 });
});
