/** The `tool-result` hook. */
import { findPastResolution, type PastResolution } from "../../analysis/past-resolution.ts";
import { isSelfInvocation } from "../../core/self-invocation.ts";
import { getCommandWeight } from "../../sessions/command-weight.ts";
import type { IndexContext } from "../../store/context.ts";
import { type HookCaller, listProjectSessions } from "./hook-index.ts";
import { createInjectionMarkers } from "./injection-markers.ts";

export interface CommandFailure {
  command: string;
  output: string;
  /** False if the harness reports no exit code, and only the output suggests a failure. */
  isConfirmed: boolean;
}

/** Returns another session's resolution of the error, unless the caller was already given it or one for the same error. */
export function takePastResolution(
  context: IndexContext,
  caller: HookCaller,
  { command, output, isConfirmed }: CommandFailure,
): PastResolution | undefined {
  // A command that only reads prints the errors of logs and source files too.
  if ((!isConfirmed && getCommandWeight(command) === 0) || isSelfInvocation({ tool: "", command })) return undefined;
  const { store, environment } = context;
  const result = store.withSnapshot(() => findPastResolution(context, listProjectSessions(context, caller), output));
  if (!result) return undefined;
  const keys = result.repeatKeys.map((key) => `${caller.harness}:${caller.nativeId}:${key}`);
  return createInjectionMarkers(environment, keys) ? result : undefined;
}
