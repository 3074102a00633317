/**
 * Loads ONNX Runtime's native addon. The compiled binary embeds it, and extracts it because the dynamic linker needs
 * real files. From source, it is loaded from the `onnxruntime-node` package.
 */
import { existsSync, mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { dependencies } from "../../../package.json";
import { writeFileAtomic } from "../../lib/fs.ts";

export interface Tensor<Data> {
  type: string;
  data: Data;
  dims: number[];
}

interface SessionOptions {
  intraOpNumThreads: number;
  graphOptimizationLevel: "disabled" | "all";
  enableCpuMemArena: boolean;
  enableMemPattern: boolean;
  logSeverityLevel: number;
}

/** The part of `lib/binding.ts` in `onnxruntime-node` that hark uses. */
export interface NativeSession {
  readonly inputNames: string[];
  readonly outputNames: string[];
  loadModel(path: string, options: SessionOptions): void;
  run(
    feeds: Record<string, Tensor<BigInt64Array>>,
    fetches: Record<string, null>,
    options: object,
  ): Record<string, Tensor<Float32Array>>;
}

interface Addon {
  InferenceSession: new () => NativeSession;
}

/** The build script embeds each runtime file as `RUNTIME_ASSET_DIRECTORY/NAME.zst`. */
export const RUNTIME_ASSET_DIRECTORY = "onnxruntime";
export const RUNTIME_DIRECTORY_NAME = `onnxruntime-${dependencies["onnxruntime-node"]}-${process.platform}-${process.arch}`;
const ADDON_FILE_NAME = "onnxruntime_binding.node";

let loadedAddon: Addon | undefined;

export function getPackageRuntimeDirectory(platform: string, architecture: string): string {
  const packageDirectory = dirname(Bun.resolveSync("onnxruntime-node/package.json", import.meta.dir));
  return join(packageDirectory, "bin", "napi-v3", platform, architecture);
}

function listEmbeddedFiles(): File[] {
  return (Bun.embeddedFiles as File[]).filter(({ name }) => name.startsWith(RUNTIME_ASSET_DIRECTORY));
}

export function hasRuntime(): boolean {
  if (Bun.isStandaloneExecutable) return listEmbeddedFiles().length > 0;
  return existsSync(getPackageRuntimeDirectory(process.platform, process.arch));
}

/**
 * Writes the embedded files below `modelsDirectory`, which only the user can write to, and returns their directory.
 * Each file appears atomically, so a concurrent process never maps a partial library.
 */
async function extractRuntime(modelsDirectory: string, verifiesContent: boolean): Promise<string> {
  const directory = join(modelsDirectory, RUNTIME_DIRECTORY_NAME);
  for (const file of listEmbeddedFiles()) {
    const path = join(directory, basename(file.name, ".zst"));
    if (existsSync(path) && !verifiesContent) continue;
    const content = Bun.zstdDecompressSync(await file.bytes());
    if (existsSync(path) && content.equals(await Bun.file(path).bytes())) continue;
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    writeFileAtomic(path, content, `${path}.${process.pid}.tmp`);
  }
  return directory;
}

/** With `verifiesContent`, extracted files that differ from the embedded ones are replaced first. */
export async function loadRuntime(modelsDirectory: string, verifiesContent = false): Promise<Addon> {
  if (loadedAddon) return loadedAddon;
  const directory = Bun.isStandaloneExecutable
    ? await extractRuntime(modelsDirectory, verifiesContent)
    : getPackageRuntimeDirectory(process.platform, process.arch);
  const addonModule = { exports: {} };
  process.dlopen(addonModule, join(directory, ADDON_FILE_NAME));
  loadedAddon = addonModule.exports as Addon;
  return loadedAddon;
}
