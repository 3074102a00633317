/** A conversation's title and workspace, which its log lacks. */
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import type { SessionInfo } from "../../../core/session.ts";
import { asObject, asText, readOptionalJson, tryParseJson } from "../../../lib/json.ts";
import { logDebug } from "../../../lib/log.ts";
import { openReadOnly } from "../../../lib/sqlite.ts";
import { parseFileUri } from "../../readers/file-uri.ts";
import { queryRows } from "../../readers/sqlite.ts";

type ConversationSummary = Pick<SessionInfo, "title" | "project">;

/** Every conversation reads the same files. Without this cache, a first index would take quadratic time. */
let cache: { fingerprint: string; summariesById: Map<unknown, ConversationSummary> } | undefined;

function listDatabaseRows(path: string): unknown[][] {
  if (!existsSync(path)) return [];
  try {
    using db = openReadOnly(path);
    return queryRows(db, "SELECT conversation_id, title, workspace_uris FROM conversation_summaries").map((row) => [
      row.conversation_id,
      row.title,
      tryParseJson(row.workspace_uris),
    ]);
  } catch (error) {
    logDebug(`cannot read ${path}`, error);
    return [];
  }
}

export function readConversationSummary(appDirectory: string, id: string): ConversationSummary {
  const databasePath = join(appDirectory, "conversation_summaries.db");
  const metadataPath = join(appDirectory, "cache", "conversation_metadata.json");
  const lastConversationsPath = join(appDirectory, "cache", "last_conversations.json");
  const fingerprint = [databasePath, `${databasePath}-wal`, metadataPath, lastConversationsPath]
    .map((path) => `${path}:${statSync(path, { throwIfNoEntry: false })?.mtimeMs}`)
    .join();
  if (cache?.fingerprint === fingerprint) return cache.summariesById.get(id) ?? {};

  const summariesById = new Map<unknown, ConversationSummary>();
  const addSummary = (conversationId: unknown, title: unknown, workspaceUris: unknown): void => {
    const previous = summariesById.get(conversationId);
    summariesById.set(conversationId, {
      title: previous?.title ?? asText(title),
      project: previous?.project ?? parseFileUri([workspaceUris].flat()[0]),
    });
  };
  for (const [conversationId, title, uris] of listDatabaseRows(databasePath)) addSummary(conversationId, title, uris);
  for (const [conversationId, entry] of Object.entries(asObject(readOptionalJson(metadataPath).conversations))) {
    const summary = asObject(asObject(entry).summary);
    addSummary(conversationId, summary.Title, summary.WorkspaceURIs);
  }
  for (const [directory, conversationId] of Object.entries(readOptionalJson(lastConversationsPath)))
    addSummary(conversationId, undefined, directory);
  cache = { fingerprint, summariesById };
  return summariesById.get(id) ?? {};
}
