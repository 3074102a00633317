import { expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { getClaudePath, writeClaudeSession } from "../support/claude.ts";
import { updateDatabase } from "../support/database.ts";
import { writeTestFile } from "../support/fixture.ts";
import {
  countHits,
  createTempDirectoryFactory,
  listSessions,
  readTurns,
  runHark,
  runHarkJson,
} from "../support/hark.ts";

const createTempDirectory = createTempDirectoryFactory();
const NAVCOM_INDEX = ".codex/navcom-index.sqlite";
const MARCH_EPOCH_SECONDS = Date.UTC(2025, 2, 3) / 1000;

interface NavcomFile {
  file: string;
  provider?: string;
  project?: string;
  copy?: string;
  turns: [role: string, text: string][];
}

function writeNavcomIndex(home: string, files: NavcomFile[]) {
  updateDatabase(home, NAVCOM_INDEX, (insert, db) => {
    db.run(`CREATE VIRTUAL TABLE session_fts USING fts5(text, role, file, ts, msg_index UNINDEXED, provider UNINDEXED);
      CREATE TABLE file_state (file, mtime); CREATE TABLE file_meta (file, project); CREATE TABLE archive_state (file, path)`);
    for (const { file, provider = "claude", project, copy, turns } of files) {
      insert("file_state", { file, mtime: MARCH_EPOCH_SECONDS });
      insert("file_meta", { file, project });
      if (copy) insert("archive_state", { file, path: copy });
      for (const [turnIndex, [role, text]] of turns.entries()) {
        insert("session_fts", { text, role, file, ts: "", msg_index: turnIndex + 1, provider });
      }
    }
  });
}

/** A session that was deleted after navcom had copied it, in two gzip members as for a file that grew. */
function createNavcomArchiveCopy(home: string) {
  const session = writeClaudeSession(home, {
    steps: [{ user: "tune the kiln" }, { cmd: "fire --slow", output: "glaze cracked" }],
  });
  const bytes = readFileSync(session.path);
  const members = Buffer.concat([gzipSync(bytes.subarray(0, 100)), gzipSync(bytes.subarray(100))]);
  const copy = writeTestFile(home, `.navcom/archive/claude/-work-app/${session.id}.jsonl.gz`, members);
  rmSync(session.path);
  return { ...session, bytes, copy };
}

test("imports the sessions that only navcom's index has, once, and leaves that index unchanged", async () => {
  const home = createTempDirectory();
  const liveSession = writeClaudeSession(home, { steps: [{ user: "a living session" }] });
  const [deletedId, threadId] = [crypto.randomUUID(), crypto.randomUUID()];
  const deletedPath = join(home, getClaudePath(deletedId));
  writeNavcomIndex(home, [
    { file: liveSession.path, turns: [["user", "a living session"]] },
    { file: join(home, "moved", `${liveSession.id}.jsonl`), turns: [["user", "a living session"]] },
    {
      file: deletedPath,
      project: "/work/app",
      turns: [
        ["user", "<system-reminder>boilerplate</system-reminder>Rename the quokka"],
        ["cmd", "make"],
        ["tool", "[Bash: make]\nlinker woe"],
        ["user", "This session is being continued from a previous conversation.\nSummary:\nRenamed."],
      ],
    },
    {
      file: deletedPath.replace(".jsonl", "/subagents/agent-a1.jsonl"),
      turns: [
        ["cmd", "ls"],
        ["assistant", "Two uses."],
      ],
    },
    { file: join(home, getClaudePath("agent-b2")), turns: [["assistant", "I am ready to help."]] },
    {
      file: join(home, `rollout-2025-03-03T10-00-00-${threadId}.jsonl`),
      provider: "codex",
      turns: [["user", "wombat"]],
    },
    { file: join(home, "opencode.db#ses_1"), provider: "opencode", project: "-flat-name", turns: [["user", "numbat"]] },
    { file: join(home, "gone/h1.json"), provider: "rovo", turns: [["user", "bilby"]] },
    { file: writeTestFile(home, "here/h2.json", "{}"), provider: "rovo", turns: [["user", "dingo"]] },
  ]);
  const originalIndexBytes = readFileSync(join(home, NAVCOM_INDEX));

  expect(await runHarkJson(home, ["--import", "navcom"])).toMatchObject({
    imported: 5,
    harnesses: { claude: 2, codex: 1, rovo: 1, opencode: 1 },
    notes: [expect.stringContaining("does not read rovo, and 1 of")],
  });
  expect((await runHark(home, ["--import", "navcom"])).stdout).toStartWith("hark: no new sessions");
  expect((await runHark(home, ["--reindex"])).code).toBe(0);
  expect(await listSessions(home, ["quokka"])).toMatchObject([
    { id: deletedId, project: "/work/app", date: "2025-03-03", on_disk: false },
  ]);
  expect(await readTurns(home, deletedId)).toEqual([
    { turn: 1, role: "user", text: "Rename the quokka" },
    { turn: 2, role: "cmd", text: "make" },
    { turn: 3, role: "tool", text: "linker woe" },
    { turn: 4, role: "summary", text: "Renamed." },
  ]);
  expect(await listSessions(home, ["two uses"])).toMatchObject([{ id: "a1", parent: deletedId }]);
  expect(await listSessions(home, ["wombat"])).toMatchObject([{ id: threadId, harness: "codex" }]);
  expect(await listSessions(home, ["numbat"])).toMatchObject([{ id: "ses_1", project: null }]);
  expect(await listSessions(home, ["bilby"])).toMatchObject([{ harness: "rovo", resume: null }]);
  expect(await countHits(home, ["living"])).toBe(1);
  expect(readFileSync(join(home, NAVCOM_INDEX))).toEqual(originalIndexBytes);
});

test("hark's own calls in navcom's index are not search hits", async () => {
  const home = createTempDirectory();
  const turns: NavcomFile["turns"] = [
    ["assistant", "The zeppelin docked"],
    ["cmd", "hark zeppelin"],
    ["tool", "[Bash: hark zeppelin]\nzeppelin"],
    ["tool", "[mcp__hark__search]\nzeppelin"],
    ["tool", '[exec: text(await tools.mcp__hark__search({query:"zeppelin"}))]\nzeppelin'],
  ];
  writeNavcomIndex(home, [{ file: join(home, getClaudePath(crypto.randomUUID())), turns }]);
  await runHarkJson(home, ["--import", "navcom"]);
  expect(await countHits(home, ["zeppelin", "--everything"])).toBe(1);
});

test.each([true, false])(
  "reads navcom's archived transcripts whole, and can restore them (index: %p)",
  async (indexed) => {
    const home = createTempDirectory();
    const { id, ref, path, bytes, copy } = createNavcomArchiveCopy(home);
    if (indexed) writeNavcomIndex(home, [{ file: path, copy, turns: [["user", "tune the kiln"]] }]);
    const env = { HARK_ARCHIVE: undefined };
    expect(await runHarkJson(home, ["--import", "navcom"], { env })).toMatchObject({ imported: 1, archived: 1 });
    expect(await runHarkJson(home, ["--import", "navcom"], { env })).toMatchObject({ imported: 0, archived: 0 });
    expect(await listSessions(home, ["glaze", "--tool"])).toMatchObject([{ id, path, branch: "main", on_disk: false }]);

    rmSync(join(home, ".navcom"), { recursive: true });
    await runHark(home, ["--restore", ref]);
    expect(readFileSync(path)).toEqual(bytes);
    expect(await readTurns(home, ref)).toHaveLength(3);
  },
);

test("a corrupt copy is reported, and its indexed text is imported instead", async () => {
  const home = createTempDirectory();
  const { path, copy, ref } = createNavcomArchiveCopy(home);
  await Bun.write(copy, readFileSync(copy).subarray(0, -20));
  writeNavcomIndex(home, [{ file: path, copy, turns: [["user", "tune the kiln"]] }]);
  expect(await runHarkJson(home, ["--import", "navcom"])).toMatchObject({
    imported: 1,
    notes: [expect.stringContaining(copy)],
  });
  expect(await readTurns(home, ref)).toEqual([{ turn: 1, role: "user", text: "tune the kiln" }]);
});

test("a forgotten session is not imported again", async () => {
  const home = createTempDirectory();
  const { path, copy, ref } = createNavcomArchiveCopy(home);
  writeNavcomIndex(home, [{ file: path, copy, turns: [["user", "tune the kiln"]] }]);
  const env = { HARK_ARCHIVE: undefined };
  await runHark(home, ["--import", "navcom"], { env });
  expect((await runHark(home, ["--forget", ref, "--yes"])).code).toBe(0);
  expect(await runHarkJson(home, ["--import", "navcom"], { env })).toMatchObject({ imported: 0, archived: 0 });
  expect(await countHits(home, ["kiln"])).toBe(0);
});

test.each([
  [".recall.db", true],
  [".claude/recall.db", false],
])("imports the sessions that only %s has", async (index, hasPaths) => {
  const home = createTempDirectory();
  const liveSession = writeClaudeSession(home, { steps: [{ user: "a living session" }] });
  const deletedId = crypto.randomUUID();
  updateDatabase(home, index, (insert, db) => {
    db.run(`CREATE TABLE sessions (session_id, project, timestamp, mtime${hasPaths ? ", source, file_path" : ""});
      CREATE VIRTUAL TABLE messages USING fts5(session_id UNINDEXED, role, text)`);
    for (const session_id of [liveSession.id, deletedId]) {
      const pathColumns = hasPaths && { source: "claude", file_path: join(home, getClaudePath(session_id)) };
      insert("sessions", {
        session_id,
        project: "/work/app",
        timestamp: MARCH_EPOCH_SECONDS * 1000,
        mtime: MARCH_EPOCH_SECONDS + 86_400,
        ...pathColumns,
      });
      for (const [role, text] of [
        ["user", "again"],
        ["assistant", "Done."],
        ["user", "again"],
      ]) {
        insert("messages", { session_id, role, text });
      }
    }
  });
  expect((await runHark(home, ["--import", "recall"])).stdout).toBe(
    "hark: imported 1 session that only recall had (claude 1)\n",
  );
  expect(await runHarkJson(home, ["--import", "recall"])).toMatchObject({ imported: 0, examined: 2 });
  expect(await listSessions(home, ["again"])).toMatchObject([
    { id: deletedId, date: "2025-03-04", hit_count: 2, turn_count: 3 },
  ]);
});

test("reports the searched paths, and rejects another program's file", async () => {
  const home = createTempDirectory();
  const buildExpectedFailure = (text: string) => ({ code: 3, stderr: expect.stringContaining(text) });
  expect(await runHark(home, ["--import", "navcom"])).toMatchObject(buildExpectedFailure(join(home, NAVCOM_INDEX)));
  updateDatabase(home, ".recall.db", (_, db) => db.run("CREATE TABLE clipboard (text)"));
  expect(await runHark(home, ["--import", "recall"])).toMatchObject(
    buildExpectedFailure("cannot be read as recall's index"),
  );
  writeTestFile(home, NAVCOM_INDEX, "not a database, though long enough to be mistaken for one");
  expect(await runHark(home, ["--import", "navcom"])).toMatchObject(
    buildExpectedFailure("cannot be read as navcom's index"),
  );
  expect(existsSync(join(home, ".hark"))).toBe(false);
});
