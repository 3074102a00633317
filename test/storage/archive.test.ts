import { expect, test } from "bun:test";
import { appendFileSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { ADAPTERS } from "../../src/adapters/registry.ts";
import { writeClaudeSession } from "../support/claude.ts";
import { updateDatabase } from "../support/database.ts";
import { loadFixture, toJsonl, writeTestFile } from "../support/fixture.ts";
import {
  countHits,
  createTempDirectoryFactory,
  readTurns,
  runHark,
  runHarkJson,
  waitForBackgroundExit,
} from "../support/hark.ts";
import { createTimeColumns, insertPrompt, V1_SCHEMA } from "../support/opencode-rows.ts";
import {
  createRandomText,
  DEFAULT_ARCHIVE_OPTIONS,
  decompressWithGzip,
  GEMINI_ID,
  getDirectoryBytes,
  getIndexPath,
  getManifestPath,
  hashFiles,
  listArchiveFiles,
  listFiles,
  runMaintenance,
  writeGeminiSession,
} from "../support/storage.ts";

const createHome = createTempDirectoryFactory();
/** HARK_TEST_SCALE=10 runs the full sizes: 30 appends to 200 MB, and 1,000 rewrites. */
const IS_FULL_SIZE = Number(process.env.HARK_TEST_SCALE) >= 10;

test("a search starts a background process, which writes private gzip files", async () => {
  const home = createHome();
  const { path, append } = writeClaudeSession(home, { steps: [{ user: "needle" }] });
  appendFileSync(path, Buffer.from([0xff, 0, 0xfe, 10]));
  for (const prompt of ["more", "and more"]) {
    append({ user: prompt });
    await runHark(home, ["needle"], DEFAULT_ARCHIVE_OPTIONS);
    await waitForBackgroundExit(home);
    expect(listArchiveFiles(home, path).map(decompressWithGzip)).toEqual([readFileSync(path)]);
  }
  for (const file of listFiles(join(home, ".hark"))) expect([file, statSync(file).mode & 0o077]).toEqual([file, 0]);
});

test("an append to a large file adds only the new bytes", async () => {
  const [megabytes, appends] = IS_FULL_SIZE ? [200, 30] : [5, 4];
  const home = createHome();
  const { path, append } = writeClaudeSession(home, { steps: [{ user: "Start" }] });
  for (let n = 0; n < megabytes; n++) appendFileSync(path, toJsonl({ type: "progress", data: createRandomText(1e6) }));
  await runMaintenance(home);
  const [gzipPath] = listArchiveFiles(home, path);
  const [initialBytes, initialContent] = [getDirectoryBytes(join(home, ".hark")), readFileSync(gzipPath)];
  for (let n = 0; n < appends; n++) {
    append({ user: `prompt ${n} ${"word ".repeat(200)}` });
    await runHark(home, ["prompt"], DEFAULT_ARCHIVE_OPTIONS);
    await waitForBackgroundExit(home);
  }
  expect(getDirectoryBytes(join(home, ".hark")) - initialBytes).toBeLessThan(1e6);
  expect(readFileSync(gzipPath).subarray(0, initialContent.length).equals(initialContent)).toBe(true);
  expect(decompressWithGzip(gzipPath).equals(readFileSync(path))).toBe(true);
}, 600_000);

test("a file that is rewritten as it grows keeps one generation", async () => {
  const home = createHome();
  const prompts: string[] = [];
  let path = "";
  for (let n = 0; n < (IS_FULL_SIZE ? 1000 : 10); n++) {
    prompts.push(`prompt ${n} ${crypto.randomUUID()}`);
    path = writeGeminiSession(home, prompts, new Date(n * 1000).toISOString());
    await runMaintenance(home);
  }
  expect(listArchiveFiles(home, path).map(decompressWithGzip)).toEqual([readFileSync(path)]);
  expect(getDirectoryBytes(join(home, ".hark/archive"))).toBeLessThan(2 * statSync(path).size);
}, 600_000);

test("a rewrite that drops a turn keeps the earlier generation, and a new index reads both", async () => {
  const home = createHome();
  const firstContent = readFileSync(writeGeminiSession(home, ["one", "two"]));
  await runMaintenance(home);
  const path = writeGeminiSession(home, ["two", "three"]);
  await runMaintenance(home);
  expect(listArchiveFiles(home, path).map(decompressWithGzip)).toEqual([firstContent, readFileSync(path)]);
  rmSync(getIndexPath(home));
  expect((await readTurns(home, GEMINI_ID)).map(({ text }) => text).sort()).toEqual(["one", "three", "two"]);
});

test("a partially written file does not supersede the complete one", async () => {
  const home = createHome();
  const path = writeGeminiSession(home, ["one", "two"]);
  await runMaintenance(home);
  writeFileSync(path, '{"sessionId": "5e');
  await runMaintenance(home);
  rmSync(path);
  await runHarkJson(home, ["--restore", "all"]);
  expect(JSON.parse(readFileSync(path, "utf8")).messages).toHaveLength(2);
});

test("an incomplete gzip member is truncated and written again", async () => {
  const home = createHome();
  const { path, append } = writeClaudeSession(home, { steps: [{ user: "Start" }] });
  await runMaintenance(home);
  const [gzipPath] = listArchiveFiles(home, path);
  append({ user: "Go on" });
  appendFileSync(gzipPath, Bun.gzipSync(createRandomText(4000)).subarray(0, 900));
  expect(await runHark(home, ["--verify"])).toMatchObject({ code: 3, stdout: expect.stringContaining("--maintain") });
  await runMaintenance(home);
  expect(listArchiveFiles(home, path).map(decompressWithGzip)).toEqual([readFileSync(path)]);
  expect((await runHarkJson(home, ["--verify"])).ok).toBe(true);
});

test.each([
  [undefined, ["claude", "codex", "gemini"]],
  ["all", ["claude", "codex", "gemini"]],
  ["off", []],
  ["codex-cli, Gemini", ["codex", "gemini"]],
  ["cldue", ["claude", "codex", "gemini"]],
])("HARK_ARCHIVE=%p archives %p", async (HARK_ARCHIVE, expectedHarnesses) => {
  const home = createHome();
  const harnesses = ["claude", "codex", "gemini"];
  for (const harness of harnesses) (await loadFixture(harness)).write(home);
  const { notes } = await runMaintenance(home, { env: { HARK_ARCHIVE } });
  expect(harnesses.filter((harness) => existsSync(join(home, ".hark/archive", harness)))).toEqual(expectedHarnesses);
  expect(notes).toEqual(HARK_ARCHIVE === "cldue" ? [expect.stringContaining("cldue")] : []);
});

test("only a database session's own rows are archived, and they survive the loss of the database row and the index", async () => {
  const home = createHome();
  const database = ".local/share/opencode/opencode.db";
  updateDatabase(home, database, (insert, db) => {
    db.run(V1_SCHEMA);
    insert("credential", { id: "provider", value: "opensesame" });
    for (const id of ["ses_apples", "ses_pears"]) {
      insert("session", { id, directory: "/work/app", title: "Fruit", ...createTimeColumns(Date.now()) });
      insertPrompt(insert, id, Date.now(), `count the ${id.slice(4)}`);
    }
  });
  await runMaintenance(home);
  updateDatabase(home, database, (insert) => insertPrompt(insert, "ses_apples", Date.now(), "and the cores"));
  await runMaintenance(home);
  const copies = listArchiveFiles(home, "ses_apples").map((gzipPath) => decompressWithGzip(gzipPath).toString());
  expect(copies).toEqual([expect.stringMatching(/count the apples.*and the cores/)]);
  expect(copies[0]).not.toMatch(/pears|opensesame/);

  updateDatabase(home, database, (_, db) => db.run("DELETE FROM session WHERE id = 'ses_apples'"));
  rmSync(getIndexPath(home));
  expect((await runHarkJson(home, ["cores"])).sessions).toMatchObject([{ id: "ses_apples", on_disk: false }]);
  const restoreResult = await runHark(home, ["--restore", "ses_apples"]);
  expect(restoreResult).toMatchObject({ code: 3, stdout: expect.stringMatching(/never writes to a .*database.*zcat/) });
});

test("--full reads the middle of a long output from the archive once its transcript is deleted", async () => {
  const home = createHome();
  const output = Array.from({ length: 12_000 }, (_, line) => `row ${line} passed`).join("\n");
  const { path, ref } = writeClaudeSession(home, { steps: [{ user: "Test it" }, { cmd: "make test", output }] });
  await runMaintenance(home);
  rmSync(path);
  expect((await readTurns(home, ref)).at(-1).text).toContain(output);
});

test("--where shows the archive, and the sessions that only hark has", async () => {
  const home = createHome();
  const [{ path }] = ["one", "two"].map((user) => writeClaudeSession(home, { steps: [{ user }] }));
  await runMaintenance(home);
  rmSync(path);
  const { stdout } = await runHark(home, ["--where"], DEFAULT_ARCHIVE_OPTIONS);
  expect(stdout).toMatch(/^archive +~\/\.hark\/archive: 2 sessions.*\n +keeps every harness\n +1 session deleted/m);
  expect(stdout).toMatch(/^claude .*1 only in hark$/m);
  expect((await runHarkJson(home, ["--where"])).archive).toMatchObject({ harnesses: [], sessions: 2, deleted: 1 });
});

test("--where reports why the background process could not archive", async () => {
  const home = createHome();
  writeClaudeSession(home, { steps: [{ user: "needle" }] });
  writeTestFile(home, ".hark/archive.lock/not-a-lock", "");
  expect(await countHits(home, ["needle"], DEFAULT_ARCHIVE_OPTIONS)).toBe(1);
  await waitForBackgroundExit(home);
  expect((await runHark(home, ["--where"], DEFAULT_ARCHIVE_OPTIONS)).stdout).toContain("archiving stopped");
});

test("an archive from a newer hark is rejected and not modified, and searches still work", async () => {
  const home = createHome();
  const { ref, append } = writeClaudeSession(home, { steps: [{ user: "needle" }] });
  await runMaintenance(home);
  writeTestFile(home, ".hark/archive/format.json", '{"format":2}');
  const before = hashFiles(join(home, ".hark/archive"));
  append({ user: "needle again" });
  for (const args of [["--maintain"], ["--reindex"], ["--verify"], ["--restore", "all"], ["--forget", ref, "--yes"]]) {
    const { stdout, stderr, code } = await runHark(home, args, DEFAULT_ARCHIVE_OPTIONS);
    expect([args, code, stdout + stderr]).toEqual([args, 3, expect.stringMatching(/format 2.*upgrade hark/)]);
  }
  expect(await countHits(home, ["needle"], DEFAULT_ARCHIVE_OPTIONS)).toBe(2);
  expect((await runHarkJson(home, ["--where"])).archive.problems).toEqual([expect.stringContaining("upgrade hark")]);
  await waitForBackgroundExit(home);
  expect(hashFiles(join(home, ".hark/archive"))).toEqual(before);
});

test("an index from a newer hark is rejected and not modified", async () => {
  const home = createHome();
  const { ref } = writeClaudeSession(home, { steps: [{ user: "needle" }] });
  await runMaintenance(home);
  updateDatabase(home, ".hark/index.sqlite", (_, db) => db.run("PRAGMA user_version = 99"));
  const before = readFileSync(getIndexPath(home));
  for (const args of [["needle"], ["--maintain"], ["--reindex"], ["--verify"], ["--forget", ref, "--yes"]]) {
    const { stderr, code } = await runHark(home, args, DEFAULT_ARCHIVE_OPTIONS);
    expect([args, code, stderr]).toEqual([args, 3, expect.stringMatching(/format 99.*upgrade hark/)]);
  }
  expect(readFileSync(getIndexPath(home)).equals(before)).toBe(true);
});

test("every harness is archived by default", async () => {
  const home = createHome();
  const harnesses = ADAPTERS.map(({ name }) => name).sort();
  for (const harness of harnesses) (await loadFixture(harness)).write(home);
  expect(await runMaintenance(home)).toMatchObject({ complete: true, notes: [] });
  expect(harnesses.filter((harness) => existsSync(join(home, ".hark/archive", harness)))).toEqual(harnesses);
});

test("credentials inside a session's own rows are not archived", async () => {
  const home = createHome();
  for (const harness of ["goose", "cursor"]) (await loadFixture(harness)).write(home);
  const [goosePath, cursorPath] = ["sessions.db", "globalStorage/state.vscdb"].map((suffix) =>
    relative(
      home,
      listFiles(home).find((path) => path.endsWith(suffix)),
    ),
  );
  updateDatabase(home, goosePath, (_, db) => {
    db.run("ALTER TABLE sessions ADD COLUMN future_settings TEXT");
    db.run(`UPDATE sessions SET future_settings = '{"headers":{"Authorization":"opensesame"}}'`);
  });
  updateDatabase(home, cursorPath, (_, db) =>
    db.run(`UPDATE cursorDiskKV SET value = json_set(CAST(value AS TEXT), '$.blobEncryptionKey', 'opensesame')
      WHERE key LIKE 'composerData:%' AND json_valid(CAST(value AS TEXT))`),
  );
  await runMaintenance(home);
  const gzipPaths = listFiles(join(home, ".hark/archive")).filter((path) => path.endsWith(".gz"));
  const archivedText = gzipPaths.map(decompressWithGzip).join("");
  expect(archivedText).toContain("composerData:");
  expect(archivedText).toContain("working_dir");
  expect(archivedText).not.toContain("opensesame");
});

test("manifests are stored with the keys of archive format 1", async () => {
  const home = createHome();
  const { path } = writeClaudeSession(home, { steps: [{ user: "needle" }] });
  await runMaintenance(home);
  const manifest = JSON.parse(readFileSync(getManifestPath(home, path), "utf8"));
  const listKeys = (value: object) => Object.keys(value).sort().join(" ");
  expect([manifest, manifest.generations[0], manifest.transcript].map(listKeys)).toEqual([
    "copied generations harness home mark path transcript",
    "bytes modified number sha256 stored",
    "reading sessions sides",
  ]);
});
