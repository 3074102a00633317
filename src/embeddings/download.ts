/** Downloads one pinned file from the Hugging Face hub, resuming an interrupted download. */
import { appendFileSync, existsSync, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type { Home } from "../core/environment.ts";
import { logDebug } from "../lib/log.ts";

export interface HubFile {
  /** As `owner/name`. */
  repository: string;
  revision: string;
  path: string;
  byteCount: number;
  sha256: string;
}

type ByteProgressCallback = (downloadedBytes: number) => void;

const DEFAULT_ENDPOINT = "https://huggingface.co";
const DEFAULT_IDLE_TIMEOUT_SECONDS = 60;
const PARTIAL_CONTENT = 206;

const getFileSize = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

export async function computeFileSha256(path: string): Promise<string> {
  const hasher = new Bun.CryptoHasher("sha256");
  for await (const chunk of Bun.file(path).stream()) hasher.update(chunk);
  return hasher.digest("hex");
}

/** Appends the rest of `file` to `partialPath`, with one request. */
async function fetchRemainder(
  env: Home["env"],
  file: HubFile,
  partialPath: string,
  progress?: ByteProgressCallback,
): Promise<void> {
  const endpoint = (env.HF_ENDPOINT || DEFAULT_ENDPOINT).replace(/\/+$/, "");
  const url = `${endpoint}/${file.repository}/resolve/${file.revision}/${file.path}`;
  const timeoutSeconds = Number(env.HF_HUB_DOWNLOAD_TIMEOUT) || DEFAULT_IDLE_TIMEOUT_SECONDS;
  const controller = new AbortController();
  const timeoutError = new Error(`no data was received for ${timeoutSeconds} s`);
  const idleTimer = setTimeout(() => controller.abort(timeoutError), 1000 * timeoutSeconds);
  try {
    let offset = getFileSize(partialPath);
    // Byte ranges refer to the encoded body, so it must not be compressed.
    const headers = { "Accept-Encoding": "identity", ...(offset > 0 && { Range: `bytes=${offset}-` }) };
    const response = await fetch(url, { headers, signal: controller.signal });
    if (!response.ok) throw new Error(`the hub returned HTTP ${response.status}`);
    if (response.status !== PARTIAL_CONTENT) {
      rmSync(partialPath, { force: true });
      offset = 0;
    }
    mkdirSync(dirname(partialPath), { recursive: true, mode: 0o700 });
    for await (const chunk of response.body ?? []) {
      idleTimer.refresh();
      appendFileSync(partialPath, chunk, { mode: 0o600 });
      offset += chunk.length;
      if (offset > file.byteCount) break;
      progress?.(offset);
    }
  } finally {
    clearTimeout(idleTimer);
  }
}

/** Retries a dropped connection for as long as each request extends the partial file. */
async function fetchWithRetries(
  env: Home["env"],
  file: HubFile,
  partialPath: string,
  progress?: ByteProgressCallback,
): Promise<void> {
  for (let offset = getFileSize(partialPath); offset < file.byteCount; offset = getFileSize(partialPath)) {
    try {
      return await fetchRemainder(env, file, partialPath, progress);
    } catch (error) {
      if (getFileSize(partialPath) <= offset) throw error;
      logDebug(`resuming the download of ${file.path}`, error);
    }
  }
}

/** Makes `destinationPath` a verified copy of `file`. Makes no request if it already is one. */
export async function downloadHubFile(
  env: Home["env"],
  file: HubFile,
  destinationPath: string,
  progress?: ByteProgressCallback,
): Promise<void> {
  const isVerified = async (path: string): Promise<boolean> =>
    existsSync(path) && (await computeFileSha256(path)) === file.sha256;
  if (await isVerified(destinationPath)) return;
  if (/^(?:1|true|yes|on)$/i.test(env.HF_HUB_OFFLINE ?? "")) throw new Error("HF_HUB_OFFLINE is set");
  const partialPath = `${destinationPath}.partial`;
  const isResumed = existsSync(partialPath);
  await fetchWithRetries(env, file, partialPath, progress);
  if (await isVerified(partialPath)) return renameSync(partialPath, destinationPath);
  rmSync(partialPath, { force: true });
  // The bytes of the earlier attempt may be the corrupt ones.
  if (isResumed) return downloadHubFile(env, file, destinationPath, progress);
  throw new Error(`${file.path} does not have the expected SHA-256 ${file.sha256}`);
}
