/** Pulls the archives of other machines, and indexes them. */

import { readConfig } from "../core/config.ts";
import type { Environment } from "../core/environment.ts";
import { findMachineNameError } from "../core/machine.ts";
import { createNotice, type Notice, NoticeError } from "../core/notice.ts";
import { FULL_REFRESH } from "../ingest/refresh.ts";
import { UsageError } from "../lib/errors.ts";
import { type ArchiveRoot, listArchiveRoots } from "../maintenance/machines/roots.ts";
import { type MachineSyncResult, syncHost, syncRoot } from "../maintenance/machines/sync.ts";
import { markPending } from "../maintenance/pending.ts";
import { countSessionsByMachine } from "../store/machines.ts";
import { finishPurge } from "./apply-exclusions.ts";
import type { AppContext } from "./context.ts";
import { type RefreshedIndex, refreshOpenIndex, withIndex } from "./with-index.ts";

export interface SyncRequest {
  /** Undefined selects every configured host and root. */
  host?: string;
  /** Whether ssh may ask for a password or confirm a host key. */
  canPrompt: boolean;
}

/** Printed by `--json`: fields are added, never changed. */
export interface MachineReport {
  machine: string;
  /** Why the machine was not synced, or not completely. */
  error: string | null;
  /** The number of files that were added or extended, and the number of new uncompressed bytes in them. */
  files: number;
  bytes: number;
  /** The number of sessions that were removed, because the machine forgot or excluded them. */
  removed: number;
  /** The number of sessions that the index now has from this machine alone. */
  sessions: number;
}

/** Printed by `--json`: fields are added, never changed. */
export interface SyncReport {
  complete: boolean;
  machines: MachineReport[];
  notes: Notice[];
}

function listConfiguredHosts({ configPath }: Environment): string[] {
  return [...new Set(readConfig(configPath)?.machines)];
}

async function pullMachines(
  index: RefreshedIndex,
  { hosts, roots, canPrompt }: { hosts: string[]; roots: ArchiveRoot[]; canPrompt: boolean },
): Promise<MachineSyncResult[]> {
  if (index.store.writeError) throw new Error(`nothing was synced: ${index.store.writeError}`);
  const results: MachineSyncResult[] = [];
  // One at a time, since each ssh may prompt.
  for (const host of hosts) results.push(await syncHost(index, host, canPrompt));
  for (const root of roots) results.push(await syncRoot(index, root));
  await finishPurge(index);
  // Another process may have cleared this task before the mirrors were complete.
  markPending(index.environment, "pulled");
  return results;
}

/** For the daily job, whose next pass indexes the mirrors. It never prompts. */
export async function pullConfiguredHosts(environment: Environment): Promise<Notice[]> {
  const hosts = listConfiguredHosts(environment);
  if (hosts.length === 0) return [];
  const results = await withIndex(environment, undefined, (index) =>
    pullMachines(index, { hosts, roots: [], canPrompt: false }),
  );
  return results.flatMap(({ machine, error, notes }) =>
    error ? [...notes, createNotice("sync.failed", { machine, reason: error })] : notes,
  );
}

function selectMachines(environment: Environment, host: string | undefined): { hosts: string[]; roots: ArchiveRoot[] } {
  const hosts = listConfiguredHosts(environment);
  const roots = listArchiveRoots(environment);
  if (host === undefined) {
    if (hosts.length + roots.length === 0) throw new NoticeError(createNotice("sync.noMachines", {}));
    return { hosts, roots };
  }
  const reason = findMachineNameError(host);
  if (reason) throw new UsageError(`the host name ${JSON.stringify(host)} ${reason}`);
  const namedRoots = roots.filter(({ machine }) => machine === host);
  return { hosts: namedRoots.length > 0 && !hosts.includes(host) ? [] : [host], roots: namedRoots };
}

export function syncMachines(context: AppContext, { host, canPrompt }: SyncRequest): Promise<SyncReport> {
  const { environment, progress } = context;
  const selection = selectMachines(environment, host?.trim());
  return withIndex(environment, undefined, async (index) => {
    const results = await pullMachines(index, { ...selection, canPrompt });
    await refreshOpenIndex(index, { ...FULL_REFRESH, progress });
    context.onRefreshed?.();
    const sessionCounts = countSessionsByMachine(index.store);
    return {
      complete: index.refreshResult.complete && results.every(({ error }) => !error),
      machines: results.map(({ machine, error, files, bytes, removed }) => ({
        machine,
        error: error ?? null,
        files,
        bytes,
        removed,
        sessions: sessionCounts.get(machine) ?? 0,
      })),
      notes: [...results.flatMap(({ notes }) => notes), ...index.refreshResult.notes],
    };
  });
}
