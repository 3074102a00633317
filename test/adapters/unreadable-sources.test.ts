/** `--where` names the histories that hark finds and cannot read. */
import { expect, test } from "bun:test";
import { join } from "node:path";
import { updateDatabase } from "../support/database.ts";
import { loadFixture, toJsonl, writeTestFile } from "../support/fixture.ts";
import { countHits, createTempDirectoryFactory, runHarkJson } from "../support/hark.ts";

const createTempDirectory = createTempDirectoryFactory();
const listSkipped = async (home: string) => (await runHarkJson(home, ["--where"])).skipped;

test("counts the encrypted stores of Windsurf, Trae and Antigravity", async () => {
  const home = createTempDirectory();
  for (const name of ["a.pb", "b.pb", "notes.txt"])
    writeTestFile(home, `.codeium/windsurf/cascade/${name}`, "ciphertext");
  const traeDatabase = writeTestFile(home, ".config/Trae CN/ModularData/ai-agent/database.db", "ciphertext");
  writeTestFile(home, ".gemini/antigravity/conversations/c.pb", "ciphertext");
  expect(await listSkipped(home)).toEqual([
    {
      harness: "antigravity",
      path: join(home, ".gemini/antigravity/conversations"),
      reason: expect.stringContaining("1 Antigravity conversation not read"),
    },
    {
      harness: "windsurf",
      path: join(home, ".codeium/windsurf/cascade"),
      reason: "2 Windsurf conversations not read: encrypted",
    },
    { harness: "trae-ide", path: traeDatabase, reason: "1 Trae chat database not read: encrypted" },
  ]);
});

test("names a Zed thread that does not decompress, and reads the others", async () => {
  const home = createTempDirectory();
  (await loadFixture("zed")).write(home);
  updateDatabase(home, ".local/share/zed/threads/threads.db", (insert) =>
    insert("threads", { id: "broken", summary: "", updated_at: "", data_type: "zstd", data: Buffer.from("not zstd") }),
  );
  expect(await listSkipped(home)).toMatchObject([
    { reason: expect.stringContaining("session broken: its data is corrupt") },
  ]);
  expect(await countHits(home, ["cello"])).toBe(1);
});

test("skips VS Code mutations whose key path is missing, inherited or out of range", async () => {
  const home = createTempDirectory();
  const invalidKeyPaths = [
    ["__proto__", "x"],
    ["__proto__"],
    ["constructor", "prototype", "x"],
    ["requests", 4e9],
    ["requests", "length"],
    ["absent", "x"],
  ];
  writeTestFile(
    home,
    ".config/Code/User/globalStorage/emptyWindowChatSessions/a.jsonl",
    toJsonl(
      { kind: 0, v: { requests: [{ message: "Define feijoa." }] } },
      ...invalidKeyPaths.map((k) => ({ kind: 1, k, v: 0 })),
    ),
  );
  expect(await listSkipped(home)).toMatchObject([{ reason: "6 bad lines skipped: not a valid record" }]);
  expect(await countHits(home, ["feijoa"])).toBe(1);
});

test.each([
  ["vscode", ".config/Code/User/globalStorage/emptyWindowChatSessions/a.jsonl"],
  ["antigravity", ".gemini/antigravity/brain/a/.system_generated/logs/transcript.jsonl"],
  ["kiro", ".kiro/sessions/cli/a.jsonl"],
  ["kiro", ".kiro/sessions/sess_a/messages.jsonl"],
  ["junie", ".junie/sessions/a/events.jsonl"],
])("names a %s log in an unknown format: %s", async (harness, relativePath) => {
  const home = createTempDirectory();
  const path = writeTestFile(home, relativePath, toJsonl({ speaker: "person", utterance: "hello" }).repeat(12));
  expect((await listSkipped(home))[0]).toMatchObject({ harness, path });
});
