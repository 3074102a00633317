/** The record of hark's changes outside its data directory. It distinguishes "never made" from "undone by the user". */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../core/environment.ts";
import { getErrorCode } from "../lib/errors.ts";
import { replaceFile } from "../lib/fs.ts";
import { isObject } from "../lib/json.ts";
import { createKeyMapping } from "../lib/key-mapping.ts";
import { logDebug } from "../lib/log.ts";

export interface JobDefinition {
  command: string[];
  /** A scheduler does not inherit the shell's environment. */
  variables: Record<string, string>;
}

/** `since` is the time from which the first maintenance run is due, in epoch milliseconds. */
export type DailyState =
  { mode: "on"; since: number; job: JobDefinition } | { mode: "unscheduled"; since: number } | { mode: "off" };

export interface IntegrationState {
  /** The argv that skills, the daily job and MCP entries run. */
  harkArgv?: string[];
  /** Settings files in which hark has set retention. */
  retentionFiles: string[];
  /** Directories in which hark has installed the skill. */
  skillDirectories: string[];
  daily?: DailyState;
  isMcpRegistered?: boolean;
  /** MCP files that existed with no keys before registration. Any other file that is left empty is hark's to delete. */
  preexistingEmptyFiles: string[];
  /** The argv that the registered hooks run. */
  hookArgv?: string[];
  /** The files and keys that registering hooks created, and that removing them deletes if they are left empty. */
  createdHookKeys?: string[];
  isUninstalled?: boolean;
  /** Keys of the errors that have been announced. */
  reportedErrors: string[];
  /** Announcements of the daily job's changes, for the next run whose output is visible. */
  pendingNotices: string[];
  /** Setup fingerprints for which automatic setup has run. */
  appliedFingerprints: string[];
  /** Set if the file exists but cannot be read. Never stored. */
  isCorrupt?: boolean;
}

const STATE_KEYS = createKeyMapping<IntegrationState>({
  harkArgv: "command",
  retentionFiles: "retention",
  skillDirectories: "cards",
  isMcpRegistered: "mcp",
  isUninstalled: "uninstalled",
  reportedErrors: "told",
  pendingNotices: "untold",
  appliedFingerprints: "settled",
});

export function getStatePath({ dataDirectory }: Environment): string {
  return join(dataDirectory, "upkeep.json");
}

function createInitialState(): IntegrationState {
  return {
    retentionFiles: [],
    skillDirectories: [],
    preexistingEmptyFiles: [],
    reportedErrors: [],
    pendingNotices: [],
    appliedFingerprints: [],
  };
}

function parseState(text: string): IntegrationState {
  const storedState = JSON.parse(text);
  if (!isObject(storedState)) throw new TypeError("expected a JSON object");
  const initialState = createInitialState();
  const state = { ...initialState, ...STATE_KEYS.fromStored(storedState) };
  for (const name of Object.keys(initialState) as (keyof IntegrationState)[]) {
    if (!Array.isArray(state[name])) throw new TypeError(`expected an array for ${name}`);
  }
  return state;
}

export function readIntegrationState(environment: Environment): IntegrationState {
  const statePath = getStatePath(environment);
  try {
    return parseState(readFileSync(statePath, "utf8"));
  } catch (error) {
    if (/^(?:ENOENT|ENOTDIR)$/.test(getErrorCode(error))) return createInitialState();
    logDebug(`cannot read ${statePath}`, error);
    // The user may have undone any change, so none is made again until an explicit setup.
    return { ...createInitialState(), isUninstalled: true, isCorrupt: true };
  }
}

export function writeIntegrationState(environment: Environment, state: IntegrationState): void {
  const storedState = STATE_KEYS.toStored({ ...state, isCorrupt: undefined });
  replaceFile(getStatePath(environment), `${JSON.stringify(storedState)}\n`);
}
