/** Reads a session document, with its creation time from the session list. */

import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { asObjects, asText, asTime, type JsonObject } from "../../../lib/json.ts";
import { parseFileUri } from "../../readers/file-uri.ts";
import { createJsonFileReader } from "../../readers/json-file.ts";
import { getSessionListEntry } from "../../readers/session-list.ts";
import type { Sink, Source } from "../../types.ts";
import { SESSION_LIST_FILE } from "./paths.ts";
import { parseHistory } from "./records.ts";

const PLACEHOLDER_TITLES: unknown[] = ["Untitled Session", "New Session"];

function parseSession({ history, title, workspaceDirectory }: JsonObject, sink: Sink, { path }: Source): void {
  if (!Array.isArray(history)) throw new Error('not a Continue session: "history" is not an array');
  const id = basename(path, ".json");
  const { dateCreated } = getSessionListEntry(join(dirname(path), SESSION_LIST_FILE), "sessionId", id);
  sink.selectSession({
    id,
    project: parseFileUri(workspaceDirectory),
    title: PLACEHOLDER_TITLES.includes(title) ? undefined : asText(title),
    started: asTime(Number(dateCreated)),
    updated: asTime(statSync(path).mtimeMs),
  });
  parseHistory(asObjects(history), sink);
}

export const readSession = createJsonFileReader(parseSession);
