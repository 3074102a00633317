/** Overwrites each page of an index in turn. Every result must be correct, or a note must name what was lost. */
import { Database } from "bun:sqlite";
import { beforeAll, expect, test } from "bun:test";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeClaudeSession } from "../support/claude.ts";
import { createTempDirectoryFactory, runHark, waitForBackgroundExit } from "../support/hark.ts";
import { createSeededRandom } from "../support/random.ts";
import { getIndexPath } from "../support/storage.ts";

const createHome = createTempDirectoryFactory();

const PAGE_BYTES = 4096;
const SHARD_COUNT = 4;
const ON_DISK_REF = "aaaa0001";
const DELETED_REF = "bbbb0002";
/** Between them, these calls read every table that a result depends on. */
const CALLS = [
  ["needle", "--everything", "--branch", "main"],
  ["k"],
  ["zeppelim"],
  ["--file", "kiln.ts"],
  ["--open", ON_DISK_REF, "--full"],
  ["--open", DELETED_REF, "--full"],
];

let transcriptHome: string;
let intactIndex: Buffer;
let expectedResults: Awaited<ReturnType<typeof runCalls>>;

/** Each run has a data directory of its own, and reads the shared transcripts. */
async function runCalls(indexBytes: Buffer) {
  const home = createHome();
  cpSync(join(transcriptHome, ".hark"), join(home, ".hark"), { recursive: true });
  writeFileSync(getIndexPath(home), indexBytes);
  const options = { env: { HARK_HOME: join(home, ".hark") }, cwd: home };
  const results = [];
  for (const args of CALLS) {
    const { stdout, stderr, code } = await runHark(transcriptHome, [...args, "--json", "--wait"], options);
    const { sessions = [], notes = [] } = JSON.parse(stdout || "{}");
    results.push({ code, sessions, messages: [...notes, stderr].join("\n") });
  }
  await waitForBackgroundExit(home);
  rmSync(home, { recursive: true });
  return results;
}

beforeAll(async () => {
  transcriptHome = createHome();
  const { nextInt } = createSeededRandom(1);
  const createWords = (count: number) =>
    Array.from({ length: count }, () => String.fromCharCode(...Array.from({ length: 8 }, () => 97 + nextInt(26)))).join(
      " ",
    );
  // The sizes give the turn tables, the doc tables, the blocks, the vocabulary and the bitmaps overflow pages.
  const [, deletedSession] = [ON_DISK_REF, DELETED_REF].map((ref, index) =>
    writeClaudeSession(transcriptHome, {
      id: `${ref}-0000-4000-8000-000000000000`,
      time: Date.parse("2026-01-05T12:00:00Z") + index * 86_400_000,
      steps: [
        { user: `needle zeppelin ${ref}` },
        { cmd: "make", output: `needle ${createWords(1200)}`, isError: true },
        { edit: "/work/app/kiln.ts", oldText: "cone(6)", newText: "cone(10)", output: "updated" },
        { assistant: createWords(1200) },
        ...Array.from({ length: 520 }, (_, step) => ({ assistant: `kiln ${index} ${step % 7}` })),
      ],
    }),
  );
  await runHark(transcriptHome, ["--maintain"]);
  rmSync(deletedSession.path);
  const db = new Database(getIndexPath(transcriptHome));
  db.run("PRAGMA wal_checkpoint(TRUNCATE)");
  db.close();
  intactIndex = readFileSync(getIndexPath(transcriptHome));
  expectedResults = await runCalls(intactIndex);
  expect(expectedResults.map(({ code, sessions }) => [code, sessions.length])).toEqual(
    [2, 2, 2, 2, 1, 1].map((count) => [0, count]),
  );
});

/** Returns the calls whose result is wrong although no note so far has reported a loss that explains it. */
function listSilentErrors(results) {
  let isLossReported = false;
  return CALLS.filter((args, callIndex) => {
    const { code, sessions, messages } = results[callIndex];
    isLossReported ||= messages.includes("lost") && messages.includes(DELETED_REF);
    if (isLossReported && args.includes(DELETED_REF)) return false;
    // Losing a session changes its rank and the other's share of the hits shown.
    const toComparable = (rows) =>
      isLossReported ? rows.filter(({ ref }) => ref !== DELETED_REF).map(({ hits, ...row }) => row) : rows;
    return code !== 0 || !Bun.deepEquals(toComparable(sessions), toComparable(expectedResults[callIndex].sessions));
  });
}

test.concurrent.each(Array.from({ length: SHARD_COUNT }, (_, shard) => shard))(
  "no corrupt page gives a wrong result without a note (shard %d)",
  async (shard) => {
    const { nextInt } = createSeededRandom(shard + 1);
    const failures = [];
    for (let pageIndex = shard; pageIndex < intactIndex.length / PAGE_BYTES; pageIndex += SHARD_COUNT) {
      const start = pageIndex * PAGE_BYTES;
      // SQLite rejects any invalid B-tree page alike. Overflow pages start with a page number, and get both fills.
      const isOverflowPage = intactIndex[start] === 0;
      for (const fill of isOverflowPage ? ["zero", "random"] : [pageIndex % 2 ? "zero" : "random"]) {
        const page = Uint8Array.from({ length: PAGE_BYTES }, () => (fill === "zero" ? 0 : nextInt(256)));
        const corruptIndex = Buffer.from(intactIndex).fill(page, start, start + PAGE_BYTES);
        const silentErrors = listSilentErrors(await runCalls(corruptIndex));
        if (silentErrors.length > 0) failures.push(`page ${pageIndex + 1}, ${fill}: ${silentErrors.join(" | ")}`);
      }
    }
    expect(failures).toEqual([]);
  },
  300_000,
);
