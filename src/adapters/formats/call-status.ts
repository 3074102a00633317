import type { CallStatus } from "../../core/turn.ts";
import { getErrorFlagStatus, getExitStatus, type PendingToolCalls, type ToolCall } from "./tool-calls.ts";

/**
 * For harnesses whose error flag reports only that the tool itself failed. A command that exits with a non-zero code
 * or moves to the background leaves `isError` false, so its status comes from `exitCode` alone.
 */
export function getCallStatus(
  call: ToolCall | PendingToolCalls[number] | undefined,
  isError: unknown,
  exitCode?: unknown,
): CallStatus | undefined {
  if (isError === true) return "failed";
  return getExitStatus(exitCode) ?? (call?.command ? undefined : getErrorFlagStatus(isError));
}
