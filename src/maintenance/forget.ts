/** Adds and removes the tombstones that keep a session and its subagents out of hark's files. */

import { existsSync } from "node:fs";
import { findAdapter } from "../adapters/registry.ts";
import { type ArchivedSession, assertSupportedArchiveFormat } from "../archive/manifest.ts";
import { SessionCollector } from "../archive/session-collector.ts";
import { listWithSubagents, type SessionKey } from "../archive/sessions.ts";
import { type Exclusions, hashSession, loadExclusions } from "../core/exclusions.ts";
import { parseRemotePath } from "../core/machine.ts";
import { createNotice, NoticeError } from "../core/notice.ts";
import { findSessionByRef, normalizeRef } from "../core/session-ref.ts";
import { logDebug } from "../lib/log.ts";
import { resolveRef } from "../sessions/refs.ts";
import type { IndexContext } from "../store/context.ts";
import type { Store } from "../store/database.ts";
import { findForks } from "../store/forget.ts";
import { generateRefs } from "../store/session-writes.ts";
import {
  findSessionsByRefOrId,
  listSessionRows,
  listSessionSources,
  listSessionsInSource,
  listSubagentIds,
  type SessionRow,
} from "../store/sessions.ts";
import { markPending } from "./pending.ts";
import {
  listSourcesWithSkippedSessions,
  type PurgeResult,
  purgeExcludedSessions,
  requeueSkippedSessions,
  withExclusionLocks,
} from "./purge.ts";
import { listQuarantinedIndexes } from "./recovery.ts";

/** The effects of forgetting a session, determined before anything is removed. */
export interface ForgetPlan {
  session: SessionRow;
  subagents: SessionRow[];
  /** Sessions that keep their own copies of its turns. */
  forks: SessionRow[];
  /** Sessions that lose their archived copy, because they share a file with it that cannot be redacted. */
  collocatedRefs: string[];
  /** Quarantined indexes cannot be edited, so they are deleted. */
  quarantinedPaths: string[];
  /** The harness's own files that still hold the session. */
  transcriptPaths: string[];
  /** The other machines that it was pulled from. */
  machines: string[];
}

type SessionOnDisk = ArchivedSession & SessionKey & { path: string };

/** The candidates for a session's ref: its first choice, and the next ones after a collision. */
const MAX_REF_CANDIDATES = 3;

function resolveWholeRef(context: IndexContext, input: string): SessionRow {
  const session = resolveRef(context, input);
  if (findSessionsByRefOrId(context.store, normalizeRef(input), "exact").some(({ id }) => id === session.id))
    return session;
  throw new NoticeError(createNotice("forget.wholeRefRequired", { ref: session.ref }));
}

function listSubagentRows(store: Store, session: SessionRow): SessionRow[] {
  const ids = listSubagentIds(store, session.harness, session.nativeId).filter((id) => id !== session.id);
  // Where native IDs repeat, the subagents of an earlier session with the same ID are not this session's.
  return listSessionRows(store, { ids }).filter(({ updated }) => !session.identity || updated >= session.started);
}

/** A JSONL file is redacted, and a database is archived one session at a time. */
function isInseparableSource(harness: string, path: string): boolean {
  return !path.endsWith(".jsonl") && findAdapter(harness)?.transcripts.getDatabaseFormat?.({ path }) === undefined;
}

export function planForget(context: IndexContext, input: string): ForgetPlan {
  const { store, environment } = context;
  const session = resolveWholeRef(context, input);
  const subagents = listSubagentRows(store, session);
  const removedRows = [session, ...subagents];
  const removedRefs = new Set(removedRows.map(({ ref }) => ref));
  const sources = removedRows.flatMap(({ id }) => listSessionSources(store, id));
  const inseparableSources = sources.filter(({ path }) => isInseparableSource(session.harness, path));
  const sharingRefs = inseparableSources.flatMap(({ path }) => listSessionsInSource(store, path).map(({ ref }) => ref));
  const sourcesOnDisk = sources.filter(({ path, isDeleted }) => !isDeleted && existsSync(path));
  return {
    session,
    subagents,
    forks: store.withSnapshot(() => findForks(store, removedRows)),
    collocatedRefs: [...new Set(sharingRefs).difference(removedRefs)],
    quarantinedPaths: listQuarantinedIndexes(environment).map(({ path }) => path),
    transcriptPaths: [...new Set(sourcesOnDisk.map(({ path }) => path))],
    machines: [...new Set(sources.flatMap(({ path }) => parseRemotePath(path)?.machine ?? []))],
  };
}

/** The caller then erases the purged text, and refreshes the index. */
export function forgetSession(context: IndexContext, session: SessionRow): Promise<PurgeResult> {
  const { store, environment } = context;
  return withExclusionLocks(context, () => {
    // A pending purge that cannot complete would fail every later search.
    assertSupportedArchiveFormat(environment);
    // Another process may have indexed more subagents since the plan was made.
    const rows = [session, ...listSubagentRows(store, session)];
    const hashes = rows.map(({ harness, nativeId, identity }) => hashSession(harness, { id: nativeId, identity }));
    markPending(environment, "purging");
    loadExclusions(environment).tombstones.addHashes(hashes, session.ref, { isDurable: true });
    return purgeExcludedSessions(context);
  });
}

/** Reads the sources that may hold a forgotten session, since a tombstone has only a hash of its ID. */
async function listForgottenSessionsOnDisk(
  context: IndexContext,
  { tombstones }: Exclusions,
): Promise<SessionOnDisk[]> {
  const forgottenSessions: SessionOnDisk[] = [];
  for (const { adapter, source } of listSourcesWithSkippedSessions(context)) {
    const { name: harness } = adapter;
    const { path } = source;
    const sessions: ArchivedSession[] = [];
    const request = { source, cursor: undefined, fullScan: true };
    try {
      await adapter.transcripts.readSource(request, new SessionCollector(sessions).sink);
    } catch (error) {
      logDebug(`cannot list the sessions of ${path}`, error);
    }
    for (const session of sessions) {
      if (tombstones.getLabel(hashSession(harness, session)) === undefined) continue;
      forgottenSessions.push({ ...session, harness, path });
    }
  }
  return forgottenSessions;
}

function hasRefOrId(session: SessionOnDisk, name: string): boolean {
  const refs = generateRefs(session.harness, session).take(MAX_REF_CANDIDATES);
  return session.id === name || refs.some((ref) => ref === name);
}

/** Returns the tombstones of the session that `input` names by ref, native ID or path, and of its subagents. */
async function findTombstonesOnDisk(
  context: IndexContext,
  exclusions: Exclusions,
  input: string,
): Promise<Set<string>> {
  const sessions = await listForgottenSessionsOnDisk(context, exclusions);
  const findDistinct = (predicate: (session: SessionOnDisk) => boolean): SessionOnDisk[] => [
    ...new Map(sessions.filter(predicate).map((session) => [hashSession(session.harness, session), session])).values(),
  ];
  const root = findSessionByRef(input, context.environment, {
    findByName: (name) => findDistinct((session) => hasRefOrId(session, name)),
    findBySourcePath: (path) => findDistinct((session) => session.path === path && session.hasTurns),
    findByPrefix: () => [],
    formatCandidate: ({ id, harness }) => `${id}  ${harness}`,
  });
  const restoredSessions = root ? listWithSubagents(sessions, [root]) : [];
  return new Set(restoredSessions.map((session) => hashSession(session.harness, session)));
}

/** Removes the tombstones of a session and its subagents. The next refresh reads whichever of them are on disk. */
export function unforgetSession(context: IndexContext, input: string): Promise<void> {
  return withExclusionLocks(context, async () => {
    const exclusions = loadExclusions(context.environment);
    const { tombstones, titleFilters } = exclusions;
    const ref = normalizeRef(input);
    const isLabel = ref !== "" && tombstones.countByLabel().has(ref);
    const hashes = isLabel ? new Set<string>() : await findTombstonesOnDisk(context, exclusions, input);
    if (!isLabel && hashes.size === 0) throw new NoticeError(createNotice("forget.notForgotten", { input: ref }));
    // A subagent's label is the ref of the session that it was forgotten with, so they are restored together.
    const labels = new Set(isLabel ? [ref] : Array.from(hashes, (hash) => tombstones.getLabel(hash)));
    requeueSkippedSessions(context);
    // The turn keys of unlabeled tombstones that remain are recorded again by the next read.
    titleFilters.removeWhere((_, label) => labels.has(label));
    tombstones.removeWhere((hash, label) => hashes.has(hash) || (label !== "" && labels.has(label)));
  });
}
