/** The outcome of the last pull of each machine, for `--where`: nobody reads the daily job's output. */
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { getMachineDirectory } from "../../archive/mirrors.ts";
import type { Environment } from "../../core/environment.ts";
import { writeFileAtomic } from "../../lib/fs.ts";
import { asText, readOptionalJson } from "../../lib/json.ts";

const STATE_FILE_NAME = "state.json";

export interface MachineState {
  /** The time of the last pull that succeeded, in UTC. */
  syncedAt?: string;
  /** Why the last pull failed, if it did. */
  error?: string;
  /** For a root: its fingerprint before the last pull. */
  rootFingerprint?: string;
}

export function readMachineState(environment: Environment, machine: string): MachineState {
  const state = readOptionalJson(join(getMachineDirectory(environment, machine), STATE_FILE_NAME));
  return {
    syncedAt: asText(state.syncedAt),
    error: asText(state.error),
    rootFingerprint: asText(state.rootFingerprint),
  };
}

export function updateMachineState(environment: Environment, machine: string, changes: MachineState): void {
  const directory = getMachineDirectory(environment, machine);
  const path = join(directory, STATE_FILE_NAME);
  const state = { ...readMachineState(environment, machine), ...changes };
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  writeFileAtomic(path, `${JSON.stringify(state)}\n`, `${path}.${process.pid}.tmp`);
}
