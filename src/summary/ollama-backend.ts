/** Ollama as a summary backend, using its newest local completion model. */
import type { Home } from "../core/environment.ts";
import { listLocalModels, type OllamaModel, requestOllama } from "../lib/ollama-client.ts";
import type { SummaryBackend } from "./backend.ts";

/** Ollama's default is 4,096 tokens, and it truncates a longer prompt without a warning. */
const CONTEXT_TOKENS = 16_384;
const MAX_INPUT_CHARS = 2 * CONTEXT_TOKENS;

function supportsCompletion({ name, capabilities, details }: OllamaModel): boolean {
  return capabilities?.includes("completion") ?? !/embed|bert/i.test(`${name} ${details?.family}`);
}

export function createOllamaBackend(env: Home["env"]): SummaryBackend {
  return {
    name: "ollama",
    maxInputChars: MAX_INPUT_CHARS,
    async generate(system, prompt, signal) {
      const model = (await listLocalModels(env, signal)).find(supportsCompletion)?.name;
      if (!model) throw new Error("no local model has the completion capability; download one with ollama pull");
      this.name = `ollama (${model})`;
      const request = { model, system, prompt, stream: false, think: false, options: { num_ctx: CONTEXT_TOKENS } };
      const response = await requestOllama(env, "/api/generate", request, signal);
      return ((await response.json()) as { response?: string }).response ?? "";
    },
  };
}
