/** Reads a chat file of the releases before the event log. */

import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { asObject, asObjects, asText, asTime, readJson } from "../../../lib/json.ts";
import { addChatMessage, type MessageContext } from "../../formats/messages.ts";
import { startsWithAny, stripTags } from "../../formats/tags.ts";
import type { Sink } from "../../types.ts";
import { TOOLS } from "./events.ts";
import { EVENTS_FILE } from "./paths.ts";

function extractLegacyUserText(text: string): string {
  const undatedText = stripTags(text, "current_datetime");
  return startsWithAny(undatedText, ["<reminder>"]) ? "" : stripTags(undatedText, "reminder");
}

export function readLegacyChat(path: string, sink: Sink): void {
  const { sessionId, startTime, chatMessages } = asObject(readJson(path));
  if (!Array.isArray(chatMessages)) throw new Error('not a Copilot session: "chatMessages" is not an array');
  const id = asText(sessionId) ?? basename(path, ".json");
  // An event log of the same session repeats these turns with IDs, which they lack here.
  const logStem = join(dirname(path), "..", "session-state", id);
  if (existsSync(join(logStem, EVENTS_FILE)) || existsSync(`${logStem}.jsonl`)) return;
  sink.selectSession({ id, started: asTime(startTime), updated: asTime(statSync(path).mtimeMs) });
  const context: MessageContext = { sink, pendingCalls: [], tools: TOOLS };
  for (const message of asObjects(chatMessages)) addChatMessage(context, message, extractLegacyUserText);
}
