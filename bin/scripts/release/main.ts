/**
 * Builds everything that a release publishes: `npm run release -- [OWNER/REPOSITORY] [--only A,B] [--out DIRECTORY]`.
 * With `--prebuilt`, the archives are in the directory already, each from a machine of its own platform.
 */
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { $ } from "bun";
import { getErrorMessage } from "../../../src/lib/errors.ts";
import { buildArchive } from "./archive.ts";
import { writeAssets } from "./assets.ts";
import { getArchiveName, getTarget, isHostTarget, TARGETS } from "./targets.ts";

async function buildRelease(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      only: { type: "string" },
      prebuilt: { type: "boolean" },
      out: { type: "string", default: join("dist", "release") },
    },
  });
  const repository = positionals[0] ?? process.env.GITHUB_REPOSITORY ?? "";
  if (!/^[\w-]+\/[\w.-]+$/.test(repository)) {
    throw new Error("name the GitHub repository as OWNER/REPOSITORY, in an argument or in GITHUB_REPOSITORY");
  }
  const targets = values.only?.split(",").map(getTarget) ?? TARGETS;
  const outputDirectory = resolve(values.out);
  mkdirSync(outputDirectory, { recursive: true });
  for (const target of values.prebuilt ? [] : targets) {
    await buildArchive(target, outputDirectory);
    const { size } = Bun.file(join(outputDirectory, getArchiveName(target)));
    console.log(
      `${getArchiveName(target)}  ${(size / 1e6).toFixed(1)} MB  ${isHostTarget(target) ? "machine code" : "bytecode"}`,
    );
  }
  await writeAssets(repository, targets, outputDirectory);
  console.log(`checksums.txt, hark.rb and install.sh were written to ${outputDirectory}`);
}

try {
  await buildRelease();
} catch (error) {
  console.error(`release: ${getErrorMessage(error)}${error instanceof $.ShellError ? `\n${error.stderr}` : ""}`);
  process.exitCode = 1;
}
