/** A history that is large enough for the directory cache. */
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeClaudeSession } from "../support/claude.ts";
import { countHits, createTempDirectoryFactory, runHarkJson, waitUntil } from "../support/hark.ts";

const createHome = createTempDirectoryFactory();
const SESSION_COUNT = 2000;
const PROJECT_COUNT = 80;

test("an append to any transcript, and a new transcript, are found by the next search", async () => {
  const home = createHome();
  // Texts differ, because sessions with the same leading turns are forks, whose copied turns are reported once.
  const writeSession = (index: number, word: string) =>
    writeClaudeSession(home, { cwd: `/work/project-${index % PROJECT_COUNT}`, steps: [{ user: `${word} ${index}` }] });
  const sessions = Array.from({ length: SESSION_COUNT }, (_, index) => writeSession(index, "original"));
  await runHarkJson(home, ["--maintain"]);
  // A directory is cached only once it has been unchanged for a while.
  await Bun.sleep(2600);
  await waitUntil(
    async () => (await countHits(home, ["original"])) > 0 && existsSync(join(home, ".hark/directories.cache")),
    "the directories are cached",
  );

  const appendedSessions = sessions.filter((_, index) => index % 7 === 0);
  for (const session of appendedSessions) session.append({ user: `appended ${session.id}` });
  writeSession(0, "appended");
  expect(await countHits(home, ["appended"])).toBe(appendedSessions.length + 1);
});
