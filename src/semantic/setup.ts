/** Prepares a model, and assigns the vectors file to it. */
import { existsSync } from "node:fs";
import type { Environment } from "../core/environment.ts";
import type { EmbeddingModel } from "../embeddings/embedder.ts";
import { removeUnusedModels } from "../embeddings/onnx/setup.ts";
import { formatModel, type PrepareModelOptions, prepareModel } from "../embeddings/registry.ts";
import { getErrorCode } from "../lib/errors.ts";
import { logDebug } from "../lib/log.ts";
import { VECTORS_FORMAT_VERSION, VectorStore } from "../store/vectors.ts";
import { parseModel } from "./semantic-index.ts";

/** Returns the model of the existing vectors. A corrupt file is deleted, since its content can be recomputed. */
function readCurrentModel(vectorsPath: string): EmbeddingModel | undefined {
  if (!existsSync(vectorsPath)) return undefined;
  try {
    using vectors = VectorStore.open(vectorsPath, true);
    if (vectors.formatVersion > VECTORS_FORMAT_VERSION) return undefined;
    if (vectors.passesQuickCheck()) return parseModel(vectors);
  } catch (error) {
    if (!(error instanceof SyntaxError) && !/^SQLITE_(?:CORRUPT|NOTADB|ERROR)/.test(getErrorCode(error))) throw error;
    logDebug(`${vectorsPath} is corrupt`, error);
  }
  VectorStore.remove(vectorsPath);
  return undefined;
}

/** Enables semantic search, and returns a line for the checklist. The message of an error includes the remedy. */
export async function setUpSemantic(
  environment: Environment,
  options: PrepareModelOptions,
): Promise<{ text: string; isChanged: boolean }> {
  const previousModel = readCurrentModel(environment.vectorsPath);
  const model = await prepareModel(environment, previousModel, options);
  // Ollama is called by the model's name; a built-in model's name is only a label.
  const isSameModel =
    previousModel?.digest === model.digest && (model.kind === "onnx" || previousModel.name === model.name);
  if (!isSameModel) VectorStore.create(environment.vectorsPath, JSON.stringify(model));
  removeUnusedModels(environment, model);
  if (isSameModel) return { text: formatModel(previousModel), isChanged: false };
  const suffix = previousModel ? `, in place of ${previousModel.name}; every session is embedded again` : "";
  return { text: formatModel(model) + suffix, isChanged: true };
}
