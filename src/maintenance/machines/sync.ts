/** Pulls one host or one root, and records the outcome. A failure is part of the result, so that the others still sync. */

import { readConfig } from "../../core/config.ts";
import { editConfig } from "../../core/config-edit.ts";
import { addArrayEntry } from "../../core/config-syntax.ts";
import type { Environment } from "../../core/environment.ts";
import { createNotice } from "../../core/notice.ts";
import { maskSecrets } from "../../core/secrets.ts";
import { getErrorMessage, isCorruptionError } from "../../lib/errors.ts";
import type { IndexContext } from "../../store/context.ts";
import { withExclusionLocks } from "../purge.ts";
import { type PullStats, pullMachine } from "./pull.ts";
import { type ArchiveRoot, DirectoryTransport, getRootFingerprint } from "./roots.ts";
import { SshTransport } from "./ssh.ts";
import { updateMachineState } from "./state.ts";

export interface MachineSyncResult extends PullStats {
  machine: string;
  error?: string;
}

async function capturePull(machine: string, pull: (stats: PullStats) => Promise<void>): Promise<MachineSyncResult> {
  const result: MachineSyncResult = { machine, wasReached: false, files: 0, bytes: 0, removed: 0, notes: [] };
  try {
    await pull(result);
  } catch (error) {
    if (isCorruptionError(error)) throw error;
    result.error = maskSecrets(getErrorMessage(error));
  }
  return result;
}

function recordOutcome(environment: Environment, { machine, error }: MachineSyncResult): void {
  updateMachineState(environment, machine, error ? { error } : { error, syncedAt: new Date().toISOString() });
}

function isConfiguredHost({ configPath }: Environment, host: string): boolean {
  return readConfig(configPath)?.machines?.includes(host) === true;
}

/** Adds `host` to `machines` once it has answered, so that a mistyped name is not kept. */
export async function syncHost(context: IndexContext, host: string, canPrompt: boolean): Promise<MachineSyncResult> {
  const { environment } = context;
  const result = await capturePull(host, async (stats) => {
    const transport = new SshTransport(environment.home, host, canPrompt);
    const reason = await transport.runRemoteMaintenance();
    if (reason !== undefined) stats.notes.push(createNotice("sync.remoteIncomplete", { machine: host, reason }));
    await pullMachine(context, host, transport, stats);
  });
  if (result.wasReached && !isConfiguredHost(environment, host)) {
    try {
      await withExclusionLocks(context, () => {
        if (!isConfiguredHost(environment, host))
          editConfig(environment, (text) => addArrayEntry(text, "machines", host));
      });
      result.notes.push(createNotice("sync.machineAdded", { machine: host }));
    } catch (error) {
      result.notes.push(createNotice("sync.machineNotAdded", { machine: host, reason: getErrorMessage(error) }));
    }
  }
  if (result.wasReached || isConfiguredHost(environment, host)) recordOutcome(environment, result);
  return result;
}

export async function syncRoot(context: IndexContext, root: ArchiveRoot): Promise<MachineSyncResult> {
  const { machine, directory } = root;
  const rootFingerprint = getRootFingerprint(root);
  const result = await capturePull(machine, (stats) =>
    pullMachine(context, machine, new DirectoryTransport(directory), stats),
  );
  recordOutcome(context.environment, result);
  // Also after a failure: the next search need not try again until the root has changed.
  updateMachineState(context.environment, machine, { rootFingerprint });
  return result;
}
