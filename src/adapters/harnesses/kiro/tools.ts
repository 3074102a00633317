/** The tool calls and results of Kiro's CLI and current IDE. */
import { asObject, asObjects, asText, isObject } from "../../../lib/json.ts";
import { getCallStatus } from "../../formats/call-status.ts";
import { addCall, addResult, findPendingCall, type MessageContext } from "../../formats/messages.ts";
import type { ToolNames } from "../../formats/tool-names.ts";

export const TOOLS: ToolNames = {
  shell: ["shell", "execute_bash", "execute_cmd", "execute_pwsh", "executeBash"],
  reads: ["read", "fs_read", "read_file"],
  changes: ["write", "fs_write", "fs_append", "str_replace", "delete_file"],
  pathArguments: ["path", "targetFile", "paths"],
};
const EXIT_CODE_FOOTER = /\nExit Code: (-?\d+)\s*$/;

export function addKiroCall(context: MessageContext, callId: unknown, tool: unknown, input: unknown): void {
  const { operations, text, ...args } = asObject(input);
  const paths = asObjects(operations).map(({ path }) => path);
  addCall(context, callId, tool, { content: text, paths, ...args });
}

/** Each of `parts` is a text, or a JSON value such as a command's `{exit_status, stdout, stderr}`. */
export function addKiroResult(context: MessageContext, callId: unknown, parts: unknown[], isError: unknown): void {
  const shellOutput = parts.filter(isObject).find((part) => "exit_status" in part);
  const output = (shellOutput ? [shellOutput.stdout, shellOutput.stderr] : parts)
    .flatMap((part) => asText(isObject(part) ? JSON.stringify(part) : part) ?? [])
    .join("\n");
  // `exit_status` is a bare number or "exit status: N".
  const exitCode = shellOutput ? String(shellOutput.exit_status).split(" ").at(-1) : EXIT_CODE_FOOTER.exec(output)?.[1];
  addResult(context, callId, { output, status: getCallStatus(findPendingCall(context, callId), isError, exitCode) });
}
