/** Reads a chat with its run state. */
import { basename, dirname } from "node:path";
import { asObject, asObjects, asText, readJson, readOptionalJson } from "../../../lib/json.ts";
import type { ReadRequest, Sink } from "../../types.ts";
import { getRunStatePath } from "./paths.ts";
import { parseChat } from "./records.ts";

export async function readSource({ source: { path } }: ReadRequest, sink: Sink): Promise<void> {
  const messages = readJson(path);
  if (!Array.isArray(messages)) throw new Error("not a Codebuff chat: the document is not an array");
  if (messages.length === 0) return;
  if (!asObjects(messages).some(({ variant }) => variant))
    throw new Error('not a Codebuff chat: no message has a "variant"');
  const { projectRoot, gitChanges } = asObject(
    asObject(readOptionalJson(getRunStatePath(path)).sessionState).fileContext,
  );
  const session = {
    id: basename(dirname(path)),
    project: asText(projectRoot),
    branch: asText(asObject(gitChanges).branch),
  };
  parseChat(session, asObjects(messages), sink);
}
