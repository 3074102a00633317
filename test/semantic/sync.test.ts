import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getClaudePath, writeClaudeSession } from "../support/claude.ts";
import { writeTestFile } from "../support/fixture.ts";
import {
  createTempDirectoryFactory,
  runHark,
  runHarkJson,
  spawnHark,
  waitForBackgroundExit,
  waitUntil,
} from "../support/hark.ts";
import {
  buildExchange,
  findSessionIds,
  getVectorsPath,
  setUpAndEmbed,
  withEmbeddingBlocked,
} from "../support/semantic.ts";
import { getIndexPath } from "../support/storage.ts";

const createTempDirectory = createTempDirectoryFactory();
const DAY_MS = 86_400_000;

test("a search reports the coverage without waiting, and the background process embeds the rest", async () => {
  const home = createTempDirectory();
  const oldSession = writeClaudeSession(home, { steps: buildExchange("the storm took the roof") });
  await setUpAndEmbed(home);
  const newSession = writeClaudeSession(home, { steps: buildExchange("more rain") });
  await withEmbeddingBlocked(home, async () => {
    const { sessions, notes } = await runHarkJson(home, ["--semantic", "drizzle"]);
    expect(sessions).toMatchObject([{ id: oldSession.id }]);
    expect(notes.join()).toContain("covers 1 of 2 sessions");
    expect((await findSessionIds(home, ["was there more rain"]))[0]).toBe(newSession.id);
  });
  await waitForBackgroundExit(home);
  const { sessions, notes } = await runHarkJson(home, ["--semantic", "drizzle"]);
  expect(sessions).toHaveLength(2);
  expect(notes.join()).not.toContain("covers");
});

test("the vector of a turn that changed in place is ignored at once, and then replaced", async () => {
  const home = createTempDirectory();
  const { id, path } = writeClaudeSession(home, { steps: buildExchange("hello", "take the car") });
  await setUpAndEmbed(home);
  await withEmbeddingBlocked(home, async () => {
    writeTestFile(home, getClaudePath(id), readFileSync(path, "utf8").replace("the car", "the old boat"));
    expect(await findSessionIds(home, ["--semantic", "automobile"])).toEqual([]);
  });
  await waitForBackgroundExit(home);
  expect(await findSessionIds(home, ["--semantic", "yacht"])).toEqual([id]);
  expect(await findSessionIds(home, ["--semantic", "automobile"])).toEqual([]);
});

test("the vectors stay valid when the index is rebuilt with other session IDs", async () => {
  const home = createTempDirectory();
  const carSession = writeClaudeSession(home, { time: Date.now() - DAY_MS, steps: buildExchange("my car") });
  await setUpAndEmbed(home);
  const dogSession = writeClaudeSession(home, { steps: buildExchange("my dog") });
  await runHark(home, ["--maintain"]);
  for (const suffix of ["", "-wal", "-shm"]) rmSync(getIndexPath(home) + suffix, { force: true });
  const boatSession = writeClaudeSession(home, { steps: buildExchange("my boat") });
  await withEmbeddingBlocked(home, async () => {
    expect(await findSessionIds(home, ["--semantic", "automobile"])).toEqual([carSession.id]);
    expect(await findSessionIds(home, ["--semantic", "puppy"])).toEqual([dogSession.id]);
  });
  await waitForBackgroundExit(home);
  expect(await findSessionIds(home, ["--semantic", "yacht"])).toEqual([boatSession.id]);
});

test("--forget leaves no byte of the session in the vectors file", async () => {
  const home = createTempDirectory();
  const carSession = writeClaudeSession(home, { steps: buildExchange("my car, my tree") });
  const dogSession = writeClaudeSession(home, { steps: buildExchange("my dog") });
  await setUpAndEmbed(home);
  const db = new Database(getVectorsPath(home));
  const { vector } = db.query("SELECT vector FROM passages WHERE ref = ?").get(carSession.ref);
  db.close();
  expect((await runHark(home, ["--forget", carSession.ref, "--yes"])).code).toBe(0);
  const fileNames = readdirSync(join(home, ".hark")).filter((name) => name.startsWith("vectors"));
  const bytes = Buffer.concat(fileNames.map((name) => readFileSync(join(home, ".hark", name))));
  expect([carSession.ref, vector, dogSession.ref].map((value) => bytes.includes(value))).toEqual([false, false, true]);
  expect(await findSessionIds(home, ["--semantic", "puppy"])).toEqual([dogSession.id]);
});

test("the next call deletes the vectors if --forget is killed before it does", async () => {
  const home = createTempDirectory();
  const { ref } = writeClaudeSession(home, { steps: buildExchange("my car") });
  await setUpAndEmbed(home);
  using vectorsDb = new Database(getVectorsPath(home));
  vectorsDb.run("BEGIN IMMEDIATE");
  const child = spawnHark(home, ["--forget", ref, "--yes"]);
  using indexDb = new Database(getIndexPath(home));
  indexDb.run("PRAGMA busy_timeout = 10000");
  await waitUntil(() => !indexDb.query("SELECT 1 FROM sessions").get(), "the session is deleted from the index");
  child.kill("SIGKILL");
  await child.exited;
  expect(child.signalCode).toBe("SIGKILL");
  vectorsDb.run("ROLLBACK");
  expect(vectorsDb.query("SELECT ref FROM passages").all()).toEqual([{ ref }]);
  await runHark(home, ["anything"]);
  await waitForBackgroundExit(home);
  expect(vectorsDb.query("SELECT ref FROM passages").all()).toEqual([]);
});

test("with a corrupt vectors file a search uses words only, and --setup repairs it", async () => {
  const home = createTempDirectory();
  const { id } = writeClaudeSession(home, { steps: buildExchange("my car") });
  await runHark(home, ["--maintain"]);
  writeFileSync(getVectorsPath(home), "not a database".repeat(100));
  expect(await runHarkJson(home, ["--semantic", "car"])).toMatchObject({
    sessions: [{ id }],
    notes: [expect.stringContaining("hark --setup")],
  });
  await setUpAndEmbed(home);
  expect(await findSessionIds(home, ["--semantic", "automobile"])).toEqual([id]);
});
