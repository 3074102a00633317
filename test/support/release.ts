import { chmodSync } from "node:fs";
import { packArchive } from "../../bin/scripts/release/archive.ts";
import { writeAssets } from "../../bin/scripts/release/assets.ts";
import { TARGETS } from "../../bin/scripts/release/targets.ts";
import { writeTestFile } from "./fixture.ts";

export const REPOSITORY = "OWNER/REPOSITORY";

export function writeScript(directory: string, name: string, body: string) {
  chmodSync(writeTestFile(directory, name, `#!/bin/sh\n${body}\n`), 0o755);
}

/** Builds a release with the real packing code, substituting a small script for each compiled binary. */
export async function createFakeRelease(createTempDirectory: () => string, getScript: (target: string) => string) {
  const outputDirectory = createTempDirectory();
  for (const target of TARGETS) {
    const directory = createTempDirectory();
    writeScript(directory, target.system === "windows" ? "hark.exe" : "hark", getScript(target.name));
    await packArchive(target, directory, outputDirectory);
  }
  await writeAssets(REPOSITORY, TARGETS, outputDirectory);
  return outputDirectory;
}
