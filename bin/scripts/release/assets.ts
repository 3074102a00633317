/** What is published beside the archives: their checksums, the Homebrew formula and the install script. */
import { join } from "node:path";
import { renderFormula } from "./formula.ts";
import { getArchiveName, type Target } from "./targets.ts";

export async function writeAssets(
  repository: string,
  targets: readonly Target[],
  outputDirectory: string,
): Promise<void> {
  const homepage = `https://github.com/${repository}`;
  const checksums = new Map<Target, string>();
  for (const target of targets) {
    checksums.set(
      target,
      Bun.SHA256.hash(await Bun.file(join(outputDirectory, getArchiveName(target))).bytes(), "hex"),
    );
  }
  const lines = Array.from(checksums, ([target, checksum]) => `${checksum}  ${getArchiveName(target)}\n`);
  await Bun.write(join(outputDirectory, "checksums.txt"), lines.join(""));
  await Bun.write(join(outputDirectory, "hark.rb"), renderFormula(homepage, checksums));
  const script = await Bun.file(join(import.meta.dir, "..", "install.sh")).text();
  await Bun.write(join(outputDirectory, "install.sh"), script.replace(/^homepage=$/m, `homepage=${homepage}`));
}
