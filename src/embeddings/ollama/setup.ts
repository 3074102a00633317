/** Starts an Ollama server and pulls its embedding model. Loaded only by `--setup --ollama`. */

import { dirname } from "node:path";
import type { Home } from "../../core/environment.ts";
import type { ProgressCallback } from "../../core/progress.ts";
import { getErrorMessage } from "../../lib/errors.ts";
import { getOllamaUrl, listLocalModels, requestOllama } from "../../lib/ollama-client.ts";
import { findProgram } from "../../lib/programs.ts";
import type { OllamaEmbeddingModel } from "../embedder.ts";
import { PROBE_TEXT, requestEmbeddings } from "./embedder.ts";

type Env = Home["env"];

const DEFAULT_MODEL = "qwen3-embedding:0.6b";
const PROBE_TIMEOUT_MS = 3000;
const START_TIMEOUT_MS = 20_000;
const START_POLL_MS = 100;
const LOOPBACK_HOSTNAME = /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/;

const isServerResponding = (env: Env): Promise<boolean> =>
  listLocalModels(env, AbortSignal.timeout(PROBE_TIMEOUT_MS)).then(
    () => true,
    () => false,
  );

async function startServer(env: Env): Promise<void> {
  const url = getOllamaUrl(env);
  if (!LOOPBACK_HOSTNAME.test(URL.parse(url)?.hostname ?? "")) {
    throw new Error(`no Ollama server responds at ${url}; start it there, or change OLLAMA_HOST`);
  }
  const programPath = findProgram({ env }, "ollama");
  if (!programPath) {
    throw new Error(
      "Ollama is not installed; get it from https://ollama.com/download (or brew install ollama), or run hark --setup without --ollama for the built-in model",
    );
  }
  const server = Bun.spawn([programPath, "serve"], {
    // The server outlives this process, and Windows cannot delete a process's working directory.
    cwd: dirname(programPath),
    env,
    stdio: ["ignore", "ignore", "ignore"],
    detached: true,
    windowsHide: true,
  });
  server.unref();
  const deadline = performance.now() + START_TIMEOUT_MS;
  while (!(await isServerResponding(env))) {
    if (server.exitCode !== null || performance.now() > deadline) {
      throw new Error(`Ollama did not start at ${url}; run ollama serve to see why`);
    }
    await Bun.sleep(START_POLL_MS);
  }
}

/** A failure during the download still has the status 200, so only the last line shows the outcome. */
async function pullModel(env: Env, model: string, progress?: ProgressCallback): Promise<void> {
  const response = await requestOllama(env, "/api/pull", { model });
  let partialLine = "";
  for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const { values, read } = Bun.JSONL.parseChunk(partialLine + text);
    partialLine = (partialLine + text).slice(read);
    for (const line of values as { status?: string; error?: string; completed?: number; total?: number }[]) {
      if (line.error) throw new Error(line.error);
      if (line.status === "success") return;
      if (line.total) progress?.(`pulling ${model}`, line.completed ?? 0, line.total);
    }
  }
  throw new Error("the response ended before the download was complete");
}

export async function prepareOllamaModel(
  env: Env,
  currentModelName?: string,
  progress?: ProgressCallback,
): Promise<OllamaEmbeddingModel> {
  const requestedName = env.HARK_EMBED_MODEL?.trim() || currentModelName || DEFAULT_MODEL;
  if (!(await isServerResponding(env))) await startServer(env);
  const equivalentNames = [requestedName, `${requestedName}:latest`].map((name) => name.toLowerCase());
  const findInstalledModel = async (): Promise<{ name: string; digest: string } | undefined> =>
    (await listLocalModels(env)).find(({ name }) => equivalentNames.includes(name.toLowerCase()));
  try {
    if (!(await findInstalledModel())) await pullModel(env, requestedName, progress);
    const model = await findInstalledModel();
    if (!model) throw new Error("it would run on Ollama's cloud");
    const [probeVector] = (await requestEmbeddings(env, model.name, [PROBE_TEXT])) as [Float32Array];
    return { kind: "ollama", name: model.name, digest: model.digest, dimensions: probeVector.length };
  } catch (error) {
    throw new Error(
      `Ollama cannot embed with ${requestedName}: ${getErrorMessage(error)}; try ollama pull ${requestedName}, or name another model in HARK_EMBED_MODEL`,
    );
  }
}
