/** Serializes the changes outside hark's data directory between processes, and records them. */
import type { Environment, Home } from "../core/environment.ts";
import { getStableArgv, hasMissingPath } from "../core/executable.ts";
import { withLock } from "../lib/lock.ts";
import { abbreviateHome } from "../lib/text.ts";
import { type IntegrationState, readIntegrationState, writeIntegrationState } from "./state.ts";

export interface IntegrationContext {
  environment: Environment;
  home: Home;
  /** Saved when the callback ends. */
  state: IntegrationState;
  /** The argv that skills, the daily job and MCP entries run. */
  harkArgv: string[];
  /** True under a flag such as `--setup`, which may repeat a change that the user has undone. */
  isExplicit: boolean;
  /** Abbreviates a path for display. */
  formatPath(path: string): string;
}

type ChangeCallback<Result> = (context: IntegrationContext) => Result;

function applyChanges<Result>(
  environment: Environment,
  state: IntegrationState,
  isExplicit: boolean,
  callback: ChangeCallback<Result>,
): Result {
  const { home } = environment;
  // With two installed copies the recorded one is kept, or each would rewrite the other's entries.
  const harkArgv = isExplicit || !state.harkArgv || hasMissingPath(state.harkArgv) ? getStableArgv() : state.harkArgv;
  state.harkArgv = harkArgv;
  // Throws before any change if the state cannot be saved: an unrecorded change would be repeated after an undo.
  writeIntegrationState(environment, state);
  try {
    const formatPath = (path: string): string => abbreviateHome(path, home.directory);
    return callback({ environment, home, state, harkArgv, isExplicit, formatPath });
  } finally {
    writeIntegrationState(environment, state);
  }
}

/** Waits for any other process that is making changes. */
export function applyExplicitChanges<Result>(
  environment: Environment,
  callback: ChangeCallback<Result>,
): Promise<Result> {
  return withLock(environment.lockPaths.integrations, {}, () =>
    applyChanges(environment, readIntegrationState(environment), true, callback),
  );
}

/** Returns undefined if the state is corrupt, or if another process is making changes and will announce them. */
export function applyAutomaticChanges<Result>(
  environment: Environment,
  callback: ChangeCallback<Result>,
): Promise<Result | undefined> {
  return withLock(environment.lockPaths.integrations, { timeoutMs: 0 }, () => {
    const state = readIntegrationState(environment);
    return state.isCorrupt ? undefined : applyChanges(environment, state, false, callback);
  });
}
