import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { buildChatGptDialog, buildClaudeAiDialog, getConversationId } from "../support/chat-exports.ts";
import { writeTestFile } from "../support/fixture.ts";
import {
  countHits,
  createTempDirectoryFactory,
  listSessions,
  readTurns,
  runHark,
  runHarkJson,
} from "../support/hark.ts";
import {
  getIndexPath,
  hashFiles,
  listFilesContaining,
  DEFAULT_ARCHIVE_OPTIONS as OPTIONS,
  runMaintenance,
} from "../support/storage.ts";

const createHome = createTempDirectoryFactory();
const SERVICES = [
  { name: "chatgpt", buildDialog: buildChatGptDialog, urlPrefix: "https://chatgpt.com/c/" },
  { name: "claude-ai", buildDialog: buildClaudeAiDialog, urlPrefix: "https://claude.ai/chat/" },
];
const FIRST_TEXTS = ["how do I descale a kettle", "Use citric acid."];
const SECOND_TEXTS = ["name a zebrafish gene", "pax6"];
const FIRST_JSON = JSON.stringify([buildChatGptDialog(1, FIRST_TEXTS)]);
const SECOND_JSON = JSON.stringify([buildChatGptDialog(2, SECOND_TEXTS)]);

function createZip(files: Record<string, string | Uint8Array>, level: 0 | 6 = 6) {
  const entries = Object.entries(files).map(([name, content]) => [name, Buffer.from(content)]);
  return Buffer.from(zipSync(Object.fromEntries(entries), { level }));
}

async function importConversations(home: string, name: string, conversations: unknown[]) {
  const path = writeTestFile(createHome(), "conversations.json", JSON.stringify(conversations));
  return runHarkJson(home, ["--import", name, path], OPTIONS);
}

describe.each(SERVICES)("$name", ({ name, buildDialog, urlPrefix }) => {
  const conversations = [buildDialog(1, FIRST_TEXTS), buildDialog(2, SECOND_TEXTS)];

  test("imported conversations are searchable, and survive the loss of the index with their refs", async () => {
    const home = createHome();
    const result = await importConversations(home, name, [...conversations, buildDialog(3, [])]);
    expect(result).toMatchObject({ examined: 3, imported: 2, updated: 0, archived: 2, notes: [] });
    const [session] = await listSessions(home, [`--${name}`, "descale"], OPTIONS);
    const url = urlPrefix + getConversationId(1);
    expect(session).toMatchObject({ harness: name, title: "Conversation 1", date: "2025-05-06", path: url });
    expect((await runHark(home, ["descale"], OPTIONS)).stdout).not.toContain("deleted");
    expect((await runHark(home, ["--resume", session.ref], OPTIONS)).stdout).toMatch(new RegExp(`^\\S*open ${url}\n$`));

    for (const suffix of ["", "-wal", "-shm"]) rmSync(getIndexPath(home) + suffix, { force: true });
    expect(await listSessions(home, [`--${name}`, "descale"], OPTIONS)).toEqual([session]);
    expect(await runHarkJson(home, ["--verify"], OPTIONS)).toMatchObject({ ok: true });
  });

  test("a second import adds only what is new, and an older export changes nothing", async () => {
    const home = createHome();
    await importConversations(home, name, conversations);
    const unchanged = { imported: 0, updated: 0, archived: 0 };
    expect(await importConversations(home, name, conversations)).toMatchObject(unchanged);

    const extendedTexts = [...FIRST_TEXTS, "or vinegar?", "Vinegar works too."];
    const laterExport = [buildDialog(1, extendedTexts), buildDialog(3, ["a new question"])];
    expect(await importConversations(home, name, laterExport)).toMatchObject({ imported: 1, updated: 1, archived: 2 });
    const archiveHashes = hashFiles(join(home, ".hark/archive"));
    expect(await importConversations(home, name, conversations)).toMatchObject(unchanged);
    expect(hashFiles(join(home, ".hark/archive"))).toEqual(archiveHashes);
    const turns = await readTurns(home, getConversationId(1), OPTIONS);
    expect(turns.map(({ text }: { text: string }) => text)).toEqual(extendedTexts);
    expect(await countHits(home, ["zebrafish"], OPTIONS)).toBe(1);
  });

  test("--forget leaves no file with the text, and a later import skips the conversation", async () => {
    const home = createHome();
    await importConversations(home, name, conversations);
    expect(listFilesContaining(home, "zebrafish")).not.toEqual([]);
    expect((await runHark(home, ["--forget", getConversationId(2), "--yes"], OPTIONS)).code).toBe(0);
    expect(listFilesContaining(home, "zebrafish")).toEqual([]);

    const laterExport = [buildDialog(2, [...SECOND_TEXTS, "another zebrafish gene"])];
    const result = await importConversations(home, name, laterExport);
    expect(result).toMatchObject({ imported: 0, notes: ["skipped 1 forgotten conversation"] });
    expect(listFilesContaining(home, "zebrafish")).toEqual([]);
    expect(await countHits(home, ["descale"], OPTIONS)).toBe(1);
  });
});

test("imported chats are not sources on disk, and --restore writes no file for them", async () => {
  const home = createHome();
  await importConversations(home, "chatgpt", JSON.parse(FIRST_JSON));
  expect(await runMaintenance(home)).toMatchObject({ complete: true, sources: 0 });
  expect(await runHarkJson(home, ["--restore", "all"], OPTIONS)).toMatchObject({ complete: true, files: [] });
  const { stdout } = await runHark(home, ["--restore", getConversationId(1)], OPTIONS);
  expect(stdout).toContain(`skipped  https://chatgpt.com/c/${getConversationId(1)}: an imported chat has no file`);
  expect(readdirSync(home)).toEqual([".hark"]);
  expect((await runHarkJson(home, ["--where"], OPTIONS)).archive).toMatchObject({ sessions: 1, deleted: 0 });
});

test("an import with archiving off says so, and a later one fills the archive", async () => {
  const home = createHome();
  const args = ["--import", "chatgpt", writeTestFile(home, "export.json", FIRST_JSON)];
  expect(await runHarkJson(home, args)).toMatchObject({ imported: 1, notes: [expect.stringContaining("off")] });
  expect(await runHarkJson(home, args, OPTIONS)).toMatchObject({ imported: 0, archived: 1 });
});

test("elements that are no conversation are counted, and an ID is never a path", async () => {
  const elements = [
    null,
    7,
    buildChatGptDialog(2, SECOND_TEXTS, { conversation_id: "../.." }),
    ...JSON.parse(FIRST_JSON),
  ];
  const result = await importConversations(createHome(), "chatgpt", elements);
  expect(result).toMatchObject({ imported: 1, notes: [expect.stringContaining("3 array elements")] });
});

const BOTH_CONVERSATIONS = [...JSON.parse(FIRST_JSON), ...JSON.parse(SECOND_JSON)];
const NUMBERED_PARTS = { "conversations-000.json": FIRST_JSON, "conversations-001.json": SECOND_JSON };
const OTHER_FILES = {
  "shared_conversations.json": "[1]",
  "uploads/attached/conversations.json": "not JSON",
  "attachment.zip": createZip({ "conversations.json": "not JSON" }),
};

test.each<[string, Record<string, string | Uint8Array>]>([
  ["a zip file with numbered parts", { export: createZip({ ...OTHER_FILES, ...NUMBERED_PARTS }) }],
  ["an uncompressed zip file", { export: createZip({ ...OTHER_FILES, ...NUMBERED_PARTS }, 0) }],
  ["a zip file of a directory", { export: createZip({ "a/conversations.json": JSON.stringify(BOTH_CONVERSATIONS) }) }],
  ["a directory", { "export/conversations-000.json": FIRST_JSON, "export/conversations-001.json": SECOND_JSON }],
  ["its parent directory", { "export/a/conversations.json": JSON.stringify(BOTH_CONVERSATIONS) }],
  ["indented JSON with a BOM", { export: `\uFEFF${JSON.stringify(BOTH_CONVERSATIONS, null, 2)}\r\n` }],
  ["an object with a conversations array", { export: JSON.stringify({ conversations: BOTH_CONVERSATIONS }) }],
])("the export may be %s", async (_, files) => {
  const home = createHome();
  for (const [name, content] of Object.entries(files)) writeTestFile(home, name, content);
  expect(await runHarkJson(home, ["--import", "chatgpt", "~/export"], OPTIONS)).toMatchObject({
    imported: 2,
    notes: [],
  });
});

test.skipIf(!Bun.which("zip")).each([
  ["zip64 records", "zip -q -fz export.zip conversations*"],
  ["data descriptors", "zip -q - conversations* | cat > export.zip"],
])("a zip file may have %s", async (_, command) => {
  const home = createHome();
  for (const [name, content] of Object.entries(NUMBERED_PARTS)) writeTestFile(home, name, content);
  expect(Bun.spawnSync(["sh", "-c", command], { cwd: home, env: { PATH: process.env.PATH } }).exitCode).toBe(0);
  expect(await runHarkJson(home, ["--import", "chatgpt", "export.zip"], OPTIONS)).toMatchObject({ imported: 2 });
});

test("a truncated or wrong export is an error that names the cause, and changes nothing", async () => {
  const home = createHome();
  await importConversations(home, "chatgpt", JSON.parse(FIRST_JSON));
  const indexBytes = readFileSync(getIndexPath(home));
  const dataHashes = hashFiles(join(home, ".hark/archive"));
  const storedZip = createZip({ "conversations.json": SECOND_JSON }, 0);
  const cases: [content: string | Uint8Array, expectedCause: string][] = [
    [SECOND_JSON.slice(0, -1), "is truncated"],
    [createZip({ ...NUMBERED_PARTS, "conversations-002.json": "[{" }), "conversations-002.json is truncated"],
    [storedZip.subarray(0, -30), "the zip file is truncated"],
    [Buffer.from(storedZip.toString("latin1").replace("pax6", "pax7"), "latin1"), "CRC mismatch"],
    [createZip({ "chat.html": "<html>" }), "contains no conversations.json"],
    [JSON.stringify([buildClaudeAiDialog(2, SECOND_TEXTS)]), "it is a Claude.ai export, not a ChatGPT export"],
    ["<html>", "not valid UTF-8 JSON"],
    [`${SECOND_JSON}${SECOND_JSON}`, "not valid UTF-8 JSON"],
    ['{"email":"a@example.com"}', "contains no ChatGPT conversations"],
    [`[${"[".repeat(100_000)}`, "is truncated"],
    [`[{"title":"${"x".repeat(33 * 1024 * 1024)}"}]`, "larger than the limit of 32 MB"],
    ["", "is empty"],
  ];
  for (const [content, expectedCause] of cases) {
    const path = writeTestFile(createHome(), "export", content);
    const { code, stderr } = await runHark(home, ["--import", "chatgpt", path], OPTIONS);
    expect({ code, stderr }).toEqual({ code: 3, stderr: expect.stringContaining(expectedCause) });
  }
  expect(readFileSync(getIndexPath(home)).equals(indexBytes)).toBe(true);
  expect(hashFiles(join(home, ".hark/archive"))).toEqual(dataHashes);
  expect(listFilesContaining(home, "zebrafish")).toEqual([]);
});

test.each([[["chatgpt"]], [["claude-ai", "my", "export.zip"]], [["navcom", "export.zip"]]])(
  "--import %p is a usage error",
  async (args) => {
    const home = createHome();
    expect(await runHark(home, ["--import", ...args])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("path"),
    });
    expect(existsSync(join(home, ".hark"))).toBe(false);
  },
);
