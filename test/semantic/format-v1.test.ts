import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { writeClaudeSession } from "../support/claude.ts";
import { startMockOllama } from "../support/fake-embeddings.ts";
import { writeTestFile } from "../support/fixture.ts";
import { createTempDirectoryFactory, runHark, runHarkJson, waitForBackgroundExit } from "../support/hark.ts";
import { buildExchange, findSessionIds, getVectorsPath, setUpAndEmbed } from "../support/semantic.ts";

const createTempDirectory = createTempDirectoryFactory();

/** Creates a home with one session, and a format 1 vectors file in which that session has a zero vector. */
async function createFormat1Home(model: object) {
  const home = createTempDirectory();
  const { id, ref } = writeClaudeSession(home, { steps: buildExchange("my car will not start") });
  await runHark(home, ["--maintain"]);
  using db = new Database(getVectorsPath(home));
  db.run(`PRAGMA journal_mode = WAL; PRAGMA user_version = 1;
    CREATE TABLE model (description, mark_docs, mark_hash);
    CREATE TABLE tokens (piece UNIQUE, scale, vector);
    CREATE TABLE chunks (id INTEGER PRIMARY KEY, ref, digest, source, turns, roles, scale, vector);
    CREATE TABLE sessions (ref UNIQUE, digest, chunks, sketches);
    INSERT INTO model VALUES ('${JSON.stringify(model)}', 2, '');
    INSERT INTO chunks VALUES (1, '${ref}', 1, '[1,2]', '[1,2]', 3, 0, zeroblob(10));
    INSERT INTO sessions VALUES ('${ref}', 1, 1, zeroblob(7));`);
  return { home, id };
}

test("a home with static vectors is searched by words and told to run --setup, which replaces them", async () => {
  const { home, id } = await createFormat1Home({ kind: "static", name: "potion-base-8M", digest: "0", dimensions: 10 });
  const staticModelPath = writeTestFile(home, ".hark/models/potion-base-8M/model.safetensors", "weights");
  expect(await runHarkJson(home, ["my car will not start"])).toMatchObject({
    sessions: [{ id }],
    notes: [expect.stringMatching(/words only.*static model.*hark --setup/)],
  });
  await setUpAndEmbed(home);
  expect(await findSessionIds(home, ["--semantic", "automobile"])).toEqual([id]);
  expect(existsSync(staticModelPath)).toBe(false);
});

test("a home with Ollama's vectors is embedded again without --setup, which replaces its zero vectors", async () => {
  await using ollama = startMockOllama();
  ollama.installedModels.push({ name: "mine:1", digest: "first" });
  const { home, id } = await createFormat1Home({ kind: "ollama", name: "mine:1", digest: "first", dimensions: 10 });
  expect((await runHarkJson(home, ["--semantic", "automobile"], ollama)).notes.join()).toContain("covers 0 of 1");
  await waitForBackgroundExit(home);
  expect(await findSessionIds(home, ["--semantic", "automobile"], ollama)).toEqual([id]);
});
