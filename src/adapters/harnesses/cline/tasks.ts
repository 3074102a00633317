/** Parses a task directory of the Cline or Roo Code extension, from its UI messages rather than its API history. */
import { basename, dirname, join } from "node:path";
import type { SessionInfo } from "../../../core/session.ts";
import type { FileEdit, Turn } from "../../../core/turn.ts";
import {
  asObject,
  asObjects,
  asText,
  asTime,
  getContentText,
  type JsonObject,
  readJson,
  readOptionalJson,
  readOptionalText,
  tryParseJson,
} from "../../../lib/json.ts";
import { formatAnswers } from "../../formats/answers.ts";
import { parseApplyPatch, parseUnifiedDiff } from "../../formats/patch.ts";
import { parseSearchReplaceBlocks } from "../../formats/search-replace.ts";
import { addCompletedCall, type ToolCall } from "../../formats/tool-calls.ts";
import { getSessionListEntry } from "../../readers/session-list.ts";
import type { Sink } from "../../types.ts";

const API_HISTORY_FILE = "api_conversation_history.json";
const ROO_HISTORY_ITEM_FILE = "history_item.json";
const EDIT_TOOLS = ["editedExistingFile", "newFileCreated", "fileDeleted", "appliedDiff"];
const CALL_KINDS = ["command", "tool", "use_mcp_server"];
/** An output has no call ID: it belongs to the latest entry of the mapped kind. */
const CALL_KIND_BY_OUTPUT_KIND = new Map([
  ["command_output", "command"],
  ["mcp_server_response", "use_mcp_server"],
]);

interface TaskEntry {
  id?: string;
  kind: string;
  text: string;
  time?: number;
  outputs: string[];
  message: JsonObject;
}

export function listTaskSidecars(path: string): string[] {
  return [API_HISTORY_FILE, ROO_HISTORY_ITEM_FILE, "task_metadata.json"].map((name) => join(dirname(path), name));
}

/** Returns the entries in order, with each output attached to its call. */
function buildEntries(messages: JsonObject[]): TaskEntry[] {
  const entries: TaskEntry[] = [];
  const latestEntryByKind = new Map<string | undefined, TaskEntry>();
  const usedIds = new Set<string>();
  for (const message of messages) {
    const kind = asText(message.say) ?? asText(message.ask) ?? "";
    const text = asText(message.text) ?? "";
    const callEntry = latestEntryByKind.get(CALL_KIND_BY_OUTPUT_KIND.get(kind));
    if (callEntry) {
      if (text) callEntry.outputs.push(text);
      continue;
    }
    if (kind === "checkpoint_created") continue;
    // The timestamp is stable while the text streams in, but two entries can share a millisecond.
    const time = asTime(message.ts);
    let id = time === undefined ? undefined : `${time}:${kind}`;
    while (id && usedIds.has(id)) id += "+";
    if (id) usedIds.add(id);
    const entry: TaskEntry = { id, kind, text, time, outputs: [], message };
    entries.push(entry);
    latestEntryByKind.set(kind, entry);
  }
  return entries;
}

/** Depending on the tool and the release, `text` is SEARCH/REPLACE blocks, a patch or the file's whole content. */
function parseEdits(path: string, text: string): FileEdit[] {
  const blocks = parseSearchReplaceBlocks(text);
  if (blocks.length > 0) return blocks.map(({ oldText, newText }) => ({ path, oldText, newText }));
  if (text.startsWith("*** Begin Patch")) return parseApplyPatch(text);
  if (/^(?:@@|---|Index:|===)/.test(text) && /^@@ /m.test(text)) return parseUnifiedDiff(text, path);
  return [{ path, oldText: "", newText: text }];
}

function parseFileCall(text: string): ToolCall {
  const { tool: name, path, content, diff, regex, batchFiles } = asObject(tryParseJson(text));
  const tool = asText(name) ?? "tool";
  const paths = [path, ...asObjects(batchFiles).map((file) => file.path)].flatMap((value) => asText(value) ?? []);
  // The `content` of a read is only the absolute path.
  if (tool === "readFile") return { tool, paths };
  const body = asText(diff) ?? asText(content);
  if (!EDIT_TOOLS.includes(tool)) return { tool, input: [regex, body] };
  const edits = paths[0] && body && tool !== "fileDeleted" ? parseEdits(paths[0], body) : [];
  return { tool, paths, modifiesFiles: true, input: body, edits };
}

function parseCall({ kind, text }: TaskEntry): ToolCall {
  if (kind === "command") return { tool: "execute_command", command: text.replace(/REQ_APP$/, "") };
  if (kind === "tool") return parseFileCall(text);
  const { serverName, toolName, arguments: args } = asObject(tryParseJson(text));
  return { tool: [serverName, toolName].filter(asText).join(".") || "mcp", input: tryParseJson(args) };
}

/** The `text` of a question or a plan is JSON, or plain text in older releases. */
function getQuestionText({ text }: TaskEntry): string {
  const { question, response } = asObject(tryParseJson(text));
  return asText(question ?? response ?? text) ?? "";
}

function buildAnswer(question: TaskEntry, answer: string): Omit<Turn, "id" | "time"> {
  const text = formatAnswers([{ text: getQuestionText(question) }], { 0: answer });
  return { role: "user", label: "answer", text };
}

function isUnexecutedCall({ kind, message, outputs }: TaskEntry): boolean {
  return CALL_KINDS.includes(kind) && message.type === "ask" && outputs.length === 0;
}

/** Everything that the user types after the task is `user_feedback`; the previous entry gives its meaning. */
function parseFeedback(text: string, previousEntry: TaskEntry | undefined): Omit<Turn, "id" | "time"> {
  if (previousEntry?.kind === "followup") return buildAnswer(previousEntry, text);
  const isCorrection = previousEntry && (previousEntry.kind === "resume_task" || isUnexecutedCall(previousEntry));
  return { role: "user", text, label: isCorrection ? "correction" : undefined };
}

function parseTextEntry(entry: TaskEntry, previousEntry: TaskEntry | undefined): Omit<Turn, "id" | "time"> | undefined {
  const { text } = entry;
  switch (entry.kind) {
    case "user_feedback":
      return parseFeedback(text, previousEntry);
    case "text":
      return { role: "assistant", text };
    case "completion_result":
      return { role: "assistant", text: text.replace(/HAS_CHANGES$/, "") };
    case "followup":
      return { role: "assistant", text: getQuestionText(entry) };
    case "plan_mode_respond":
      return { role: "assistant", text: getQuestionText(entry), label: "plan" };
    case "reasoning":
      return { role: "thinking", text };
    case "condense_context":
      return { role: "summary", text: asText(asObject(entry.message.contextCondense).summary) ?? "" };
    case "command_output":
    case "mcp_server_response":
      return { role: "tool", text };
  }
  return undefined;
}

function addEntry(sink: Sink, entry: TaskEntry, previousEntry?: TaskEntry, nextEntry?: TaskEntry): void {
  const { id, kind, time } = entry;
  if (CALL_KINDS.includes(kind)) {
    // The UI messages record no exit code, and no status other than a SEARCH block that did not match.
    const status = nextEntry?.kind === "diff_error" ? "failed" : undefined;
    addCompletedCall(sink, { ...parseCall(entry), id, time }, { output: entry.outputs.join("\n"), status });
    return;
  }
  const turn = parseTextEntry(entry, previousEntry);
  if (turn) sink.addTurn({ ...turn, id, time });
  // A clicked option is stored in the question, with no `user_feedback` entry.
  const selectedOption = kind === "followup" && asText(asObject(tryParseJson(entry.text)).selected);
  if (selectedOption && nextEntry?.kind !== "user_feedback") {
    sink.addTurn({ ...buildAnswer(entry, selectedOption), id: id && `${id}:answer`, time });
  }
}

function findProjectInApiHistory(directory: string): string | undefined {
  const [firstMessage] = asObjects(tryParseJson(readOptionalText(join(directory, API_HISTORY_FILE))));
  return /^# Current (?:Working|Workspace) Directory \((.+)\) Files/m.exec(getContentText(firstMessage?.content))?.[1];
}

function readSessionInfo(directory: string): SessionInfo {
  const id = basename(directory);
  const historyItem = {
    ...getSessionListEntry(join(directory, "..", "..", "state", "taskHistory.json"), "id", id),
    ...readOptionalJson(join(directory, ROO_HISTORY_ITEM_FILE)),
  };
  return {
    id,
    parent: asText(historyItem.parentTaskId),
    project:
      asText(historyItem.cwdOnTaskInitialization) ??
      asText(historyItem.workspace) ??
      findProjectInApiHistory(directory),
    title: asText(historyItem.task),
  };
}

export function readTask(path: string, sink: Sink): void {
  const messages = readJson(path);
  if (!Array.isArray(messages)) throw new Error("not a Cline task: the document is not an array of messages");
  const entries = buildEntries(asObjects(messages));
  const session = readSessionInfo(dirname(path));
  sink.selectSession({ ...session, started: entries[0]?.time });

  for (const [index, entry] of entries.entries()) {
    const { id, kind, text, time } = entry;
    const isTask = index === 0 && (kind === "task" || kind === "text");
    if (!isTask) addEntry(sink, entry, entries[index - 1], entries[index + 1]);
    // The parent agent wrote a subtask's prompt, so it is only the title.
    else if (!session.parent) sink.addTurn({ id, role: "user", text, time });
  }
}
