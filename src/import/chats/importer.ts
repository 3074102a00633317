/** Writes staged conversations to the index and the archive. Each is skipped where a copy as recent exists. */
import type { Adapter } from "../../adapters/types.ts";
import { withArchiveLock } from "../../archive/archive-sources.ts";
import { Archiver } from "../../archive/archiver.ts";
import { Archive, type Manifest } from "../../archive/manifest.ts";
import { getFileSize } from "../../archive/members.ts";
import { loadExclusions } from "../../core/exclusions.ts";
import type { ProgressCallback } from "../../core/progress.ts";
import { ingestOfflineSource, withWriter } from "../../ingest/with-writer.ts";
import { writeInSlices } from "../../ingest/write-slices.ts";
import { createPeriodicGc } from "../../lib/gc.ts";
import type { IndexContext } from "../../store/context.ts";
import { findRef } from "../../store/session-writes.ts";
import { listSessionRows, type SessionRow } from "../../store/sessions.ts";
import type { StagedConversation } from "./staging.ts";

export interface ChatImport extends IndexContext {
  adapter: Adapter;
  conversations: StagedConversation[];
  progress?: ProgressCallback;
}

function loadSessionRows({ store, adapter }: ChatImport): Map<string, SessionRow> {
  return new Map(listSessionRows(store, { harnesses: [adapter.name] }).map((row) => [row.nativeId, row]));
}

/** Without a time in the export, only reading the conversation can tell. Turns that are stored already are not repeated. */
function isNewerThan({ updated }: StagedConversation, storedTime: number | undefined): boolean {
  return updated === undefined || storedTime === undefined || updated > storedTime;
}

/** Returns the numbers of new sessions, and of existing ones that changed. */
export async function indexConversations(chatImport: ChatImport): Promise<{ newCount: number; updatedCount: number }> {
  const { store, adapter, conversations, progress } = chatImport;
  const previousRows = loadSessionRows(chatImport);
  const changedConversations = conversations.filter((each) => isNewerThan(each, previousRows.get(each.id)?.updated));
  await writeInSlices(
    store,
    changedConversations,
    ({ byteCount }) => byteCount,
    (slice, completedCount) =>
      withWriter(chatImport, async (writer) => {
        progress?.("importing conversations", completedCount, changedConversations.length);
        for (const { url, tempPath, updated = Date.now() } of slice) {
          const request = { source: { path: tempPath }, cursor: undefined, fullScan: true };
          await ingestOfflineSource(writer, { harness: adapter.name, path: url, modifiedMs: updated }, async (sink) => {
            await adapter.transcripts.readSource(request, sink);
          });
        }
      }),
  );
  const rows = [...loadSessionRows(chatImport).values()];
  const updatedRows = rows.filter(({ nativeId, turnCount, title }) => {
    const previous = previousRows.get(nativeId);
    return previous && (previous.turnCount !== turnCount || previous.title !== title);
  });
  return { newCount: rows.length - previousRows.size, updatedCount: updatedRows.length };
}

/** Returns the update time of the archived conversation, or undefined if there is no complete copy. */
function findArchivedTime(archive: Archive, manifest: Manifest | undefined): number | undefined {
  const newest = manifest?.generations.at(-1);
  if (!manifest?.fingerprint || !newest) return undefined;
  const isIntact = getFileSize(archive.getGenerationPath(manifest, newest)) === newest.compressedBytes;
  return isIntact ? newest.modifiedMs : undefined;
}

/** Call it after `indexConversations`, since a manifest stores its session's ref. Returns the number of copies written. */
export function archiveConversations(chatImport: ChatImport): Promise<number> {
  const { store, environment, adapter, conversations, progress } = chatImport;
  return withArchiveLock(environment, async () => {
    const archive = new Archive(environment);
    const archiver = new Archiver(archive, environment, loadExclusions(environment), {
      findRef: (harness, session) => findRef(store, harness, session),
    });
    const indexedRows = loadSessionRows(chatImport);
    const countGarbage = createPeriodicGc();
    for (const [index, conversation] of conversations.entries()) {
      const { id, url, tempPath, byteCount } = conversation;
      const archivedTime = findArchivedTime(archive, archive.findManifest({ harness: adapter.name, path: url }));
      // A conversation without turns is not indexed.
      if (!indexedRows.has(id) || !isNewerThan(conversation, archivedTime)) continue;
      await archiver.archiveTranscript(adapter, { path: tempPath }, url);
      countGarbage(byteCount);
      progress?.("archiving", index, conversations.length);
    }
    return archiver.copiedFileCount;
  });
}
