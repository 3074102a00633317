/** Removes the excluded sessions from the archive. The caller holds the archive lock. */

import { utimesSync } from "node:fs";
import { join } from "node:path";
import { findAdapter } from "../adapters/registry.ts";
import type { Environment } from "../core/environment.ts";
import type { Exclusions } from "../core/exclusions.ts";
import { withFileDescriptorAsync } from "../lib/fs.ts";
import { logDebug } from "../lib/log.ts";
import { GenerationWriter } from "./generation-writer.ts";
import {
  Archive,
  type Generation,
  getFileStem,
  isTranscriptManifest,
  type ManifestKey,
  type TranscriptManifest,
} from "./manifest.ts";
import { CorruptArchiveError, createFileContent, extractGeneration } from "./members.ts";
import { isWhollyExcluded, writeRedactedCopy } from "./redaction.ts";
import { getTempDirectory, preparePathUnderRoot, removeStaleTempDirectories, withTempRoot } from "./replay.ts";

/** What the index knows about the excluded sessions, and the manifests may not. */
export interface ArchivePurgeHints {
  /** Their transcripts and sidecars. These are removed even if their manifests cannot be read. */
  keys: ManifestKey[];
  /** Other sessions' transcripts that hold their titles. */
  titleSourcePaths: Set<string>;
}

export interface ArchivePurgeResult {
  changedFileCount: number;
  /** The refs of retained sessions whose archived file was removed, because it also held an excluded session. */
  collocatedRefs: string[];
}

/** Returns the keys of the manifests that report an excluded session, or that may hold the title of one. */
function listAffectedKeys(archive: Archive, exclusions: Exclusions, hints: ArchivePurgeHints): ManifestKey[] {
  const keys: ManifestKey[] = [];
  let hasNewSessions = false;
  for (const manifest of archive.iterateTranscriptManifests()) {
    const { harness, path, rowKey, transcript } = manifest;
    const excludedSessions = transcript.sessions.filter((session) => exclusions.isExcluded(harness, session));
    for (const session of excludedSessions) {
      if (exclusions.recordExcluded(harness, session, { sourcePaths: [path], turnKeys: [] })) hasNewSessions = true;
    }
    const hasOnlyTitles = transcript.sessions.every(({ hasTurns }) => !hasTurns);
    const mayHoldTitle = hints.titleSourcePaths.has(path) || (hasOnlyTitles && exclusions.isInExcludedDirectory(path));
    if (excludedSessions.length > 0 || mayHoldTitle) keys.push({ harness, path, rowKey });
  }
  // The subagents of a newly recorded session may have been listed before it.
  return hasNewSessions ? listAffectedKeys(archive, exclusions, hints) : keys;
}

/** Returns the path of the generation's content without the excluded lines, or undefined if they cannot be removed. */
async function extractRedacted(
  archive: Archive,
  exclusions: Exclusions,
  manifest: TranscriptManifest,
  generation: Generation,
  tempRoot: string,
): Promise<string | undefined> {
  const adapter = findAdapter(manifest.harness);
  if (!adapter) return undefined;
  const extractedPath = preparePathUnderRoot(join(tempRoot, `${generation.number}`), manifest.path);
  const redactedPath = preparePathUnderRoot(join(tempRoot, `${generation.number}-redacted`), manifest.path);
  try {
    extractGeneration(archive.getGenerationPath(manifest, generation), generation, extractedPath);
  } catch (error) {
    if (!(error instanceof CorruptArchiveError)) throw error;
    logDebug(`cannot redact the archived copy of ${manifest.path}`, error);
    return undefined;
  }
  utimesSync(extractedPath, new Date(), new Date(generation.modifiedMs));
  const source = { path: extractedPath, metadata: manifest.transcript.sourceMetadata };
  const outcome = await writeRedactedCopy({ adapter, exclusions, source, originalPath: manifest.path }, redactedPath);
  return { clean: extractedPath, redacted: redactedPath, inseparable: undefined }[outcome];
}

/** Replaces each generation with a redacted one. Returns false, with nothing changed, if that is not possible. */
async function redactGenerations(
  archive: Archive,
  exclusions: Exclusions,
  manifest: TranscriptManifest,
  tempRoot: string,
): Promise<boolean> {
  const oldGenerations = manifest.generations;
  const copies: { generation: Generation; path: string }[] = [];
  for (const generation of oldGenerations.filter(({ compressedBytes }) => compressedBytes > 0)) {
    const path = await extractRedacted(archive, exclusions, manifest, generation, tempRoot);
    if (!path) return false;
    copies.push({ generation, path });
  }
  // The new generations are complete before any old one is removed, so a kill loses no retained session.
  const writer = new GenerationWriter(archive, false);
  manifest.generations = [...oldGenerations];
  for (const { generation, path } of copies) {
    const newGeneration = await withFileDescriptorAsync(path, "r", (fd) =>
      writer.writeGeneration(manifest, createFileContent(fd)),
    );
    newGeneration.hasNoTurns = generation.hasNoTurns;
    newGeneration.isPartial = generation.isPartial;
  }
  archive.saveManifest(manifest);
  for (const generation of oldGenerations) archive.removeGeneration(manifest, generation);
  const { harness, transcript } = manifest;
  transcript.sessions = transcript.sessions.filter((session) => !exclusions.isExcluded(harness, session));
  // A cursor can hold transcript text.
  transcript.readState = undefined;
  manifest.fingerprint = undefined;
  archive.saveManifest(manifest);
  return true;
}

function listSidecarKeys({ harness, transcript }: TranscriptManifest): ManifestKey[] {
  return transcript.sidecarPaths.map((path) => ({ harness, path }));
}

/** Returns those of `keys` that are neither a retained transcript nor the sidecar of one. */
function filterUnusedKeys(archive: Archive, keys: ManifestKey[], removedStems: Set<string>): ManifestKey[] {
  const keysByStem = new Map(keys.map((key) => [getFileStem(key), key]));
  for (const harness of new Set(keys.map((key) => key.harness))) {
    for (const manifest of archive.iterateTranscriptManifests(harness, removedStems)) {
      for (const key of [manifest, ...listSidecarKeys(manifest)]) keysByStem.delete(getFileStem(key));
    }
  }
  return [...keysByStem.values()];
}

export async function purgeArchive(
  environment: Environment,
  exclusions: Exclusions,
  hints: ArchivePurgeHints,
): Promise<ArchivePurgeResult> {
  const archive = new Archive(environment);
  const affectedKeys = listAffectedKeys(archive, exclusions, hints);
  const transcriptKeys: ManifestKey[] = [];
  const sidecarKeys: ManifestKey[] = [];
  const collocatedRefs = new Set<string>();
  for (const key of affectedKeys) {
    const manifest = archive.findManifest(key);
    if (!manifest || !isTranscriptManifest(manifest)) continue;
    const { harness, rowKey, transcript } = manifest;
    const canRedact = rowKey === undefined && !isWhollyExcluded(exclusions, harness, transcript.sessions);
    const redact = (tempRoot: string): Promise<boolean> => redactGenerations(archive, exclusions, manifest, tempRoot);
    if (canRedact && (await withTempRoot(getTempDirectory(environment), redact))) continue;
    transcriptKeys.push(key);
    for (const sidecarKey of listSidecarKeys(manifest)) sidecarKeys.push(sidecarKey);
    for (const session of transcript.sessions) {
      if (session.hasTurns && !exclusions.isExcluded(harness, session)) collocatedRefs.add(session.ref ?? session.id);
    }
  }
  const removedStems = new Set(transcriptKeys.map(getFileStem));
  const otherKeys = [...sidecarKeys, ...hints.keys.filter((key) => !removedStems.has(getFileStem(key)))];
  // Transcripts are removed last, so that after a kill their manifests still list the sidecars.
  archive.removeEntries([...filterUnusedKeys(archive, otherKeys, removedStems), ...transcriptKeys]);
  archive.removeTempFiles();
  removeStaleTempDirectories(environment);
  return { changedFileCount: affectedKeys.length, collocatedRefs: [...collocatedRefs] };
}
