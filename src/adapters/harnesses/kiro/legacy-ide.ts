/** The two layouts of the older Kiro IDE: `workspace-sessions/<directory>/<id>.json`, and `<hash>/<id>.chat`. */
import { statSync } from "node:fs";
import { basename, extname, resolve } from "node:path";
import {
  asObject,
  asObjects,
  asText,
  asTime,
  getContentText,
  type JsonObject,
  readOptionalJson,
} from "../../../lib/json.ts";
import { diffFileVersions } from "../../formats/file-versions.ts";
import { getTagContent, startsWithAny } from "../../formats/tags.ts";
import { addCompletedCall, addFileTurns } from "../../formats/tool-calls.ts";
import { createJsonFileReader } from "../../readers/json-file.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { Sink } from "../../types.ts";
import { hashProject } from "./paths.ts";

const EXECUTIONS_DIRECTORY = "414d1636299d2b9e4ce7e17fb11f63e9";
const INJECTED_PROMPT_PREFIXES = [
  "<identity>",
  "# System Prompt",
  "# Identity",
  "## Included Rules",
  "You are operating in a workspace",
];
const INJECTED_REPLY = "I will follow these instructions.";

/** Log names are hashes, so finding one execution parses them all. Without this cache, that would take quadratic time. */
const logIndexesByDirectory = new Map<string, { modified: number; pathsById: Map<unknown, string> }>();

/** Maps each execution ID of the workspace of `session` to its log. */
function indexExecutionLogs(sessionPath: string, session: JsonObject): Map<unknown, string> {
  const projectHash = hashProject(asText(session.workspaceDirectory) ?? "");
  const directory = resolve(sessionPath, "..", "..", "..", projectHash, EXECUTIONS_DIRECTORY);
  const modified = statSync(directory, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  let logIndex = logIndexesByDirectory.get(directory);
  if (logIndex?.modified !== modified) {
    const paths = walkFiles({ reportSkipped() {} }, directory, { maxDepth: 0, includeFile: () => true });
    logIndex = {
      modified,
      pathsById: new Map(paths.map((path) => [readOptionalJson(path).executionId ?? path, path])),
    };
    logIndexesByDirectory.set(directory, logIndex);
  }
  return logIndex.pathsById;
}

export function listExecutionLogs(sessionPath: string): string[] {
  const session = readOptionalJson(sessionPath);
  const pathsById = indexExecutionLogs(sessionPath, session);
  return asObjects(session.history).flatMap(({ executionId }) => pathsById.get(executionId) ?? []);
}

function addAction(sink: Sink, { actionType, input, output }: JsonObject): void {
  const { file, originalContent, modifiedContent } = asObject(input);
  const path = asText(file);
  if (actionType === "say") sink.addTurn({ role: "assistant", text: asText(asObject(output).message) ?? "" });
  else if (path && actionType === "readCode") addFileTurns(sink, { tool: actionType, paths: [path] });
  else if (path && (actionType === "replace" || actionType === "create")) {
    const edits = diffFileVersions(path, asText(originalContent) ?? "", asText(modifiedContent) ?? "");
    const call = { tool: actionType, paths: [path], modifiesFiles: true, edits };
    addCompletedCall(sink, call, edits[0]?.newText || path);
  }
}

function addMessage(sink: Sink, { role, content }: JsonObject): void {
  const text = getContentText(content);
  if (role === "user" || role === "human") {
    if (!startsWithAny(text, INJECTED_PROMPT_PREFIXES))
      sink.addTurn({ role: "user", text: (getTagContent(text, "kiro-ide-message") ?? text).trim() });
  } else if (role === "tool") sink.addTurn({ role, text });
  else if (text !== INJECTED_REPLY) sink.addTurn({ role: "assistant", text });
}

export const readLegacyChat = createJsonFileReader((session, sink, { path, metadata }) => {
  if (!Array.isArray(session.history ?? session.chat)) return;
  const { startTime, endTime } = asObject(session.metadata);
  sink.selectSession({
    id: asText(session.sessionId) ?? basename(path, extname(path)),
    project: asText(session.workspaceDirectory) ?? metadata,
    title: asText(session.title),
    started: asTime(startTime),
    updated: asTime(endTime ?? startTime ?? statSync(path).mtimeMs),
  });
  for (const message of asObjects(session.chat)) addMessage(sink, message);
  for (const { message, executionId } of asObjects(session.history)) {
    // The history holds only a placeholder for a reply that has an execution log.
    const isReply = asObject(message).role === "assistant";
    const logPath = isReply ? indexExecutionLogs(path, session).get(executionId) : undefined;
    const actions = logPath ? asObjects(readOptionalJson(logPath).actions) : [];
    for (const action of actions) addAction(sink, action);
    if (actions.length === 0) addMessage(sink, asObject(message));
  }
});
