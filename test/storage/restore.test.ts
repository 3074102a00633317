import { expect, test } from "bun:test";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { ADAPTERS } from "../../src/adapters/registry.ts";
import { writeClaudeSession, writeClaudeSubagent } from "../support/claude.ts";
import { loadFixture, toJsonl, writeTestFile } from "../support/fixture.ts";
import { createTempDirectoryFactory, listSessions, runHark, runHarkJson } from "../support/hark.ts";
import { deletePromptLogs } from "../support/prompt-logs.ts";
import { buildGeminiMessage, getGeminiPath } from "../support/rollouts.ts";
import {
  createRandomText,
  GEMINI_ID,
  getIndexPath,
  hashFiles,
  listArchiveFiles,
  listFiles,
  runMaintenance,
  writeGeminiSession,
} from "../support/storage.ts";

const createHome = createTempDirectoryFactory();
const DAY_MS = 86_400_000;

async function createDeletedSession() {
  const home = createHome();
  const session = writeClaudeSession(home, { steps: [{ user: "needle" }] });
  const content = readFileSync(session.path);
  await runMaintenance(home);
  rmSync(join(home, ".claude"), { recursive: true });
  return { home, content, ...session };
}

test("one session is restored byte for byte with its subagents and sidecars, without an index", async () => {
  const home = createHome();
  const { id, ref, path } = writeClaudeSession(home, { steps: [{ user: "needle" }] });
  writeClaudeSubagent(home, id, { steps: [{ user: "Look around" }, { assistant: "Nothing here." }] });
  writeTestFile(dirname(path), `${id}/tool-results/long.txt`, "a long output");
  const before = hashFiles(join(home, ".claude"));
  writeClaudeSession(home, { steps: [{ user: "another" }] });
  await runMaintenance(home);
  rmSync(join(home, ".claude"), { recursive: true });
  rmSync(getIndexPath(home));
  expect((await runHark(home, ["--restore", ref])).stdout).toStartWith("hark: restored 3 files");
  expect(hashFiles(join(home, ".claude"))).toEqual(before);
  expect(existsSync(getIndexPath(home))).toBe(false);
  expect(await runHarkJson(home, ["--restore", "all"])).toMatchObject({ restored: 1, present: 3 });
});

test("every harness's sessions are indexed from the archive alone, and its files are restored", async () => {
  const home = createHome();
  for (const { name } of ADAPTERS) (await loadFixture(name)).write(home);
  const listSessionSummaries = async () =>
    (await listSessions(home, ["-n", "1000"]))
      .map(({ ref, harness, id, parent, project, turn_count }) => ({ ref, harness, id, parent, project, turn_count }))
      .sort((a, b) => a.ref.localeCompare(b.ref));
  const countTurns = async () => (await runHarkJson(home, ["--where"])).index.turns;
  deletePromptLogs(home);
  const originalHashes = hashFiles(home);
  await runMaintenance(home);
  const before = [await listSessionSummaries(), await countTurns()];
  for (const file of [...Object.keys(originalHashes), getIndexPath(home)]) rmSync(file);
  expect([await listSessionSummaries(), await countTurns()]).toEqual(before);

  const { files } = await runHarkJson(home, ["--restore", "all"]);
  const { restored, ...unrestored } = Object.groupBy(files, ({ state }) => state);
  // Databases are never written to, nor are project directories, where a few harnesses store their files.
  for (const { note } of Object.values(unrestored).flat())
    expect(note).toMatch(/(?:database|outside the directories).*zcat/);
  expect(restored.length).toBeGreaterThan(ADAPTERS.length);
  const currentHashes = hashFiles(home);
  const changed = restored.filter(
    ({ path }) => currentHashes[path] !== originalHashes[path] && !path.includes("/.gemini/"),
  );
  expect(changed).toEqual([]);
  // Without its databases, Cursor's transcripts are read instead.
  const excludeCursor = (list) => list.filter(({ harness }) => harness !== "cursor");
  expect(excludeCursor(await listSessionSummaries())).toEqual(excludeCursor(before[0]));
});

test("a 90-day-old session is restored with a new mtime, which Claude Code's cleanup reads", async () => {
  const home = createHome();
  const time = Date.now() - 90 * DAY_MS;
  const { path, ref } = writeClaudeSession(home, { time, steps: [{ user: "needle" }] });
  utimesSync(path, new Date(time), new Date(time));
  await runMaintenance(home);
  rmSync(path);
  await runHarkJson(home, ["--restore", ref]);
  expect(statSync(path).mtimeMs).toBeGreaterThan(Date.now() - DAY_MS);
  expect(await listSessions(home, ["--days", "30"])).toEqual([]);
});

test("a Gemini chat is restored with a new lastUpdated, and its file without turns is not restored", async () => {
  const home = createHome();
  const lastUpdated = new Date(Date.now() - 90 * DAY_MS).toISOString();
  const jsonPath = writeGeminiSession(home, ["one"], lastUpdated);
  const header = { sessionId: GEMINI_ID, lastUpdated };
  const lines = toJsonl(header, { id: "m2", type: "user", content: "two" });
  const jsonlPath = writeTestFile(dirname(jsonPath), "session-2026-01-05T12-10-5eed0001.jsonl", lines);
  writeTestFile(dirname(jsonPath), "session-2026-01-05T12-20-5eed0001.jsonl", toJsonl(header));
  await runMaintenance(home);
  rmSync(join(home, ".gemini"), { recursive: true });
  await runHarkJson(home, ["--restore", GEMINI_ID]);
  expect(listFiles(join(home, ".gemini"))).toEqual([jsonPath, jsonlPath]);
  const restored = readFileSync(jsonlPath, "utf8");
  expect(restored).toStartWith(lines);
  for (const record of [JSON.parse(readFileSync(jsonPath, "utf8")), JSON.parse(restored.slice(lines.length)).$set])
    expect(Date.parse(record.lastUpdated)).toBeGreaterThan(Date.now() - DAY_MS);
});

test.each([
  ["is recent", 3, undefined, true],
  ["is old, with cleanup disabled", 90, { enabled: false }, true],
  ["is older than the user's limit", 3, { enabled: true, maxAge: "2d" }, false],
  ["may exceed maxCount", 3, { enabled: true, maxCount: 5 }, false],
])(
  "a Gemini chat is changed only if cleanup would delete it: one that %s",
  async (_, days, sessionRetention, isUnchanged) => {
    const home = createHome();
    const lastUpdated = new Date(Date.now() - days * DAY_MS).toISOString();
    const jsonPath = writeGeminiSession(home, ["one"], lastUpdated);
    const header = { sessionId: GEMINI_ID, lastUpdated: "2020-01-01T00:00:00.000Z" };
    const lines = toJsonl(header, { id: "m2", type: "user", content: "two" }, { $set: { lastUpdated } });
    const paths = [jsonPath, writeTestFile(dirname(jsonPath), "session-2026-01-05T12-10-5eed0001.jsonl", lines)];
    writeTestFile(home, ".gemini/settings.json", JSON.stringify({ general: { sessionRetention } }));
    const before = hashFiles(dirname(jsonPath));
    await runMaintenance(home);
    for (const path of paths) rmSync(path);
    await runHarkJson(home, ["--restore", GEMINI_ID]);
    const after = hashFiles(dirname(jsonPath));
    expect(paths.map((path) => after[path] === before[path])).toEqual([isUnchanged, isUnchanged]);
  },
);

test("concurrent restores write each file once, and completely", async () => {
  const home = createHome();
  for (let n = 0; n < 12; n++)
    writeClaudeSession(home, { steps: [{ user: "needle" }, { cmd: "cat", output: createRandomText(1e6) }] });
  const before = hashFiles(join(home, ".claude"));
  await runMaintenance(home);
  rmSync(join(home, ".claude"), { recursive: true });
  const results = await Promise.all([1, 2, 3, 4].map(() => runHarkJson(home, ["--restore", "all"])));
  expect(results.reduce((sum, { restored }) => sum + restored, 0)).toBe(12);
  expect(hashFiles(join(home, ".claude"))).toEqual(before);
});

test("a differing file is never overwritten", async () => {
  const { home, path, ref } = await createDeletedSession();
  writeTestFile("/", path, "something else\n");
  const result = await runHark(home, ["--restore", ref]);
  expect(result).toMatchObject({ code: 3, stdout: expect.stringMatching(/a different file is there.*zcat/) });
  expect(readFileSync(path, "utf8")).toBe("something else\n");
});

test("nothing is written through a symbolic link that points outside the harness's directories", async () => {
  const { home, path, ref } = await createDeletedSession();
  const outside = createHome();
  mkdirSync(dirname(dirname(path)), { recursive: true });
  symlinkSync(outside, dirname(path));
  expect(await runHark(home, ["--restore", ref])).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("outside"),
  });
  expect(listFiles(outside)).toEqual([]);
});

test("an archive copied to another home restores into that home", async () => {
  const { home, path, content } = await createDeletedSession();
  const other = createHome();
  cpSync(join(home, ".hark/archive"), join(other, ".hark/archive"), { recursive: true });
  await runHarkJson(other, ["--restore", "all"]);
  expect(readFileSync(path.replace(home, other))).toEqual(content);
  expect(existsSync(path)).toBe(false);
});

test("a copy that does not match its hash is not restored", async () => {
  const { home, path, ref } = await createDeletedSession();
  const [copy] = listArchiveFiles(home, path);
  writeFileSync(copy, Buffer.concat([Bun.gzipSync("not the transcript")], statSync(copy).size));
  expect(await runHark(home, ["--restore", ref])).toMatchObject({ code: 3, stdout: expect.stringContaining(copy) });
  expect(listFiles(join(home, ".claude"))).toEqual([]);
});

test("a session that the archive lacks is a usage error", async () => {
  const { home } = await createDeletedSession();
  const { code, stderr } = await runHark(home, ["--restore", "nonesuch"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("no session")]);
});

test.each([
  ["emptied", 0, false],
  ["emptied and archived again", 0, true],
  ["zero-filled", 4096, false],
  ["zero-filled and archived again", 4096, true],
])("a transcript that was %s is restored", async (_, byteCount, isArchivedAgain) => {
  const home = createHome();
  const { path } = writeClaudeSession(home, { steps: [{ user: "needle" }] });
  const content = readFileSync(path);
  await runMaintenance(home);
  writeFileSync(path, Buffer.alloc(byteCount));
  if (isArchivedAgain) await runMaintenance(home);
  expect(await runHarkJson(home, ["--restore", "all"])).toMatchObject({ complete: true, restored: 1 });
  expect(readFileSync(path)).toEqual(content);
});

test("an emptied sidecar is restored", async () => {
  const home = createHome();
  const { id, path, append } = writeClaudeSession(home, { steps: [{ user: "needle" }] });
  const sidecarPath = writeTestFile(dirname(path), `${id}/tool-results/long.txt`, "a long output");
  await runMaintenance(home);
  writeFileSync(sidecarPath, "");
  append({ user: "again" });
  await runMaintenance(home);
  await runHarkJson(home, ["--restore", "all"]);
  expect(readFileSync(sidecarPath, "utf8")).toBe("a long output");
});

test("a ref is accepted in the forms that results print", async () => {
  const { home, path, ref } = await createDeletedSession();
  for (const input of [`ref ${ref}`, `${ref}:1`, ref.slice(0, 5).toUpperCase(), path]) {
    expect([input, (await runHarkJson(home, ["--restore", input])).restored]).toEqual([input, 1]);
    rmSync(path);
  }
});

test("a restored Gemini session keeps its project when another project has taken its directory", async () => {
  const home = createHome();
  const id = crypto.randomUUID();
  const header = { sessionId: id, projectHash: Bun.SHA256.hash("/work/app", "hex") };
  writeTestFile(home, getGeminiPath(id), toJsonl(header, buildGeminiMessage("user", "m1", "rotate the logs")));
  writeTestFile(home, ".gemini/tmp/app/.project_root", "/work/app");
  await runMaintenance(home);
  rmSync(join(home, ".gemini"), { recursive: true });
  writeTestFile(home, ".gemini/tmp/app/.project_root", "/clients/app");
  await runHark(home, ["--restore", "all"]);
  expect(await listSessions(home, [])).toMatchObject([{ id, project: "/work/app", on_disk: true }]);
});
