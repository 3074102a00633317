/** The store of Cursor's CLI: one database per chat, whose protobuf root blob lists the message blobs. */
import type { Database } from "bun:sqlite";
import { basename, dirname, join } from "node:path";
import {
  asObject,
  asObjects,
  asText,
  asTime,
  getContentText,
  type JsonObject,
  readOptionalJson,
  tryParseJson,
} from "../../../lib/json.ts";
import { parseFileUri } from "../../readers/file-uri.ts";
import { readProtoFields } from "../../readers/protobuf.ts";
import { queryRows, reportBadRecords, requireSchema } from "../../readers/sqlite.ts";
import type { DatabaseFormat } from "../../types.ts";
import { beginSession, indexResultParts, parseMessage } from "./records.ts";

const MESSAGES_FIELD = 1;
const WORKSPACE_FIELD = 9;
const ARCHIVES_FIELD = 13;

function readBlob(db: Database, id: string): Buffer {
  const [row] = queryRows<{ data: Uint8Array | null }>(
    db,
    "SELECT CAST(data AS BLOB) AS data FROM blobs WHERE id = ?",
    id,
  );
  return Buffer.from(row?.data ?? []);
}

function listBlobIds(bytes: Buffer, fieldNumber: number): string[] {
  return readProtoFields(bytes, fieldNumber).map((id) => id.toString("hex"));
}

function readMetadata(db: Database): JsonObject | undefined {
  const [row] = queryRows<{ value: string }>(db, "SELECT CAST(value AS TEXT) AS value FROM meta WHERE key = '0'");
  if (!row) return undefined;
  const metadata = tryParseJson(Buffer.from(row.value ?? "", "hex").toString());
  if (metadata === undefined) throw new Error('unknown schema: row "0" of table "meta" is not hex-encoded JSON');
  return asObject(metadata);
}

/** Returns the IDs of the messages that compactions archived, then those of the current context. */
function listMessageIds(db: Database, root: Buffer): string[] {
  const currentIds = listBlobIds(root, MESSAGES_FIELD);
  const currentIdSet = new Set(currentIds);
  const archivedIds = listBlobIds(root, ARCHIVES_FIELD).flatMap((id) => listBlobIds(readBlob(db, id), MESSAGES_FIELD));
  return [...archivedIds.filter((id) => !currentIdSet.has(id)), ...currentIds];
}

function findProjectInUserInfo(messages: JsonObject[]): string | undefined {
  const userInfo = getContentText(messages.find(({ role }) => role === "user")?.content);
  return /^Workspace Path: (.+)$/m.exec(userInfo)?.[1];
}

export const cliStoreFormat: DatabaseFormat = {
  listSessions(db) {
    requireSchema(db, { meta: ["key", "value"], blobs: ["id", "data"] });
    const metadata = readMetadata(db);
    return metadata ? [{ id: asText(metadata.agentId) ?? "chat", rowFingerprint: `${metadata.name}`, updated: 0 }] : [];
  },
  // Blobs are immutable, and every new message creates a new root.
  getFingerprint: (db) => `${readMetadata(db)?.latestRootBlobId}`,
  readRows(db) {
    const { agentId, name, createdAt, latestRootBlobId } = readMetadata(db) ?? {};
    const root = readBlob(db, asText(latestRootBlobId) ?? "");
    return {
      meta: [{ agentId, name, createdAt, workspace: readProtoFields(root, WORKSPACE_FIELD)[0]?.toString() }],
      blobs: listMessageIds(db, root).map((id) => ({ id, data: readBlob(db, id).toString() })),
    };
  },
  parseRows({ meta, blobs = [] }, { path }, sink) {
    const metadata = meta?.[0] ?? {};
    const directory = dirname(path);
    const { cwd } = readOptionalJson(join(directory, "meta.json"));
    const messages = asObjects(blobs.map((row) => tryParseJson(row.data)));
    const state = beginSession(sink, {
      id: asText(metadata.agentId) ?? basename(directory),
      project: asText(cwd) ?? parseFileUri(metadata.workspace) ?? findProjectInUserInfo(messages),
      title: metadata.name === "New Agent" ? undefined : asText(metadata.name),
      started: asTime(metadata.createdAt),
    });
    const resultParts = indexResultParts(messages);
    for (const message of messages) parseMessage(message, state, sink, resultParts);
    reportBadRecords(sink, blobs.length - messages.length);
  },
};
