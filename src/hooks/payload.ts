/** Reads each harness's hook input, and builds its output. This runs after every command, so it imports almost nothing. */

import type { CommandFailure } from "../app/hooks/past-resolution.ts";
import type { HookEvent, HookHarness } from "../core/hook-protocol.ts";
import { asObject, asText, type JsonObject } from "../lib/json.ts";

const GEMINI_EXIT_CODE = /^Exit Code: (-?\d+)$/gm;
const COPILOT_EXIT_CODE = /(?:completed|exited) with exit code (-?\d+)>/g;
/** A cheap superset of the lines that `query/error-text.ts` takes for an error. */
const MAY_STATE_ERROR =
  /err|exception|fatal|panic|fail|cannot|not |n't |unable|denied|refused|invalid|no such|un(?:def|exp|kn)/i;

const asString = (value: unknown): string => asText(value) ?? "";
const isFailureCode = (exitCode: unknown): boolean => Number(exitCode ?? 0) !== 0;

/** Cursor and some versions of Copilot CLI pass objects as JSON text. */
function asNestedObject(value: unknown): JsonObject {
  return asObject(typeof value === "string" && value.startsWith("{") ? JSON.parse(value) : value);
}

/** The command's own output may quote an exit code, so the last one counts. */
function endsWithFailureCode(text: string, pattern: RegExp): boolean {
  return isFailureCode([...text.matchAll(pattern)].at(-1)?.[1]);
}

/** Each returns the output of a command that failed, and otherwise nothing. */
const FAILED_OUTPUT_READERS: Record<HookHarness, (input: JsonObject) => unknown> = {
  claude: (input) => input.error,
  codex: (input) => MAY_STATE_ERROR.test(asString(input.tool_response)) && input.tool_response,
  gemini(input) {
    const { llmContent, returnDisplay } = asObject(input.tool_response);
    return endsWithFailureCode(asString(llmContent), GEMINI_EXIT_CODE) && (asString(returnDisplay) || llmContent);
  },
  copilot(input) {
    const text = asString(asObject(input.toolResult).textResultForLlm);
    return endsWithFailureCode(text, COPILOT_EXIT_CODE) && text;
  },
  cursor(input) {
    if (input.error_message) return input.error_message;
    const { exitCode, stdout, stderr, output } = asNestedObject(input.tool_output);
    return isFailureCode(exitCode) && [stdout, stderr, output].map(asString).join("\n");
  },
  // The input of these two comes from `integrations/hooks/scripts.ts`.
  opencode: (input) => input.error,
  pi: (input) => input.error,
};

export function readCommandFailure(harness: HookHarness, input: JsonObject): CommandFailure | undefined {
  const command = asString(asNestedObject(input.tool_input ?? input.toolArgs).command);
  const output = command && !input.is_interrupt ? asString(FAILED_OUTPUT_READERS[harness](input)) : "";
  return output ? { command, output, isConfirmed: harness !== "codex" } : undefined;
}

export function readCaller(input: JsonObject): { nativeId: string; cwd: string; isCompaction: boolean } {
  return {
    nativeId: asString(input.conversation_id ?? input.session_id ?? input.sessionId),
    cwd: asString(input.cwd) || asString([input.workspace_roots].flat()[0]),
    isCompaction: input.source === "compact",
  };
}

/** Cursor also runs the hooks in Claude Code's settings, in addition to its own. */
export function isForeignCall(harness: HookHarness, input: JsonObject): boolean {
  return harness !== "cursor" && input.cursor_version !== undefined;
}

const TOOL_EVENT_NAMES = { claude: "PostToolUseFailure", codex: "PostToolUse", gemini: "AfterTool" };

/** Codex rejects an object with any other key. */
export function buildHookOutput(harness: HookHarness, event: HookEvent, additionalContext: string): object {
  if (harness === "cursor") return { additional_context: additionalContext };
  if (harness === "copilot" || harness === "opencode" || harness === "pi") return { additionalContext };
  const hookEventName = event === "session-start" ? "SessionStart" : TOOL_EVENT_NAMES[harness];
  return { hookSpecificOutput: { hookEventName, additionalContext } };
}
