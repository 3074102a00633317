/** Transcripts that are corrupt, rewritten, moved or locked. */
import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import {
  appendFileSync,
  chmodSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { buildClaudeRecords, type ClaudeStep, getClaudePath, writeClaudeSession } from "../support/claude.ts";
import { loadFixture, toJsonl, writeTestFile } from "../support/fixture.ts";
import {
  countHits,
  createTempDirectoryFactory,
  getNonRootOptions,
  listSessions,
  readTurns,
  runHark,
  runHarkJson,
} from "../support/hark.ts";
import {
  buildCodexMessage,
  buildCodexRollout,
  buildGeminiChat,
  buildGeminiMessage,
  getCodexPath,
  getGeminiPath,
  writeCodexSession,
} from "../support/rollouts.ts";

const createTempDirectory = createTempDirectoryFactory();
const ID = "abcd1234-0000-4000-8000-000000000001";
const buildClaudeLines = (...steps: ClaudeStep[]) => toJsonl(...buildClaudeRecords({ id: ID, steps }));
const readTurnTexts = async (home: string, ref: string) => (await readTurns(home, ref)).map(({ text }) => text);
const listSkippedSources = async (home: string) => (await runHarkJson(home, ["--where"])).skipped;

test("a line written in two parts is indexed once", async () => {
  const home = createTempDirectory();
  const line = Buffer.from(buildClaudeLines({ user: "second 数据库" }));
  const splitOffset = line.indexOf("据") + 1;
  const path = writeTestFile(
    home,
    getClaudePath(ID),
    Buffer.concat([Buffer.from(buildClaudeLines({ user: "first" })), line.subarray(0, splitOffset)]),
  );
  expect(await countHits(home, ["first OR second"])).toBe(1);
  appendFileSync(path, line.subarray(splitOffset));
  expect(await countHits(home, ["second 数据库"])).toBe(1);
  expect(await listSkippedSources(home)).toEqual([]);
});

test("BOMs, NULs, CRLF and invalid UTF-8 are tolerated, and a truncated line is skipped alone", async () => {
  const home = createTempDirectory();
  const [beforeByte, afterByte] = buildClaudeLines({ user: "needle byte @ here" }).split("@");
  const chunks = [
    `\ufeff${buildClaudeLines({ user: "needle mark" })}`,
    buildClaudeLines({ user: "needle\u2028separator" }),
    buildClaudeLines({ user: "needle \ud83d surrogate" }),
    beforeByte,
    [0xff],
    afterByte,
    `\0\0\0\0${buildClaudeLines({ user: "needle after\0nuls" })}`,
    buildClaudeLines({ user: "needle windows" }).replace("\n", "\r\n"),
    "\n\r\n  \n",
    `${buildClaudeLines({ user: "needle lost" }).slice(0, -9)}\n`,
    buildClaudeLines({ user: "needle last" }).trimEnd(),
  ];
  const path = writeTestFile(home, getClaudePath(ID), Buffer.concat(chunks.map((chunk) => Buffer.from(chunk))));
  expect(await countHits(home, ["needle"])).toBe(7);
  expect(await countHits(home, ["separator OR surrogate OR here OR nuls"])).toBe(4);
  expect(await listSkippedSources(home)).toEqual([
    { harness: "claude", path, reason: expect.stringContaining("1 bad line") },
  ]);
  expect((await runHark(home, ["--where"])).stdout).toMatch(/1 session in 1 file[\s\S]*abcd1234.*: 1 bad line/);
});

const MISTYPED_VALUES = [null, 7, -1e300, true, "text", [], [null, 7], {}, { type: {} }];

/** Returns copies of `record` in which one field, at any depth, is replaced by one mistyped value. */
function listMutations(record: unknown): unknown[] {
  if (typeof record !== "object" || record === null) return [];
  return Object.entries(record).flatMap(([field, value]) =>
    [...MISTYPED_VALUES, ...listMutations(value)].map((mistypedValue) =>
      Object.assign(structuredClone(record), { [field]: mistypedValue }),
    ),
  );
}

test.each([
  ["claude", getClaudePath(ID), toJsonl, (user) => buildClaudeRecords({ id: ID, steps: [{ user }] })[0]],
  [
    "codex",
    getCodexPath(ID),
    (...records) => buildCodexRollout(ID, ...records),
    (text) => buildCodexMessage("user", text),
  ],
  [
    "gemini",
    getGeminiPath(ID),
    (...records) => buildGeminiChat(ID, ...records),
    (text) => buildGeminiMessage("user", text, text),
  ],
])("%s: unknown records and fields of the wrong type are skipped", async (_, path, buildTranscript, buildPrompt) => {
  const home = createTempDirectory();
  const invalidRecords = [
    { type: "hologram", payload: { type: "new" } },
    ...MISTYPED_VALUES,
    ...listMutations(buildPrompt("odd")),
  ];
  writeTestFile(
    home,
    path,
    buildTranscript(buildPrompt("needle before"), ...invalidRecords, buildPrompt("needle after")),
  );
  expect(await listSessions(home, ["needle"])).toMatchObject([{ id: ID, hit_count: 2 }]);
  expect((await runHark(home, ["--open", ID])).stdout).not.toMatch(/\[object |NaN/);
});

test("a rollout that is compressed, duplicated or archived is listed once, under the same ref", async () => {
  const home = createTempDirectory();
  const [compressed, duplicated, archived] = [1, 2, 3].map((index) =>
    writeCodexSession(home, buildCodexMessage("user", `needle ${index}`)),
  );
  const summarizeSessions = async () =>
    (await listSessions(home, ["needle"]))
      .map(({ ref, hit_count, on_disk }) => [ref, hit_count, on_disk].join())
      .sort();
  const before = await summarizeSessions();
  for (const { path } of [compressed, duplicated])
    writeFileSync(`${path}.zst`, Bun.zstdCompressSync(readFileSync(path)));
  rmSync(compressed.path);
  mkdirSync(join(home, ".codex/archived_sessions"));
  renameSync(archived.path, join(home, getCodexPath(archived.id, "archived_sessions")));
  expect(before).toHaveLength(3);
  expect(await summarizeSessions()).toEqual(before);
  expect((await runHarkJson(home, ["--where"])).index).toMatchObject({ sessions: 3, turns: 3 });
});

test("three Gemini files with one id are one session, though the newest is almost empty", async () => {
  const home = createTempDirectory();
  const firstMessage = buildGeminiMessage("user", "1", "one");
  writeTestFile(
    home,
    getGeminiPath(ID, "00"),
    buildGeminiChat(ID, firstMessage, buildGeminiMessage("gemini", "2", "two")),
  );
  writeTestFile(
    home,
    getGeminiPath(ID, "10"),
    buildGeminiChat(ID, firstMessage, buildGeminiMessage("user", "3", "three")),
  );
  writeTestFile(home, getGeminiPath(ID, "20"), buildGeminiChat(ID));
  expect(await listSessions(home, [])).toHaveLength(1);
  expect(await readTurnTexts(home, ID)).toEqual(["one", "two", "three"]);
});

const PADDING = "pad ".repeat(3000).trim();
const originalTexts = [PADDING, "older", `${PADDING}.`];

test.each([
  ["replaced by other content of the same length", [PADDING, "newer", `${PADDING}.`]],
  ["truncated", ["newer"]],
  ["compacted in place", ["newer", `${PADDING}.`]],
])("a file %s adds its new turns and keeps the stored ones", async (_, texts) => {
  const home = createTempDirectory();
  const buildRollout = (prompts: string[]) =>
    buildCodexRollout(ID, ...prompts.map((text) => buildCodexMessage("user", text)));
  const path = writeTestFile(home, getCodexPath(ID), buildRollout(originalTexts));
  expect(await readTurnTexts(home, ID)).toEqual(originalTexts);
  const { atime, mtime } = statSync(path);
  writeFileSync(path, buildRollout(texts));
  utimesSync(path, atime, mtime);
  expect(await readTurnTexts(home, ID)).toEqual([...originalTexts, "newer"]);
  expect(await countHits(home, ["older OR newer"])).toBe(2);
});

async function writeGooseHome() {
  const [home, fixture] = [createTempDirectory(), await loadFixture("goose")];
  fixture.write(home);
  return { home, fixture, path: join(home, ".local/share/goose/sessions/sessions.db") };
}

test("rows that are only in a database's WAL are read, and nothing is written", async () => {
  const { home, fixture, path } = await writeGooseHome();
  using harnessDb = new Database(path);
  // While one connection is open, closing another leaves its rows in the WAL.
  harnessDb.query("SELECT * FROM sessions").all();
  await runHarkJson(home, []);
  fixture.appendPrompt(home, "needle");
  // Closing the file in this process would drop the connection's locks.
  const readDatabaseFiles = () =>
    [path, `${path}-wal`].map((filePath) => Bun.spawnSync([Bun.which("cat"), filePath]).stdout);
  const before = readDatabaseFiles();
  expect(before.map((content) => content.includes("needle"))).toEqual([false, true]);
  expect(await countHits(home, ["needle"])).toBe(1);
  expect(readDatabaseFiles()).toEqual(before);
});

test("a locked database delays that source alone", async () => {
  const { home, path } = await writeGooseHome();
  writeClaudeSession(home, { steps: [{ user: "angora" }] });
  const harnessDb = new Database(path);
  harnessDb.run("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE");
  expect(await runHarkJson(home, ["angora"])).toMatchObject({
    complete: false,
    notes: [expect.stringContaining("sessions.db is busy")],
    sessions: [{ harness: "claude" }],
  });
  harnessDb.close();
  expect(await runHarkJson(home, ["angora"])).toMatchObject({ complete: true, total: { sessions: 2 } });
});

test("an unknown schema is reported, not read as an empty database", async () => {
  const { home, path } = await writeGooseHome();
  using harnessDb = new Database(path);
  harnessDb.run("ALTER TABLE messages RENAME TO utterances");
  expect(await listSkippedSources(home)).toEqual([
    { harness: "goose", path, reason: expect.stringContaining("unknown schema") },
  ]);
});

test("a link cycle, a broken link, a FIFO and an unreadable file are reported, and other files are read", async () => {
  const home = createTempDirectory();
  const directory = dirname(writeClaudeSession(home, { steps: [{ user: "needle" }] }).path);
  const unreadablePath = writeClaudeSession(home, { steps: [{ user: "hidden" }] }).path;
  const specialPaths = ["../loop", "self.jsonl", "dangling.jsonl", "fifo.jsonl"].map((name) => join(directory, name));
  const options = getNonRootOptions(home);
  symlinkSync(dirname(directory), specialPaths[0]);
  symlinkSync(specialPaths[1], specialPaths[1]);
  symlinkSync("nowhere", specialPaths[2]);
  Bun.spawnSync(["mkfifo", specialPaths[3]]);
  chmodSync(unreadablePath, 0);
  expect(await countHits(home, ["needle OR hidden"], options)).toBe(1);
  const reportedPaths = (await runHarkJson(home, ["--where"], options)).skipped.map(({ path }) => path);
  expect(reportedPaths.sort()).toEqual([...specialPaths, unreadablePath].sort());
  chmodSync(unreadablePath, 0o644);
  expect(await countHits(home, ["hidden"], options)).toBe(1);
});

test("--where counts the existing transcripts, and the sessions whose transcript is deleted", async () => {
  const home = createTempDirectory();
  const [existing, deleted] = [1, 2].map((index) => writeClaudeSession(home, { steps: [{ user: `needle ${index}` }] }));
  await runHarkJson(home, []);
  rmSync(deleted.path);
  const { index, harnesses } = await runHarkJson(home, ["--where"]);
  expect(index).toMatchObject({ path: join(home, ".hark/index.sqlite"), sessions: 2, turns: 2 });
  expect(harnesses[0]).toMatchObject({
    harness: "claude",
    folders: [join(home, ".claude/projects")],
    files: 1,
    bytes: statSync(existing.path).size,
    sessions: 2,
    only_in_hark: 1,
  });
  expect((await runHark(home, ["--where"])).stdout).toMatch(
    /1 only in hark[\s\S]*Nothing found for:\n +codex +~\/\.codex/,
  );
  expect((await runHark(home, ["needle"])).stdout).toContain("transcript deleted");
});
