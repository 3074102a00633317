/** The editor's global database: one key per chat ("composer") and per message ("bubble"), among gigabytes of others. */
import type { Database } from "bun:sqlite";
import { asObject, asObjects, asText, asTime, isObject, type JsonObject, tryParseJson } from "../../../lib/json.ts";
import { logDebug } from "../../../lib/log.ts";
import { withReadOnlyDatabase } from "../../../lib/sqlite.ts";
import { addCompletedCall, type ToolCall, type ToolResult } from "../../formats/tool-calls.ts";
import { parseFileUri } from "../../readers/file-uri.ts";
import { queryFingerprint, queryRows, reportBadRecords, requireSchema } from "../../readers/sqlite.ts";
import type { DatabaseFormat, SessionRows, Sink, Source } from "../../types.ts";
import { beginSession, createCursorSink, parseCursorCall, parseResult } from "./records.ts";
import { findChatWorkspace } from "./workspaces.ts";

const CHAT_KEY_PREFIX = "composerData:";
const SELECT_VALUES = "SELECT key, CAST(value AS TEXT) AS value FROM cursorDiskKV";
const SELECT_ROWIDS = "SELECT key, rowid FROM cursorDiskKV";
/** Matches every key that starts with `?1` and a colon. Unlike LIKE, a range uses the index. */
const KEY_RANGE = "key >= ?1 || ':' AND key < ?1 || ';'";
const ENCRYPTION_KEY_VALUE = /([{,]\s*"\w*EncryptionKey"\s*:\s*)"[^"]*"/g;
const RECENT_ROW_COUNT = 500;
const RECENT_BUBBLE_COUNT = 4;
const USER_BUBBLE_TYPE = 1;
const ASSISTANT_BUBBLE_TYPE = 2;

const readChatRows = (db: Database, id: string): JsonObject[] =>
  queryRows(db, `${SELECT_VALUES} WHERE key = ?`, CHAT_KEY_PREFIX + id);

function listBubbleHeaders(chat: JsonObject): JsonObject[] {
  const headers = asObjects(chat.fullConversationHeadersOnly);
  // Older chats hold their bubbles inline.
  return headers.length > 0 ? headers : asObjects(chat.conversation);
}

function hasBubbles([chatRow]: JsonObject[]): boolean {
  return listBubbleHeaders(asObject(tryParseJson(chatRow?.value))).length > 0;
}

/** Also returns false if the database cannot be read, so that the transcript is used instead. */
export async function hasEditorChat(path: string, id: string): Promise<boolean> {
  try {
    return await withReadOnlyDatabase(path, (db) => hasBubbles(readChatRows(db, id)));
  } catch (error) {
    logDebug(`cannot look up chat ${id} in ${path}`, error);
    return false;
  }
}

/** The arguments are stored twice, under different names in `params` and `rawArgs`, and either can be empty. */
function parseBubbleCall({ name, params, rawArgs }: JsonObject): ToolCall {
  const calls = [params, rawArgs].map((input) => parseCursorCall(name, tryParseJson(input)));
  const call = calls.find(({ command, paths }) => command || paths?.length) ?? calls.find(({ input }) => input);
  return { ...(call ?? parseCursorCall(name, undefined)), edits: calls.find(({ edits }) => edits?.length)?.edits };
}

/** Returns the answers of an `ask_question` call by question ID, with each option's label in place of its ID. */
function parseAnswers(input: unknown, rawResult: unknown): JsonObject {
  const questions = asObjects(asObject(input).questions);
  const answers: JsonObject = {};
  for (const { questionId, selectedOptionIds, freeformText } of asObjects(asObject(rawResult).answers)) {
    const options = asObjects(questions.find(({ id }) => id === questionId)?.options);
    const labels = [selectedOptionIds].flat().map((optionId) => options.find(({ id }) => id === optionId)?.label);
    answers[String(questionId)] = [...labels, freeformText];
  }
  return answers;
}

function parseBubbleResult(toolData: JsonObject, call: ToolCall): ToolResult {
  const rawResult = tryParseJson(toolData.result) ?? toolData.result;
  const result = parseResult(rawResult, call);
  if (call.questions) result.answers ??= parseAnswers(call.input, rawResult);
  if (toolData.status === "error") return { ...result, status: "failed" };
  if (toolData.status === "cancelled" || asObject(rawResult).rejected === true)
    return { output: result.output, edits: [] };
  // A command is `completed` whatever its exit code.
  return toolData.status === "completed" && !call.command ? { ...result, status: "ok" } : result;
}

function addBubble(sink: Sink, bubble: JsonObject): void {
  const time = asTime(bubble.createdAt);
  const text = asText(bubble.text) ?? "";
  if (bubble.type === USER_BUBBLE_TYPE) sink.addTurn({ role: "user", text, time });
  if (bubble.type !== ASSISTANT_BUBBLE_TYPE) return;
  sink.addTurn({ role: "thinking", text: asText(asObject(bubble.thinking).text) ?? "", time });
  sink.addTurn({ role: "assistant", text, time });
  const toolData = asObject(bubble.toolFormerData);
  if (!asText(toolData.name)) return;
  const call = { ...parseBubbleCall(toolData), id: asText(bubble.bubbleId) ?? asText(toolData.toolCallId), time };
  addCompletedCall(sink, call, parseBubbleResult(toolData, call));
}

function getBubbleProject({ workspaceUris, workspaceProjectDir }: JsonObject): string | undefined {
  return parseFileUri(Array.isArray(workspaceUris) && workspaceUris[0]) ?? asText(workspaceProjectDir);
}

/**
 * The file changes whenever the editor runs, so this reads no values. Every write gives its row a higher rowid,
 * which serves as both the fingerprint and the recency order.
 */
function listSessions(db: Database): ReturnType<DatabaseFormat["listSessions"]> {
  requireSchema(db, { cursorDiskKV: ["key", "value"] });
  type KeyRow = { key: string; rowid: number };
  const recentRows = queryRows<KeyRow>(db, `${SELECT_ROWIDS} ORDER BY rowid DESC LIMIT ${RECENT_ROW_COUNT}`);
  const latestRowidByChat = new Map(recentRows.reverse().map(({ key, rowid }) => [String(key).split(":")[1], rowid]));
  return queryRows<KeyRow>(db, `${SELECT_ROWIDS} WHERE ${KEY_RANGE}`, "composerData").map(({ key, rowid }) => {
    const id = key.slice(CHAT_KEY_PREFIX.length);
    return { id, rowFingerprint: `${rowid}`, updated: latestRowidByChat.get(id) ?? rowid };
  });
}

function getFingerprint(db: Database, id: string): string {
  const keyPrefix = `bubbleId:${id}`;
  const recentRowids = `SELECT rowid FROM cursorDiskKV WHERE ${KEY_RANGE} ORDER BY +rowid DESC LIMIT ${RECENT_BUBBLE_COUNT}`;
  return [
    readChatRows(db, id)[0]?.value,
    queryFingerprint(db, `SELECT count(*), total(rowid) FROM cursorDiskKV WHERE ${KEY_RANGE}`, keyPrefix),
    queryFingerprint(db, `SELECT length(value) FROM cursorDiskKV WHERE rowid IN (${recentRowids})`, keyPrefix),
  ].join(" ");
}

/** These rows are archived, and a chat's record has keys such as `blobEncryptionKey`. */
function removeEncryptionKeys(row: JsonObject): JsonObject {
  return typeof row.value === "string" ? { ...row, value: row.value.replace(ENCRYPTION_KEY_VALUE, "$1null") } : row;
}

function readRows(db: Database, id: string): SessionRows {
  const chatRows = readChatRows(db, id);
  const bubbleRows = queryRows(db, `${SELECT_VALUES} WHERE ${KEY_RANGE}`, `bubbleId:${id}`);
  // The column name `folder` is stored in archives.
  const workspace = [{ folder: hasBubbles(chatRows) ? findChatWorkspace(db, id) : undefined }];
  return { cursorDiskKV: [...chatRows.map(removeEncryptionKeys), ...bubbleRows], workspace };
}

function listFinishedBubbles(id: string, chat: JsonObject, valuesByKey: Map<unknown, unknown>): JsonObject[] {
  // A bubble that is still streaming would be stored once for every length at which it is read.
  const streamingIds =
    chat.status === "generating" && Array.isArray(chat.generatingBubbleIds) ? chat.generatingBubbleIds : [];
  return listBubbleHeaders(chat)
    .filter(({ bubbleId }) => !streamingIds.includes(bubbleId))
    .map((header) => {
      const bubble = valuesByKey.get(`bubbleId:${id}:${header.bubbleId}`);
      return isObject(bubble) ? { ...header, ...bubble } : header;
    });
}

function parseRows({ cursorDiskKV: rows = [], workspace }: SessionRows, _source: Source, sink: Sink): void {
  const chatRow = rows.find(({ key }) => String(key).startsWith(CHAT_KEY_PREFIX));
  if (!chatRow) return;
  const id = String(chatRow.key).slice(CHAT_KEY_PREFIX.length);
  const valuesByKey = new Map(rows.map(({ key, value }) => [key, tryParseJson(value)]));
  reportBadRecords(sink, [...valuesByKey.values()].filter((value) => value === undefined).length);
  const chat = asObject(valuesByKey.get(chatRow.key));
  const bubbles = listFinishedBubbles(id, chat, valuesByKey);
  if (bubbles.length === 0) return;
  const state = beginSession(sink, {
    id,
    parent: asText(asObject(chat.subagentInfo).parentComposerId),
    project: asText(workspace?.[0]?.folder) ?? bubbles.map(getBubbleProject).find(Boolean),
    branch: asText(chat.createdOnBranch),
    title: asText(chat.name),
    started: asTime(chat.createdAt),
    updated: asTime(chat.lastUpdatedAt),
  });
  const cursorSink = createCursorSink(sink, state);
  for (const bubble of bubbles) addBubble(cursorSink, bubble);
}

export const editorDatabaseFormat: DatabaseFormat = { listSessions, getFingerprint, readRows, parseRows };
