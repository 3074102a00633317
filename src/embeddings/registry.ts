/** The only module that chooses between the embedding backends. */

import type { Environment } from "../core/environment.ts";
import type { ProgressCallback } from "../core/progress.ts";
import type { Embedder, EmbeddingModel } from "./embedder.ts";
import { createOllamaEmbedder } from "./ollama/embedder.ts";
import { createOnnxEmbedder } from "./onnx/embedder.ts";

export interface PrepareModelOptions {
  /** Whether the user selected Ollama. */
  ollama?: boolean;
  progress?: ProgressCallback;
}

/** Loads nothing until the first text is embedded. */
export function createEmbedder(model: EmbeddingModel, environment: Environment): Embedder {
  return model.kind === "onnx"
    ? createOnnxEmbedder(model, environment)
    : createOllamaEmbedder(model, environment.home.env);
}

export function formatModel({ name, kind }: EmbeddingModel): string {
  return `${name}, ${kind === "ollama" ? "through Ollama" : "built in"}`;
}

/**
 * Installs and tests the requested model. `currentModel` is kept unless another one is requested, since a change
 * discards every vector.
 */
export async function prepareModel(
  environment: Environment,
  currentModel: EmbeddingModel | undefined,
  { ollama, progress }: PrepareModelOptions,
): Promise<EmbeddingModel> {
  const { env } = environment.home;
  if (ollama) {
    const { prepareOllamaModel } = await import("./ollama/setup.ts");
    return prepareOllamaModel(env, currentModel?.kind === "ollama" ? currentModel.name : undefined, progress);
  }
  if (currentModel?.kind === "ollama" && !env.HARK_MODEL) return currentModel;
  const { prepareOnnxModel } = await import("./onnx/setup.ts");
  return prepareOnnxModel(environment, currentModel?.kind === "onnx" ? currentModel : undefined, progress);
}
