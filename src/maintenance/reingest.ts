/** Reads into the index the turns that only the archive still has. The queue is a file, so it survives a kill. */
import { existsSync, statSync } from "node:fs";
import { createForwardingSink } from "../adapters/formats/sinks.ts";
import { findAdapter } from "../adapters/registry.ts";
import type { Sink } from "../adapters/types.ts";
import {
  Archive,
  type ArchivedSession,
  type Generation,
  getFileStem,
  isTranscriptManifest,
  type ManifestKey,
  sortGenerationsForRestore,
  type TranscriptManifest,
} from "../archive/manifest.ts";
import { getTempDirectory, readArchivedTranscript } from "../archive/replay.ts";
import type { Environment } from "../core/environment.ts";
import { loadExclusions } from "../core/exclusions.ts";
import { createNotice, type Notice } from "../core/notice.ts";
import type { RefreshOptions } from "../ingest/refresh.ts";
import { ingestOfflineSource, withWriter } from "../ingest/with-writer.ts";
import { getErrorCode, getErrorMessage, isUnwritableError } from "../lib/errors.ts";
import { getFileFingerprint } from "../lib/fs.ts";
import { readOptionalText, tryParseJson } from "../lib/json.ts";
import { yieldToLockWaiters } from "../lib/lock.ts";
import type { IndexContext } from "../store/context.ts";
import type { Store } from "../store/database.ts";
import { createSession, findSession, getSourceLinkState } from "../store/session-writes.ts";
import { findSource, listSourcesWithSessions, markForReingest } from "../store/sources.ts";
import type { Writer } from "../store/writer.ts";
import { clearPending, getPendingTaskPath, markPending } from "./pending.ts";

/** The index lock is released at this interval, so that searches can refresh. */
const MAX_LOCK_HOLD_MS = 1000;

interface QueueEntry extends ManifestKey {
  fileStem: string;
  modifiedMs: number;
}

function listSessionsWithTurns({ transcript }: TranscriptManifest): ArchivedSession[] {
  return transcript.sessions.filter(({ hasTurns }) => hasTurns);
}

/** Returns a test for the manifests in the saved queue. A queue file that a crash truncated matches every manifest. */
function loadQueueFilter(environment: Environment): (fileStem: string) => boolean {
  const fileStems = tryParseJson(readOptionalText(getPendingTaskPath(environment, "rereading")) ?? "[]");
  if (!Array.isArray(fileStems)) return () => true;
  const queuedStems = new Set(fileStems);
  return (fileStem) => queuedStems.has(fileStem);
}

function saveQueue(environment: Environment, fileStems: string[]): void {
  if (fileStems.length > 0) markPending(environment, "rereading", JSON.stringify(fileStems));
  else clearPending(environment, "rereading");
}

function isMissingOrOutdated(store: Store, manifest: TranscriptManifest, adapterVersion: number): boolean {
  const { harness, path } = manifest;
  if ((findSource(store, harness, path)?.version ?? 0) < adapterVersion) return true;
  return listSessionsWithTurns(manifest).some((session) => !getSourceLinkState(store, harness, path, session));
}

/**
 * Returns the file stems of the JSONL transcripts that the current adapter version has indexed, so that a scan need not
 * read their manifests. Other formats are rewritten in place, and may have lost a session that only the archive has.
 */
function listIndexedStems(store: Store, isQueued: (fileStem: string) => boolean): Set<string> {
  const currentSources = listSourcesWithSessions(store).filter(
    ({ harness, path, version }) => path.endsWith(".jsonl") && version === findAdapter(harness)?.version,
  );
  return new Set(currentSources.map(getFileStem).filter((fileStem) => !isQueued(fileStem)));
}

/**
 * Queues the archived transcripts that the index lacks or that an older adapter version read, or with `queueAll` every
 * one, and reserves their sessions' refs. Call it holding the index lock, before a refresh assigns those refs.
 */
export function queueReingest({ store, environment }: IndexContext, queueAll: boolean): void {
  const exclusions = loadExclusions(environment);
  const isQueued = loadQueueFilter(environment);
  const fileStems: string[] = [];
  store.withTransaction(() => {
    const skippedStems = queueAll ? undefined : listIndexedStems(store, isQueued);
    for (const manifest of new Archive(environment).iterateTranscriptManifests(undefined, skippedStems)) {
      const { harness, transcript } = manifest;
      const adapter = findAdapter(harness);
      if (!adapter || listSessionsWithTurns(manifest).length === 0) continue;
      const fileStem = getFileStem(manifest);
      if (!queueAll && !isQueued(fileStem) && !isMissingOrOutdated(store, manifest, adapter.version)) continue;
      fileStems.push(fileStem);
      for (const session of transcript.sessions) {
        if (!session.ref || exclusions.isExcluded(harness, session) || findSession(store, harness, session)) continue;
        createSession(store, harness, session, session.ref);
      }
    }
    saveQueue(environment, fileStems);
  });
}

/** Whether the source on disk still holds the archived sessions, so that a refresh reads them from there. */
function isSourcePresent(store: Store, manifest: TranscriptManifest): boolean {
  const { harness, path, rowKey } = manifest;
  if (!existsSync(path)) return false;
  if (rowKey === undefined) return true;
  return listSessionsWithTurns(manifest).every(
    (session) => getSourceLinkState(store, harness, path, session) === "present",
  );
}

/** Omits the newest generation if the source on disk equals it. */
function listGenerationsToRead(manifest: TranscriptManifest, isOnDisk: boolean): Generation[] {
  const { path, rowKey, fingerprint, generations } = manifest;
  const isNewestOnDisk = isOnDisk && (rowKey !== undefined || getFileFingerprint(statSync(path)) === fingerprint);
  const candidates = isNewestOnDisk ? generations.slice(0, -1) : generations;
  return candidates.filter(({ compressedBytes, hasNoTurns }) => compressedBytes > 0 && !hasNoTurns);
}

/** A superseded generation adds the turns that only it has, and replaces none. */
export function createPlaceholderSink(targetSink: Sink): Sink {
  return {
    ...createForwardingSink(targetSink, () => {}),
    addTurn: (turn) => targetSink.addTurn({ ...turn, isPlaceholder: true }),
  };
}

/** Returns a notice for each generation that could not be read. */
export async function reingestTranscript(
  { store, environment }: IndexContext,
  archive: Archive,
  writer: Writer,
  manifest: TranscriptManifest,
): Promise<Notice[]> {
  const { harness, path, rowKey } = manifest;
  const isOnDisk = isSourcePresent(store, manifest);
  const currentGeneration = isOnDisk ? undefined : sortGenerationsForRestore(manifest)[0];
  const tempDirectory = getTempDirectory(environment);
  const failures: Notice[] = [];
  for (const generation of listGenerationsToRead(manifest, isOnDisk)) {
    const source = { harness, path, modifiedMs: generation.modifiedMs };
    const sourceId = await ingestOfflineSource(writer, source, async (sink) => {
      const replayOptions = { archive, tempDirectory, generationOverrides: new Map([[path, generation]]) };
      const turnSink = generation === currentGeneration ? sink : createPlaceholderSink(sink);
      try {
        await readArchivedTranscript(replayOptions, manifest, turnSink);
      } catch (error) {
        if (getErrorCode(error).startsWith("SQLITE") || isUnwritableError(error)) throw error;
        failures.push(createNotice("maintenance.archivedCopyUnreadable", { path, reason: getErrorMessage(error) }));
      }
      if (isOnDisk || rowKey === undefined) return;
      for (const session of listSessionsWithTurns(manifest)) sink.markDeleted(session);
    });
    // Recording the adapter version keeps the next scan from queueing this transcript again.
    if (!existsSync(path) && failures.length === 0)
      markForReingest(store, sourceId, findAdapter(harness)?.version ?? 0);
  }
  return failures;
}

/** Returns the queued transcripts, oldest first. */
function listQueueEntries(environment: Environment, archive: Archive): QueueEntry[] {
  const isQueued = loadQueueFilter(environment);
  const entries: QueueEntry[] = [];
  for (const { harness, path, rowKey, generations } of archive.iterateTranscriptManifests()) {
    const fileStem = getFileStem({ harness, path, rowKey });
    const modifiedMs = generations.at(-1)?.modifiedMs ?? 0;
    if (isQueued(fileStem)) entries.push({ harness, path, rowKey, fileStem, modifiedMs });
  }
  return entries.sort((a, b) => a.modifiedMs - b.modifiedMs);
}

/** Processes the queue, newest first, within `options.budgetMs`. The notices include how many transcripts remain. */
export async function runReingestQueue(context: IndexContext, options: RefreshOptions): Promise<Notice[]> {
  const { store, environment } = context;
  const deadline = performance.now() + options.budgetMs;
  const archive = new Archive(environment);
  const notes: Notice[] = [];
  let queue = listQueueEntries(environment, archive);
  const totalCount = queue.length;

  const processQueueUntil = async (endTime: number): Promise<true> => {
    // Another process may have processed some entries while this one waited for the lock.
    const isQueued = loadQueueFilter(environment);
    queue = queue.filter(({ fileStem }) => isQueued(fileStem));
    await withWriter(context, async (writer) => {
      do {
        const entry = queue.pop();
        if (!entry) return;
        // The archiver may have replaced a generation since the queue was listed.
        const manifest = archive.findManifest(entry);
        if (manifest && isTranscriptManifest(manifest)) {
          notes.push(...(await reingestTranscript(context, archive, writer, manifest)));
        }
        options.progress?.("reading the archive", totalCount - queue.length, totalCount);
      } while (performance.now() < endTime);
    });
    saveQueue(
      environment,
      queue.map(({ fileStem }) => fileStem),
    );
    return true;
  };

  while (performance.now() < deadline) {
    const wasLockAcquired = await store.withWriteLock(
      () => processQueueUntil(Math.min(deadline, performance.now() + MAX_LOCK_HOLD_MS)),
      options.lockTimeoutMs,
    );
    if (!wasLockAcquired || queue.length === 0) break;
    await yieldToLockWaiters();
  }
  if (queue.length > 0) notes.push(createNotice("maintenance.reingestPending", { transcriptCount: queue.length }));
  return notes;
}
