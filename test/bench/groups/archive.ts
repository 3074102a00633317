/** Archiving an indexed history's Claude Code transcripts, and restoring them all after a deletion. */
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Bench, memoize } from "../bench.ts";
import { type Sample, SINGLE_RUN } from "../interleave.ts";
import { buildCommand, createVariant, type Tool } from "../tools.ts";
import { CLAUDE_DIRECTORY, sumFileSizes } from "../transcripts.ts";

function hashFiles(home: string, paths: string[]): (number | bigint | undefined)[] {
  return paths
    .map((path) => join(home, path))
    .map((file) => (existsSync(file) ? Bun.hash(readFileSync(file)) : undefined));
}

export async function measureArchive(bench: Bench): Promise<void> {
  const archivers = bench.tools.filter((tool) => tool.archive);
  const enableArchive = (tool: Tool, name = tool.name): Tool => createVariant(tool, name, tool.archive?.env ?? {});
  const paths = bench.files
    .map(({ path }) => path)
    .filter((path) => path.startsWith(CLAUDE_DIRECTORY) && path.endsWith(".jsonl"));

  const archiveAll = memoize(() =>
    bench.compareTools(
      archivers,
      (tool) => (): Sample => {
        bench.runIndexer(tool);
        return bench.runIndexer(enableArchive(tool), true);
      },
      SINGLE_RUN,
    ),
  );
  const restoreAll = memoize(async () => {
    await archiveAll();
    const hashes = hashFiles(bench.hark.home, paths);
    for (const { home } of archivers) rmSync(join(home, CLAUDE_DIRECTORY), { recursive: true });
    const runRestore = (tool: Tool): Sample =>
      bench.runCommand(buildCommand(enableArchive(tool), ["--restore", "all"]), true);
    return { hashes, cells: await bench.compareTools(archivers, (tool) => () => runRestore(tool), SINGLE_RUN) };
  });

  await bench.measureRow("archive", archiveAll);
  await bench.measureRow("archive size", async () => {
    await archiveAll();
    const sizes = bench.collectCells(
      archivers,
      ({ home, archive }) => archive && { megabytes: sumFileSizes(home, archive.files) / 1e6 },
    );
    return { ...sizes, transcripts: { megabytes: sumFileSizes(bench.hark.home, `${CLAUDE_DIRECTORY}/**`) / 1e6 } };
  });
  await bench.measureRow("search with the archive", async () => {
    await archiveAll();
    return bench.comparePrecisely([bench.hark, enableArchive(bench.hark, "archive on")]);
  });
  await bench.measureRow("restore", async () => (await restoreAll()).cells);
  await bench.measureRow("restored byte for byte", async () => {
    const { hashes } = await restoreAll();
    return bench.collectCells(archivers, ({ home }) => ({
      passedCount: hashFiles(home, paths).filter((hash, index) => hash === hashes[index]).length,
      total: paths.length,
    }));
  });
}
