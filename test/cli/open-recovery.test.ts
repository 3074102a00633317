import { expect, test } from "bun:test";
import { writeClaudeSession } from "../support/claude.ts";
import { updateDatabase } from "../support/database.ts";
import { createTempDirectoryFactory, runHark } from "../support/hark.ts";

const createHome = createTempDirectoryFactory();

test("--open prints each turn once when the index proves corrupt after output has begun", async () => {
  const home = createHome();
  const turnNumbers = Array.from({ length: 62 }, (_, index) => index + 1);
  const { ref } = writeClaudeSession(home, {
    steps: turnNumbers.map((turn) => ({ user: `${turn} ${"word ".repeat(400)}` })),
  });
  await runHark(home, ["--maintain"]);
  updateDatabase(home, ".hark/index.sqlite", (_, db) => {
    db.run("UPDATE conversation_blocks SET data = x'00' WHERE id = (SELECT max(id) FROM conversation_blocks)");
  });

  const { stdout, stderr, code } = await runHark(home, ["--open", ref, "--full"]);
  expect(code).toBe(0);
  expect(stderr).toContain("has been rebuilt");
  expect(stdout.match(/^hark: /gm)).toHaveLength(1);
  expect(stdout.match(/(?<=^#)\d+/gm).map(Number)).toEqual(turnNumbers);
});
