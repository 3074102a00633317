/** Builds one target's archive: fetches the runtime, compiles, signs and packs. */
import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { $ } from "bun";
import { zipSync } from "fflate";
import lock from "../../../package-lock.json";
import { getArchiveName, getExecutableName, isHostTarget, type Target } from "./targets.ts";

const ROOT = join(import.meta.dir, "..", "..", "..");

/** `npm install` refuses another platform's package, so it is fetched as a tarball and checked against the lock file. */
async function fetchRuntime(target: Target, directory: string): Promise<string> {
  const packages: Record<string, { version: string; integrity?: string }> = lock.packages;
  const pinned = packages[`node_modules/${target.runtime}`];
  if (!pinned) throw new Error(`package-lock.json does not pin ${target.runtime}`);
  const tarball = (await $`npm pack --loglevel=error ${target.runtime}@${pinned.version}`.cwd(directory).text()).trim();
  const integrity = `sha512-${Bun.SHA512.hash(await Bun.file(join(directory, tarball)).bytes(), "base64")}`;
  if (integrity !== pinned.integrity) throw new Error(`${tarball} does not match its hash in package-lock.json`);
  await $`tar -xzf ${tarball}`.cwd(directory);
  return join(directory, "package", "bin", getExecutableName("bun", target));
}

async function getCrossCompileFlags(target: Target, directory: string): Promise<string[]> {
  const runtime = await fetchRuntime(target, directory);
  // Trimming the runtime of what hark never calls halves the binary.
  return [`--target=bun-${target.name}`, `--compile-executable-path=${runtime}`, "--trim"];
}

/** macOS kills a binary with an invalid signature, which Bun sometimes writes. Only macOS can re-sign and verify. */
async function signBinary(binary: string): Promise<void> {
  await $`codesign --force --sign - ${binary}`;
  await $`codesign --verify --strict ${binary}`;
}

/** Packs the binary in `directory`, with the licence beside it. */
export async function packArchive(target: Target, directory: string, outputDirectory: string): Promise<void> {
  copyFileSync(join(ROOT, "LICENSE"), join(directory, "LICENSE"));
  const names = [getExecutableName("hark", target), "LICENSE"];
  const archive = join(outputDirectory, getArchiveName(target));
  if (target.system === "windows") {
    const files = await Promise.all(names.map(async (name) => [name, await Bun.file(join(directory, name)).bytes()]));
    await Bun.write(archive, zipSync(Object.fromEntries(files)));
  } else {
    // Without these, macOS's tar adds attributes that make GNU tar print warnings.
    await $`COPYFILE_DISABLE=1 tar --no-xattrs -czf ${archive} ${names}`.cwd(directory);
  }
}

export async function buildArchive(target: Target, outputDirectory: string): Promise<void> {
  const directory = mkdtempSync(join(tmpdir(), "hark-release-"));
  try {
    const binary = join(directory, getExecutableName("hark", target));
    const flags = isHostTarget(target) ? [] : await getCrossCompileFlags(target, directory);
    await $`${process.execPath} ${join(ROOT, "bin", "scripts", "build.ts")} ${binary} ${flags}`.quiet();
    if (target.system === "darwin" && process.platform === "darwin") await signBinary(binary);
    await packArchive(target, directory, outputDirectory);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}
