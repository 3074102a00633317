/** Copies one source into the archive: a transcript with its sidecars, or each session of a database. */

import type { Database } from "bun:sqlite";
import { statSync } from "node:fs";
import { sep } from "node:path";
import { isRecentSession } from "../adapters/readers/sqlite.ts";
import type { Adapter, DatabaseFormat, Source } from "../adapters/types.ts";
import type { Environment } from "../core/environment.ts";
import type { Exclusions } from "../core/exclusions.ts";
import { getNativeKey } from "../core/turn-key.ts";
import { getFileFingerprint, withFileDescriptorAsync } from "../lib/fs.ts";
import { logDebug } from "../lib/log.ts";
import { withReadOnlyDatabase } from "../lib/sqlite.ts";
import { isOutOfSpaceError } from "./disk-space.ts";
import { GenerationWriter } from "./generation-writer.ts";
import { removeSupersededGenerations } from "./generations.ts";
import type { Archive, ArchivedSession, Manifest, ManifestKey, TranscriptManifest } from "./manifest.ts";
import type { MemberPrefetcher } from "./member-prefetcher.ts";
import { type ContentSource, createFileContent, createTextContent } from "./members.ts";
import { isWhollyExcluded, writeRedactedCopy } from "./redaction.ts";
import { getTempDirectory, preparePathUnderRoot, withTempRoot } from "./replay.ts";
import { SessionCollector } from "./session-collector.ts";

export interface ArchiverOptions {
  /** Examines every file and database session, not only those whose fingerprint changed. */
  fullScan?: boolean;
  /** Verifies each existing copy against its hash, and copies the source again on a mismatch. */
  verifyCopies?: boolean;
  /** Returns the session's ref in the index. The manifest stores it, so that a restore needs no index. */
  findRef(harness: string, session: ArchivedSession): string | undefined;
}

/** The messages of an idle session are assumed unchanged unless its own row has changed. */
type DatabaseSession = ReturnType<DatabaseFormat["listSessions"]>[number] & { isIdle: boolean };

/** Returns the fingerprint of each sidecar that is a regular file, by path. */
function fingerprintSidecars(adapter: Adapter, source: Source): Map<string, string> {
  const fingerprintsByPath = new Map<string, string>();
  for (const path of [...(source.watchedSidecars ?? []), ...(adapter.archive?.listSidecars?.(source) ?? [])]) {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats?.isFile() && path !== source.path) fingerprintsByPath.set(path, getFileFingerprint(stats));
  }
  return fingerprintsByPath;
}

/** Adds the sessions of the unread part of `source` to `transcript`. The result describes that part only. */
async function readSessionList(
  adapter: Adapter,
  source: Source,
  { transcript }: TranscriptManifest,
): Promise<SessionCollector> {
  const { version } = adapter;
  const collector = new SessionCollector(transcript.sessions);
  const cursor = transcript.readState?.version === version ? transcript.readState.cursor : undefined;
  transcript.readState = undefined;
  try {
    const nextCursor = await adapter.transcripts.readSource({ source, cursor, fullScan: false }, collector.sink);
    transcript.readState = { version, cursor: nextCursor };
    transcript.dependencyIds = await adapter.archive?.restoreHooks?.listDependencies?.(source);
  } catch (error) {
    // The file is archived anyway: a later adapter version may be able to parse it.
    logDebug(`cannot list the sessions of ${source.path}`, error);
  }
  return collector;
}

export class Archiver {
  private readonly writer: GenerationWriter;

  constructor(
    private readonly archive: Archive,
    private readonly environment: Environment,
    private readonly exclusions: Exclusions,
    private readonly options: ArchiverOptions,
    private readonly prefetcher?: MemberPrefetcher,
  ) {
    this.writer = new GenerationWriter(archive, options.verifyCopies === true);
  }

  /** The number of files that were copied or extended. */
  get copiedFileCount(): number {
    return this.writer.fileCount;
  }

  /** The number of uncompressed bytes that were added. */
  get copiedByteCount(): number {
    return this.writer.byteCount;
  }

  async archiveSource(adapter: Adapter, source: Source): Promise<void> {
    const format = adapter.transcripts.getDatabaseFormat?.(source);
    if (format) await withReadOnlyDatabase(source.path, (db) => this.archiveDatabase(adapter, source, format, db));
    else await this.archiveTranscript(adapter, source);
  }

  /** `originalPath` is where the transcript is restored to, if `source` is a copy of it. */
  async archiveTranscript(adapter: Adapter, source: Source, originalPath = source.path): Promise<void> {
    const outcome = await this.archiveUnlessExcluded(adapter, source, source.path, originalPath);
    if (outcome !== "partlyExcluded") return;
    await withTempRoot(getTempDirectory(this.environment), async (tempRoot) => {
      const redactedPath = preparePathUnderRoot(tempRoot, originalPath);
      const request = { adapter, exclusions: this.exclusions, source, originalPath };
      if ((await writeRedactedCopy(request, redactedPath)) !== "redacted") return;
      await this.archiveUnlessExcluded(adapter, source, redactedPath, originalPath);
    });
  }

  /** Copies the file at `contentPath` as the transcript, and the sidecars of `source`. */
  private async archiveUnlessExcluded(
    adapter: Adapter,
    source: Source,
    contentPath: string,
    originalPath: string,
  ): Promise<"archived" | "partlyExcluded" | "whollyExcluded"> {
    const manifest = this.loadTranscriptManifest({ harness: adapter.name, path: originalPath }, source);
    const { transcript } = manifest;
    const initialJson = JSON.stringify(manifest);
    // The fingerprint of a redacted copy never matches the source's, so a removed rule takes effect on the next pass.
    const fingerprint = getFileFingerprint(statSync(contentPath));
    const isRedacted = contentPath !== source.path;
    // A cursor is valid only for the file that it came from.
    if (isRedacted) transcript.readState = undefined;
    const isUpToDate = this.writer.isUpToDate(manifest, fingerprint);
    const hadNoSessions = manifest.generations.length > 0 && transcript.sessions.length === 0;
    const contentSource = { ...source, path: contentPath };
    const newContent = isUpToDate ? undefined : await readSessionList(adapter, contentSource, manifest);
    if (isRedacted) transcript.readState = undefined;
    const isTitleExcluded = (turnId: string): boolean =>
      this.exclusions.isTitleExcluded(getNativeKey(turnId), originalPath);
    if (this.hasExcludedSession(manifest) || newContent?.titledTurnIds.values().some(isTitleExcluded)) {
      // An incomplete first line may have been copied before its session could be identified.
      if (hadNoSessions) {
        await this.archive.publishStagedEntries();
        this.archive.removeEntries([manifest]);
      }
      return isWhollyExcluded(this.exclusions, adapter.name, transcript.sessions) ? "whollyExcluded" : "partlyExcluded";
    }
    this.updateRefs(manifest);
    const sidecarFingerprints = fingerprintSidecars(adapter, source);
    // Sidecars are listed before they are copied, so that a crash leaves none without an owner.
    transcript.sidecarPaths = [...new Set([...transcript.sidecarPaths, ...sidecarFingerprints.keys()])];
    if (newContent) await this.copyTranscript(manifest, contentPath, fingerprint, newContent.hasTurns);
    if (JSON.stringify(manifest) !== initialJson) this.archive.saveManifest(manifest);

    for (const [path, sidecarFingerprint] of sidecarFingerprints) {
      const sidecar = this.loadManifest({ harness: adapter.name, path });
      if (this.writer.isUpToDate(sidecar, sidecarFingerprint)) continue;
      await this.finishCopy(manifest, sidecar, sidecarFingerprint, await this.copyFile(sidecar, path));
      this.archive.saveManifest(sidecar);
    }
    return "archived";
  }

  private async archiveDatabase(adapter: Adapter, source: Source, format: DatabaseFormat, db: Database): Promise<void> {
    let firstError: unknown;
    const sessions = format.listSessions(db).sort((a, b) => a.updated - b.updated);
    for (const [index, session] of sessions.entries()) {
      const isIdle = !this.options.fullScan && !isRecentSession(sessions.length - 1 - index, session.updated);
      try {
        await this.archiveDatabaseSession(adapter, source, format, db, { ...session, isIdle });
      } catch (error) {
        if (isOutOfSpaceError(error)) throw error;
        // One corrupt session must not prevent the others from being archived.
        firstError ??= error;
      }
    }
    if (firstError) throw firstError;
  }

  private async archiveDatabaseSession(
    adapter: Adapter,
    source: Source,
    format: DatabaseFormat,
    db: Database,
    { id, rowFingerprint, updated, isIdle }: DatabaseSession,
  ): Promise<void> {
    const manifest = this.loadTranscriptManifest({ harness: adapter.name, path: source.path, rowKey: id }, source);
    // Another adapter version may select other columns, and its rows then supersede the archived ones.
    const fingerprintPrefix = `${adapter.version} ${Bun.hash.xxHash3(rowFingerprint)} `;
    if (isIdle && manifest.fingerprint?.startsWith(fingerprintPrefix)) return;
    const fingerprint = fingerprintPrefix + Bun.hash.xxHash3(format.getFingerprint(db, id));
    if (this.writer.isUpToDate(manifest, fingerprint)) return;

    const rows = db.transaction(() => format.readRows(db, id))();
    const { sessions } = manifest.transcript;
    format.parseRows(rows, source, new SessionCollector(sessions).sink);
    if (!sessions.some(({ hasTurns }) => hasTurns) || this.hasExcludedSession(manifest)) return;
    this.updateRefs(manifest);
    const isRewrite = await this.writer.writeContent(manifest, createTextContent(`${JSON.stringify(rows)}\n`, updated));
    await this.finishCopy(manifest, manifest, fingerprint, isRewrite);
    this.archive.saveManifest(manifest);
  }

  /** Returns the stored manifest, or a new one without generations. */
  private loadManifest(key: ManifestKey): Manifest {
    const { directory } = this.environment.home;
    const homeDirectory = key.path.startsWith(directory + sep) ? directory : undefined;
    return this.archive.findManifest(key) ?? { ...key, homeDirectory, generations: [] };
  }

  private loadTranscriptManifest(key: ManifestKey, { metadata }: Source): TranscriptManifest {
    const manifest = this.loadManifest(key);
    const transcript = manifest.transcript ?? { sidecarPaths: [], sessions: [] };
    return { ...manifest, transcript: { ...transcript, sourceMetadata: metadata ?? transcript.sourceMetadata } };
  }

  private hasExcludedSession({ harness, transcript }: TranscriptManifest): boolean {
    const excludedSessions = transcript.sessions.filter((session) => this.exclusions.isExcluded(harness, session));
    for (const session of excludedSessions) this.exclusions.recordExcluded(harness, session);
    return excludedSessions.length > 0;
  }

  private updateRefs({ harness, transcript }: TranscriptManifest): void {
    for (const session of transcript.sessions) session.ref = this.options.findRef(harness, session) ?? session.ref;
  }

  /** Returns whether the file was rewritten since its last copy. */
  private copyFile(manifest: Manifest, path: string): Promise<boolean> {
    const takeMember: ContentSource["takeMember"] = async (offset) => this.prefetcher?.takeMember(path, offset);
    return withFileDescriptorAsync(path, "r", (fd) =>
      this.writer.writeContent(manifest, { ...createFileContent(fd), takeMember }),
    );
  }

  private async copyTranscript(
    manifest: TranscriptManifest,
    path: string,
    fingerprint: string,
    hasNewTurns: boolean,
  ): Promise<void> {
    const previous = manifest.generations.at(-1);
    await this.finishCopy(manifest, manifest, fingerprint, await this.copyFile(manifest, path));
    const newest = manifest.generations.at(-1);
    if (!newest) return;
    if (hasNewTurns) newest.hasNoTurns = undefined;
    else if (previous && newest !== previous && manifest.generations.length > 1) newest.hasNoTurns = true;
  }

  /** `manifest` is `owner` or one of its sidecars. The caller saves it afterwards. */
  private async finishCopy(
    owner: TranscriptManifest,
    manifest: Manifest,
    fingerprint: string,
    isRewrite: boolean,
  ): Promise<void> {
    const { archive } = this;
    if (isRewrite) {
      archive.saveManifest(manifest);
      const tempDirectory = getTempDirectory(this.environment);
      await removeSupersededGenerations({ archive, tempDirectory }, owner, manifest);
    }
    manifest.fingerprint = fingerprint;
    manifest.copiedAtMs = Date.now();
  }
}
