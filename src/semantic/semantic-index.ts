/** Opens the vectors together with the embedder of their model. */
import { existsSync } from "node:fs";
import { type Embedder, EmbedderUnavailableError, type EmbeddingModel } from "../embeddings/embedder.ts";
import { createEmbedder } from "../embeddings/registry.ts";
import { getErrorMessage } from "../lib/errors.ts";
import type { IndexContext } from "../store/context.ts";
import { VECTORS_FORMAT_VERSION, VectorStore } from "../store/vectors.ts";

export interface SemanticIndex {
  vectors: VectorStore;
  model: EmbeddingModel;
  embedder: Embedder;
}

/** A temporary or read-only index must not change the vectors of the real one. */
export const isPersistentIndex = ({ store }: IndexContext): boolean => store.path !== undefined && store.isWritable;

/** Returns undefined if the file has no model, or the static model of format 1, which hark can no longer run. */
export function parseModel({ modelDescription }: VectorStore): EmbeddingModel | undefined {
  const model = modelDescription === undefined ? undefined : JSON.parse(modelDescription);
  return model?.kind === "static" ? undefined : model;
}

/**
 * Migrates an older format by discarding its vectors and keeping its model. This also drops the zero vectors that
 * format 1 stored while Ollama's model runner was failing.
 */
function openVectors(context: IndexContext): VectorStore {
  const { vectorsPath } = context.environment;
  const isWritable = isPersistentIndex(context);
  const vectors = VectorStore.open(vectorsPath, isWritable);
  if (vectors.formatVersion === VECTORS_FORMAT_VERSION) return vectors;
  using outdatedVectors = vectors;
  const { formatVersion } = outdatedVectors;
  const model = parseModel(outdatedVectors);
  if (formatVersion === 1 && !model) {
    throw new EmbedderUnavailableError(
      "the static model of hark 0.1 has been replaced; hark --setup downloads the new one",
    );
  }
  if (!model || !isWritable || formatVersion > VECTORS_FORMAT_VERSION) {
    throw new Error(`${vectorsPath} has format version ${formatVersion}, expected ${VECTORS_FORMAT_VERSION}`);
  }
  VectorStore.create(vectorsPath, JSON.stringify(model));
  return VectorStore.open(vectorsPath, isWritable);
}

export async function withSemanticIndex<Result>(
  context: IndexContext,
  callback: (semanticIndex: SemanticIndex) => Result | Promise<Result>,
): Promise<Result> {
  const { environment } = context;
  if (!existsSync(environment.vectorsPath)) {
    throw new EmbedderUnavailableError("no model is set up; hark --setup downloads one");
  }
  using vectors = openVectors(context);
  const model = parseModel(vectors);
  if (!model) throw new Error(`${environment.vectorsPath} has no model record`);
  return await callback({ vectors, model, embedder: createEmbedder(model, environment) });
}

/** Formats an error from `withSemanticIndex`, with its remedy. */
export function formatSemanticError(error: unknown): string {
  if (error instanceof EmbedderUnavailableError) return error.message;
  return `the vectors cannot be used (${getErrorMessage(error)}); hark --setup repairs them`;
}
