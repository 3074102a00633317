/** The editor's workspace databases: each chat's project directory, and the legacy chats stored per workspace. */
import type { Database } from "bun:sqlite";
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import {
  asObject,
  asObjects,
  asText,
  asTime,
  type JsonObject,
  readOptionalJson,
  tryParseJson,
} from "../../../lib/json.ts";
import { logDebug } from "../../../lib/log.ts";
import { openReadOnly } from "../../../lib/sqlite.ts";
import { parseFileUri } from "../../readers/file-uri.ts";
import { listColumns, queryRows, requireSchema } from "../../readers/sqlite.ts";
import type { DatabaseFormat } from "../../types.ts";
import { STATE_FILE } from "./paths.ts";

const LEGACY_CHATS_KEY = "workbench.panel.aichat.view.aichat.chatdata";

/** Both maps cover every chat, so each is built at most once per connection. */
const headersByConnection = new WeakMap<Database, Map<unknown, JsonObject>>();
const workspacesByConnection = new WeakMap<Database, Map<unknown, string>>();

/** `ItemTable` also holds login tokens, so it is read only by key. */
function readItem(db: Database, key: string): JsonObject {
  if (listColumns(db, "ItemTable").length === 0) return {};
  const [row] = queryRows(db, "SELECT CAST(value AS TEXT) AS value FROM ItemTable WHERE key = ?", key);
  return asObject(tryParseJson(row?.value));
}

/** Returns an empty object if the database at `path` cannot be read. */
function readOptionalItem(path: string, key: string): JsonObject {
  try {
    using db = openReadOnly(path);
    return readItem(db, key);
  } catch (error) {
    logDebug(`cannot read item ${key} in ${path}`, error);
    return {};
  }
}

function readWorkspaceProject(workspaceDirectory: string): string | undefined {
  return parseFileUri(readOptionalJson(join(workspaceDirectory, "workspace.json")).folder);
}

export function listWorkspaceDatabases(storageDirectory: string): string[] {
  const names = existsSync(storageDirectory) ? readdirSync(storageDirectory) : [];
  return names.map((name) => join(storageDirectory, name, STATE_FILE)).filter((path) => existsSync(path));
}

export function hasLegacyChats(path: string): boolean {
  return asObjects(readOptionalItem(path, LEGACY_CHATS_KEY).tabs).length > 0;
}

function findProjectByWorkspaceId(storageDirectory: string, workspaceId: unknown): string | undefined {
  const name = asText(workspaceId);
  return name && readWorkspaceProject(join(storageDirectory, basename(name)));
}

/** The newest releases have a table of chat headers. */
function findProjectInHeaderTable(db: Database, storageDirectory: string, chatId: string): string | undefined {
  if (!listColumns(db, "composerHeaders").includes("workspaceId")) return undefined;
  const [row] = queryRows(db, "SELECT workspaceId FROM composerHeaders WHERE composerId = ?", chatId);
  return findProjectByWorkspaceId(storageDirectory, row?.workspaceId);
}

/** Release 3.0 stores all chat headers in one global item. */
function findProjectInHeaderItem(db: Database, storageDirectory: string, chatId: string): string | undefined {
  let headersById = headersByConnection.get(db);
  if (!headersById) {
    const headers = asObjects(readItem(db, "composer.composerHeaders").allComposers);
    headersById = new Map(headers.map((header) => [header.composerId, header]));
    headersByConnection.set(db, headersById);
  }
  const { id: workspaceId, uri } = asObject(headersById.get(chatId)?.workspaceIdentifier);
  const { fsPath, external } = asObject(uri);
  return parseFileUri(external ?? uri) ?? asText(fsPath) ?? findProjectByWorkspaceId(storageDirectory, workspaceId);
}

/** Up to release 2.6, each workspace database lists its own chats. */
function findProjectInWorkspaces(db: Database, storageDirectory: string, chatId: string): string | undefined {
  let workspacesByChatId = workspacesByConnection.get(db);
  if (!workspacesByChatId) {
    workspacesByChatId = new Map();
    for (const path of listWorkspaceDatabases(storageDirectory)) {
      const chats = asObjects(readOptionalItem(path, "composer.composerData").allComposers);
      for (const { composerId } of chats) workspacesByChatId.set(composerId, dirname(path));
    }
    workspacesByConnection.set(db, workspacesByChatId);
  }
  const workspaceDirectory = workspacesByChatId.get(chatId);
  return workspaceDirectory && readWorkspaceProject(workspaceDirectory);
}

/** Returns the project directory of a chat in the global database `db`. */
export function findChatWorkspace(db: Database, chatId: string): string | undefined {
  const databasePath = String(queryRows(db, "PRAGMA database_list")[0]?.file);
  const storageDirectory = join(databasePath, "..", "..", "workspaceStorage");
  return (
    findProjectInHeaderTable(db, storageDirectory, chatId) ??
    findProjectInHeaderItem(db, storageDirectory, chatId) ??
    findProjectInWorkspaces(db, storageDirectory, chatId)
  );
}

function readLegacyTabs(db: Database): JsonObject[] {
  return asObjects(readItem(db, LEGACY_CHATS_KEY).tabs).filter((tab) => asText(tab.tabId));
}

export const legacyChatsFormat: DatabaseFormat = {
  listSessions(db) {
    requireSchema(db, { ItemTable: ["key", "value"] });
    return readLegacyTabs(db).map((tab) => ({
      id: String(tab.tabId),
      rowFingerprint: JSON.stringify(tab),
      updated: 0,
    }));
  },
  // `rowFingerprint` already covers the whole chat.
  getFingerprint: () => "",
  readRows: (db, id) => ({ tabs: readLegacyTabs(db).filter((tab) => tab.tabId === id) }),
  parseRows({ tabs }, { path }, sink) {
    const tab = tabs?.[0];
    if (!tab) return;
    sink.selectSession({
      id: String(tab.tabId),
      project: readWorkspaceProject(dirname(path)),
      title: asText(tab.chatTitle),
      updated: asTime(tab.lastSendTime),
    });
    for (const bubble of asObjects(tab.bubbles)) {
      const text = asText(bubble.text) ?? asText(bubble.rawText) ?? "";
      if (bubble.type === "user") sink.addTurn({ role: "user", text });
      else if (bubble.type === "ai") sink.addTurn({ role: "assistant", text });
    }
  },
};
