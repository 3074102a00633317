/** Prepares the ONNX Runtime files that a compiled binary embeds. */
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getPackageRuntimeDirectory, RUNTIME_ASSET_DIRECTORY } from "../../src/embeddings/onnx/runtime.ts";

/**
 * Compresses the runtime for `targetName` (as in `linux-x64`) into `tempDirectory`, and returns the flags that make
 * `bun build` embed it. Returns none for musl, for which `onnxruntime-node` has no build.
 */
export function stageRuntimeAssets(targetName: string, tempDirectory: string, compressionLevel: number): string[] {
  const [system = "", architecture = "", libc] = targetName.split("-");
  if (libc === "musl") return [];
  const sourceDirectory = getPackageRuntimeDirectory(system === "windows" ? "win32" : system, architecture);
  const assetDirectory = join(tempDirectory, RUNTIME_ASSET_DIRECTORY);
  mkdirSync(assetDirectory);
  for (const name of readdirSync(sourceDirectory)) {
    const compressed = Bun.zstdCompressSync(readFileSync(join(sourceDirectory, name)), { level: compressionLevel });
    writeFileSync(join(assetDirectory, `${name}.zst`), compressed);
  }
  return [`--asset=${assetDirectory}`];
}
