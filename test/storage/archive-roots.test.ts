/** A copy of another machine's data directory in `roots`, which shares its code with `--sync` from the manifests on. */

import { expect, test } from "bun:test";
import { cpSync, readFileSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ADAPTERS } from "../../src/adapters/registry.ts";
import { getFileStem } from "../../src/archive/manifest.ts";
import { getRootMachineName } from "../../src/maintenance/machines/roots.ts";
import { buildChatGptDialog } from "../support/chat-exports.ts";
import { writeClaudeSession } from "../support/claude.ts";
import { loadFixture, writeTestFile } from "../support/fixture.ts";
import {
  countHits,
  createTempDirectoryFactory,
  listSessions,
  runHark,
  runHarkJson,
  waitForBackgroundExit,
} from "../support/hark.ts";
import { deletePromptLogs } from "../support/prompt-logs.ts";
import {
  DEFAULT_ARCHIVE_OPTIONS,
  getManifestPath,
  hashFiles,
  listFiles,
  listFilesContaining,
  runMaintenance,
  writeGeminiSession,
} from "../support/storage.ts";

const createHome = createTempDirectoryFactory();

function createMachines() {
  const home = createHome();
  const remoteHome = createHome();
  const root = join(createHome(), "laptop/.hark");
  writeTestFile(home, ".hark/config.toml", `roots = [${JSON.stringify(root)}]`);
  const copyDataDirectory = () => {
    rmSync(root, { recursive: true, force: true });
    cpSync(join(remoteHome, ".hark"), root, { recursive: true });
  };
  const publishArchive = async () => {
    await runMaintenance(remoteHome);
    copyDataDirectory();
  };
  return { home, remoteHome, root, copyDataDirectory, publishArchive };
}

test.each([
  ["/sync/laptop", "laptop"],
  ["/sync/laptop/.hark", "laptop"],
  ["/mnt/laptop/home/me/.hark", "laptop"],
  ["/home/ci/.hark", "ci"],
  ["/Volumes/My Mac/Users/me/.hark", "My-Mac"],
])("the root %s is named %s", (directory, name) => expect(getRootMachineName(directory)).toBe(name));

test("a search reads a root's new sessions, applies its forgets, keeps the others when it is deleted, and never writes to it", async () => {
  const { home, remoteHome, root, publishArchive } = createMachines();
  const forgotten = writeClaudeSession(remoteHome, { steps: [{ user: "forgottenword" }] });
  const retained = writeClaudeSession(remoteHome, { steps: [{ user: "retainedword" }] });
  await publishArchive();
  const hashes = hashFiles(root);
  expect(await listSessions(home, ["forgottenword"])).toMatchObject([{ ref: forgotten.ref, machine: "laptop" }]);
  await waitForBackgroundExit(home);
  expect(hashFiles(root)).toEqual(hashes);

  retained.append({ user: "retainedword again" });
  await runHarkJson(remoteHome, ["--forget", forgotten.ref, "--yes"], DEFAULT_ARCHIVE_OPTIONS);
  await waitForBackgroundExit(remoteHome);
  await publishArchive();
  // A search with a time budget leaves the work to the background process.
  expect(JSON.parse((await runHark(home, ["--json", "retainedword"])).stdout).complete).toBe(false);
  await waitForBackgroundExit(home);
  expect(listFilesContaining(home, "forgottenword")).toEqual([]);

  rmSync(root, { recursive: true });
  expect(await countHits(home, ["retainedword"])).toBe(2);
});

test("a file that is rewritten on each turn keeps one generation in the mirror", async () => {
  const { home, remoteHome, publishArchive } = createMachines();
  const prompts: string[] = [];
  for (const prompt of ["first prompt", "second prompt", "third prompt"]) {
    prompts.push(prompt);
    writeGeminiSession(remoteHome, prompts);
    await publishArchive();
    expect(await countHits(home, ["prompt"])).toBe(prompts.length);
    await waitForBackgroundExit(home);
  }
  expect(listFiles(join(home, ".hark/machines")).filter((path) => path.endsWith(".gz"))).toHaveLength(1);
});

test("a file that has not arrived whole is reported, and pulled once it has", async () => {
  const { home, remoteHome, root, publishArchive, copyDataDirectory } = createMachines();
  writeClaudeSession(remoteHome, { steps: [{ user: "delivered" }] });
  await publishArchive();
  truncateSync(listFiles(root).find((path) => path.endsWith(".gz")) as string, 20);
  expect((await runHarkJson(home, ["delivered"])).notes).toContainEqual(
    expect.stringContaining("incomplete or corrupt"),
  );
  await waitForBackgroundExit(home);
  copyDataDirectory();
  expect(await countHits(home, ["delivered"])).toBe(1);
  await waitForBackgroundExit(home);
});

test("a manifest cannot write outside the data directory", async () => {
  const { home, remoteHome, root, copyDataDirectory } = createMachines();
  const outsideDirectory = createHome();
  const { path } = writeClaudeSession(remoteHome, { steps: [{ user: "contained" }] });
  await runMaintenance(remoteHome);
  const manifestPath = getManifestPath(remoteHome, path);
  const manifest = JSON.parse(readFileSync(manifestPath, "utf8"));
  const gzipContent = readFileSync(manifestPath.replace(/json$/, "1.gz"));
  const escapingPath = `${"/..".repeat(20)}${outsideDirectory}`;
  const overrides = [
    { path: `${escapingPath}/by-path.jsonl` },
    { path: `..${escapingPath}/by-relative-path.jsonl` },
    { path: "/by-harness.jsonl", harness: `..${escapingPath}` },
    { path: "/by-number.jsonl", generations: [{ ...manifest.generations[0], number: `${escapingPath}/by-number` }] },
  ];
  for (const override of overrides) {
    const stemPath = join(dirname(dirname(manifestPath)), getFileStem({ harness: "claude", path: override.path }));
    writeFileSync(`${stemPath}.json`, JSON.stringify({ ...manifest, ...override }));
    writeFileSync(`${stemPath}.1.gz`, gzipContent);
  }
  copyDataDirectory();
  symlinkSync(outsideDirectory, join(root, "archive/codex"));

  expect((await runHarkJson(home, ["--sync"])).notes).toEqual([expect.stringContaining("3 invalid manifests")]);
  await runHarkJson(home, ["--restore", "all"]);
  await waitForBackgroundExit(home);
  expect(listFiles(outsideDirectory)).toEqual([]);
  expect(listFiles(home).filter((file) => !file.startsWith(join(home, ".hark/")))).toEqual([]);
  expect((await listSessions(home, ["contained"])).length).toBeGreaterThan(0);
});

test("a chat that the other machine imported is pulled, and still resumes at its URL", async () => {
  const { home, remoteHome, publishArchive } = createMachines();
  const conversations = [buildChatGptDialog(1, ["sourdough starter", "feed it daily"])];
  const exportPath = writeTestFile(remoteHome, "conversations.json", JSON.stringify(conversations));
  await runHarkJson(remoteHome, ["--import", "chatgpt", exportPath], DEFAULT_ARCHIVE_OPTIONS);
  await publishArchive();
  const [{ resume, path }] = await listSessions(remoteHome, ["sourdough"]);
  expect(await listSessions(home, ["sourdough"])).toMatchObject([
    { machine: "laptop", path: `laptop:${path}`, resume },
  ]);
  await waitForBackgroundExit(home);
});

test("the sessions of every harness are listed as on their own machine", async () => {
  const { home, remoteHome, publishArchive } = createMachines();
  for (const { name } of ADAPTERS) (await loadFixture(name)).write(remoteHome);
  deletePromptLogs(remoteHome);
  await publishArchive();
  const listSummaries = async (directory: string) =>
    (await listSessions(directory, ["--all"]))
      .map(({ harness, id, project, turn_count }) => JSON.stringify([harness, id, project, turn_count]))
      .sort();
  expect(await listSummaries(home)).toEqual(await listSummaries(remoteHome));
  await waitForBackgroundExit(home);
  expect((await runHarkJson(home, ["--sync"])).machines).toMatchObject([{ error: null, files: 0 }]);
  await waitForBackgroundExit(home);
});
