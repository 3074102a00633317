/** The index as a hook may use it: never created, migrated, repaired, purged or waited for. */
import type { Environment } from "../../core/environment.ts";
import { type Exclusions, loadExclusions } from "../../core/exclusions.ts";
import { UP_TO_DATE } from "../../ingest/refresh.ts";
import { startBackgroundProcess } from "../../maintenance/background.ts";
import { listPendingTasks, markPending } from "../../maintenance/pending.ts";
import { findProjectsOfRepository } from "../../sessions/path-filters.ts";
import type { IndexContext } from "../../store/context.ts";
import { openIdleStore } from "../../store/database.ts";
import { findSessionsByRefOrId, listSessionRows, type SessionRow } from "../../store/sessions.ts";
import { closeIndex, type RefreshedIndex } from "../with-index.ts";
import { pruneInjectionMarkers } from "./injection-markers.ts";

/** The session whose harness runs the hook. */
export interface HookCaller {
  harness: string;
  nativeId: string;
  cwd: string;
}

/** Throws if the index is missing, outdated, read-only, corrupt or locked. */
export async function withHookIndex<Result>(
  environment: Environment,
  callback: (index: RefreshedIndex) => Result | Promise<Result>,
): Promise<Result | undefined> {
  if (listPendingTasks(environment).includes("purging")) return undefined;
  const index = { store: await openIdleStore(environment.indexPath), environment, refreshResult: UP_TO_DATE };
  try {
    return await callback(index);
  } finally {
    await closeIndex(index);
  }
}

/** Starts the detached process that indexes and archives. */
export async function requestIndexing(environment: Environment): Promise<void> {
  markPending(environment, "requested");
  await startBackgroundProcess(environment);
  pruneInjectionMarkers(environment);
}

export function findCallerRow({ store }: IndexContext, { harness, nativeId }: HookCaller): SessionRow | undefined {
  return findSessionsByRefOrId(store, nativeId, "exact").find(
    (row) => row.harness === harness && row.nativeId === nativeId,
  );
}

/** Lists the other sessions of the caller's project, newest first. A new exclude rule applies before its purge has run. */
export function listProjectSessions(context: IndexContext, caller: HookCaller): SessionRow[] {
  const projects = findProjectsOfRepository(context, caller.cwd, findCallerRow(context, caller)?.project);
  const exclusions = loadExclusions(context.environment);
  return listSessionRows(context.store, { projects }).filter((row) => {
    const isCaller = row.harness === caller.harness && [row.nativeId, row.parent].includes(caller.nativeId);
    return !isCaller && !isRowExcluded(exclusions, row);
  });
}

export function isRowExcluded(
  exclusions: Exclusions,
  { harness, nativeId, identity, parent, project }: SessionRow,
): boolean {
  return exclusions.isExcluded(harness, {
    id: nativeId,
    identity,
    parent: parent ?? undefined,
    project: project ?? undefined,
  });
}
