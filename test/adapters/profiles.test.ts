/** Harness directories that an environment variable selected in an earlier invocation. */
import { expect, test } from "bun:test";
import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeClaudeSession } from "../support/claude.ts";
import { countHits, createTempDirectoryFactory, listSessions, runHarkJson } from "../support/hark.ts";

const createTempDirectory = createTempDirectoryFactory();

function writeTwoProfiles() {
  const home = createTempDirectory();
  const workDirectory = join(home, ".claude-work");
  const work = writeClaudeSession(home, { steps: [{ user: "invoices" }] });
  renameSync(join(home, ".claude"), workDirectory);
  const personal = writeClaudeSession(home, { steps: [{ user: "recipes" }] });
  const workPath = work.path.replace(join(home, ".claude"), workDirectory);
  return { home, work, workPath, personal, workDirectory, workOptions: { env: { CLAUDE_CONFIG_DIR: workDirectory } } };
}

test("each profile is read, and resumed with its variable, from the other's shell", async () => {
  const { home, work, personal, workDirectory, workOptions } = writeTwoProfiles();
  expect(await countHits(home, ["invoices OR recipes"])).toBe(1);
  expect(await listSessions(home, ["invoices"], workOptions)).toMatchObject([
    { resume: `cd /work/app && claude --resume ${work.id}` },
  ]);

  const [{ resume }] = await listSessions(home, ["invoices"]);
  expect(resume.replaceAll("'", "")).toBe(
    `cd /work/app && env CLAUDE_CONFIG_DIR=${workDirectory} claude --resume ${work.id}`,
  );
  expect((await runHarkJson(home, ["--where"])).harnesses[0]).toMatchObject({ sessions: 2, only_in_hark: 0 });

  personal.append({ user: "dumplings" });
  expect(await listSessions(home, ["dumplings"], workOptions)).toMatchObject([
    { resume: `cd /work/app && env -u CLAUDE_CONFIG_DIR claude --resume ${personal.id}` },
  ]);
});

test("the default profile is not read until hark runs without the variable", async () => {
  const { home, workOptions } = writeTwoProfiles();
  expect(await countHits(home, ["invoices"], workOptions)).toBe(1);
  expect(await countHits(home, ["recipes"], workOptions)).toBe(0);
});

test("a transcript is restored into its remembered profile", async () => {
  const { home, work, workPath, workOptions } = writeTwoProfiles();
  await runHarkJson(home, ["--maintain"], { env: { ...workOptions.env, HARK_ARCHIVE: "all" } });
  rmSync(workPath);
  await runHarkJson(home, ["--restore", work.ref]);
  expect(existsSync(workPath)).toBe(true);
});
