/** The JSON storage of opencode up to 1.1 and of early Kilo: one file per session, message and part. */
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import {
  asObject,
  asObjects,
  asText,
  asTime,
  isObject,
  type JsonObject,
  readOptionalText,
  tryParseJson,
} from "../../../lib/json.ts";
import { createPromptState } from "../../formats/prompts.ts";
import { createJsonFileReader } from "../../readers/json-file.ts";
import { reportBadRecords } from "../../readers/sqlite.ts";
import type { Sink, Source } from "../../types.ts";
import { isJsonFile } from "./paths.ts";
import { parseMessage, parseTitle } from "./records.ts";

function listJsonFiles(directory: string): string[] {
  const names = existsSync(directory) ? readdirSync(directory).filter(isJsonFile) : [];
  return names.sort().map((name) => join(directory, name));
}

function listMessageFiles({ path }: Source): { messagePath: string; partPaths: string[] }[] {
  const sessionId = basename(path, ".json");
  const isPerProject = basename(dirname(path)) === "info";
  const root = isPerProject ? join(path, "..", "..") : join(path, "..", "..", "..");
  const sessionPartsDirectory = join(root, "part", sessionId);
  const partsDirectory = isPerProject && existsSync(sessionPartsDirectory) ? sessionPartsDirectory : join(root, "part");
  return listJsonFiles(join(root, "message", sessionId)).map((messagePath) => ({
    messagePath,
    partPaths: listJsonFiles(join(partsDirectory, basename(messagePath, ".json"))),
  }));
}

export function listSessionSidecars(source: Source): string[] {
  return listMessageFiles(source).flatMap(({ messagePath, partPaths }) => [messagePath, ...partPaths]);
}

function parseSession(document: JsonObject, sink: Sink, source: Source): void {
  let badRecordCount = 0;
  const readRecord = (path: string): JsonObject | undefined => {
    const record = tryParseJson(readOptionalText(path));
    if (isObject(record)) return record;
    badRecordCount++;
    return undefined;
  };
  const messages = listMessageFiles(source).flatMap(({ messagePath, partPaths }) => {
    const data = readRecord(messagePath);
    if (!data) return [];
    const time = asTime(asObject(data.time ?? asObject(data.metadata).time).created);
    return [{ id: basename(messagePath, ".json"), time, data, partPaths }];
  });
  // The timestamp inside an ID wraps about every two years, so the file name order is not enough.
  messages.sort((first, second) => (first.time ?? 0) - (second.time ?? 0));
  const session = {
    id: asText(document.id) ?? basename(source.path, ".json"),
    parent: asText(document.parentID),
    project: asText(document.directory) ?? messages.map(({ data }) => asText(asObject(data.path).cwd)).find(Boolean),
    title: parseTitle(document.title),
    started: asTime(asObject(document.time).created),
    updated: asTime(asObject(document.time).updated),
  };
  sink.selectSession(session);
  const promptState = createPromptState(session);
  for (const { partPaths, ...message } of messages) {
    const parts = [...asObjects(partPaths.map(readRecord)), ...asObjects(message.data.parts)];
    parseMessage({ ...message, parts }, promptState, sink);
  }
  reportBadRecords(sink, badRecordCount);
}

export const readSessionFiles = createJsonFileReader(parseSession);
