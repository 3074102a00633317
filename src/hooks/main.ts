/** `hark --hook HARNESS:EVENT`. It prints one object or nothing, and never fails: a harness may block on an error. */
import { HOOK_EVENTS, HOOK_HARNESSES } from "../core/hook-protocol.ts";
import { asObject } from "../lib/json.ts";
import { readStdin } from "../lib/stdin.ts";
import { isForeignCall, readCommandFailure } from "./payload.ts";

/** Harnesses truncate a tool's output far below this. A longer input is cut, and then ignored as invalid JSON. */
const MAX_INPUT_BYTES = 16 * 1024 * 1024;

async function handleHook(target: string): Promise<void> {
  const harness = HOOK_HARNESSES.find((name) => target.startsWith(`${name}:`));
  const event = HOOK_EVENTS.find((name) => target === `${harness}:${name}`);
  if (!harness || !event) throw new Error(`expected HARNESS:EVENT, with an EVENT of ${HOOK_EVENTS.join(", ")}`);
  const input = asObject(JSON.parse(new TextDecoder().decode(readStdin(MAX_INPUT_BYTES))));
  const failure = event === "tool-result" ? readCommandFailure(harness, input) : undefined;
  if ((event === "tool-result" && !failure) || isForeignCall(harness, input)) return;
  await (await import("./respond.ts")).respondToHook({ harness, event, input, failure });
}

export async function runHook(target = ""): Promise<number> {
  try {
    await handleHook(target);
  } catch (error) {
    (await import("../lib/log.ts")).logDebug("the hook added nothing", error);
  }
  return 0;
}
