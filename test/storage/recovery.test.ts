import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeClaudeSession } from "../support/claude.ts";
import { updateDatabase } from "../support/database.ts";
import {
  countHits,
  createTempDirectoryFactory,
  readTurns,
  runHark,
  runHarkJson,
  waitForBackgroundExit,
} from "../support/hark.ts";
import {
  DEFAULT_ARCHIVE_OPTIONS,
  decompressWithGzip,
  getIndexPath,
  getManifestPath,
  listArchiveFiles,
  listFiles,
  readAllTurns,
  runMaintenance,
} from "../support/storage.ts";

const createHome = createTempDirectoryFactory();

/** Creates three sessions: one on disk, one in the archive, and one that only the index has. */
async function createHistory() {
  const home = createHome();
  const writeSession = (user: string) =>
    writeClaudeSession(home, { steps: [{ user }, { cmd: "ls", output: "ok" }, { assistant: "Done." }] });
  const onDisk = writeSession("needle on disk");
  const archived = writeSession("needle in the archive");
  await runMaintenance(home);
  const indexOnly = writeSession("needle in the index");
  const expectedTurns = await readAllTurns(home);
  for (const { path } of [archived, indexOnly]) rmSync(path);
  return { home, expectedTurns, onDisk, archived, indexOnly };
}

const overwriteBytes = (path: string, start: number, end?: number) =>
  writeFileSync(path, readFileSync(path).fill(0xa5, start, end));
const executeSql = (home: string, sql: string) => updateDatabase(home, ".hark/index.sqlite", (_, db) => db.run(sql));
const listQuarantinedFiles = (home: string) =>
  listFiles(join(home, ".hark")).filter((path) => /\.damaged-\d+$/.test(path));
const listIntegrityErrors = async (home: string) =>
  JSON.parse((await runHark(home, ["--verify", "--json"])).stdout).faults;

test.each([
  ["header", 100, "SELECT 1"],
  ["first page", 4096, "SELECT 1"],
  ["first page after a VACUUM", 4096, "VACUUM"],
])("a search quarantines an index with a corrupt %s, and recovers every turn", async (_, byteCount, setupSql) => {
  const { home, expectedTurns } = await createHistory();
  const db = new Database(getIndexPath(home));
  db.run(`${setupSql}; PRAGMA wal_checkpoint(TRUNCATE)`);
  db.close();
  overwriteBytes(getIndexPath(home), 0, byteCount);
  const corruptBytes = readFileSync(getIndexPath(home));
  expect(await listIntegrityErrors(home)).toMatchObject([
    { path: getIndexPath(home), remedy: expect.stringContaining("--reindex") },
  ]);
  const result = await runHarkJson(home, ["needle"]);
  expect(result).toMatchObject({ complete: true, total: { hits: 3 }, notes: [expect.stringContaining("rebuilt")] });
  await waitForBackgroundExit(home);
  expect(await readAllTurns(home)).toEqual(expectedTurns);
  expect(listQuarantinedFiles(home).map((path) => readFileSync(path).equals(corruptBytes))).toEqual([true]);
  expect(await runHarkJson(home, ["--verify"])).toMatchObject({
    ok: true,
    notes: [expect.stringContaining("quarantined")],
  });
});

test.each([
  ["overwritten", (path: string) => overwriteBytes(path, 0)],
  ["truncated", (path: string) => truncateSync(path, 8192)],
  ["emptied", (path: string) => truncateSync(path)],
  ["deleted", (path: string) => rmSync(path)],
])("an index that was %s is rebuilt from transcripts and the archive, with a note on the loss", async (_, corrupt) => {
  const { home, expectedTurns, indexOnly } = await createHistory();
  corrupt(getIndexPath(home));
  delete expectedTurns[indexOnly.ref];
  const notes = [expect.stringContaining("neither a transcript nor an archived copy")];
  expect(await runHarkJson(home, ["needle"])).toMatchObject({ total: { hits: 2 }, notes });
  await waitForBackgroundExit(home);
  expect(await readAllTurns(home)).toEqual(expectedTurns);
});

test("unreadable turns are reingested under their numbers, or else marked and reported as lost", async () => {
  const { home, expectedTurns, indexOnly } = await createHistory();
  executeSql(home, "UPDATE tool_output_blocks SET data = x'00'");
  expect(await listIntegrityErrors(home)).toMatchObject([{ problem: expect.stringContaining(indexOnly.ref) }]);
  expect((await runHarkJson(home, ["--reindex"])).notes).toEqual([expect.stringContaining(`known: ${indexOnly.ref};`)]);
  expectedTurns[indexOnly.ref][2].text = "[lost when the index was damaged]";
  expect(await readAllTurns(home)).toEqual(expectedTurns);
});

test("a loss that unattended maintenance discovers is reported by the next search, once", async () => {
  const { home, indexOnly } = await createHistory();
  executeSql(home, "UPDATE tool_output_blocks SET data = x'00'");
  await runHarkJson(home, ["--reindex"]);
  expect((await runHarkJson(home, ["needle"])).notes).toEqual([expect.stringContaining(indexOnly.ref)]);
  expect((await runHarkJson(home, ["needle"])).notes).toEqual([]);
});

test("without turn tables, the doc tables give every turn its number, and a reingest duplicates none", async () => {
  const { home, expectedTurns } = await createHistory();
  executeSql(home, "DELETE FROM turn_tables");
  await runHarkJson(home, ["--reindex"]);
  expect(await readAllTurns(home)).toEqual(expectedTurns);
});

test("without turn tables and doc tables, a session that only the index had keeps its text", async () => {
  const { home, expectedTurns, indexOnly } = await createHistory();
  executeSql(home, "DELETE FROM turn_tables; DELETE FROM doc_tables");
  await runHarkJson(home, ["--reindex"]);
  const listSortedTexts = (turns) => turns.map(({ text }) => text).sort();
  expect(listSortedTexts(await readTurns(home, indexOnly.ref))).toEqual(listSortedTexts(expectedTurns[indexOnly.ref]));
  expect(await countHits(home, ["needle"])).toBe(3);
});

test("concurrent searches on a corrupt index rebuild it once", async () => {
  const { home } = await createHistory();
  overwriteBytes(getIndexPath(home), 0, 100);
  expect(await Promise.all([1, 2, 3, 4].map(() => countHits(home, ["needle"])))).toEqual([3, 3, 3, 3]);
  await waitForBackgroundExit(home);
  expect(listQuarantinedFiles(home)).toHaveLength(1);
});

test("--maintain reingests from the archive what an older adapter version read", async () => {
  const { home, archived } = await createHistory();
  // Simulates an adapter that missed the last turn.
  executeSql(
    home,
    `UPDATE sources SET version = 0;
     UPDATE sessions SET turn_count = 3 WHERE ref = '${archived.ref}';
     UPDATE turn_tables SET data = substr(data, 1, 48), checksum = NULL
     WHERE id >> 20 = (SELECT id FROM sessions WHERE turn_count = 3)`,
  );
  expect(await readTurns(home, archived.ref)).toHaveLength(3);
  await runMaintenance(home);
  expect((await readTurns(home, archived.ref)).at(-1)).toEqual({ turn: 4, role: "assistant", text: "Done." });
});

test("--verify names each corrupt copy with its remedy, and --reindex repairs those still on disk", async () => {
  const { home, onDisk, archived } = await createHistory();
  expect(await runHark(home, ["--verify"])).toMatchObject({ code: 0, stdout: expect.stringContaining("no faults") });
  const [repairablePath, lostPath] = [onDisk, archived].map(({ path }) => listArchiveFiles(home, path)[0]);
  for (const path of [repairablePath, lostPath]) overwriteBytes(path, 60, 64);
  expect((await runHark(home, ["--verify"])).code).toBe(3);
  const remediesByPath = Object.fromEntries(
    (await listIntegrityErrors(home)).map(({ path, remedy }) => [path, remedy]),
  );
  expect(remediesByPath).toEqual({
    [repairablePath]: expect.stringContaining("--reindex"),
    [lostPath]: expect.stringContaining("backup"),
  });
  await runHark(home, ["--reindex"], DEFAULT_ARCHIVE_OPTIONS);
  expect(listArchiveFiles(home, onDisk.path).map(decompressWithGzip)).toEqual([readFileSync(onDisk.path)]);
  expect(await listIntegrityErrors(home)).toMatchObject([{ path: lostPath }]);
  expect(await countHits(home, ["needle"])).toBe(3);
});

test("a copy with a corrupt manifest is reported, and never overwritten", async () => {
  const { home, onDisk } = await createHistory();
  const originalBytes = readFileSync(onDisk.path);
  const manifestPath = getManifestPath(home, onDisk.path);
  writeFileSync(manifestPath, "{");
  expect(await listIntegrityErrors(home)).toContainEqual(expect.objectContaining({ path: manifestPath }));
  writeClaudeSession(home, { id: onDisk.id, steps: [{ user: "rewritten" }] });
  await runMaintenance(home);
  expect(listArchiveFiles(home, onDisk.path).map(decompressWithGzip)).toEqual([
    originalBytes,
    readFileSync(onDisk.path),
  ]);
});
