/** Streams the conversations of a chat export: a zip file, the directory that it extracts to, or one JSON file. */
import { fstatSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { JSONParser } from "@streamparser/json";
import type { ProgressCallback } from "../../core/progress.ts";
import { getErrorMessage } from "../../lib/errors.ts";
import { readChunks, withFileDescriptor } from "../../lib/fs.ts";
import { isZipFile, iterateZipEntries, readZipEntry } from "../../lib/zip.ts";

/** A large export is split into numbered parts. */
const CONVERSATIONS_FILE = /(?:^|[/\\])conversations(?:-\d+)?\.json$/;
/** The second pattern is for an export that was extracted into a subdirectory. */
const CONVERSATIONS_GLOBS = ["conversations*.json", "*/conversations*.json"];
const CHUNK_BYTES = 256 * 1024;
/** A conversation takes about ten times its size in memory while it is parsed, indexed and archived. */
const MAX_CONVERSATION_MEBIBYTES = 32;

interface JsonPart {
  name: string;
  byteCount: number;
  readContent(onChunk: (chunk: Uint8Array) => void): void;
}

function createFilePart(path: string): JsonPart {
  return {
    name: basename(path),
    byteCount: statSync(path).size,
    readContent: (onChunk) =>
      withFileDescriptor(path, "r", (fd) => {
        for (const chunk of readChunks(fd, 0, fstatSync(fd).size, CHUNK_BYTES)) onChunk(chunk);
      }),
  };
}

function listZipParts(path: string): JsonPart[] {
  const entries = withFileDescriptor(path, "r", (fd) =>
    iterateZipEntries(fd)
      .filter(({ name }) => CONVERSATIONS_FILE.test(name))
      .toArray(),
  );
  return entries.map((entry) => ({
    name: entry.name,
    byteCount: entry.uncompressedBytes,
    readContent: (onChunk) =>
      withFileDescriptor(path, "r", (fd) => {
        for (const chunk of readZipEntry(fd, entry)) onChunk(chunk);
      }),
  }));
}

function listDirectoryParts(directory: string): JsonPart[] {
  const names = CONVERSATIONS_GLOBS.flatMap((glob) => [
    ...new Bun.Glob(glob).scanSync({ cwd: directory, followSymlinks: true }),
  ]);
  return names
    .filter((name) => CONVERSATIONS_FILE.test(name))
    .map((name) => ({ ...createFilePart(join(directory, name)), name }));
}

function listJsonParts(path: string): JsonPart[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Error("no such file or directory");
  if (!stats.isFile() && !stats.isDirectory()) throw new Error("not a regular file or a directory");
  if (stats.isFile() && !withFileDescriptor(path, "r", isZipFile)) return [createFilePart(path)];
  const parts = stats.isFile() ? listZipParts(path) : listDirectoryParts(path);
  if (parts.length === 0) throw new Error("it contains no conversations.json; pass the zip file that does");
  // A deeper file of that name is an attachment.
  const getDepth = ({ name }: JsonPart): number => name.split(/[/\\]/).length;
  const minDepth = Math.min(...parts.map(getDepth));
  return parts.filter((part) => getDepth(part) === minDepth).sort((a, b) => a.name.localeCompare(b.name));
}

/** The parser retains every value that matches a path, so the root's type must select exactly one. */
function createConversationParser(firstChunk: Uint8Array): JSONParser {
  const isObjectRoot = new TextDecoder().decode(firstChunk).trimStart().startsWith("{");
  const paths = [isObjectRoot ? "$.conversations.*" : "$.*"];
  return new JSONParser({ paths, keepStack: false, stringBufferSize: 64 * 1024 });
}

function parseJsonPart(
  part: JsonPart,
  onConversation: (value: unknown) => void,
  onBytes: (count: number) => void,
): void {
  let parser: JSONParser | undefined;
  const values: unknown[] = [];
  let pendingBytes = 0;
  part.readContent((chunk) => {
    if (chunk.length === 0) return;
    parser ??= createConversationParser(chunk);
    parser.onValue = ({ value }) => void values.push(value);
    try {
      parser.write(chunk);
    } catch (cause) {
      throw new Error(`${part.name} is not valid UTF-8 JSON (${getErrorMessage(cause)})`, { cause });
    }
    pendingBytes = values.length > 0 ? 0 : pendingBytes + chunk.length;
    if (pendingBytes > MAX_CONVERSATION_MEBIBYTES * 1024 * 1024) {
      throw new Error(`${part.name} has a conversation larger than the limit of ${MAX_CONVERSATION_MEBIBYTES} MB`);
    }
    for (const value of values.splice(0)) onConversation(value);
    onBytes(chunk.length);
  });
  if (!parser) throw new Error(`${part.name} is empty`);
  if (!parser.isEnded) throw new Error(`${part.name} is truncated: the JSON ends after ${part.byteCount} bytes`);
}

/** Passes each element of the export's conversation arrays to `onConversation`. May throw after the last one. */
export function readChatExport(
  path: string,
  onConversation: (value: unknown) => void,
  progress?: ProgressCallback,
): void {
  const parts = listJsonParts(path);
  const totalBytes = parts.reduce((sum, { byteCount }) => sum + byteCount, 0);
  let processedBytes = 0;
  for (const part of parts) {
    parseJsonPart(part, onConversation, (byteCount) => {
      processedBytes += byteCount;
      progress?.("reading the export", processedBytes, totalBytes);
    });
  }
}
