/** Reads `logs.json`, a project's input history in Gemini CLI and its forks. */
import { dirname } from "node:path";
import { asObjects, asText, asTime, readJson } from "../../../lib/json.ts";
import { addLoggedPrompt, type TranscriptCheckFactory } from "../../readers/prompt-log.ts";
import type { SourceReader } from "../../types.ts";
import { findProject } from "./projects.ts";

export function createLogsJsonReader(createTranscriptCheck: TranscriptCheckFactory): SourceReader {
  return async ({ source }, sink) => {
    const hasTranscript = createTranscriptCheck(source.path);
    const project = source.metadata ?? findProject(dirname(source.path));
    for (const entry of asObjects(readJson(source.path))) {
      const sessionId = asText(entry.sessionId);
      const text = asText(entry.message);
      if (entry.type !== "user" || !sessionId || !text) continue;
      const prompt = { sessionId, text, time: asTime(entry.timestamp), project };
      if (!hasTranscript(prompt)) addLoggedPrompt(sink, prompt);
    }
  };
}
