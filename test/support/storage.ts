/** Inspects the files under hark's data directory. */
import { Database } from "bun:sqlite";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { writeTestFile } from "./fixture.ts";
import { listSessions, type RunOptions, readTurns, runHarkJson } from "./hark.ts";

/** Unsets the HARK_ARCHIVE=off that tests otherwise run with. */
export const DEFAULT_ARCHIVE_OPTIONS: RunOptions = { env: { HARK_ARCHIVE: undefined } };

export const runMaintenance = (home: string, options = DEFAULT_ARCHIVE_OPTIONS) =>
  runHarkJson(home, ["--maintain"], options);
export const getIndexPath = (home: string) => join(home, ".hark/index.sqlite");

export const listFiles = (directory: string) =>
  readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .sort();

export const getDirectoryBytes = (directory: string) =>
  listFiles(directory).reduce((sum, file) => sum + statSync(file).size, 0);

export const hashFiles = (directory: string) =>
  Object.fromEntries(listFiles(directory).map((file) => [file, Bun.hash(readFileSync(file))]));

/** The gzip files that hold a file's generations, oldest first. */
export const listArchiveFiles = (home: string, path: string) =>
  listFiles(join(home, ".hark/archive")).filter(
    (file) => basename(file).startsWith(`${basename(path)}-`) && file.endsWith(".gz"),
  );

export const getManifestPath = (home: string, path: string) =>
  listArchiveFiles(home, path)[0].replace(/\.\d+\.gz$/, ".json");

export function decompressWithGzip(file: string) {
  const { stdout, stderr, success } = Bun.spawnSync([Bun.which("gzip") ?? "gzip", "-dc", file], { env: {} });
  if (!success) throw new Error(stderr.toString());
  return stdout;
}

/** Returns the files of hark's that contain `word`, as plain text, in a gzip file or in a compressed block. */
export function listFilesContaining(home: string, word: string) {
  const readContent = (path: string) => (path.endsWith(".gz") ? decompressWithGzip(path) : readFileSync(path));
  const paths = listFiles(join(home, ".hark")).filter((path) => readContent(path).includes(word));
  using db = new Database(getIndexPath(home), { readonly: true });
  const blocks = db
    .query("SELECT data FROM conversation_blocks UNION ALL SELECT data FROM tool_output_blocks")
    .values();
  return blocks.some(([data]) => Bun.zstdDecompressSync(data).includes(word)) ? [...paths, getIndexPath(home)] : paths;
}

/** Returns every session's turns, by ref. */
export async function readAllTurns(home: string, options?: RunOptions) {
  const refs = (await listSessions(home, ["-n", "1000"], options)).map(({ ref }) => ref);
  return Object.fromEntries(await Promise.all(refs.map(async (ref) => [ref, await readTurns(home, ref, options)])));
}

export const GEMINI_ID = "5eed0001-0000-4000-8000-000000000001";

/** Writes a Gemini chat in the legacy JSON format, which the harness rewrites whole on each turn. */
export function writeGeminiSession(home: string, prompts: string[], lastUpdated = "2026-01-05T12:00:00.000Z") {
  const messages = prompts.map((content) => ({ id: content.slice(0, 40), type: "user", content }));
  const chat = { sessionId: GEMINI_ID, lastUpdated, messages };
  return writeTestFile(
    home,
    ".gemini/tmp/app/chats/session-2026-01-05T12-00-5eed0001.json",
    JSON.stringify(chat, null, 2),
  );
}

/** Returns random base64, which compression shrinks by at most 25%. */
export const createRandomText = (bytes: number) =>
  Buffer.from(crypto.getRandomValues(new Uint8Array((bytes * 3) / 4))).toString("base64");
