/** Sends SIGKILL to the binary, and runs it on a full or read-only file system. */
import { expect, test } from "bun:test";
import { appendFileSync, mkdirSync, readFileSync, rmSync, statfsSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runCrashTest } from "../bench/crash-test.ts";
import { writeClaudeSession } from "../support/claude.ts";
import { toJsonl } from "../support/fixture.ts";
import {
  BINARY,
  countHits,
  createTempDirectoryFactory,
  getNonRootOptions,
  runHark,
  runHarkJson,
  runShell,
  spawnHark,
  waitForBackgroundExit,
  waitUntil,
} from "../support/hark.ts";
import {
  createRandomText,
  DEFAULT_ARCHIVE_OPTIONS,
  decompressWithGzip,
  hashFiles,
  listArchiveFiles,
  readAllTurns,
  runMaintenance,
} from "../support/storage.ts";

const createTempDirectory = createTempDirectoryFactory();
const tryRunCommand = (name: string, ...args: string[]) =>
  Bun.which(name) !== null && Bun.spawnSync([name, ...args]).success;

/** Returns undefined without the privilege to mount, which the Linux CI job has. */
function mountSmallDisk(directory: string) {
  mkdirSync(directory, { recursive: true });
  if (!tryRunCommand("mount", "-t", "tmpfs", "-o", "size=2m,mode=700", "hark-test", directory)) return undefined;
  const fillerPath = join(directory, "filler");
  return {
    fill(freeBytes = 0) {
      expect(() => writeFileSync(fillerPath, Buffer.alloc(4e6))).toThrow("ENOSPC");
      truncateSync(fillerPath, Bun.file(fillerPath).size - freeBytes);
    },
    free: () => rmSync(fillerPath),
    [Symbol.dispose]: () => void tryRunCommand("umount", "-l", directory),
  };
}

function canMount() {
  using disk = mountSmallDisk(createTempDirectory());
  return disk !== undefined;
}
const testWithMount = test.if(canMount());

test("20 kills at random moments lose no turn, duplicate none, and leave no temporary file", async () => {
  const { failures, turns } = await runCrashTest({ binary: BINARY, kills: 20, megabytes: 2, seed: 1 });
  expect(failures).toEqual([]);
  expect(turns).toBeGreaterThan(100);
}, 600_000);

test("sessions whose transcripts are deleted survive a reindex, and a killed reindex", async () => {
  const home = createTempDirectory();
  const sessions = Array.from({ length: 8 }, (_, index) =>
    writeClaudeSession(home, { steps: [{ user: `needle ${index}` }] }),
  );
  // These lines make the reindex last long enough to be killed.
  appendFileSync(sessions[0].path, toJsonl({ type: "filler" }).repeat(2_000_000));
  const initialState = await readAllTurns(home);
  for (const { path } of sessions.slice(2)) rmSync(path);
  await runHarkJson(home, ["--reindex"]);
  const reindexProcess = spawnHark(home, ["--reindex"]);
  const hasStartedWriting = () => Bun.file(join(home, ".hark/index.sqlite-wal")).size > 0;
  await waitUntil(() => hasStartedWriting() || reindexProcess.exitCode !== null, "the reindex writes to the WAL");
  reindexProcess.kill("SIGKILL");
  await reindexProcess.exited;
  expect(reindexProcess.signalCode).toBe("SIGKILL");
  expect(await countHits(home, ["needle"])).toBe(8);
  await waitForBackgroundExit(home);
  expect(await readAllTurns(home)).toEqual(initialState);
});

// Unlike a mount, a file size limit needs no privilege, so this test runs on every Unix system.
test("when a write to the index fails midway, a search reports that the index is stale, and nothing is lost", async () => {
  const home = createTempDirectory();
  const { append } = writeClaudeSession(home, { steps: [{ user: "needle one" }] });
  await runHarkJson(home, []);
  append({ user: `needle ${createRandomText(1e6).replaceAll(/.{8}/g, "$& ")}` });
  const { code, stdout } = await runShell(home, "trap '' XFSZ; ulimit -f 100; hark needle --json --wait");
  expect([code, JSON.parse(stdout)]).toMatchObject([
    0,
    { complete: false, notes: [expect.stringContaining("not refreshed")], total: { hits: 1 } },
  ]);
  expect(await countHits(home, ["needle"])).toBe(2);
  expect((await runHarkJson(home, ["--verify"])).ok).toBe(true);
});

testWithMount("on a full disk a search reports that the index is stale, and nothing is corrupted", async () => {
  const home = createTempDirectory();
  using disk = mountSmallDisk(join(home, ".hark"));
  const { path, ref, append } = writeClaudeSession(home, { steps: [{ user: "needle one" }] });
  await runMaintenance(home);
  append({ user: "needle two" });
  // With no free space SQLite cannot create its WAL files, and with 40 KB it fails while writing.
  for (const freeBytes of [0, 40 * 1024]) {
    disk.fill(freeBytes);
    expect(await runHarkJson(home, ["needle"], DEFAULT_ARCHIVE_OPTIONS)).toMatchObject({
      complete: false,
      notes: [expect.stringContaining("not refreshed")],
      total: { hits: 1 },
    });
    const { code, stdout, stderr } = await runHark(home, ["--maintain"], DEFAULT_ARCHIVE_OPTIONS);
    expect([code, stdout + stderr]).toEqual([3, expect.stringContaining("disk is full")]);
    await waitForBackgroundExit(home);
    disk.free();
  }
  disk.fill();
  expect((await runHark(home, ["--forget", ref, "--yes"])).code).toBe(3);
  disk.free();
  await runMaintenance(home);
  expect(await countHits(home, ["needle"])).toBe(2);
  expect(listArchiveFiles(home, path).map(decompressWithGzip)).toEqual([readFileSync(path)]);
  expect((await runHarkJson(home, ["--verify"])).ok).toBe(true);
});

testWithMount("the archiver stops before it fills the disk, and finishes the copy later", async () => {
  const home = createTempDirectory();
  using disk = mountSmallDisk(join(home, ".hark"));
  const { path } = writeClaudeSession(home, { steps: [{ user: "needle" }] });
  await runMaintenance(home);
  const archivedContent = readFileSync(path);
  appendFileSync(path, toJsonl({ type: "progress", data: createRandomText(1e6) }));
  disk.fill(400 * 1024);
  expect(await runHark(home, ["--maintain"], DEFAULT_ARCHIVE_OPTIONS)).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("archiving paused: the disk is almost full"),
  });
  expect((await runHarkJson(home, ["needle"], DEFAULT_ARCHIVE_OPTIONS)).notes).toEqual([
    expect.stringContaining("archiving paused"),
  ]);
  expect(statfsSync(join(home, ".hark")).bavail).toBeGreaterThan(0);
  expect(listArchiveFiles(home, path).map(decompressWithGzip)).toEqual([archivedContent]);
  disk.free();
  await runMaintenance(home);
  expect(decompressWithGzip(listArchiveFiles(home, path)[0]).equals(readFileSync(path))).toBe(true);
});

test("with a read-only data directory, hark verifies and restores, and refuses to maintain or forget", async () => {
  const home = createTempDirectory();
  const { path, ref } = writeClaudeSession(home, { steps: [{ user: "needle" }] });
  await runMaintenance(home);
  rmSync(path);
  const options = { ...getNonRootOptions(home), ...DEFAULT_ARCHIVE_OPTIONS };
  const directory = join(home, ".hark");
  const initialState = hashFiles(directory);
  tryRunCommand("chmod", "-R", "a-w", directory);
  const exitCodes: number[] = [];
  for (const args of [["--verify"], ["--restore", ref], ["needle"], ["--maintain"], ["--forget", ref, "--yes"]])
    exitCodes.push((await runHark(home, args, options)).code);
  tryRunCommand("chmod", "-R", "u+w", directory);
  expect(exitCodes).toEqual([0, 0, 0, 3, 3]);
  expect(readFileSync(path, "utf8")).toContain("needle");
  expect(hashFiles(directory)).toEqual(initialState);
});

test("--maintain repairs an archived copy that was truncated or deleted after an earlier full scan", async () => {
  const home = createTempDirectory();
  const { path } = writeClaudeSession(home, { steps: [{ user: "needle" }] });
  for (const corruptCopy of [(copyPath: string) => truncateSync(copyPath, 10), rmSync]) {
    await runMaintenance(home);
    expect(await runMaintenance(home)).toMatchObject({ archived: { files: 0 } });
    corruptCopy(listArchiveFiles(home, path)[0]);
    await runMaintenance(home);
    expect(listArchiveFiles(home, path).map(decompressWithGzip)).toEqual([readFileSync(path)]);
  }
});
