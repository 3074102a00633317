/** The reader of each kind of source. */

import { basename, dirname, join } from "node:path";
import { asObjects } from "../../../lib/json.ts";
import { createJsonFileReader } from "../../readers/json-file.ts";
import { createJsonlReader } from "../../readers/jsonl.ts";
import { listTranscriptPaths } from "../../readers/prompt-log.ts";
import { createLogsJsonReader } from "../gemini/prompt-log.ts";
import { createChatParser } from "../gemini/records.ts";
import { LEGACY_CHAT_FILES, PROJECT_FILES } from "./paths.ts";
import { qwenRecords } from "./records.ts";

export const readTranscript = createJsonlReader(qwenRecords);

export const readLegacyChat = createJsonFileReader((chat, sink, source) => {
  // Some releases stored replies under their own name.
  const messages = asObjects(chat.messages).map((message) =>
    message.type === "qwen" ? { ...message, type: "gemini" } : message,
  );
  createChatParser(sink, { project: source.metadata })({ ...chat, messages });
});

export const readPromptLog = createLogsJsonReader((logPath) => {
  const directory = dirname(logPath);
  const transcriptPaths = listTranscriptPaths(join(directory, "..", "..", "projects"), PROJECT_FILES);
  const sessionIds = new Set(transcriptPaths.map((path) => basename(path, ".jsonl")));
  const legacyPaths = listTranscriptPaths(join(directory, "chats"), LEGACY_CHAT_FILES);
  return ({ sessionId }) =>
    sessionIds.has(sessionId) || legacyPaths.some((path) => path.endsWith(`-${sessionId.slice(0, 8)}.json`));
});
