/** The layout of `~/.hark/models`: one directory for the model, named by its digest, and one for the runtime. */
import { join } from "node:path";
import type { Environment } from "../../core/environment.ts";
import type { EmbeddingModel } from "../embedder.ts";

export interface ModelPaths {
  modelPath: string;
  tokenizerPath: string;
}

export function getModelsDirectory({ dataDirectory }: Environment): string {
  return join(dataDirectory, "models");
}

export function getInstalledPaths(environment: Environment, { digest }: EmbeddingModel): ModelPaths {
  const directory = join(getModelsDirectory(environment), digest);
  return { modelPath: join(directory, "model.onnx"), tokenizerPath: join(directory, "tokenizer.json") };
}
