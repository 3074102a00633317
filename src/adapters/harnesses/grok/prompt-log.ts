/** Reads `prompt_history.jsonl`, which lists the prompts of every session of one project. */
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { asText, asTime, type JsonObject } from "../../../lib/json.ts";
import { createPromptLogReader, type LoggedPrompt } from "../../readers/prompt-log.ts";
import type { Source } from "../../types.ts";
import { CHAT_HISTORY_FILE, UPDATES_FILE } from "./paths.ts";
import { readProjectPath } from "./session.ts";

function parseLoggedPrompt(record: JsonObject, { path }: Source): LoggedPrompt | undefined {
  const sessionId = asText(record.session_id);
  const prompt = asText(record.prompt);
  if (!sessionId || !prompt) return undefined;
  const text = record.is_bash ? `!${prompt.replace(/^!/, "")}` : prompt;
  return { sessionId, text, time: asTime(record.timestamp), project: readProjectPath(dirname(path)) };
}

function hasTranscript(logPath: string, sessionId: string): boolean {
  return [UPDATES_FILE, CHAT_HISTORY_FILE].some((name) => existsSync(join(dirname(logPath), sessionId, name)));
}

export const readPromptLog = createPromptLogReader(
  parseLoggedPrompt,
  (logPath) => (prompt) => hasTranscript(logPath, prompt.sessionId),
);
