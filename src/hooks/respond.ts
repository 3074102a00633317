/** The part of a hook that needs the index. */
import { isAbsolute } from "node:path";
import { requestIndexing, withHookIndex } from "../app/hooks/hook-index.ts";
import type { CommandFailure } from "../app/hooks/past-resolution.ts";
import { type Environment, resolveEnvironment } from "../core/environment.ts";
import type { HookEvent, HookHarness } from "../core/hook-protocol.ts";
import type { JsonObject } from "../lib/json.ts";
import { stringifySafeJson } from "../lib/sanitize.ts";
import { STDOUT, writeToStream } from "../lib/stdio.ts";
import {
  MAX_COMPACTION_CHARS,
  renderPastResolution,
  renderRecentSessions,
  renderSessionState,
} from "../render/hooks.ts";
import { buildHookOutput, readCaller } from "./payload.ts";

interface HookCall {
  harness: HookHarness;
  event: HookEvent;
  input: JsonObject;
  failure?: CommandFailure;
}

async function buildContextText(
  environment: Environment,
  { harness, input, failure }: HookCall,
): Promise<string | undefined> {
  const { nativeId, cwd, isCompaction } = readCaller(input);
  if (!nativeId || !isAbsolute(cwd)) return undefined;
  const caller = { harness, nativeId, cwd };
  if (failure) {
    const { takePastResolution } = await import("../app/hooks/past-resolution.ts");
    const pastResolution = await withHookIndex(environment, (index) => takePastResolution(index, caller, failure));
    return pastResolution && renderPastResolution(pastResolution);
  }
  const { listLastSessions, readSessionState } = await import("../app/hooks/session-start.ts");
  if (isCompaction) {
    const state = await withHookIndex(environment, (index) => readSessionState(index, caller, MAX_COMPACTION_CHARS));
    return state && renderSessionState(state);
  }
  const sessions = await withHookIndex(environment, (index) => listLastSessions(index, caller));
  return sessions?.length ? renderRecentSessions(sessions) : undefined;
}

export async function respondToHook(call: HookCall): Promise<void> {
  const environment = resolveEnvironment(process.env);
  if (call.event === "session-end") return requestIndexing(environment);
  const text = await buildContextText(environment, call);
  if (text) writeToStream(STDOUT, `${stringifySafeJson(buildHookOutput(call.harness, call.event, text))}\n`);
}
