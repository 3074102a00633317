/** The reader of each kind of source. */

import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { JsonObject } from "../../../lib/json.ts";
import { createJsonFileReader } from "../../readers/json-file.ts";
import { createJsonlReader } from "../../readers/jsonl.ts";
import { type LoggedPrompt, listTranscriptPaths } from "../../readers/prompt-log.ts";
import type { Sink, Source, SourceReader } from "../../types.ts";
import { CHAT_FILES, parseChatPath, SHORT_ID_IN_NAME } from "./paths.ts";
import { findProject } from "./projects.ts";
import { createLogsJsonReader } from "./prompt-log.ts";
import { createChatParser } from "./records.ts";

const SHORT_ID_CHARS = 8;
const START_TIME_IN_NAME = /^session-(\d{4}-\d\d-\d\dT\d\d)-(\d\d)/;

function createSourceParser(source: Source, sink: Sink): (record: JsonObject) => void {
  const { projectDirectory, parent } = parseChatPath(source.path);
  return createChatParser(sink, { project: source.metadata ?? findProject(projectDirectory), parent });
}

export const readJsonChat = createJsonFileReader((chat, sink, source) => createSourceParser(source, sink)(chat));

/** Later lines edit and repeat earlier ones, so a file is always read from its start. */
export const readJsonlChat: SourceReader = async (request, target) => {
  let parseRecord: ((record: JsonObject) => void) | undefined;
  const readLines = createJsonlReader({
    createState: () => null,
    parseRecord(record, _state, sink, source) {
      parseRecord ??= createSourceParser(source, sink);
      parseRecord(record);
    },
  });
  await readLines({ ...request, cursor: undefined }, target);
};

/** A chat resumed within a run is logged under that run's ID, so a chat that spans the prompt's time also counts. */
function createTranscriptCheck(logPath: string): (prompt: LoggedPrompt) => boolean {
  const paths = listTranscriptPaths(join(dirname(logPath), "chats"), { ...CHAT_FILES, maxDepth: 0 });
  const shortIds = new Set(paths.map((path) => SHORT_ID_IN_NAME.exec(path)?.[1]));
  let timeSpans: { start: number; end: number }[] | undefined;
  return ({ sessionId, time = 0 }) => {
    if (shortIds.has(sessionId.slice(0, SHORT_ID_CHARS))) return true;
    timeSpans ??= paths.map((path) => {
      const [, dateAndHour, minute] = START_TIME_IN_NAME.exec(basename(path)) ?? [];
      return {
        start: Date.parse(`${dateAndHour}:${minute}Z`),
        end: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0,
      };
    });
    return timeSpans.some(({ start, end }) => start <= time && time <= end);
  };
}

export const readPromptLog = createLogsJsonReader(createTranscriptCheck);
