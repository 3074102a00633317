/** Compiles hark into one file: `bun bin/scripts/build.ts [OUTFILE] [more flags for bun build]`. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { getRuntimePackage } from "../npm/pinned-bun.js";
import { stageRuntimeAssets } from "./runtime-assets.ts";

const TARGET_FLAG = "--target=bun-";
const ZSTD_LEVELS = { quick: 1, release: 19 };

const root = join(import.meta.dir, "..", "..");
const [outfile = join(root, "dist", "hark"), ...extraFlags] = process.argv.slice(2);
const crossTargetName = extraFlags.find((flag) => flag.startsWith(TARGET_FLAG))?.slice(TARGET_FLAG.length);
const hostTargetName = getRuntimePackage().replace("@oven/bun-", "").replace("aarch64", "arm64");

// Machine code avoids JIT warm-up, which is a third of a search, but Bun generates it for the host platform only.
// HARK_QUICK_BUILD=1 skips it too, since it takes most of the build time.
const isQuickBuild = Boolean(process.env.HARK_QUICK_BUILD);
const usesBytecode = crossTargetName !== undefined || isQuickBuild;
const tempDirectory = mkdtempSync(join(tmpdir(), "hark-build-"));
try {
  const zstdLevel = isQuickBuild ? ZSTD_LEVELS.quick : ZSTD_LEVELS.release;
  const flags = [
    "--compile",
    "--minify",
    ...(usesBytecode ? ["--bytecode", "--format=esm"] : ["--aot"]),
    // Otherwise the working directory could run code through hark, by its .env or bunfig.toml.
    "--no-compile-autoload-dotenv",
    "--no-compile-autoload-bunfig",
    ...stageRuntimeAssets(crossTargetName ?? hostTargetName, tempDirectory, zstdLevel),
  ];
  const argv = [process.execPath, "build", ...flags, ...extraFlags, join(root, "bin", "hark.ts"), "--outfile", outfile];
  process.exitCode = Bun.spawnSync(argv, { stdio: ["ignore", "inherit", "inherit"] }).exitCode;
} finally {
  rmSync(tempDirectory, { recursive: true, force: true });
}
