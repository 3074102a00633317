import { expect, test } from "bun:test";
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildClaudeRecords, getClaudePath, writeClaudeSession, writeClaudeSubagent } from "../support/claude.ts";
import { toJsonl, writeTestFile } from "../support/fixture.ts";
import {
  BINARY,
  buildTestEnv,
  countHits,
  createTempDirectoryFactory,
  listSessions,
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
  listFilesContaining,
  runMaintenance,
  writeGeminiSession,
} from "../support/storage.ts";

const createTempDirectory = createTempDirectoryFactory();
const SECRET = "zyzzyva";

async function createArchivedHistory() {
  const home = createTempDirectory();
  const retainedSession = writeClaudeSession(home, { steps: [{ user: "needle" }, { cmd: "ls", output: "haystack" }] });
  const steps = [
    { user: `the ${SECRET} plan` },
    { thinking: SECRET },
    { cmd: `echo ${SECRET}`, output: SECRET },
    { edit: `/work/app/${SECRET}.ts` },
  ];
  const session = writeClaudeSession(home, { branch: SECRET, steps });
  appendFileSync(session.path, toJsonl({ type: "summary", summary: `About ${SECRET}`, leafUuid: crypto.randomUUID() }));
  writeClaudeSubagent(home, session.id, { steps: [{ user: "Find it" }, { assistant: SECRET }] });
  writeClaudeSubagent(home, session.id, { branch: SECRET, steps: [{ user: `Never answer about ${SECRET}` }] });
  writeTestFile(dirname(session.path), `${session.id}/tool-results/long.txt`, SECRET);
  await runMaintenance(home);
  return { home, retainedSession, session };
}

test("no text of a session or its subagents remains in hark's files, and other sessions are unchanged", async () => {
  const { home, retainedSession, session } = await createArchivedHistory();
  expect(listFilesContaining(home, SECRET).length).toBeGreaterThan(4);
  const { stdout } = await runHark(home, ["--forget", session.ref, "--yes"], DEFAULT_ARCHIVE_OPTIONS);
  expect(stdout).toStartWith(`hark: forgot ${session.ref} and 1 subagent`);
  expect(stdout).toContain(session.path);
  await waitForBackgroundExit(home);
  expect(listFilesContaining(home, SECRET)).toEqual([]);
  expect(existsSync(session.path)).toBe(true);
  expect(await listSessions(home, ["haystack", "--tool"])).toMatchObject([{ ref: retainedSession.ref }]);
  expect(await runHarkJson(home, ["--verify"])).toMatchObject({ ok: true, archived_files: 1 });
});

test("a forgotten session stays out after an append, a new subagent, a reindex, and the loss of the index", async () => {
  const { home, retainedSession, session } = await createArchivedHistory();
  await runHarkJson(home, ["--forget", session.ref, "--yes"]);
  const changes = [
    () => session.append({ user: `more ${SECRET}` }),
    () => writeClaudeSubagent(home, session.id, { steps: [{ user: SECRET }, { assistant: SECRET }] }),
    () => runHarkJson(home, ["--reindex"], DEFAULT_ARCHIVE_OPTIONS),
    () => rmSync(getIndexPath(home)),
  ];
  for (const change of changes) {
    await change();
    await runMaintenance(home);
    expect(await listSessions(home, [])).toMatchObject([{ ref: retainedSession.ref }]);
    expect(listFilesContaining(home, SECRET)).toEqual([]);
  }
});

test("a session that only the archive has is forgotten too", async () => {
  const { home, session } = await createArchivedHistory();
  rmSync(join(home, ".claude"), { recursive: true });
  rmSync(getIndexPath(home));
  await runHarkJson(home, ["--forget", session.ref, "--yes"]);
  expect(listFilesContaining(home, SECRET)).toEqual([]);
  expect((await runHarkJson(home, ["--restore", "all"])).restored).toBe(1);
});

test("an archived copy with a corrupt manifest is removed, and so is a quarantined index", async () => {
  const { home, session } = await createArchivedHistory();
  writeFileSync(getIndexPath(home), readFileSync(getIndexPath(home)).fill(0, 0, 100));
  await runMaintenance(home);
  writeFileSync(getManifestPath(home, session.path), "{");
  const { notes } = await runHarkJson(home, ["--forget", session.ref, "--yes"]);
  expect(notes).toContainEqual(expect.stringContaining("the corrupt index"));
  expect(listFilesContaining(home, SECRET)).toEqual([]);
});

test("a fork that holds a copy of the turns is reported, and keeps its copy", async () => {
  const { home, session } = await createArchivedHistory();
  const fork = crypto.randomUUID();
  writeTestFile(home, getClaudePath(fork), readFileSync(session.path, "utf8").replaceAll(session.id, fork));
  expect((await runHarkJson(home, ["--forget", session.ref, "--yes"])).forks).toEqual([fork.slice(0, 8)]);
  expect(await listSessions(home, [SECRET])).toMatchObject([{ id: fork }]);
});

test("--forget requires a whole ref, and --yes in a pipe", async () => {
  const { home, session } = await createArchivedHistory();
  for (const args of [[session.ref], [session.ref.slice(0, 6), "--yes"]]) {
    const { code, stderr } = await runHark(home, ["--forget", ...args]);
    expect([code, stderr]).toEqual([2, expect.stringContaining(`hark --forget ${session.ref}`)]);
  }
  expect(await countHits(home, ["plan"])).toBe(1);
});

test.each([
  ["", 3, 1],
  ["y", 0, 0],
])("a terminal is prompted for confirmation, with the reply %p", async (reply, code, expectedHitCount) => {
  const { home, session } = await createArchivedHistory();
  const onData = (terminal: Bun.Terminal, chunk: Uint8Array) => {
    if (Buffer.from(chunk).includes("[y/N]")) terminal.write(`${reply}\n`);
  };
  const child = Bun.spawn([BINARY, "--forget", session.ref], {
    env: buildTestEnv(home),
    cwd: home,
    terminal: { data: onData },
  });
  expect(await child.exited).toBe(code);
  child.terminal?.close();
  expect(await countHits(home, ["plan"])).toBe(expectedHitCount);
});

test("a subagent that is indexed while the prompt is open is removed too", async () => {
  const { home, session } = await createArchivedHistory();
  const { promise: confirmationPrompted, resolve } = Promise.withResolvers();
  const onData = (_: unknown, chunk: Uint8Array) => void (Buffer.from(chunk).includes("[y/N]") && resolve());
  const child = Bun.spawn([BINARY, "--forget", session.ref], {
    env: buildTestEnv(home),
    cwd: home,
    terminal: { data: onData },
  });
  await confirmationPrompted;
  writeClaudeSubagent(home, session.id, { steps: [{ user: "Late" }, { assistant: SECRET }] });
  await runMaintenance(home);
  child.terminal?.write("y\n");
  expect(await child.exited).toBe(0);
  child.terminal?.close();
  await waitForBackgroundExit(home);
  expect(listFilesContaining(home, SECRET)).toEqual([]);
});

test("the copy of the conversation that Claude Code makes for compaction is removed, and not archived again", async () => {
  const { home, session } = await createArchivedHistory();
  const records = buildClaudeRecords({ id: session.id, steps: [{ user: SECRET }, { assistant: SECRET }] });
  const copy = toJsonl(...records.map((record) => ({ ...record, isSidechain: true })));
  writeTestFile(dirname(session.path), `${session.id}/subagents/agent-acompact-1a2b3c.jsonl`, copy);
  await runMaintenance(home);
  await runHarkJson(home, ["--forget", session.ref, "--yes"]);
  await runMaintenance(home);
  expect(listFilesContaining(home, SECRET)).toEqual([]);
});

test("forgetting a subagent removes its own tool-result sidecars, and keeps its parent's", async () => {
  const home = createTempDirectory();
  const parent = writeClaudeSession(home, { steps: [{ user: "needle" }] });
  const writeToolResult = (name: string, text: string) =>
    writeTestFile(dirname(parent.path), `${parent.id}/tool-results/${name}`, text);
  const createOutputStep = (path: string) => ({
    cmd: "make",
    output: `<persisted-output>\nFull output saved to: ${path}\n`,
  });
  const [subagentOutputPath, sharedOutputPath, unreferencedOutputPath] = [
    writeToolResult("own.txt", SECRET),
    writeToolResult("shared.txt", "both"),
    writeToolResult("unreferenced.txt", "none"),
  ];
  parent.append(createOutputStep(sharedOutputPath));
  const { id } = writeClaudeSubagent(home, parent.id, {
    steps: [{ user: "Build" }, createOutputStep(subagentOutputPath), createOutputStep(sharedOutputPath)],
  });
  await runMaintenance(home);
  expect(listFilesContaining(home, SECRET)).toContainEqual(expect.stringContaining("own.txt"));
  await runHarkJson(home, ["--forget", id, "--yes"]);
  parent.append({ user: "go on" });
  await runMaintenance(home);
  expect(listFilesContaining(home, SECRET)).toEqual([]);
  rmSync(join(home, ".claude"), { recursive: true });
  await runHarkJson(home, ["--restore", "all"]);
  expect(listFiles(join(home, ".claude"))).toEqual([parent.path, sharedOutputPath, unreferencedOutputPath]);
});

test("the temporary files of a killed recovery are removed", async () => {
  const { home, session } = await createArchivedHistory();
  for (const suffix of ["salvaging", "rebuilding"])
    writeFileSync(`${getIndexPath(home)}.${suffix}`, readFileSync(getIndexPath(home)));
  await runHarkJson(home, ["--forget", session.ref, "--yes"]);
  expect(listFilesContaining(home, SECRET)).toEqual([]);
});

test("a forgotten file that was archived partially written is removed once it can be parsed", async () => {
  const home = createTempDirectory();
  const path = writeGeminiSession(home, [SECRET]);
  await runHarkJson(home, ["--forget", "5eed0001", "--yes"]);
  const completeContent = readFileSync(path);
  for (const content of [completeContent.subarray(0, -5), completeContent]) {
    writeFileSync(path, content);
    await runMaintenance(home);
  }
  expect(listFilesContaining(home, SECRET)).toEqual([]);
});

test("a title in another session's transcript is removed from its archived copy, and is not stored again", async () => {
  const home = createTempDirectory();
  const session = writeClaudeSession(home, { steps: [{ user: "private" }, { assistant: "noted" }] });
  const leafUuid = JSON.parse(readFileSync(session.path, "utf8").trim().split("\n").at(-1)).uuid;
  const titleLine = toJsonl({ type: "summary", summary: `About ${SECRET}`, leafUuid });
  const [deletedSession, activeSession] = ["deleted", "active"].map((user) =>
    writeClaudeSession(home, { steps: [{ user }] }),
  );
  const expectedContent = readFileSync(deletedSession.path, "utf8");
  for (const { path } of [deletedSession, activeSession]) writeFileSync(path, titleLine + readFileSync(path, "utf8"));
  await runMaintenance(home);
  rmSync(deletedSession.path);

  await runHarkJson(home, ["--forget", session.ref, "--yes"]);
  expect(listFilesContaining(home, SECRET)).toEqual([]);
  activeSession.append({ user: "continued" });
  await runHarkJson(home, ["--reindex"], DEFAULT_ARCHIVE_OPTIONS);
  expect(listFilesContaining(home, SECRET)).toEqual([]);
  const archivedContents = listArchiveFiles(home, activeSession.path).map((path) => `${decompressWithGzip(path)}`);
  expect(archivedContents).toEqual([readFileSync(activeSession.path, "utf8").slice(titleLine.length)]);
  await runHarkJson(home, ["--restore", deletedSession.ref]);
  expect(readFileSync(deletedSession.path, "utf8")).toBe(expectedContent);
});

test("a quarantined index is deleted even if the session's timestamps are later than the quarantine", async () => {
  const home = createTempDirectory();
  const { ref } = writeClaudeSession(home, { time: Date.now() + 3_600_000, steps: [{ user: SECRET }] });
  await runMaintenance(home);
  writeFileSync(getIndexPath(home), readFileSync(getIndexPath(home)).fill(0, 0, 100));
  await runMaintenance(home);
  await runHarkJson(home, ["--forget", ref, "--yes"]);
  expect(listFilesContaining(home, SECRET)).toEqual([]);
});

test.each([
  ["a ref", (line: string) => line],
  ["only a hash, as 0.1.0 wrote it", (line: string) => line.split(" ")[0]],
])("--unforget restores a session and its later turns, from a tombstone with %s", async (_, rewriteLine) => {
  const { home, session, retainedSession } = await createArchivedHistory();
  await runHarkJson(home, ["--forget", session.ref, "--yes"]);
  session.append({ user: "quokka" });
  expect(await countHits(home, ["quokka"])).toBe(0);
  expect((await runHark(home, ["--where"])).stdout).toMatch(
    new RegExp(`forgotten ${session.ref}.*\\n.*later turns.*--unforget`),
  );
  await runHarkJson(home, ["--forget", retainedSession.ref, "--yes"]);
  const tombstonesPath = join(home, ".hark/forgotten");
  writeFileSync(tombstonesPath, readFileSync(tombstonesPath, "utf8").split("\n").map(rewriteLine).join("\n"));

  expect(await runHarkJson(home, ["--unforget", session.ref], DEFAULT_ARCHIVE_OPTIONS)).toMatchObject({ restored: 2 });
  expect(await listSessions(home, ["quokka"])).toMatchObject([{ ref: session.ref }]);
  expect(await countHits(home, ["needle"])).toBe(0);
  await waitForBackgroundExit(home);
  expect(listArchiveFiles(home, session.path).map(decompressWithGzip)).toEqual([readFileSync(session.path)]);
});

test("a search finishes a --forget that was killed after writing its tombstone", async () => {
  const { home, session } = await createArchivedHistory();
  writeTestFile(home, ".hark/pending/purging", "");
  writeTestFile(home, ".hark/forgotten", Bun.CryptoHasher.hash("sha256", `claude\0${session.id}\0`, "hex"));
  expect(await countHits(home, [SECRET])).toBe(0);
  await waitForBackgroundExit(home);
  expect(listFilesContaining(home, SECRET)).toEqual([]);
});
