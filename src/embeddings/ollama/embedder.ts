/** Embeds through an Ollama server. */
import type { Home } from "../../core/environment.ts";
import { getErrorMessage } from "../../lib/errors.ts";
import { logDebug } from "../../lib/log.ts";
import { listLocalModels, OllamaError, requestOllama } from "../../lib/ollama-client.ts";
import { truncateText } from "../../lib/text.ts";
import { type Embedder, EmbedderUnavailableError, type Embedding, type OllamaEmbeddingModel } from "../embedder.ts";
import { normalizeVector } from "../vector.ts";

/** Long enough for the server to load the model. After it, a search returns the results by words. */
const QUERY_TIMEOUT_MS = 10_000;
const BATCH_TIMEOUT_MS = 4 * 60 * 1000;
const MAX_BATCH_SIZE = 16;
/** A rejected text of this length is not truncated further. */
const MIN_TRUNCATED_CHARS = 200;
const BAD_REQUEST = 400;
const QWEN_INSTRUCTION = "Instruct: Given a question, retrieve the past conversation that answers it\nQuery:";
/** A text that every working model accepts. */
export const PROBE_TEXT = "hello";

/** Ollama reports a text that the model rejects and a failure of its model runner in the same way. */
class EmbeddingRejectedError extends Error {}

export async function requestEmbeddings(
  env: Home["env"],
  modelName: string,
  texts: string[],
  signal: AbortSignal = AbortSignal.timeout(BATCH_TIMEOUT_MS),
): Promise<Float32Array[]> {
  const response = await requestOllama(env, "/api/embed", { model: modelName, input: texts }, signal).catch(
    (error: unknown) => {
      const isRejection = error instanceof OllamaError && error.status === BAD_REQUEST;
      throw isRejection ? new EmbeddingRejectedError(error.message) : error;
    },
  );
  const { embeddings = [] } = (await response.json()) as { embeddings?: number[][] };
  if (embeddings.length !== texts.length) {
    throw new Error(`Ollama returned ${embeddings.length} vectors for ${texts.length} texts`);
  }
  return embeddings.map((values) => {
    const vector = normalizeVector(Float32Array.from(values));
    if (!vector) throw new EmbeddingRejectedError("Ollama returned a zero vector");
    return vector;
  });
}

function throwUnavailable(error: unknown): never {
  const reason = getErrorMessage(error).replace(/\.$/, "");
  throw new EmbedderUnavailableError(`${reason}; hark --setup --ollama starts Ollama and its model`);
}

export function createOllamaEmbedder({ name, digest, dimensions }: OllamaEmbeddingModel, env: Home["env"]): Embedder {
  const embedTexts = async (texts: string[], timeoutMs: number): Promise<Float32Array[]> => {
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      // A pull can replace the weights under the same name at any time.
      const installedModel = (await listLocalModels(env, signal)).find((model) => model.name === name);
      if (!installedModel) throw new Error(`Ollama no longer has ${name}`);
      if (installedModel.digest !== digest) throw new Error(`Ollama's ${name} has changed since the vectors were made`);
      const vectors = await requestEmbeddings(env, name, texts, signal);
      const mismatch = vectors.find(({ length }) => length !== dimensions);
      if (mismatch) throw new Error(`${name} returned ${mismatch.length} dimensions, expected ${dimensions}`);
      return vectors;
    } catch (error) {
      throw signal.aborted ? new Error(`Ollama did not respond within ${timeoutMs / 1000} s`) : error;
    }
  };

  /**
   * One rejected text fails its whole batch, so the batch is bisected. A single text is then truncated, since Ollama's
   * own truncation can exceed the model's context. It is skipped only if it fails on both sides of a successful probe.
   */
  const embedWithBisection = async (texts: string[], isLastAttempt = false): Promise<Embedding[]> => {
    try {
      return await embedTexts(texts, BATCH_TIMEOUT_MS);
    } catch (error) {
      if (!(error instanceof EmbeddingRejectedError)) throw error;
      logDebug(`Ollama rejected a batch of ${texts.length} texts`);
    }
    // Throws if the model runner has failed, so that no text is recorded as rejected.
    await embedTexts([PROBE_TEXT], BATCH_TIMEOUT_MS);
    if (isLastAttempt) return [undefined];
    if (texts.length > 1) {
      const middle = texts.length >> 1;
      return [
        ...(await embedWithBisection(texts.slice(0, middle))),
        ...(await embedWithBisection(texts.slice(middle))),
      ];
    }
    const text = texts[0] as string;
    if (text.length <= MIN_TRUNCATED_CHARS) return embedWithBisection(texts, true);
    return embedWithBisection([truncateText(text, text.length >> 1)]);
  };

  return {
    async embedQuery(text) {
      const prefix = name.includes("qwen3-embedding") ? QWEN_INSTRUCTION : "";
      const [vector] = await embedTexts([prefix + text], QUERY_TIMEOUT_MS).catch(throwUnavailable);
      return vector;
    },
    async embedPassages(texts) {
      const embeddings: Embedding[] = [];
      for (let start = 0; start < texts.length; start += MAX_BATCH_SIZE) {
        const batch = texts.slice(start, start + MAX_BATCH_SIZE);
        embeddings.push(...(await embedWithBisection(batch).catch(throwUnavailable)));
      }
      return embeddings;
    },
  };
}
