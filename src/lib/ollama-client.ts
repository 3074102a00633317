/** A small client for an Ollama server, shared by summaries and semantic search. */
import { asObject, asText } from "./json.ts";
import { logDebug } from "./log.ts";

type Env = Record<string, string | undefined>;

export interface OllamaModel {
  /** With its tag, as in `qwen3:8b`. */
  name: string;
  digest: string;
  size: number;
  /** Such as `completion` or `embedding`. Older servers leave it out. */
  capabilities?: string[];
  details?: { family?: string };
  remote_host?: string;
}

/** The server responded with an HTTP error status. */
export class OllamaError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

const DEFAULT_PORT = "11434";
const SCHEME_PORTS: Record<string, string> = { http: "80", https: "443" };
/** A server listens on these; a client reaches it on loopback. */
const BIND_ADDRESSES: Record<string, string> = { "": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]" };

function splitHostAndPort(authority: string): [string, string] {
  const parts = /^(\[.*\]|[^:]*)(?::([^:]*))?$/.exec(authority);
  // Several colons and no brackets: a bare IPv6 address.
  return parts === null ? [`[${authority}]`, ""] : [parts[1] ?? "", parts[2] ?? ""];
}

/** The server's address, without a final slash. OLLAMA_HOST is read as Ollama reads it: it need not be a URL. */
export function getOllamaUrl(env: Env): string {
  const setting = (env.OLLAMA_HOST ?? "").replace(/^[\s"']+|[\s"']+$/g, "");
  const [, scheme, authority = "", path = ""] = /^(?:(\w+):\/\/)?([^/]*)(.*)$/s.exec(setting) ?? [];
  const [host, port] = splitHostAndPort(authority);
  const isValidPort = /^\d+$/.test(port) && Number(port) <= 65535;
  const effectivePort = isValidPort ? port : (SCHEME_PORTS[scheme ?? ""] ?? DEFAULT_PORT);
  return `${scheme ?? "http"}://${BIND_ADDRESSES[host] ?? host}:${effectivePort}${path.replace(/\/+$/, "")}`;
}

/** Sends a GET, or a POST if there is a `body`. Throws OllamaError on an error status, and Error if the connection fails. */
export async function requestOllama(env: Env, path: string, body?: unknown, signal?: AbortSignal): Promise<Response> {
  const url = getOllamaUrl(env);
  const postOptions = body === undefined ? {} : { method: "POST", body: JSON.stringify(body) };
  // A redirect or HTTP_PROXY would carry the text to a host other than the one named.
  const response = await fetch(url + path, { ...postOptions, signal, redirect: "manual", proxy: false }).catch(
    (cause: unknown) => {
      throw signal?.aborted ? cause : new Error(`no Ollama server answers at ${url}`, { cause });
    },
  );
  if (response.ok) return response;
  const reply = await response.json().catch((error) => logDebug("the body of Ollama's error is not JSON", error));
  const reason = asText(asObject(reply).error) ?? response.statusText;
  throw new OllamaError(`Ollama answered ${response.status}: ${reason}`, response.status);
}

/** The installed models that run on the server itself. It forwards the others' input to Ollama's cloud. */
export async function listLocalModels(env: Env, signal?: AbortSignal): Promise<OllamaModel[]> {
  const response = await requestOllama(env, "/api/tags", undefined, signal);
  const { models } = (await response.json()) as { models?: OllamaModel[] | null };
  return (models ?? []).filter(({ name, remote_host }) => !remote_host && !/[:-]cloud$/i.test(name));
}
