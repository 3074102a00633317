/** Adds another tool's whole transcripts to hark's archive, so that they can be restored and resumed without that tool. */
import { findAdapter } from "../adapters/registry.ts";
import { withArchiveLock } from "../archive/archive-sources.ts";
import { Archiver } from "../archive/archiver.ts";
import { Archive } from "../archive/manifest.ts";
import { getArchiveSelection } from "../archive/selection.ts";
import { loadExclusions } from "../core/exclusions.ts";
import { createNotice, type Notice } from "../core/notice.ts";
import { getErrorMessage } from "../lib/errors.ts";
import type { IndexContext } from "../store/context.ts";
import { listSessionsInSource } from "../store/sessions.ts";
import { withUnpackedCopy } from "./copies.ts";
import type { ExternalSession } from "./external-session.ts";

/** Archives the copies of those `sessions` that are indexed but not archived. Each failure becomes a notice. */
export function importArchives(
  { store, environment }: IndexContext,
  sessions: ExternalSession[],
): Promise<{ fileCount: number; notes: Notice[] }> {
  const selection = getArchiveSelection(environment);
  return withArchiveLock(environment, async () => {
    const archive = new Archive(environment);
    const exclusions = loadExclusions(environment);
    const notes: Notice[] = [];
    let fileCount = 0;
    for (const session of sessions) {
      const { harness, path, copyPath } = session;
      const adapter = findAdapter(harness);
      if (!adapter || !copyPath || !selection.includes(harness)) continue;
      const sessionRows = listSessionsInSource(store, path);
      if (sessionRows.length === 0 || archive.findManifest({ harness, path })?.copiedAtMs) continue;
      const archiver = new Archiver(archive, environment, exclusions, {
        findRef: (_, { id }) => sessionRows.find(({ nativeId }) => nativeId === id)?.ref,
      });
      try {
        await withUnpackedCopy(environment, { ...session, copyPath }, (unpackedPath) =>
          archiver.archiveTranscript(adapter, { path: unpackedPath }, path),
        );
      } catch (error) {
        notes.push(createNotice("import.copyNotArchived", { path: copyPath, reason: getErrorMessage(error) }));
      }
      fileCount += archiver.copiedFileCount;
    }
    return { fileCount, notes };
  });
}
