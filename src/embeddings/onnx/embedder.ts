/** The built-in embedder: a transformer encoder, run in this process by ONNX Runtime. */
import { Tokenizer } from "@huggingface/tokenizers";
import type { Environment } from "../../core/environment.ts";
import { getErrorMessage } from "../../lib/errors.ts";
import { type Embedder, EmbedderUnavailableError, type Embedding, type OnnxModel } from "../embedder.ts";
import { normalizeVector } from "../vector.ts";
import { getInstalledPaths, getModelsDirectory } from "./paths.ts";
import { loadRuntime, type NativeSession, type Tensor } from "./runtime.ts";

type Workload = "query" | "passages";
type Encoder = (text: string) => Embedding;

/** Graph optimization and memory pools double the load time and speed up inference, so they pay only for many texts. */
const WORKLOAD_OPTIONS = {
  query: { graphOptimizationLevel: "disabled", enableCpuMemArena: false, enableMemPattern: false },
  passages: { graphOptimizationLevel: "all", enableCpuMemArena: true, enableMemPattern: true },
} as const;
/** Errors are thrown; the runtime must not also print them. */
const FATAL_LOG_LEVEL = 4;
const TOKEN_VECTORS_OUTPUT = "last_hidden_state";

/** The most recently loaded encoder. A long-lived process, such as the MCP server, loads its model once. */
let cachedEncoder: { key: string; encode: Encoder } | undefined;

function buildFeeds(session: NativeSession, tokenIds: number[]): Record<string, Tensor<BigInt64Array>> {
  const inputs: Record<string, BigInt64Array> = {
    input_ids: BigInt64Array.from(tokenIds, BigInt),
    attention_mask: new BigInt64Array(tokenIds.length).fill(1n),
    token_type_ids: new BigInt64Array(tokenIds.length),
  };
  const feeds: Record<string, Tensor<BigInt64Array>> = {};
  for (const name of session.inputNames) {
    const data = inputs[name];
    if (!data) throw new Error(`the model has the unsupported input ${name}`);
    feeds[name] = { type: "int64", data, dims: [1, tokenIds.length] };
  }
  return feeds;
}

/** `tensor` has the shape [1, tokens, dimensions], or [1, dimensions] if the graph does the pooling. */
function poolTokenVectors({ type, data, dims }: Tensor<Float32Array>, pooling: "mean" | "cls"): Embedding {
  if (type !== "float32") throw new Error(`the model's output has the type ${type}, expected float32`);
  const dimensions = dims.at(-1) as number;
  const sum = data.slice(0, dimensions);
  if (pooling === "mean") {
    for (let offset = dimensions; offset < data.length; offset += dimensions) {
      for (let index = 0; index < dimensions; index++) (sum[index] as number) += data[offset + index] as number;
    }
  }
  return normalizeVector(sum);
}

export async function loadEncoder(model: OnnxModel, environment: Environment, workload: Workload): Promise<Encoder> {
  const { modelPath, tokenizerPath } = getInstalledPaths(environment, model);
  const key = `${modelPath} ${workload}`;
  if (cachedEncoder?.key === key) return cachedEncoder.encode;
  const { InferenceSession } = await loadRuntime(getModelsDirectory(environment));
  const session = new InferenceSession();
  session.loadModel(modelPath, {
    // Additional threads busy-wait, which would take cores from the user's foreground work.
    intraOpNumThreads: 1,
    ...WORKLOAD_OPTIONS[workload],
    logSeverityLevel: FATAL_LOG_LEVEL,
  });
  const tokenizer = new Tokenizer(await Bun.file(tokenizerPath).json(), {});
  const outputName = session.outputNames.find((name) => name === TOKEN_VECTORS_OUTPUT) ?? `${session.outputNames[0]}`;
  const { pooling, maxTokens } = model.settings;

  // One text per run: padding would waste time, and dynamic quantization would make a vector depend on its batch.
  const encode: Encoder = (text) => {
    const { ids } = tokenizer.encode(text, { truncation: true, max_length: maxTokens });
    if (ids.length === 0) return undefined;
    const outputs = session.run(buildFeeds(session, ids), { [outputName]: null }, {});
    return poolTokenVectors(outputs[outputName] as Tensor<Float32Array>, pooling);
  };
  cachedEncoder = { key, encode };
  return encode;
}

export function createOnnxEmbedder(model: OnnxModel, environment: Environment): Embedder {
  const embedTexts = async (texts: string[], prefix: string, workload: Workload): Promise<Embedding[]> => {
    try {
      const encode = await loadEncoder(model, environment, workload);
      return texts.map((text) => encode(prefix + text));
    } catch (error) {
      throw new EmbedderUnavailableError(
        `cannot run ${model.name} (${getErrorMessage(error)}); hark --setup repairs it`,
      );
    }
  };
  const { queryPrefix, passagePrefix } = model.settings;
  return {
    embedQuery: async (text) => (await embedTexts([text], queryPrefix, "query"))[0],
    embedPassages: (texts) => embedTexts(texts, passagePrefix, "passages"),
  };
}
