/** Every later release must read the sample of each released format. */
import { describe, expect, test } from "bun:test";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { hashEditLines } from "../../src/core/line-hashes.ts";
import { listCommands } from "../../src/store/commands.ts";
import { openStore } from "../../src/store/database.ts";
import { findEdits } from "../../src/store/edits.ts";
import { findSessionsByRefOrId } from "../../src/store/sessions.ts";
import { SessionReader } from "../../src/store/turns/session-reader.ts";
import { unpackFormatSample } from "../support/format-samples.ts";
import {
  countHits,
  createTempDirectoryFactory,
  listSessions,
  runHarkJson,
  waitForBackgroundExit,
} from "../support/hark.ts";
import { getIndexPath, readAllTurns, runMaintenance } from "../support/storage.ts";

const createHome = createTempDirectoryFactory();

const ARCHIVED_SESSIONS = [
  ["assistant: The glaze is crazed."],
  ["user: Wedge the clay", "user: Trim the foot"],
  [
    "user: Why is the kiln cold?",
    "thinking: The flue.",
    "cmd: cat flue.log",
    "tool: damper shut",
    "file: kiln.ts",
    "summary: The damper was shut.",
    "assistant: Opened it.",
  ],
];
const ALL_SESSIONS = [...ARCHIVED_SESSIONS, ["user: Only the index has this"]].sort();
/** Only the format 2 sample has this session. */
const EDITING_SESSION_REF = "c0ffee03";

async function readSessionTexts(home: string) {
  const { [EDITING_SESSION_REF]: _, ...turnsByRef } = await readAllTurns(home);
  return Object.values(turnsByRef)
    .map((turns) => turns.map(({ role, text }) => `${role}: ${text}`))
    .sort();
}

describe.each([1, 2])("format %d", (formatVersion) => {
  test("the index is intact, complete and searchable, and matches restored transcripts to its sessions", async () => {
    const home = await unpackFormatSample(createHome(), formatVersion);
    expect(await runHarkJson(home, ["--verify"])).toEqual({ ok: true, archived_files: 4, faults: [], notes: [] });
    expect(await readSessionTexts(home)).toEqual(ALL_SESSIONS);
    expect(await countHits(home, ["damper", "--everything"])).toBe(2);
    expect(await listSessions(home, ["--file", "kiln.ts"])).toMatchObject([{ ref: "a11ce001", project: "/work/app" }]);

    expect(await runHarkJson(home, ["--restore", "all"])).toMatchObject({ complete: true, restored: 4 });
    const sidecarPath = ".claude/projects/-work-app/a11ce001-0000-4000-8000-000000000001/tool-results/firing.txt";
    expect(readFileSync(join(home, sidecarPath), "utf8")).toBe("cone six");
    await runMaintenance(home);
    expect(await readSessionTexts(home)).toEqual(ALL_SESSIONS);
    await waitForBackgroundExit(home);
  });

  test("a deleted index is rebuilt from the archive", async () => {
    const home = await unpackFormatSample(createHome(), formatVersion);
    rmSync(getIndexPath(home));
    expect(await readSessionTexts(home)).toEqual(ARCHIVED_SESSIONS.toSorted());
  });
});

test("format 2 holds command statuses and edits", async () => {
  using store = openStore(getIndexPath(await unpackFormatSample(createHome(), 2)));
  const [{ id }] = findSessionsByRefOrId(store, EDITING_SESSION_REF, "exact");
  expect(listCommands(store, id)).toMatchObject([
    { turn: 2, status: "failed", outputTurn: 3 },
    { turn: 6, status: "ok", outputTurn: 7 },
  ]);
  expect(findEdits(store, "cones.ts")).toMatchObject([
    { sessionId: id, turn: 5, lineHashes: expect.arrayContaining(hashEditLines("", "const cone = 10;")) },
  ]);
  expect(new SessionReader(store, id).getTurn(5).edits).toEqual([
    { path: "cones.ts", oldText: "const cone = 6;", newText: "const cone = 10;" },
  ]);
});
