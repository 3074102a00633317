import { expect, test } from "bun:test";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeClaudeSession } from "../support/claude.ts";
import { computeOllamaVector, startMockOllama } from "../support/fake-embeddings.ts";
import { writeTestFile } from "../support/fixture.ts";
import { createTempDirectoryFactory, runHark, runHarkJson, waitForBackgroundExit, waitUntil } from "../support/hark.ts";
import { buildExchange, findSessionIds, getVectorsPath, setUpAndEmbed } from "../support/semantic.ts";

const createTempDirectory = createTempDirectoryFactory();

test("--setup pulls the model, and each turn is embedded once, masked, newest session first", async () => {
  await using ollama = startMockOllama();
  const { env } = ollama;
  const home = createTempDirectory();
  const apiKey = `sk-${"a1B2".repeat(8)}`;
  const carSession = writeClaudeSession(home, {
    time: Date.UTC(2026, 2, 4),
    steps: [{ user: `my car has ${apiKey}` }],
  });
  const dogSession = writeClaudeSession(home, { steps: [{ user: "my dog" }] });
  expect(await setUpAndEmbed(home, ["--ollama"], env)).toContain("qwen3-embedding:0.6b");
  expect(ollama.embeddedTexts.slice(1)).toEqual(["my dog", "my car has [masked]"]);
  expect(await findSessionIds(home, ["--semantic", "--reveal", `automobile ${apiKey}`], { env })).toEqual([
    carSession.id,
  ]);
  expect(ollama.embeddedTexts.at(-1)).toMatch(/^Instruct: .*\nQuery:automobile \[masked\]$/);

  ollama.embeddedTexts.length = 0;
  dogSession.append({ user: "and a boat" });
  await setUpAndEmbed(home, ["--ollama"], env);
  expect(ollama.embeddedTexts.slice(1)).toEqual(["and a boat"]);
  expect(ollama.pullCount).toBe(1);
});

test("a text that the model rejects does not affect the rest of its batch", async () => {
  await using ollama = startMockOllama();
  const home = createTempDirectory();
  const steps = ["my dog", "unembeddable", "my car"].flatMap((text) => buildExchange(text));
  const { id } = writeClaudeSession(home, { steps });
  await setUpAndEmbed(home, ["--ollama"], ollama.env);
  for (const word of ["automobile", "puppy"]) {
    expect(await findSessionIds(home, ["--semantic", word], ollama)).toEqual([id]);
  }
});

const respondWithRunnerError = () => Response.json({ error: "runner is not ready" }, { status: 400 });
const respondWithZeros = (texts: string[]) =>
  Response.json({ embeddings: texts.map((text) => computeOllamaVector(text).fill(0)) });

test.each([
  ["HTTP 400", respondWithRunnerError],
  ["zero vectors", respondWithZeros],
])("a model runner that returns %s is reported, and the turns are embedded once it recovers", async (_, failure) => {
  await using ollama = startMockOllama();
  const home = createTempDirectory();
  await setUpAndEmbed(home, ["--ollama"], ollama.env);
  const { id } = writeClaudeSession(home, { steps: buildExchange("my car") });
  ollama.embedHandler = failure;
  const { stdout, stderr } = await runHark(home, ["--maintain"], ollama);
  expect(stdout + stderr).toContain("embedding stopped");
  ollama.embedHandler = undefined;
  await runHark(home, ["--maintain"], ollama);
  expect(await findSessionIds(home, ["--semantic", "automobile"], ollama)).toEqual([id]);
});

test("vectors of another backend or other weights are never mixed, and a stopped server is reported", async () => {
  await using ollama = startMockOllama();
  const { env } = ollama;
  const home = createTempDirectory();
  const { id } = writeClaudeSession(home, { steps: buildExchange("my car") });
  writeClaudeSession(home, { steps: buildExchange("my shoe") });
  await setUpAndEmbed(home);
  expect(await setUpAndEmbed(home, ["--ollama"], env)).toContain("in place of tiny");
  expect(await findSessionIds(home, ["--semantic", "automobile"], { env })).toEqual([id]);

  const expectWordsOnly = async (reason: RegExp) =>
    expect(await runHarkJson(home, ["--semantic", "car"], { env })).toMatchObject({
      sessions: [{ id }],
      notes: [expect.stringMatching(reason)],
    });
  ollama.installedModels[0].digest = "second";
  await expectWordsOnly(/changed.*--setup --ollama/);
  await ollama.stop();
  await expectWordsOnly(/no Ollama.*--setup --ollama/);
});

test("an error in the middle of a pull fails the setup", async () => {
  await using ollama = startMockOllama();
  const home = createTempDirectory();
  ollama.pullError = "no space left";
  expect((await runHark(home, ["--setup", "--ollama"], ollama)).stdout).toContain("no space left");
  expect(existsSync(getVectorsPath(home))).toBe(false);
});

test("--setup says how to install Ollama if it is missing, and starts it if it is installed", async () => {
  await using ollama = startMockOllama();
  ollama.isDown = true;
  expect((await runHark(createTempDirectory(), ["--setup", "--ollama"], ollama)).stdout).toContain(
    "ollama.com/download",
  );

  const home = createTempDirectory();
  chmodSync(writeTestFile(home, "bin/ollama", '#!/bin/sh\necho "$1" > "$HOME/started"\nexec /bin/sleep 5\n'), 0o755);
  const setup = runHark(home, ["--setup", "--ollama"], { env: { ...ollama.env, PATH: join(home, "bin") } });
  await waitUntil(() => existsSync(join(home, "started")), "ollama is started");
  ollama.isDown = false;
  expect((await setup).stdout).toContain("through Ollama");
  expect(readFileSync(join(home, "started"), "utf8")).toBe("serve\n");
  await waitForBackgroundExit(home);
});

test("a later --setup that names no model keeps the current model and its vectors", async () => {
  await using ollama = startMockOllama();
  const home = createTempDirectory();
  const env = { ...ollama.env, HF_HUB_OFFLINE: "1" };
  writeClaudeSession(home, { steps: buildExchange("my car") });
  await setUpAndEmbed(home, ["--ollama"], { ...env, HARK_EMBED_MODEL: "mine:1" });
  for (const flags of [[], ["--ollama"]]) {
    expect(await setUpAndEmbed(home, flags, env)).toContain("mine:1, through Ollama\n");
  }
  expect(ollama.embeddedTexts.filter((text) => text === "my car")).toHaveLength(1);
});

test("a long embedding run yields to the indexing and archiving that a search requests", async () => {
  await using ollama = startMockOllama();
  const home = createTempDirectory();
  await setUpAndEmbed(home, ["--ollama"], ollama.env);
  const steps = Array.from({ length: 3000 }, (_, index) => ({ user: `old prompt ${index}` }));
  writeClaudeSession(home, { time: Date.UTC(2026, 0, 1), steps });
  const requestedTexts: string[] = [];
  ollama.embedHandler = async (texts) => {
    requestedTexts.push(...texts);
    // Models a slow server until the new session arrives.
    if (!requestedTexts.includes("my car")) await Bun.sleep(250);
    return Response.json({ embeddings: texts.map(computeOllamaVector) });
  };
  await runHarkJson(home, ["prompt"], ollama);
  await waitUntil(() => requestedTexts.length > 0, "embedding starts");
  writeClaudeSession(home, { steps: [{ user: "my car" }] });
  await runHarkJson(home, ["car"], ollama);
  await waitForBackgroundExit(home);
  expect(requestedTexts).toHaveLength(3001);
  expect(requestedTexts.indexOf("my car")).toBeLessThan(3000);
});
