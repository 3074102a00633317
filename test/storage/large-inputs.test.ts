/** Large inputs. HARK_TEST_SCALE=10 runs them at full size: a file of 3 GB, 300 files of 10 MB, 50,000 sessions. */
import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { appendFileSync, rmSync } from "node:fs";
import { getClaudePath, writeClaudeSession } from "../support/claude.ts";
import { writeTestFile } from "../support/fixture.ts";
import {
  BINARY,
  countHits,
  createTempDirectoryFactory,
  listProcessIds,
  listSessions,
  type RunOptions,
  runHark,
  runHarkJson,
} from "../support/hark.ts";

const createTempDirectory = createTempDirectoryFactory();
const SCALE = Number(process.env.HARK_TEST_SCALE ?? 1);
const MB = 1024 * 1024;
const MAX_RSS_BYTES = 400 * MB;
const createLogText = (bytes: number) => "the build went on and printed this line\n".repeat(bytes / 40);

/** A child's peak RSS starts at its parent's, so hark is spawned by a small intermediate process. */
const MEASURE_RSS_SCRIPT = `const { exitCode, resourceUsage } = Bun.spawnSync(process.argv.slice(1));
  console.log(JSON.stringify({ code: exitCode, peakBytes: resourceUsage.maxRSS }));`;

async function expectBoundedMemory(home: string, args = ["--wait"], options: RunOptions = {}) {
  const { stdout } = await runHark(home, ["-e", MEASURE_RSS_SCRIPT, BINARY, ...args], {
    ...options,
    binary: process.execPath,
  });
  const { code, peakBytes } = JSON.parse(stdout);
  expect(code).toBe(0);
  expect(peakBytes).toBeWithin(MB, MAX_RSS_BYTES);
}

test("a 25 MB line of text and base64 is indexed without the base64, as are the turns after it", async () => {
  const home = createTempDirectory();
  const user = `opening ${createLogText(12 * MB)} Zeppelin/${randomBytes(10 * MB).toString("base64")} closing`;
  writeClaudeSession(home, { steps: [{ user }, { assistant: "afterwards" }] });
  await expectBoundedMemory(home);
  expect(await countHits(home, ["opening closing, afterwards"])).toBe(2);
  expect(await countHits(home, ["zeppelin"])).toBe(0);
  expect((await runHarkJson(home, ["--where"])).index.bytes).toBeLessThan(8 * MB);
});

test(`a file of ${300 * SCALE} MB is read to its last turn in constant memory`, async () => {
  const home = createTempDirectory();
  const { append, path, ref } = writeClaudeSession(home, { steps: [{ user: "Build it" }] });
  const steps = Array(4).fill({ cmd: "make", output: createLogText(MB / 4) });
  for (let count = 0; count < 300 * SCALE; count++) append(...steps);
  append({ assistant: "needle" });
  await expectBoundedMemory(home);
  const turn = 2 + 8 * 300 * SCALE;
  expect(await listSessions(home, ["needle"])).toMatchObject([{ hits: [{ turn }] }]);
  rmSync(path);
  expect((await runHark(home, ["--open", `${ref}:${turn}`])).stdout).toContain(`#${turn} assistant: needle`);
});

test(`${30 * SCALE} files, each one line of 10 MB with a short title, are read in constant memory`, async () => {
  const home = createTempDirectory();
  const attachment = `<system-reminder>${createLogText(10 * MB)}</system-reminder>`;
  for (let count = 0; count < 30 * SCALE; count++)
    writeClaudeSession(home, { steps: [{ user: `A short title, number ${count}${attachment}` }] });
  await expectBoundedMemory(home);
  expect(await countHits(home, ["short title"])).toBe(30 * SCALE);
});

test(`${24 * SCALE} replies and tool outputs of 10 MB are indexed and searched in constant memory`, async () => {
  const home = createTempDirectory();
  const text = `${createLogText(10 * MB)}needle`;
  for (let count = 0; count < 24 * SCALE; count++) {
    writeClaudeSession(home, { steps: [count % 3 ? { assistant: text } : { cmd: `make ${count}`, output: text }] });
  }
  await expectBoundedMemory(home, ["--maintain"]);
  await expectBoundedMemory(home, ["needle", "--everything"]);
  expect(await countHits(home, ["needle", "--everything"])).toBe(24 * SCALE);
});

test("a line over 256 MB is skipped, and the limit is reported", async () => {
  const home = createTempDirectory();
  const { append, path } = writeClaudeSession(home, { steps: [{ user: "needle initialState" }] });
  const megabyte = Buffer.alloc(MB, "x");
  for (let count = 0; count < 257; count++) appendFileSync(path, megabyte);
  appendFileSync(path, "\n");
  append({ user: "needle after" });
  expect(await countHits(home, ["needle"])).toBe(2);
  expect((await runHarkJson(home, ["--where"])).skipped).toMatchObject([
    { path, reason: expect.stringContaining("256 MB") },
  ]);
});

test(`a second run reads none of ${1450 * SCALE} sessions, nor one that cannot be parsed, and leaves no process`, async () => {
  const home = createTempDirectory();
  for (let count = 0; count < 1450 * SCALE; count++) writeClaudeSession(home, { steps: [{ user: `needle ${count}` }] });
  writeTestFile(home, getClaudePath(crypto.randomUUID()), "not JSON\n");
  writeTestFile(home, ".gemini/tmp/app/chats/session-2026-01-01T00-00-abcd1234.json", "{ not JSON");
  expect(await countHits(home, ["needle"])).toBe(1450 * SCALE);

  // Reading any source ends in a write to the index.
  const hashIndex = () => Bun.file(`${home}/.hark/index.sqlite`).bytes().then(Bun.hash);
  const getIndexMtime = () => Bun.file(`${home}/.hark/index.sqlite`).lastModified;
  const initialState = [await hashIndex(), getIndexMtime()];
  expect(JSON.parse((await runHark(home, ["needle", "--json"])).stdout).complete).toBe(true);
  expect([await hashIndex(), getIndexMtime()]).toEqual(initialState);
  expect(listProcessIds(home)).toEqual([]);
  expect((await runHarkJson(home, ["--where"])).skipped).toHaveLength(2);
});

test(`--maintain and --forget stay within the memory limit at ${5000 * SCALE} archived sessions`, async () => {
  const home = createTempDirectory();
  const writeSession = () => writeClaudeSession(home, { steps: [{ user: createLogText(400) }] });
  const [{ id }] = Array.from({ length: 5000 * SCALE }, writeSession);
  for (const args of [["--maintain"], ["--maintain"], ["--forget", id, "--yes"]]) {
    await expectBoundedMemory(home, args, { env: { HARK_ARCHIVE: "all" } });
  }
  expect((await runHarkJson(home, ["--where"])).archive.sessions).toBe(5000 * SCALE - 1);
}, 600_000);
