/** Reads a chat file in either format. */

import { basename, extname } from "node:path";
import { asObject, asObjects, asText, asTime, readJson, readOptionalJson } from "../../../lib/json.ts";
import { parseFileUri } from "../../readers/file-uri.ts";
import type { ReadRequest, Sink } from "../../types.ts";
import { replayMutationLog } from "./mutation-log.ts";
import { getWorkspaceFile } from "./paths.ts";
import { parseRequest } from "./requests.ts";

/** A multi-root workspace is attributed to the directory of its `.code-workspace` file. */
function readProject(chatPath: string): string | undefined {
  const { folder, workspace } = readOptionalJson(getWorkspaceFile(chatPath));
  return parseFileUri(folder) ?? parseFileUri(workspace)?.replace(/[/\\][^/\\]*$/, "");
}

export async function readSource({ source: { path } }: ReadRequest, sink: Sink): Promise<void> {
  const chat = path.endsWith(".jsonl") ? await replayMutationLog(path, sink) : asObject(readJson(path));
  if (!Array.isArray(chat.requests)) throw new Error('not a VS Code chat: "requests" is not an array');
  if (chat.requests.length === 0) return;
  sink.selectSession({
    id: asText(chat.sessionId) ?? basename(path, extname(path)),
    project: readProject(path) ?? parseFileUri(chat.workingDirectory),
    title: asText(chat.customTitle),
    started: asTime(chat.creationDate),
    updated: asTime(chat.lastMessageDate),
  });
  const promptState = {};
  for (const request of asObjects(chat.requests)) parseRequest(request, promptState, sink);
}
