import { expect, test } from "bun:test";
import {
  appendFileSync,
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { getClaudePath, writeClaudeSession, writeClaudeSubagent } from "../support/claude.ts";
import { updateDatabase } from "../support/database.ts";
import { toJsonl, writeTestFile } from "../support/fixture.ts";
import {
  countHits,
  createTempDirectoryFactory,
  getNonRootOptions,
  listSessions,
  runHark,
  runHarkJson,
  waitForBackgroundExit,
} from "../support/hark.ts";
import { createTimeColumns, insertPrompt, V1_SCHEMA } from "../support/opencode-rows.ts";
import { buildCodexMessage, buildCodexRollout, getCodexPath, writeCodexSession } from "../support/rollouts.ts";
import {
  DEFAULT_ARCHIVE_OPTIONS,
  decompressWithGzip,
  getIndexPath,
  listArchiveFiles,
  listFilesContaining,
  runMaintenance,
} from "../support/storage.ts";

const createTempDirectory = createTempDirectoryFactory();
const SECRET = "zyzzyva";
const CLIENT_DIRECTORY = "/clients/acme";

const writeConfig = (home: string, text: string) => writeTestFile(home, ".hark/config.toml", text);
const writeClientRule = (home: string) => writeConfig(home, `exclude = ["${CLIENT_DIRECTORY}"]\n`);
const excludeClient = (home: string) =>
  runHarkJson(home, ["--exclude", CLIENT_DIRECTORY, "--yes"], DEFAULT_ARCHIVE_OPTIONS);

/** Writes four sessions of the client's, in three harnesses, and three others that share files with them. */
function writeHistory(home: string) {
  const cwd = `${CLIENT_DIRECTORY}/api`;
  writeClaudeSession(home, { cwd: `${CLIENT_DIRECTORY}-blog`, steps: [{ user: "needle" }] });
  const steps = [{ user: `the ${SECRET} plan` }, { cmd: "make", output: SECRET }];
  const clientSession = writeClaudeSession(home, { cwd, branch: SECRET, steps });
  writeClaudeSubagent(home, clientSession.id, { cwd: "/tmp/build", steps: [{ user: "Look" }, { assistant: SECRET }] });
  const titleRecord = { type: "summary", summary: `About ${SECRET}`, leafUuid: crypto.randomUUID() };
  writeTestFile(home, getClaudePath(crypto.randomUUID(), cwd), toJsonl(titleRecord));

  const retainedThread = writeCodexSession(home, buildCodexMessage("user", "needle"));
  const threadId = Bun.randomUUIDv7();
  const rollout = buildCodexRollout(threadId, buildCodexMessage("user", SECRET)).replace("/work/app", cwd);
  writeTestFile(home, getCodexPath(threadId), rollout);
  const retainedTitleLine = toJsonl({ id: retainedThread.id, thread_name: "Retained title" });
  const titleLines = toJsonl({ id: threadId, thread_name: `Thread on ${SECRET}` }) + retainedTitleLine;
  const titleListPath = writeTestFile(home, ".codex/session_index.jsonl", titleLines);

  updateDatabase(home, ".local/share/opencode/opencode.db", (insert, db) => {
    db.run(V1_SCHEMA);
    for (const [id, directory, prompt] of [
      ["ses_client", cwd, SECRET],
      ["ses_other", "/work/app", "needle"],
    ]) {
      insert("session", { id, directory, title: prompt, ...createTimeColumns(Date.now()) });
      insertPrompt(insert, id, Date.now(), prompt);
    }
  });
  return { clientSession, titleListPath, retainedTitleLine };
}

async function createArchivedHistory() {
  const home = createTempDirectory();
  const history = writeHistory(home);
  await runMaintenance(home);
  return { home, ...history };
}

async function expectOnlyClientRemoved(home: string) {
  await waitForBackgroundExit(home);
  expect(listFilesContaining(home, SECRET)).toEqual([]);
  expect(await countHits(home, [SECRET, "--everything"])).toBe(0);
  expect(await listSessions(home, ["needle"])).toHaveLength(3);
}

test("--exclude removes a directory's sessions from every file, and --unexclude brings them back", async () => {
  const { home, clientSession, titleListPath, retainedTitleLine } = await createArchivedHistory();
  expect(await excludeClient(home)).toEqual({ pattern: CLIENT_DIRECTORY, removed: 4, hidden: 4, notes: [] });
  await expectOnlyClientRemoved(home);
  expect(listArchiveFiles(home, titleListPath).map((path) => `${decompressWithGzip(path)}`)).toEqual([
    retainedTitleLine,
  ]);
  expect((await runHark(home, ["--where"])).stdout).toContain(`excluded  ${CLIENT_DIRECTORY}: hides 4 sessions`);

  clientSession.append({ user: `more ${SECRET}` });
  await runHarkJson(home, ["--reindex"], DEFAULT_ARCHIVE_OPTIONS);
  await expectOnlyClientRemoved(home);
  expect(await runHarkJson(home, ["--verify"])).toMatchObject({ ok: true });

  const report = await runHarkJson(home, ["--unexclude", `${CLIENT_DIRECTORY}/`], DEFAULT_ARCHIVE_OPTIONS);
  expect(report).toMatchObject({ restored: 4 });
  await waitForBackgroundExit(home);
  expect(await listSessions(home, [SECRET])).toHaveLength(4);
  for (const path of [clientSession.path, titleListPath]) {
    expect(decompressWithGzip(listArchiveFiles(home, path).at(-1))).toEqual(readFileSync(path));
  }
  expect(await runHarkJson(home, ["--where"])).toMatchObject({ excluded: [] });
});

test("on a first run --exclude needs no confirmation, and the project is never stored", async () => {
  const home = createTempDirectory();
  writeHistory(home);
  expect(await runHarkJson(home, ["--exclude", "acm[e]"])).toMatchObject({ removed: 0, hidden: 4 });
  await runMaintenance(home);
  await expectOnlyClientRemoved(home);
});

test("in a pipe, --exclude without --yes changes nothing, and counts the sessions that only hark has", async () => {
  const { home, clientSession } = await createArchivedHistory();
  rmSync(clientSession.path);
  const { code, stderr } = await runHark(home, ["--exclude", CLIENT_DIRECTORY]);
  expect(code).toBe(2);
  expect(stderr).toMatch(/deletes 4 sessions[\s\S]*only copy of 1 [\s\S]*--yes/);
  expect(existsSync(join(home, ".hark/config.toml"))).toBe(false);
});

test("a rule that is added or removed by editing config.toml takes effect on the next command", async () => {
  const { home } = await createArchivedHistory();
  writeClientRule(home);
  const { notes, total } = await runHarkJson(home, [SECRET]);
  expect([notes[0], total.hits]).toEqual([expect.stringContaining("removed 4 stored sessions"), 0]);
  await expectOnlyClientRemoved(home);
  writeConfig(home, "exclude = []\n");
  expect(await listSessions(home, [SECRET])).toHaveLength(4);
});

test("a new rule covers sessions that only the archive or a quarantined index has", async () => {
  const { home, clientSession } = await createArchivedHistory();
  writeFileSync(getIndexPath(home), readFileSync(getIndexPath(home)).fill(0, 0, 100));
  await runMaintenance(home);
  rmSync(join(home, ".claude"), { recursive: true });
  rmSync(getIndexPath(home));
  writeClientRule(home);
  await runHarkJson(home, ["--restore", "all"]);
  expect(existsSync(clientSession.path)).toBe(false);
  await runMaintenance(home);
  await expectOnlyClientRemoved(home);
});

test("a session that was stored before its project was known is removed when a transcript names the project", async () => {
  const home = createTempDirectory();
  writeClientRule(home);
  const parentId = crypto.randomUUID();
  writeClaudeSubagent(home, parentId, { cwd: "/tmp/build", steps: [{ user: "Look" }, { assistant: SECRET }] });
  await runMaintenance(home);
  expect(await countHits(home, [SECRET])).toBe(1);
  writeClaudeSession(home, { id: parentId, cwd: CLIENT_DIRECTORY, steps: [{ user: "Start" }] });
  expect(await countHits(home, [SECRET])).toBe(0);
  await waitForBackgroundExit(home);
  expect(listFilesContaining(home, SECRET)).toEqual([]);
});

test("a rule covers prompt logs, and all logged prompts whose project is unknown", async () => {
  const home = createTempDirectory();
  const timestamp = Date.now() - 3_600_000;
  const buildLogRecord = (project: string, display: string) => ({
    display,
    project,
    timestamp,
    sessionId: crypto.randomUUID(),
  });
  writeTestFile(
    home,
    ".claude/history.jsonl",
    toJsonl(buildLogRecord(CLIENT_DIRECTORY, SECRET), buildLogRecord("/work/app", "needle")),
  );
  writeTestFile(
    home,
    ".codex/history.jsonl",
    toJsonl({ session_id: Bun.randomUUIDv7(), ts: timestamp / 1000, text: SECRET }),
  );
  await runMaintenance(home);
  expect(await countHits(home, [SECRET])).toBe(2);
  await excludeClient(home);
  await runHarkJson(home, ["--reindex"], DEFAULT_ARCHIVE_OPTIONS);
  expect(listFilesContaining(home, SECRET)).toEqual([]);
  expect(await countHits(home, ["needle"])).toBe(1);
  expect(await runHarkJson(home, ["--unexclude", CLIENT_DIRECTORY])).toMatchObject({ restored: 2 });
});

test("a relative path is resolved, and covers the directory's symbolic links and git worktrees", async () => {
  const home = createTempDirectory();
  const repository = join(home, "acme");
  mkdirSync(join(repository, ".git"), { recursive: true });
  symlinkSync(repository, join(home, "link"));
  const worktree = dirname(writeTestFile(home, "worktrees/fix/.git", `gitdir: ${repository}/.git/worktrees/fix\n`));
  for (const cwd of [repository, join(home, "link/src"), worktree, home]) {
    writeClaudeSession(home, { cwd, steps: [{ user: "needle" }] });
  }
  const report = await runHarkJson(home, ["--exclude", "."], { cwd: repository });
  expect(report).toMatchObject({ pattern: "~/acme", hidden: 3 });
  expect(await listSessions(home, ["needle"])).toMatchObject([{ project: home }]);
});

test.each([
  [["--exclude", "acme"], "does not exist"],
  [["--exclude", " "], "--exclude"],
  [["--unexclude", "/clients"], `the rules are: ${CLIENT_DIRECTORY}`],
  [["--unforget", "abcd1234"], "is not a forgotten session"],
])("%p is a usage error", async (args, expectedMessage) => {
  const home = createTempDirectory();
  writeClientRule(home);
  expect(await runHark(home, args)).toMatchObject({ code: 2, stderr: expect.stringContaining(expectedMessage) });
});

test("with an invalid config.toml nothing is indexed, archived or served, and the error names the line", async () => {
  const { home, clientSession } = await createArchivedHistory();
  const configPath = writeConfig(home, `# NDA\nexlude = ["${CLIENT_DIRECTORY}"]\n`);
  clientSession.append({ user: "quokka" });
  const { ref } = clientSession;
  for (const args of [[SECRET], ["--open", ref], ["--recap", ref], ["--maintain"], ["--restore", "all"], ["--where"]]) {
    expect(await runHark(home, args, DEFAULT_ARCHIVE_OPTIONS)).toEqual({
      code: 3,
      stdout: "",
      stderr: expect.stringContaining(`${configPath}, line 2: unknown key "exlude"`),
    });
  }
  expect(listFilesContaining(home, "quokka")).toEqual([]);
  for (const args of [["--help"], ["--demo", "migration"]]) expect((await runHark(home, args)).code).toBe(0);
});

test("a read-only index that holds an excluded session is not searched", async () => {
  const { home } = await createArchivedHistory();
  writeClientRule(home);
  const options = getNonRootOptions(home);
  chmodSync(getIndexPath(home), 0o400);
  const { code, stdout, stderr } = await runHark(home, [SECRET], options);
  expect([code, stdout, stderr]).toEqual([3, "", expect.stringContaining("holds excluded sessions")]);
});

test("roots and archive are read from config.toml, and a variable overrides its key", async () => {
  const home = createTempDirectory();
  writeClaudeSession(join(home, "configured"), { steps: [{ user: "needle from the file" }] });
  writeClaudeSession(join(home, "variable"), { steps: [{ user: "haystack" }] });
  appendFileSync(writeConfig(home, 'roots = ["~/configured"]\n'), 'archive = "off"\n');
  const overrides = { env: { HARK_ROOTS: join(home, "variable"), HARK_ARCHIVE: "claude" } };
  expect(await runMaintenance(home, overrides)).toMatchObject({ sources: 1, archived: { files: 1 } });
  expect(await countHits(home, ["needle"], overrides)).toBe(0);
  expect(await runMaintenance(home)).toMatchObject({ sources: 1, archived: { files: 0 } });
  expect(await countHits(home, ["needle"])).toBe(1);
});
