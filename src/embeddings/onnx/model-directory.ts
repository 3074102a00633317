/** Reads a model directory in the layout of sentence-transformers or Transformers.js. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { getErrorMessage } from "../../lib/errors.ts";
import type { OnnxSettings } from "../embedder.ts";
import type { ModelPaths } from "./paths.ts";

/** `maxTokens` is also an upper bound: attention takes memory quadratic in the token count. */
export const DEFAULT_SETTINGS: OnnxSettings = { pooling: "mean", maxTokens: 512, queryPrefix: "", passagePrefix: "" };

/** In order of preference. */
const MODEL_FILE_NAMES = ["onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx"];

async function readOptionalConfig<Config>(directory: string, name: string): Promise<Partial<Config>> {
  const file = Bun.file(join(directory, name));
  if (!(await file.exists())) return {};
  return file.json().catch((error: unknown) => {
    throw new Error(`${name} is not valid JSON (${getErrorMessage(error)})`);
  });
}

async function readSettings(directory: string): Promise<OnnxSettings> {
  const poolingConfig = await readOptionalConfig<Record<string, unknown>>(directory, "1_Pooling/config.json");
  if (poolingConfig.pooling_mode_lasttoken) throw new Error("last-token pooling is not supported");
  const tokenizerConfig = await readOptionalConfig<{ model_max_length: number }>(directory, "tokenizer_config.json");
  const { prompts } = await readOptionalConfig<{ prompts: Record<string, string> }>(
    directory,
    "config_sentence_transformers.json",
  );
  return {
    pooling: poolingConfig.pooling_mode_cls_token ? "cls" : "mean",
    maxTokens: Math.min(DEFAULT_SETTINGS.maxTokens, tokenizerConfig.model_max_length ?? Infinity),
    queryPrefix: prompts?.query ?? "",
    passagePrefix: prompts?.document ?? prompts?.passage ?? "",
  };
}

export async function readModelDirectory(directory: string): Promise<ModelPaths & { settings: OnnxSettings }> {
  if (!existsSync(directory)) throw new Error("the directory does not exist");
  const modelPath = MODEL_FILE_NAMES.map((name) => join(directory, name)).find((path) => existsSync(path));
  if (!modelPath) throw new Error(`it contains none of ${MODEL_FILE_NAMES.join(", ")}`);
  const tokenizerPath = join(directory, "tokenizer.json");
  if (!existsSync(tokenizerPath)) throw new Error("it contains no tokenizer.json");
  return { modelPath, tokenizerPath, settings: await readSettings(directory) };
}
