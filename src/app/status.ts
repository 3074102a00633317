/** What `--where` reports. These types are printed by `--json`: fields may be added, never changed. */

import { existsSync } from "node:fs";
import { listEncryptedStores } from "../adapters/encrypted-stores.ts";
import { listHarnessHomes } from "../adapters/profiles.ts";
import { ALL_ADAPTERS } from "../adapters/registry.ts";
import { listMirroredMachines } from "../archive/mirrors.ts";
import { type ArchiveSummary, getArchiveSummary } from "../archive/summary.ts";
import { readConfig } from "../core/config.ts";
import type { Environment } from "../core/environment.ts";
import { loadExclusions } from "../core/exclusions.ts";
import { listImportableTools } from "../import/paths.ts";
import type { DiscoveryResult } from "../ingest/discover.ts";
import { getRetentionStatuses, type RetentionStatus } from "../integrations/retention.ts";
import { type DailyStatus, getDailyStatus } from "../integrations/scheduler/daily.ts";
import { readMachineState } from "../maintenance/machines/state.ts";
import { getLastMaintenanceTime } from "../maintenance/overdue.ts";
import { getLastArchiveFailure } from "../maintenance/pending.ts";
import { formatSemanticError, withSemanticIndex } from "../semantic/semantic-index.ts";
import { countSessionsByMachine } from "../store/machines.ts";
import { countTurns, listSessionSourceLinks } from "../store/sessions.ts";
import { listSources } from "../store/sources.ts";
import type { AppContext, IndexFreshness } from "./context.ts";
import { getFreshness, type RefreshedIndex, withAppIndex } from "./with-index.ts";

export interface HarnessStatus {
  harness: string;
  label: string;
  /** Its transcript directories that exist, or the first one searched if none does. */
  folders: string[];
  files: number;
  bytes: number;
  sessions: number;
  /** Sessions whose transcript was deleted. */
  only_in_hark: number;
  remark?: string;
  /** Null for a harness that is not installed, or has no setting that deletes sessions. */
  retention: RetentionStatus | null;
}

interface IndexStatus {
  index: { path: string | null; bytes: number; sessions: number; turns: number };
  harnesses: HarnessStatus[];
  skipped: DiscoveryResult["skipped"];
}

/** The state of everything but the index. */
export interface StorageStatus {
  archive: ArchiveSummary;
  daily: DailyStatus;
  /** The embedding model in use, or else why there is none. */
  semantic: { model: string | null; problem: string | null };
  importable: string[];
  /** The other machines. `synced` is the time of the last pull that succeeded; `error` is why the last one failed. */
  machines: { machine: string; sessions: number; synced: string | null; error: string | null }[];
  /** The path of config.toml, or null if there is none. */
  config: string | null;
  /** The exclude rules, each with the number of sessions that it hides. */
  excluded: { pattern: string; sessions: number }[];
  /** Each ref that was forgotten, with the number of sessions, itself and its subagents. Older ones have no ref. */
  forgotten: { ref: string | null; sessions: number }[];
}

export interface StatusReport extends IndexFreshness, IndexStatus {
  /** Undefined in the demo, whose history says nothing about this machine. */
  storage?: StorageStatus;
}

function getIndexStatus(
  { store, environment, refreshResult: { discovery } }: RefreshedIndex,
  retentionByHarness: Map<string, RetentionStatus> | undefined,
): IndexStatus {
  const filesByHarness = Map.groupBy(discovery.sourceFiles, ({ adapter }) => adapter.name);
  const discoveredPaths = new Set(discovery.sourceFiles.map(({ source }) => source.path));
  const existingSources = listSources(store).filter(({ path }) => discoveredPaths.has(path));
  const existingSourceIds = new Set(existingSources.map(({ id }) => id));
  const linksByHarness = Map.groupBy(listSessionSourceLinks(store), ([, harness]) => harness);

  const harnesses = ALL_ADAPTERS.map((adapter): HarnessStatus => {
    const links = linksByHarness.get(adapter.name) ?? [];
    const existingLinks = links.filter(([, , sourceId, machine]) => machine || existingSourceIds.has(sourceId ?? 0));
    const sessionCount = new Set(links.map(([sessionId]) => sessionId)).size;
    const onDiskCount = new Set(existingLinks.map(([sessionId]) => sessionId)).size;
    const directories = listHarnessHomes(environment, adapter).flatMap((home) =>
      adapter.transcripts.getTranscriptDirectories(home),
    );
    const existingDirectories = [...new Set(directories)].filter((directory) => existsSync(directory));
    const files = filesByHarness.get(adapter.name) ?? [];
    return {
      harness: adapter.name,
      label: adapter.label,
      folders: existingDirectories.length > 0 ? existingDirectories : directories.slice(0, 1),
      files: files.length,
      bytes: files.reduce((sum, { size }) => sum + size, 0),
      sessions: sessionCount,
      only_in_hark: sessionCount - onDiskCount,
      remark: existingDirectories.length > 0 ? adapter.statusNote : undefined,
      retention: retentionByHarness?.get(adapter.name) ?? null,
    };
  });
  const readProblems = existingSources.flatMap(({ harness, path, problems }) =>
    (problems?.split("\n") ?? []).map((reason) => ({ harness, path, reason })),
  );
  return {
    index: {
      path: store.path ?? null,
      bytes: store.path ? Bun.file(store.path).size : 0,
      sessions: harnesses.reduce((sum, { sessions }) => sum + sessions, 0),
      turns: countTurns(store),
    },
    harnesses,
    skipped: [...discovery.skipped, ...readProblems, ...environment.homes.flatMap(listEncryptedStores)],
  };
}

function getExclusionStatus(environment: Environment): Pick<StorageStatus, "config" | "excluded" | "forgotten"> {
  const { rules, ruleMatches, tombstones } = loadExclusions(environment);
  const countsByRule = ruleMatches.countByLabel();
  return {
    config: existsSync(environment.configPath) ? environment.configPath : null,
    excluded: rules.map(({ pattern, hash }) => ({ pattern, sessions: countsByRule.get(hash) ?? 0 })),
    forgotten: Array.from(tombstones.countByLabel(), ([ref, sessions]) => ({ ref: ref || null, sessions })),
  };
}

function listMachineStatuses({ store, environment }: RefreshedIndex): StorageStatus["machines"] {
  const sessionCounts = countSessionsByMachine(store);
  const hosts = readConfig(environment.configPath)?.machines ?? [];
  return Array.from(new Set([...listMirroredMachines(environment), ...hosts]), (machine) => {
    const { syncedAt, error } = readMachineState(environment, machine);
    return { machine, sessions: sessionCounts.get(machine) ?? 0, synced: syncedAt ?? null, error: error ?? null };
  });
}

async function getStorageStatus(index: RefreshedIndex): Promise<StorageStatus> {
  const { environment } = index;
  const semantic = await withSemanticIndex(index, ({ model }) => model.name).then(
    (model) => ({ model, problem: null }),
    (error) => ({ model: null, problem: formatSemanticError(error) }),
  );
  return {
    archive: getArchiveSummary(environment, getLastArchiveFailure(environment)),
    daily: getDailyStatus(environment, getLastMaintenanceTime(environment)),
    semantic,
    importable: listImportableTools(environment),
    machines: listMachineStatuses(index),
    ...getExclusionStatus(environment),
  };
}

export function getStatusReport(context: AppContext): Promise<StatusReport> {
  return withAppIndex(context, [], async (index) => {
    if (context.isDemo) return { ...getFreshness(index), ...getIndexStatus(index, undefined) };
    const indexStatus = getIndexStatus(index, getRetentionStatuses(context.environment.home));
    return { ...getFreshness(index), ...indexStatus, storage: await getStorageStatus(index) };
  });
}
