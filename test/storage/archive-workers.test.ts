/** Archives and restores histories that are large enough for workers. */
import { expect, test } from "bun:test";
import { appendFileSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeClaudeSession } from "../support/claude.ts";
import { toJsonl, writeTestFile } from "../support/fixture.ts";
import { createTempDirectoryFactory, runHark, runHarkJson } from "../support/hark.ts";
import {
  createRandomText,
  decompressWithGzip,
  hashFiles,
  listArchiveFiles,
  runMaintenance,
} from "../support/storage.ts";

const createHome = createTempDirectoryFactory();
const createFillerLine = (bytes: number) => toJsonl({ type: "filler", text: createRandomText(bytes) });

async function createArchivedHistory() {
  const home = createHome();
  const paths = [2_400_000, 1_200_000, ...Array(20).fill(4000)].map((bytes, index) => {
    const { id, path } = writeClaudeSession(home, { steps: [{ user: `needle ${index}` }] });
    appendFileSync(path, createFillerLine(bytes));
    writeTestFile(dirname(path), `${id}/tool-results/output.txt`, `output ${index}`);
    return path;
  });
  await runMaintenance(home);
  return { home, paths, claudeDirectory: join(home, ".claude") };
}

test("new, appended and rewritten files are archived and restored byte for byte", async () => {
  const { home, paths, claudeDirectory } = await createArchivedHistory();
  appendFileSync(paths[0], createFillerLine(1_200_000));
  writeFileSync(paths[1], createFillerLine(1_200_000) + readFileSync(paths[1], "utf8"));
  await runMaintenance(home);
  for (const path of paths) {
    expect(listArchiveFiles(home, path).map((copy) => decompressWithGzip(copy).equals(readFileSync(path)))).toEqual([
      true,
    ]);
  }
  const expectedHashes = hashFiles(claudeDirectory);
  rmSync(claudeDirectory, { recursive: true });
  expect(await runHarkJson(home, ["--restore", "all"])).toMatchObject({ complete: true, restored: 2 * paths.length });
  expect(hashFiles(claudeDirectory)).toEqual(expectedHashes);
}, 120_000);

test("a corrupt copy that a worker reads is reported, and the other files are restored", async () => {
  const { home, paths, claudeDirectory } = await createArchivedHistory();
  const [copy] = listArchiveFiles(home, paths[1]);
  writeFileSync(copy, Buffer.concat([Bun.gzipSync("not the transcript")], statSync(copy).size));
  rmSync(claudeDirectory, { recursive: true });
  expect(await runHark(home, ["--restore", "all"])).toMatchObject({ code: 3, stdout: expect.stringContaining(copy) });
  expect(paths.filter((path) => !existsSync(path))).toEqual([paths[1]]);
}, 120_000);
