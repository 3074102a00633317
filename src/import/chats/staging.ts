/** Splits a chat export into one temporary file per conversation. All of it is validated before anything is stored. */
import { utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CHAT_EXPORT_ADAPTERS, type ChatExportAdapter } from "../../adapters/chat-exports/index.ts";
import { assertFreeSpace } from "../../archive/disk-space.ts";
import type { Exclusions } from "../../core/exclusions.ts";
import type { ProgressCallback } from "../../core/progress.ts";
import { createPeriodicGc } from "../../lib/gc.ts";
import { asObject } from "../../lib/json.ts";
import { readChatExport } from "./export-reader.ts";

export interface StagedConversation {
  id: string;
  /** The transcript's path in the index and the archive. */
  url: string;
  tempPath: string;
  byteCount: number;
  /** Milliseconds since the epoch, and the temporary file's mtime. Undefined if the export has none. */
  updated: number | undefined;
}

export interface StagedExport {
  conversations: StagedConversation[];
  forgottenCount: number;
  /** Array elements that are not a conversation with a valid ID. */
  invalidCount: number;
}

export interface StagingRequest {
  adapter: ChatExportAdapter;
  exportPath: string;
  tempDirectory: string;
  exclusions: Exclusions;
  progress?: ProgressCallback;
}

/** An ID is part of a URL and of a file name. Both services use UUIDs. */
const VALID_ID = /^[\w-]{1,128}$/;

async function formatWrongExportMessage({ label }: ChatExportAdapter, firstElement: unknown): Promise<string> {
  for (const other of CHAT_EXPORT_ADAPTERS) {
    if (other.label === label || !(await other.loadFormat()).readHeader(asObject(firstElement))) continue;
    return `it is a ${other.label} export, not a ${label} export; use --import ${other.name}`;
  }
  return `it contains no ${label} conversations`;
}

/** Throws if the export is unreadable, incomplete or not from `adapter`'s service. */
export async function stageChatExport(request: StagingRequest): Promise<StagedExport> {
  const { adapter, tempDirectory, exclusions } = request;
  const format = await adapter.loadFormat();
  const conversationsById = new Map<string, StagedConversation>();
  const forgottenIds = new Set<string>();
  const countGarbage = createPeriodicGc();
  let invalidCount = 0;
  let firstInvalidElement: unknown;

  const stageConversation = (element: unknown): void => {
    const { id, updated } = format.readHeader(asObject(element)) ?? {};
    if (!id || !VALID_ID.test(id)) {
      invalidCount++;
      firstInvalidElement ??= element;
      return;
    }
    if (exclusions.isExcluded(adapter.name, { id })) {
      forgottenIds.add(id);
      return;
    }
    const duplicate = conversationsById.get(id);
    if (duplicate && (duplicate.updated ?? 0) > (updated ?? 0)) return;
    const content = Buffer.from(JSON.stringify(element));
    const tempPath = duplicate?.tempPath ?? join(tempDirectory, `${conversationsById.size}.json`);
    assertFreeSpace(tempDirectory, content.length);
    writeFileSync(tempPath, content, { mode: 0o600 });
    if (updated) utimesSync(tempPath, new Date(), new Date(updated));
    conversationsById.set(id, { id, url: adapter.urlPrefix + id, tempPath, byteCount: content.length, updated });
    countGarbage(content.length);
  };
  readChatExport(request.exportPath, stageConversation, request.progress);

  if (conversationsById.size + forgottenIds.size === 0) {
    throw new Error(await formatWrongExportMessage(adapter, firstInvalidElement));
  }
  return { conversations: [...conversationsById.values()], forgottenCount: forgottenIds.size, invalidCount };
}
