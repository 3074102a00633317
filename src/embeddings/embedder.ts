/** The types that all embedding backends share. */

/** Stored with the vectors. Vectors are comparable only if they were made with the same `digest`. */
export type EmbeddingModel = OnnxModel | OllamaEmbeddingModel;

interface ModelIdentity {
  name: string;
  digest: string;
}

export interface OnnxModel extends ModelIdentity {
  kind: "onnx";
  settings: OnnxSettings;
}

/** How a model expects its input to be prepared and its token vectors to be combined. */
export interface OnnxSettings {
  pooling: "mean" | "cls";
  maxTokens: number;
  queryPrefix: string;
  passagePrefix: string;
}

export interface OllamaEmbeddingModel extends ModelIdentity {
  kind: "ollama";
  dimensions: number;
}

/** A vector of unit length, or undefined if the model rejects the text or maps it to zero. */
export type Embedding = Float32Array | undefined;

/** Both methods throw `EmbedderUnavailableError` if the backend fails for a reason other than the text. */
export interface Embedder {
  embedQuery(text: string): Promise<Embedding>;
  embedPassages(texts: string[]): Promise<Embedding[]>;
}

/** The message states the cause and the remedy on one line. */
export class EmbedderUnavailableError extends Error {}
