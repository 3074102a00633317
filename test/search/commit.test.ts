import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type ClaudeStep, writeClaudeSession } from "../support/claude.ts";
import { createRepository } from "../support/git.ts";
import { createTempDirectoryFactory, listSessions, runHark } from "../support/hark.ts";

const createHome = createTempDirectoryFactory();
const HOUR_MS = 3_600_000;
const CACHE_TEXT = "export const cacheCapacity = readSetting('capacity');\nexport const evictionPolicy = 'oldest';\n";
const QUEUE_TEXT = "export const queueDepth = readSetting('depth');\n";

function createFixture() {
  const home = createHome();
  const repository = createRepository(home);
  const { cwd, env } = repository;
  repository.commitFiles("Start", { "README.md": "# Shop\n" }, Date.now() - 100 * HOUR_MS);
  const addSession = (hoursAgo: number, ...steps: ClaudeStep[]) =>
    writeClaudeSession(home, {
      cwd,
      time: Date.now() - hoursAgo * HOUR_MS,
      steps: [{ user: "do the task" }, ...steps],
    });
  const listEvidence = async (revision: string) =>
    (await listSessions(home, ["--commit", revision], { cwd, env })).map(({ id, evidence }) => [id, evidence]);
  return { home, ...repository, addSession, listEvidence };
}

const buildWrite = (path: string, newText: string): ClaudeStep => ({ edit: path, oldText: "", newText, output: "ok" });

test("the session that committed has sha evidence, and one that read the log has none", async () => {
  const { commitFiles, addSession, listEvidence, runGit } = createFixture();
  const { sha, output } = commitFiles("Add a cache", { "cache.ts": CACHE_TEXT });
  const author = addSession(0, { cmd: "git commit -F message.txt", output });
  addSession(
    0,
    { cmd: "git log --oneline", output: runGit(["log", "--oneline"]) },
    { assistant: `I reviewed ${sha}.` },
  );
  expect(await listEvidence(sha)).toEqual([[author.id, "sha"]]);
});

test("the message finds a commit whose SHA has changed, unless it is generic and unrelated", async () => {
  const { commitFiles, addSession, listEvidence } = createFixture();
  const author = addSession(9, { cmd: 'git commit -qm "Evict the oldest cache entry"' });
  addSession(8, { cmd: 'git log --grep "Evict the oldest cache entry"' });
  addSession(7, { cmd: "git commit -qm wip" });
  commitFiles("Evict the oldest cache entry (#12)", { "cache.ts": CACHE_TEXT });
  commitFiles("wip", { "queue.ts": QUEUE_TEXT });
  expect(await listEvidence("HEAD~")).toEqual([[author.id, "message"]]);
  expect(await listEvidence("HEAD")).toEqual([]);
});

test("a squashed commit is found by its lines, largest share first, and later edits do not count", async () => {
  const { home, cwd, env, commitFiles, addSession, listEvidence, runGit } = createFixture();
  const queueAuthor = addSession(9, buildWrite("queue.ts", QUEUE_TEXT));
  const cacheAuthor = addSession(8, buildWrite("-cache é.ts", CACHE_TEXT));
  addSession(1, buildWrite("queue.ts", QUEUE_TEXT));
  runGit(["switch", "-c", "feature"]);
  commitFiles("one", { "queue.ts": QUEUE_TEXT });
  commitFiles("two", { "-cache é.ts": CACHE_TEXT });
  runGit(["switch", "main"]);
  runGit(["merge", "--squash", "feature"]);
  commitFiles("Squash", {}, Date.now() - 5 * HOUR_MS);
  runGit(["tag", "-a", "v1", "-m", "v1"]);
  runGit(["config", "diff.noprefix", "true"]);
  runGit(["config", "color.ui", "always"]);
  expect(await listEvidence("v1")).toEqual([
    [cacheAuthor.id, "lines"],
    [queueAuthor.id, "lines"],
  ]);
  const { stdout } = await runHark(home, ["--commit", "HEAD"], { cwd, env });
  expect(stdout).toContain("evidence: lines");
  expect(stdout).toContain("+ export const cacheCapacity");
});

test("a merge, and a commit that only deletes, are found by their lines", async () => {
  const { commitFiles, addSession, listEvidence, runGit } = createFixture();
  const author = addSession(9, buildWrite("cache.ts", CACHE_TEXT));
  const remover = addSession(1, { edit: "cache.ts", oldText: CACHE_TEXT, newText: "", output: "ok" });
  runGit(["switch", "-c", "feature"]);
  commitFiles("one", { "cache.ts": CACHE_TEXT });
  runGit(["switch", "main"]);
  runGit(["merge", "--no-ff", "--no-edit", "feature"]);
  commitFiles("two", { "cache.ts": "" });
  expect(await listEvidence("HEAD~")).toEqual([[author.id, "lines"]]);
  expect(await listEvidence("HEAD")).toEqual([[remover.id, "lines"]]);
});

test("an unknown revision, an option, no repository and no git each name the cause", async () => {
  const { home, cwd, env } = createFixture();
  const outputPath = join(home, "written-by-git");
  for (const revision of ["nonesuch", "HEAD..HEAD", "HEAD:README.md", "HEAD@{99}", `--output=${outputPath}`]) {
    const result = await runHark(home, [`--commit=${revision}`], { cwd, env });
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining("unknown revision") });
  }
  expect(existsSync(outputPath)).toBe(false);
  const outsideResult = await runHark(home, ["--commit", "HEAD"], { env });
  expect(outsideResult).toMatchObject({ code: 2, stderr: expect.stringContaining("not in a git repository") });
  expect((await runHark(home, ["--commit", "HEAD"], { cwd })).stderr).toContain("git is not on the PATH");
});
