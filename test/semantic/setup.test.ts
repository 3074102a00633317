import { expect, test } from "bun:test";
import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeClaudeSession } from "../support/claude.ts";
import { writeModel } from "../support/fake-embeddings.ts";
import { writeTestFile } from "../support/fixture.ts";
import {
  createTempDirectoryFactory,
  type RunOptions,
  runHark,
  runHarkJson,
  waitForBackgroundExit,
} from "../support/hark.ts";
import { startMockHub } from "../support/mock-hub.ts";
import { buildExchange, findSessionIds, getVectorsPath, setUpAndEmbed } from "../support/semantic.ts";

const createTempDirectory = createTempDirectoryFactory();

/** Runs a `--setup` that must leave semantic search disabled, and returns its checklist. */
async function runFailingSetup(env: RunOptions["env"], home = createTempDirectory()) {
  const { stdout } = await runHark(home, ["--setup"], { env });
  await waitForBackgroundExit(home);
  expect(existsSync(getVectorsPath(home))).toBe(false);
  return stdout;
}

function findInstalledFile(home: string, pattern: string) {
  return [...new Bun.Glob(pattern).scanSync({ cwd: join(home, ".hark", "models"), absolute: true })][0];
}

test("without a model, --semantic returns the results by words and the remedy, and downloads nothing", async () => {
  await using hub = startMockHub(() => new Response());
  const home = createTempDirectory();
  const { id } = writeClaudeSession(home, { steps: [{ user: "my car" }] });
  await runHark(home, ["--maintain"], hub);
  expect(await runHarkJson(home, ["--semantic", "car"], hub)).toMatchObject({
    sessions: [{ id, match: "all" }],
    notes: [expect.stringContaining("hark --setup")],
  });
  expect((await runHarkJson(home, ["why is my car red"], hub)).notes.join()).not.toContain("--setup");
  expect(hub.paths).toEqual([]);
});

test("--setup requests a pinned revision, and rejects a file with another SHA-256", async () => {
  await using hub = startMockHub(() => new Response("{}"));
  const home = createTempDirectory();
  expect(await runFailingSetup(hub.env, home)).toContain("SHA-256");
  expect(hub.paths).toEqual([
    expect.stringMatching(/^\/Xenova\/all-MiniLM-L6-v2\/resolve\/[\da-f]{40}\/tokenizer.json$/),
  ]);
  expect(findInstalledFile(home, "**")).toBeUndefined();
});

test("an HTTP error or HF_HUB_OFFLINE is reported, with HARK_MODEL as the remedy", async () => {
  await using hub = startMockHub(() => new Response("", { status: 403 }));
  expect(await runFailingSetup({ ...hub.env, HF_HUB_OFFLINE: "1" })).toMatch(/HF_HUB_OFFLINE.*HARK_MODEL/s);
  expect(hub.paths).toEqual([]);
  expect(await runFailingSetup(hub.env)).toMatch(/403.*HARK_MODEL/s);
});

test.each([
  ["does not exist", (home: string) => rmSync(join(home, "tiny"), { recursive: true })],
  ["model.onnx", (home: string) => rmSync(join(home, "tiny/onnx/model.onnx"))],
  ["no tokenizer.json", (home: string) => rmSync(join(home, "tiny/tokenizer.json"))],
  ["cannot run tiny", (home: string) => writeTestFile(home, "tiny/onnx/model.onnx", "version https://git-lfs")],
  ["unsupported input pixel_values", (home: string) => writeModel(home, "pixel_values")],
  ["not valid JSON", (home: string) => writeTestFile(home, "tiny/1_Pooling/config.json", "{")],
])("an invalid model directory is rejected with the reason: %s", async (reason, corruptModel) => {
  const home = createTempDirectory();
  const directory = writeModel(home);
  corruptModel(home);
  expect((await runFailingSetup({ HARK_MODEL: directory }, home)).replace(/\s+/g, " ")).toContain(reason);
});

test("a model directory's pooling mode and prompts apply, and the directory is not needed after --setup", async () => {
  const home = createTempDirectory();
  const dogSession = writeClaudeSession(home, { steps: buildExchange("dog in a car") });
  writeClaudeSession(home, { steps: buildExchange("car with a dog") });
  const directory = writeModel(home);
  writeTestFile(home, "tiny/1_Pooling/config.json", '{"pooling_mode_cls_token": true}');
  writeTestFile(home, "tiny/config_sentence_transformers.json", '{"prompts": {"query": "puppy "}}');
  await setUpAndEmbed(home, [], { HARK_MODEL: directory });
  rmSync(directory, { recursive: true });
  expect(await findSessionIds(home, ["--semantic", "automobile"])).toEqual([dogSession.id]);
  expect(await setUpAndEmbed(home, [], { HF_HUB_OFFLINE: "1" })).toContain("tiny, built in");
});

test("the runtime is extracted to a private directory, again if it is missing, and by --setup if it is corrupt", async () => {
  const home = createTempDirectory();
  const tempDirectory = createTempDirectory();
  const { id } = writeClaudeSession(home, { steps: buildExchange("my car") });
  await setUpAndEmbed(home, [], { HARK_MODEL: writeModel(home), TMPDIR: tempDirectory });
  const addonPath = findInstalledFile(home, "onnxruntime-*/*.node");
  expect(statSync(join(addonPath, "..")).mode & 0o777).toBe(0o700);
  expect(readdirSync(tempDirectory)).toEqual([]);

  rmSync(addonPath);
  expect(await findSessionIds(home, ["--semantic", "automobile"])).toEqual([id]);
  writeFileSync(addonPath, "corrupt");
  expect((await runHarkJson(home, ["--semantic", "automobile"])).notes.join()).toContain("hark --setup repairs");
  await setUpAndEmbed(home, [], {});
  expect(await findSessionIds(home, ["--semantic", "automobile"])).toEqual([id]);
});
