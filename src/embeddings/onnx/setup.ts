/** Installs the built-in embedder's model and runtime. Loaded only by `--setup`. */

import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type Environment, expandHome } from "../../core/environment.ts";
import type { ProgressCallback } from "../../core/progress.ts";
import { getErrorMessage } from "../../lib/errors.ts";
import { writeFileAtomic } from "../../lib/fs.ts";
import { logDebug } from "../../lib/log.ts";
import { computeFileSha256, downloadHubFile, type HubFile } from "../download.ts";
import type { EmbeddingModel, OnnxModel, OnnxSettings } from "../embedder.ts";
import { loadEncoder } from "./embedder.ts";
import { DEFAULT_SETTINGS, readModelDirectory } from "./model-directory.ts";
import { getInstalledPaths, getModelsDirectory, type ModelPaths } from "./paths.ts";
import { hasRuntime, loadRuntime, RUNTIME_DIRECTORY_NAME } from "./runtime.ts";

const DEFAULT_SOURCE = { repository: "Xenova/all-MiniLM-L6-v2", revision: "751bff37182d3f1213fa05d7196b954e230abad9" };
const DEFAULT_TOKENIZER_FILE: HubFile = {
  ...DEFAULT_SOURCE,
  path: "tokenizer.json",
  byteCount: 711_661,
  sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
};
const DEFAULT_MODEL_FILE: HubFile = {
  ...DEFAULT_SOURCE,
  path: "onnx/model_quantized.onnx",
  byteCount: 22_972_370,
  sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
};
const DEFAULT_MODEL: OnnxModel = {
  kind: "onnx",
  name: "all-MiniLM-L6-v2",
  digest: computeDigest(DEFAULT_MODEL_FILE.sha256, DEFAULT_TOKENIZER_FILE.sha256, DEFAULT_SETTINGS),
  settings: DEFAULT_SETTINGS,
};
const OLLAMA_REMEDY = "hark --setup --ollama uses Ollama instead";

function computeDigest(modelSha256: string, tokenizerSha256: string, settings: OnnxSettings): string {
  return Bun.SHA256.hash(JSON.stringify([modelSha256, tokenizerSha256, settings]), "hex").slice(0, 16);
}

async function computeFileDigest({ modelPath, tokenizerPath }: ModelPaths, settings: OnnxSettings): Promise<string> {
  return computeDigest(await computeFileSha256(modelPath), await computeFileSha256(tokenizerPath), settings);
}

async function downloadDefaultModel(environment: Environment, progress?: ProgressCallback): Promise<void> {
  const { modelPath, tokenizerPath } = getInstalledPaths(environment, DEFAULT_MODEL);
  const { env } = environment.home;
  try {
    await downloadHubFile(env, DEFAULT_TOKENIZER_FILE, tokenizerPath);
    await downloadHubFile(env, DEFAULT_MODEL_FILE, modelPath, (downloadedBytes) =>
      progress?.(`downloading ${DEFAULT_MODEL.name}`, downloadedBytes, DEFAULT_MODEL_FILE.byteCount),
    );
  } catch (error) {
    const reason = getErrorMessage(error).replace(/[.?]$/, "");
    throw new Error(
      `could not download ${DEFAULT_SOURCE.repository}: ${reason}; run hark --setup again to resume, or set HARK_MODEL to a directory with the model`,
    );
  }
}

/** Copies the model, so that later changes to `directory` cannot invalidate the vectors. */
async function importModelDirectory(environment: Environment, directory: string): Promise<OnnxModel> {
  const source = await readModelDirectory(directory);
  const { settings } = source;
  const digest = await computeFileDigest(source, settings);
  const model: OnnxModel = { kind: "onnx", name: basename(directory), digest, settings };
  const destination = getInstalledPaths(environment, model);
  mkdirSync(dirname(destination.modelPath), { recursive: true, mode: 0o700 });
  writeFileAtomic(destination.modelPath, await Bun.file(source.modelPath).bytes());
  writeFileAtomic(destination.tokenizerPath, await Bun.file(source.tokenizerPath).bytes());
  return model;
}

async function assertInstalled(environment: Environment, model: OnnxModel): Promise<void> {
  const paths = getInstalledPaths(environment, model);
  const isPresent = existsSync(paths.modelPath) && existsSync(paths.tokenizerPath);
  if (isPresent && (await computeFileDigest(paths, model.settings)) === model.digest) return;
  throw new Error(`the installed copy of ${model.name} is missing or corrupt; run hark --setup with HARK_MODEL again`);
}

/** Installs the model in HARK_MODEL, else verifies `currentModel`, else downloads the default model. */
async function installModel(
  environment: Environment,
  currentModel: OnnxModel | undefined,
  progress?: ProgressCallback,
): Promise<OnnxModel> {
  const { env, directory: homeDirectory } = environment.home;
  if (env.HARK_MODEL) {
    const directory = resolve(environment.cwd, expandHome(env.HARK_MODEL, homeDirectory));
    return importModelDirectory(environment, directory).catch((error: unknown) => {
      throw new Error(`HARK_MODEL=${directory} is not a usable ONNX model: ${getErrorMessage(error)}`);
    });
  }
  if (currentModel && currentModel.digest !== DEFAULT_MODEL.digest) await assertInstalled(environment, currentModel);
  else await downloadDefaultModel(environment, progress);
  return currentModel ?? DEFAULT_MODEL;
}

/** Returns a model that is installed and has embedded a test text. */
export async function prepareOnnxModel(
  environment: Environment,
  currentModel: OnnxModel | undefined,
  progress?: ProgressCallback,
): Promise<OnnxModel> {
  if (!hasRuntime()) throw new Error(`this build of hark has no ONNX Runtime for the built-in model; ${OLLAMA_REMEDY}`);
  const model = await installModel(environment, currentModel, progress);
  await loadRuntime(getModelsDirectory(environment), true).catch((error: unknown) => {
    throw new Error(`cannot load ONNX Runtime (${getErrorMessage(error)}); ${OLLAMA_REMEDY}`);
  });
  try {
    const encode = await loadEncoder(model, environment, "query");
    encode("hello");
  } catch (error) {
    throw new Error(`ONNX Runtime cannot run ${model.name}: ${getErrorMessage(error)}`);
  }
  return model;
}

/** Deletes the models and runtimes that hark installed earlier. */
export function removeUnusedModels(environment: Environment, currentModel: EmbeddingModel): void {
  const directory = getModelsDirectory(environment);
  const namesInUse = currentModel.kind === "onnx" ? [currentModel.digest, RUNTIME_DIRECTORY_NAME] : [];
  for (const name of existsSync(directory) ? readdirSync(directory) : []) {
    const isInstalledByHark = /^(?:[\da-f]{16}|onnxruntime-.+|potion-base-8M)$/.test(name);
    if (!isInstalledByHark || namesInUse.includes(name)) continue;
    try {
      rmSync(join(directory, name), { recursive: true, force: true });
    } catch (error) {
      // Windows does not delete a library that a process has loaded.
      logDebug(`cannot delete models/${name}`, error);
    }
  }
}
