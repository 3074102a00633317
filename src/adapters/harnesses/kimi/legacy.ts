/** The legacy Kimi CLI: the model's context as chat messages, in a file that is rotated at each compaction or revert. */
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type SessionInfo, TITLE_RANK } from "../../../core/session.ts";
import { asObjects, asText, asTime, getContentText, type JsonObject, readOptionalJson } from "../../../lib/json.ts";
import { addChatMessage, addText, type MessageContext, toContentBlocks } from "../../formats/messages.ts";
import { createForwardingSink } from "../../formats/sinks.ts";
import { startsWithAny } from "../../formats/tags.ts";
import { buildScopedId } from "../../formats/tool-calls.ts";
import type { ToolNames } from "../../formats/tool-names.ts";
import { createJsonlReader } from "../../readers/jsonl.ts";
import type { ReadRequest, Sink } from "../../types.ts";
import { CONTEXT_FILE, getStatePath, isSubagentFile, ROTATED_FILE } from "./paths.ts";
import { addToolResult, QUESTION_TOOL } from "./results.ts";

const TOOLS: ToolNames = {
  shell: ["Shell"],
  reads: ["ReadFile"],
  changes: ["WriteFile", "StrReplaceFile"],
  pathArguments: ["path"],
  questions: [QUESTION_TOOL],
};
const COMPACTION_NOTICE = "Previous context has been compacted.";
const ERROR_BLOCK = /^<system>ERROR: ([\s\S]*)<\/system>$/;

/** The state shared by all files of one session. */
interface LegacyParserState {
  context: MessageContext;
  isSubagent: boolean;
  messageHashes: Set<string>;
  /** A new file starts with the summary, if any, and copies of the retained messages. */
  inCopiedHistory: boolean;
}

/** Returns the rotated predecessors of the file at `path`, oldest first. */
export function listRotatedContextFiles(path: string): string[] {
  const directory = dirname(path);
  const stem = basename(path, ".jsonl");
  return (existsSync(directory) ? readdirSync(directory) : [])
    .filter((name) => ROTATED_FILE.exec(name)?.[1] === stem)
    .sort((first, second) => first.length - second.length || first.localeCompare(second))
    .map((name) => join(directory, name));
}

/** The name of `workspaceDirectory` is the MD5 hash of the project's path. */
function findProject(workspaceDirectory: string): string | undefined {
  return asObjects(readOptionalJson(join(workspaceDirectory, "..", "..", "kimi.json")).work_dirs)
    .flatMap(({ path }) => asText(path) ?? [])
    .find((path) => workspaceDirectory.endsWith(Bun.CryptoHasher.hash("md5", path, "hex")));
}

function readSessionInfo(path: string): SessionInfo {
  const directory = dirname(path);
  if (basename(path) !== CONTEXT_FILE) return { id: basename(path, ".jsonl"), project: findProject(directory) };
  if (isSubagentFile(path)) {
    const parentDirectory = dirname(dirname(directory));
    const parent = basename(parentDirectory);
    return { id: `${parent}-${basename(directory)}`, parent, project: findProject(dirname(parentDirectory)) };
  }
  return {
    id: basename(directory),
    project: findProject(dirname(directory)),
    // `custom_title` holds generated titles too, but a later one never overwrites the user's.
    title: asText(readOptionalJson(getStatePath(path)).custom_title),
    titleRank: TITLE_RANK.generated,
  };
}

const startsWithText = (block: JsonObject, ...prefixes: string[]): boolean =>
  startsWithAny(asText(block.text) ?? "", prefixes);

function parseMessage(message: JsonObject, state: LegacyParserState): void {
  const { context, messageHashes } = state;
  const blocks = toContentBlocks(message.content);
  const noticeIndex = blocks.findIndex((block) =>
    startsWithText(block, `<system>${COMPACTION_NOTICE}`, COMPACTION_NOTICE),
  );
  const content = blocks.slice(noticeIndex + 1).filter((block) => !startsWithText(block, "<system"));
  if (String(message.role).startsWith("_") || (content.length === 0 && message.role === "user")) return;

  const hash = Bun.hash(JSON.stringify(message)).toString(36);
  if (state.inCopiedHistory && messageHashes.has(hash)) return;
  messageHashes.add(hash);
  if (noticeIndex >= 0 && message.role !== "tool") {
    addText(context, "summary", getContentText(content));
    return;
  }
  state.inCopiedHistory = false;
  if (message.role === "tool") {
    const errorMessage = ERROR_BLOCK.exec(asText(blocks[0]?.text) ?? "")?.[1];
    addToolResult(context, message.tool_call_id, getContentText(content), errorMessage !== undefined, errorMessage);
    return;
  }
  // Call IDs such as `Shell:0` repeat and messages have no ID, so a call's ID is scoped by its message's hash.
  const calls = asObjects(message.tool_calls).map((call) => ({ ...call, id: buildScopedId(hash, String(call.id)) }));
  addChatMessage(context, { ...message, content, tool_calls: calls }, (text) => (state.isSubagent ? "" : text));
}

/** Reads every file of the session and returns no cursor, because the newest file can be rotated at any time. */
export async function readLegacySession(request: ReadRequest, target: Sink): Promise<void> {
  const { path } = request.source;
  const session = readSessionInfo(path);
  target.selectSession({ ...session, updated: asTime(statSync(path).mtimeMs) });
  const sink: Sink = {
    ...createForwardingSink(target, () => {}),
    saveCheckpoint: () => target.saveCheckpoint(undefined),
  };
  const state: LegacyParserState = {
    context: { sink, pendingCalls: [], tools: TOOLS },
    isSubagent: session.parent !== undefined,
    messageHashes: new Set(),
    inCopiedHistory: false,
  };
  const readContextFile = createJsonlReader({
    createState: () => ({}),
    parseRecord: (message) => parseMessage(message, state),
    // `parseMessage` writes to `state.context.sink`, so the reader sees no turns.
    isExpectedEmpty: () => true,
  });
  for (const contextPath of [...listRotatedContextFiles(path), path]) {
    state.inCopiedHistory = state.messageHashes.size > 0;
    await readContextFile({ ...request, source: { path: contextPath }, cursor: undefined }, sink);
  }
}
