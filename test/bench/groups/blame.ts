/** `--blame` and `--commit`, on a repository that is rebuilt from the history's own edits. */
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Bench } from "../bench.ts";

const FILE_LINE_COUNT = 1000;
const GIT_ENV = { PATH: "/usr/bin:/bin", GIT_CONFIG_NOSYSTEM: "1" };

/** Commits the sampled edits of the most edited path as one file, repeated if they are too few. */
function createRepository({ plan, queries }: Bench): { cwd: string; path: string; line: number } {
  const cwd = join(plan.tempDirectory, "blame-repository");
  const { path, texts } = queries.editedFile;
  const editedLines = texts.flatMap((text) => text.split("\n"));
  const lines = Array.from({ length: FILE_LINE_COUNT }, (_, index) => editedLines[index % editedLines.length] ?? "");
  mkdirSync(dirname(join(cwd, path)), { recursive: true });
  writeFileSync(join(cwd, path), `${lines.join("\n")}\n`);
  const identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"];
  for (const args of [["init"], ["add", "."], [...identity, "commit", "-m", `Rewrite ${path} from its edits`]]) {
    const { success, stderr } = Bun.spawnSync(["git", ...args], { cwd, env: GIT_ENV });
    if (!success) throw new Error(`git ${args.join(" ")} failed: ${stderr}`);
  }
  return { cwd, path, line: 1 + lines.findIndex((text, index) => index > 0 && text.trim().length > 30) };
}

export async function measureBlame(bench: Bench): Promise<void> {
  const { cwd, path, line } = createRepository(bench);
  const specsByRow = {
    "blame: two-word search, for reference": { query: bench.queries.kinds["two words"] },
    "--blame of a line": { flag: "--blame", value: `${path}:${line}`, cwd },
    "--blame of 1,000 lines": { flag: "--blame", value: path, cwd },
    "--commit": { flag: "--commit", value: "HEAD", cwd, env: GIT_ENV },
  };
  for (const [name, spec] of Object.entries(specsByRow)) {
    await bench.measureRow(name, () => bench.compareQuery([bench.hark], spec));
  }
}
