/** Lays transcripts out in each tool's HOME, and adds to them as a harness would. */
import { appendFileSync, copyFileSync, existsSync, linkSync, mkdirSync, statSync, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { toJsonLines } from "./history/session.ts";

export const CLAUDE_DIRECTORY = ".claude/projects";
const TRANSCRIPT_DIRECTORIES = [CLAUDE_DIRECTORY, ".codex/sessions"];
const TAIL_BYTES = 1 << 20;

export interface TranscriptFile {
  /** Relative to HOME. */
  path: string;
  bytes: number;
  modified: number;
}

export const listTranscriptDirectories = (home: string): string[] =>
  TRANSCRIPT_DIRECTORIES.map((directory) => join(home, directory)).filter(existsSync);

export function globFiles(root: string, pattern: string): string[] {
  return existsSync(root) ? [...new Bun.Glob(pattern).scanSync({ cwd: root, dot: true })].sort() : [];
}

export function sumFileSizes(root: string, pattern: string): number {
  return globFiles(root, pattern).reduce((sum, path) => sum + statSync(join(root, path)).size, 0);
}

/** Oldest first. */
export function listTranscripts(home: string): TranscriptFile[] {
  return TRANSCRIPT_DIRECTORIES.flatMap((directory) =>
    globFiles(join(home, directory), "**").map((path) => join(directory, path)),
  )
    .map((path) => {
      const { size, mtimeMs } = statSync(join(home, path));
      return { path, bytes: size, modified: mtimeMs };
    })
    .sort((a, b) => a.modified - b.modified);
}

/** Not a subagent's transcript, nor a side file. */
export const isSessionFile = ({ path }: TranscriptFile): boolean =>
  /[0-9a-f-]{36}\.jsonl$/.test(path) && !path.includes("subagents");

function copyWithTimes(source: string, destination: string): void {
  copyFileSync(source, destination);
  const { atime, mtime } = statSync(source);
  utimesSync(destination, atime, mtime);
}

function transferFile(
  source: string,
  destination: string,
  transfer: (source: string, destination: string) => void,
): void {
  mkdirSync(dirname(destination), { recursive: true });
  transfer(source, destination);
}

export function copyTranscripts(source: string, destination: string): void {
  const files = listTranscripts(source);
  if (files.length === 0) throw new Error(`${source} holds nothing in ${TRANSCRIPT_DIRECTORIES.join(" or ")}`);
  for (const { path } of files) transferFile(join(source, path), join(destination, path), copyWithTimes);
}

/**
 * Gives every HOME hard links to the same files, so that all tools share the page cache and see each append. Files that
 * will grow are copied first, which keeps `source` as it is. A new link changes a file's ctime: link before indexing.
 */
export function linkTranscripts(sourceHome: string, homes: string[], appendableFiles: TranscriptFile[]): void {
  const [first = "", ...others] = homes;
  const copied = new Set(appendableFiles.map(({ path }) => path));
  for (const { path } of listTranscripts(sourceHome)) {
    transferFile(join(sourceHome, path), join(first, path), copied.has(path) ? copyWithTimes : linkSync);
    for (const home of others) transferFile(join(first, path), join(home, path), linkSync);
  }
}

export async function appendPrompt(file: string, text: string): Promise<void> {
  const tail = await Bun.file(file).slice(-TAIL_BYTES).text();
  const findLastValue = (field: string): string | null =>
    [...tail.matchAll(new RegExp(`"${field}": ?"([^"]*)"`, "g"))].at(-1)?.[1] ?? null;
  const timestamp = new Date().toISOString();
  const records = file.includes(CLAUDE_DIRECTORY)
    ? [
        {
          parentUuid: findLastValue("uuid"),
          isSidechain: false,
          type: "user",
          message: { role: "user", content: text },
          uuid: crypto.randomUUID(),
          timestamp,
          cwd: findLastValue("cwd"),
          sessionId: basename(file, ".jsonl"),
        },
      ]
    : [
        {
          timestamp,
          type: "response_item",
          payload: { type: "message", role: "user", content: [{ type: "input_text", text }] },
        },
        { timestamp, type: "event_msg", payload: { type: "user_message", message: text } },
      ];
  appendFileSync(file, (tail.endsWith("\n") ? "" : "\n") + toJsonLines(records));
}

/** A word that no history holds. */
export const createUniqueWord = (): string => `zx${crypto.randomUUID().replaceAll("-", "").slice(0, 12)}`;
