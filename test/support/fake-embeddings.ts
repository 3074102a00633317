/** Small embedding models for tests: each topic is one dimension, and its words are synonyms. */
import { join } from "node:path";
import { writeTestFile } from "./fixture.ts";
import { encodeLookupModel } from "./onnx-model.ts";

const TOPICS = [
  ["car", "automobile", "vehicle"],
  ["dog", "puppy", "hound"],
  ["bread", "loaf", "cafe"],
  ["rain", "drizzle", "storm"],
  ["money", "cash", "##coin"],
  ["song", "melody", "歌"],
  ["boat", "ship", "yacht"],
  ["tree", "oak", "birch"],
  ["shoe", "boot", "sandal"],
];
const VOCABULARY = ["[UNK]", "bit", ...TOPICS.flat()];

const countTopicWords = (words: string[]) => TOPICS.map((topic) => words.filter((word) => topic.includes(word)).length);

/** Writes a model directory for HARK_MODEL, and returns its path. A text without a topic word has the zero vector. */
export function writeModel(home: string, inputName?: string) {
  const vocab = Object.fromEntries(VOCABULARY.map((word, id) => [word, id]));
  const tokenizer = {
    added_tokens: [],
    normalizer: { type: "BertNormalizer", lowercase: true, handle_chinese_chars: true, strip_accents: null },
    pre_tokenizer: { type: "BertPreTokenizer" },
    post_processor: null,
    decoder: null,
    model: { type: "WordPiece", unk_token: "[UNK]", continuing_subword_prefix: "##", vocab },
  };
  const rows = VOCABULARY.map((word) => countTopicWords([word]));
  writeTestFile(home, "tiny/tokenizer.json", JSON.stringify(tokenizer));
  writeTestFile(home, "tiny/onnx/model.onnx", encodeLookupModel(rows, inputName));
  return join(home, "tiny");
}

/** The first dimension is for texts without a topic. The order differs from `writeModel`'s, so mixing them fails. */
export function computeOllamaVector(text: string) {
  const counts = countTopicWords(text.toLowerCase().split(/\W+/));
  return [...counts, counts.some(Boolean) ? 0 : 1].reverse();
}

/** An Ollama server on loopback. Assign to its fields to change its behavior. */
export function startMockOllama() {
  const state = {
    installedModels: [] as { name: string; digest: string }[],
    pullError: undefined as string | undefined,
    /** Every text that was embedded, in order. */
    embeddedTexts: [] as string[],
    pullCount: 0,
    isDown: false,
    /** If set, it replaces the response to every embedding request. */
    embedHandler: undefined as ((texts: string[]) => Response | Promise<Response>) | undefined,
  };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    routes: {
      "/api/tags": () =>
        state.isDown ? new Response("", { status: 503 }) : Response.json({ models: state.installedModels }),
      "/api/pull": async (request) => {
        const { model } = (await request.json()) as { model: string };
        state.pullCount++;
        if (!state.pullError) state.installedModels.push({ name: model, digest: "first" });
        const lastLine = state.pullError ? { error: state.pullError } : { status: "success" };
        const lines = [{ status: "pulling manifest" }, { status: "pulling", total: 9, completed: 3 }, lastLine];
        return new Response(lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
      },
      "/api/embed": async (request) => {
        const { input } = (await request.json()) as { input: string[] };
        if (state.embedHandler) return state.embedHandler(input);
        if (input.some((text) => text.includes("unembeddable")))
          return Response.json({ error: "NaN" }, { status: 400 });
        state.embeddedTexts.push(...input);
        return Response.json({ embeddings: input.map(computeOllamaVector) });
      },
    },
  });
  const stop = () => server.stop(true);
  return Object.assign(state, { env: { OLLAMA_HOST: `127.0.0.1:${server.port}` }, stop, [Symbol.asyncDispose]: stop });
}
