/**
 * Makes hark's files comply with the tombstones and the exclude rules. The harnesses' own files are not changed. Every
 * step can be repeated, and a marker or the index's list of applied rules makes the next command finish after a kill.
 */

import { existsSync, rmSync, statSync } from "node:fs";
import { findAdapter } from "../adapters/registry.ts";
import { clearFingerprintCache, withArchiveLock } from "../archive/archive-sources.ts";
import type { ManifestKey } from "../archive/manifest.ts";
import { getMirrorEnvironment, listMirroredMachines, recordExcludedMirrorSessions } from "../archive/mirrors.ts";
import { purgeArchive } from "../archive/purge.ts";
import { removeAnnotations } from "../core/annotations.ts";
import type { Environment } from "../core/environment.ts";
import { type Exclusions, loadExclusions } from "../core/exclusions.ts";
import { parseRemotePath } from "../core/machine.ts";
import { discoverSources, type SourceFile } from "../ingest/discover.ts";
import type { IndexContext } from "../store/context.ts";
import type { Store } from "../store/database.ts";
import {
  clearCursor,
  listAppliedRuleHashes,
  listSourceIdsWithoutCursor,
  listStoredSessionKeys,
  listTitleSources,
  listTurnKeys,
  type StoredSessionKey,
  saveAppliedRuleHashes,
} from "../store/exclusions.ts";
import { removeSessions, vacuumAndCheckpoint } from "../store/forget.ts";
import { listSessionSources } from "../store/sessions.ts";
import { findSource, markForReingest } from "../store/sources.ts";
import { getBackgroundLogPath } from "./background.ts";
import { clearPending, listPendingTasks, markPending } from "./pending.ts";
import { listQuarantinedIndexes, removeRecoveryTempFiles } from "./recovery.ts";

export interface PurgeResult {
  /** Sessions with turns that were removed from the index. */
  sessionCount: number;
  /** Retained sessions that lost their archived copy, because an excluded session was in the same file. */
  collocatedRefs: string[];
}

/** Runs `callback` while no other process writes to the archive or the index. */
export function withExclusionLocks<Result>(
  { store, environment }: IndexContext,
  callback: () => Result | Promise<Result>,
): Promise<Result> {
  return withArchiveLock(environment, () => store.withWriteLock(callback));
}

function listSourcePaths(store: Store, { rowId }: StoredSessionKey): string[] {
  return listSessionSources(store, rowId).map(({ path }) => path);
}

/** Returns the excluded sessions of the index, with their subagents at every depth, and records them in `exclusions`. */
export function recordExcludedSessions(store: Store, exclusions: Exclusions): StoredSessionKey[] {
  const remainingSessions = new Set(listStoredSessionKeys(store));
  const excludedSessions: StoredSessionKey[] = [];
  let previousCount: number;
  do {
    previousCount = excludedSessions.length;
    for (const session of remainingSessions) {
      if (!exclusions.isExcluded(session.harness, session)) continue;
      const locations = { sourcePaths: listSourcePaths(store, session), turnKeys: listTurnKeys(store, session) };
      exclusions.recordExcluded(session.harness, session, locations);
      remainingSessions.delete(session);
      excludedSessions.push(session);
    }
  } while (excludedSessions.length > previousCount);
  return excludedSessions;
}

/** Returns the keys that the session's transcripts, database rows and sidecars would have in the archive. */
function listManifestKeys(store: Store, session: StoredSessionKey): ManifestKey[] {
  const { harness, id } = session;
  const adapter = findAdapter(harness);
  return listSourcePaths(store, session).flatMap((path): ManifestKey[] => {
    if (adapter?.transcripts.getDatabaseFormat?.({ path })) return [{ harness, path, rowKey: id }];
    const sidecarPaths = existsSync(path) ? (adapter?.archive?.listSidecars?.({ path }) ?? []) : [];
    return [path, ...sidecarPaths].map((archivedPath) => ({ harness, path: archivedPath }));
  });
}

/** Returns the sources on disk in which the writer may have skipped a session, each with the ID of its row. */
export function listSourcesWithSkippedSessions({ store, environment }: IndexContext): (SourceFile & { id: number })[] {
  const idsWithoutCursor = listSourceIdsWithoutCursor(store);
  return discoverSources(store, environment, true).sourceFiles.flatMap((sourceFile) => {
    const { adapter, source } = sourceFile;
    const id = findSource(store, adapter.name, source.path)?.id;
    const alwaysKeepsCursor = source.isPromptLog || adapter.transcripts.getDatabaseFormat?.(source) !== undefined;
    return id !== undefined && (alwaysKeepsCursor || idsWithoutCursor.has(id)) ? [{ ...sourceFile, id }] : [];
  });
}

/** Makes the next refresh and archive pass read the skipped sessions. The caller holds both locks. */
export function requeueSkippedSessions(context: IndexContext): void {
  const { store, environment } = context;
  clearFingerprintCache(environment);
  store.withTransaction(() => {
    for (const { id, adapter } of listSourcesWithSkippedSessions(context)) markForReingest(store, id, adapter.version);
  });
}

/** Returns the stored sessions that are only in a prompt log that names no project. See `isUnattributable`. */
function listUnattributableSessions({ store, environment }: IndexContext, exclusions: Exclusions): StoredSessionKey[] {
  const candidates = exclusions.rules.length > 0 ? listStoredSessionKeys(store).filter(({ project }) => !project) : [];
  if (candidates.length === 0) return [];
  const { sourceFiles } = discoverSources(store, environment, false);
  const logPaths = new Set(sourceFiles.filter(({ source }) => source.isPromptLog).map(({ source }) => source.path));
  return candidates.filter((session) => {
    const paths = listSourcePaths(store, session);
    return (
      paths.length > 0 && paths.every((path) => logPaths.has(path)) && !exclusions.isExcluded(session.harness, session)
    );
  });
}

/** Undoes the rules that are no longer in config.toml. */
function revertRemovedRules(context: IndexContext, exclusions: Exclusions): void {
  const usedRuleHashes = new Set([
    ...listAppliedRuleHashes(context.store),
    ...exclusions.ruleMatches.countByLabel().keys(),
  ]);
  const removedRuleHashes = new Set(usedRuleHashes.values().filter((ruleHash) => !exclusions.hasRule(ruleHash)));
  if (removedRuleHashes.size === 0) return;
  requeueSkippedSessions(context);
  exclusions.titleFilters.removeWhere((_, label) => removedRuleHashes.has(label));
  exclusions.ruleMatches.removeWhere((_, label) => removedRuleHashes.has(label));
}

/** Removes the files that may hold excluded text or paths and cannot be edited. */
export function removeUneditableFiles(environment: Environment): void {
  const logPath = getBackgroundLogPath(environment);
  const quarantinedPaths = listQuarantinedIndexes(environment).map(({ path }) => path);
  for (const path of [...quarantinedPaths, logPath, `${logPath}.1`]) rmSync(path, { force: true });
  removeRecoveryTempFiles(environment);
  clearPending(environment, "failed");
}

/** A quarantined index that predates a rule may hold sessions that the current index and the archive lack. */
function hasQuarantineOlderThanRules(environment: Environment, exclusions: Exclusions): boolean {
  if (exclusions.rules.length === 0) return false;
  const configTime = statSync(environment.configPath).mtimeMs;
  return listQuarantinedIndexes(environment).some(({ time }) => time < configTime);
}

/** Returns the original paths of the transcripts of `machine` that hold the title of an excluded session. */
export function listExcludedTitlePaths(store: Store, exclusions: Exclusions, machine: string): Set<string> {
  const titleSources = listTitleSources(store).filter(({ turnKey, path }) => exclusions.isTitleExcluded(turnKey, path));
  const remotePaths = titleSources.flatMap(({ path }) => parseRemotePath(path) ?? []);
  return new Set(remotePaths.filter((remotePath) => remotePath.machine === machine).map(({ path }) => path));
}

async function purgeMirrors({ store, environment }: IndexContext, exclusions: Exclusions): Promise<void> {
  for (const machine of listMirroredMachines(environment)) {
    const titleSourcePaths = listExcludedTitlePaths(store, exclusions, machine);
    await purgeArchive(getMirrorEnvironment(environment, machine), exclusions, { keys: [], titleSourcePaths });
  }
}

/** The caller holds both locks, and then calls `erasePurgedText`. A refresh refills the full-text tables. */
export async function purgeExcludedSessions(context: IndexContext): Promise<PurgeResult> {
  const { store, environment } = context;
  const exclusions = loadExclusions(environment);
  revertRemovedRules(context, exclusions);
  recordExcludedMirrorSessions(environment, exclusions);
  const sessions = [...recordExcludedSessions(store, exclusions), ...listUnattributableSessions(context, exclusions)];
  await removeAnnotations(environment, (annotation) => exclusions.isExcluded(annotation.harness, annotation));
  const titleSources = listTitleSources(store).filter(({ turnKey, path }) => exclusions.isTitleExcluded(turnKey, path));
  const { changedFileCount, collocatedRefs } = await purgeArchive(environment, exclusions, {
    keys: sessions.flatMap((session) => listManifestKeys(store, session)),
    titleSourcePaths: new Set(titleSources.map(({ path }) => path)),
  });
  await purgeMirrors(context, exclusions);
  const wasRequested = listPendingTasks(environment).includes("purging");
  if (wasRequested || sessions.length + changedFileCount > 0 || hasQuarantineOlderThanRules(environment, exclusions)) {
    removeUneditableFiles(environment);
    // The vectors can hold sessions that the index has lost, so this does not depend on `sessions`.
    markPending(environment, "scrubbing");
  }
  if (sessions.length > 0) {
    removeSessions(
      store,
      sessions.map(({ rowId }) => rowId),
    );
  }
  store.withTransaction(() => {
    for (const { sourceId } of titleSources) clearCursor(store, sourceId);
    saveAppliedRuleHashes(
      store,
      exclusions.rules.map(({ hash }) => hash),
    );
  });
  clearPending(environment, "purging");
  return { sessionCount: sessions.filter(({ turnCount }) => turnCount > 0).length, collocatedRefs };
}

/** Erases the text of removed sessions from the vectors and from the index's free pages, if that is pending. */
export async function erasePurgedText(
  { store, environment }: IndexContext,
  purgeVectors: () => Promise<void>,
): Promise<void> {
  await store.withWriteLock(async () => {
    if (!listPendingTasks(environment).includes("scrubbing")) return;
    removeRecoveryTempFiles(environment);
    // With the sessions removed from the index, no embedder can add their vectors again.
    if (existsSync(environment.vectorsPath)) await purgeVectors();
    await vacuumAndCheckpoint(store);
    clearPending(environment, "scrubbing");
  });
}
