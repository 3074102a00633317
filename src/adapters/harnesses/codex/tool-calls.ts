/**
 * Codex's tool calls. A direct call is stored with its output, and often again as a UI item under the same ID.
 * In code mode the model calls a script instead, and only the items record which commands and patches it ran.
 */
import type { CallStatus, FileEdit } from "../../../core/turn.ts";
import {
  asObject,
  asObjects,
  asText,
  getContentText,
  isObject,
  type JsonObject,
  tryParseJson,
} from "../../../lib/json.ts";
import { parseUnifiedDiff } from "../../formats/patch.ts";
import {
  addCompletedCall,
  addFileTurns,
  beginCall,
  endCall,
  getExitStatus,
  type PendingToolCalls,
  type ToolCall,
  type ToolResult,
} from "../../formats/tool-calls.ts";
import { describeCall, type ToolNames } from "../../formats/tool-names.ts";
import type { Sink } from "../../types.ts";

export interface CodexCallState {
  pendingCalls: PendingToolCalls;
  /** The latest direct calls. An item for an older call still replaces that call's turns, by ID. */
  recentCallIds: string[];
  /** Scripts that await their output, which is redundant once the script has had an item. */
  pendingScripts: { id: string; source?: string; hasItems?: boolean }[];
  /** Commands that outlived their call. Their further output comes from `write_stdin` calls. */
  runningCommands: { processId: string; callId: string }[];
}

const MAX_RECENT_CALLS = 16;
const MAX_PENDING_SCRIPTS = 8;
const MAX_RUNNING_COMMANDS = 32;
/** The capitalized names, and `exec` with a command, belong to the fork TRAE CLI. */
const TOOL_NAMES: ToolNames = {
  shell: ["exec_command", "shell", "shell_command", "local_shell", "container.exec", "exec", "Bash"],
  reads: ["Read"],
  changes: ["Edit", "Write"],
  pathArguments: ["file_path", "path"],
  questions: ["request_user_input"],
};
const OUTPUT_HEADER =
  /^(?:Command: [\s\S]*?\n(?=Chunk ID: ))?(?:(?:Chunk ID:|Wall time|Process |Original token count:|Exit code:|Duration:|Total output lines:|Script ).*\n)+Output:\n?/;
const EXIT_CODE_LINE = /^(?:Process exited with code|Exit code:) (-?\d+)$/m;
const RUNNING_PROCESS_LINE = /^Process running with session ID (\d+)$/m;
/** Outputs without a header, for calls that did not run or were denied. */
const FAILURE_OUTPUT =
  /^(?:apply_patch verification failed|exec_command failed|failed to parse function arguments|(?:exec command|patch) rejected|aborted by user)/;

export function createCallState(): CodexCallState {
  return { pendingCalls: [], recentCallIds: [], pendingScripts: [], runningCommands: [] };
}

function pushBounded<Item>(items: Item[], item: Item, maxLength: number): void {
  if (items.push(item) > maxLength) items.shift();
}

/** Accepts a string or an argv array, and removes the shell that wraps the command. */
export function getCommandText(command: unknown): string | undefined {
  if (!Array.isArray(command)) return asText(command);
  const isWrapped = command.length > 2 && /^(?:-l?c|-Command|\/c)$/.test(String(command.at(-2)));
  return asText(isWrapped ? command.at(-1) : command.join(" "));
}

/** `processId` is set if the command is still running. */
export function parseOutput(storedOutput: unknown): ToolResult & { processId?: string } {
  const storedText = getContentText(storedOutput) || getContentText(asObject(storedOutput).content);
  const envelope = asObject(storedText.startsWith('{"output":') ? tryParseJson(storedText) : undefined);
  const text = typeof envelope.output === "string" ? envelope.output : storedText;
  const header = OUTPUT_HEADER.exec(text)?.[0] ?? "";
  const exitCode = asObject(envelope.metadata).exit_code ?? EXIT_CODE_LINE.exec(header)?.[1];
  return {
    output: text.slice(header.length),
    status: FAILURE_OUTPUT.test(text) ? "failed" : getExitStatus(exitCode),
    processId: RUNNING_PROCESS_LINE.exec(header)?.[1],
  };
}

/** Returns the status of a UI item for a command, a patch or an MCP call. */
export function getItemStatus(item: JsonObject): CallStatus | undefined {
  if (item.status === "failed" || item.status === "declined" || item.success === false) return "failed";
  return getExitStatus(item.exit_code) ?? (item.status === "completed" || item.success === true ? "ok" : undefined);
}

function describeDirectCall(state: CodexCallState, tool: string, input: unknown): ToolCall {
  const args = asObject(input);
  if (tool === "view_image") return { tool, paths: typeof args.path === "string" ? [args.path] : [] };
  if (tool === "apply_patch") return describeCall(TOOL_NAMES, tool, asText(args.input) ?? input);
  if (tool === "write_stdin") {
    const runningCommand = state.runningCommands.findLast(({ processId }) => processId === String(args.session_id));
    return { tool, input, commandCallId: runningCommand?.callId };
  }
  const command = TOOL_NAMES.shell.includes(tool) ? getCommandText(args.cmd ?? args.command) : undefined;
  // Early versions sent patches through the shell tool.
  if (command?.startsWith("apply_patch")) return { ...describeCall(TOOL_NAMES, "apply_patch", command), tool };
  return command ? { tool, command, input: args.justification } : describeCall(TOOL_NAMES, tool, input);
}

export function readCall(state: CodexCallState, sink: Sink, item: JsonObject, time?: number): void {
  const id = asText(item.call_id) ?? asText(item.id);
  const name = asText(item.name) ?? "local_shell";
  const input = item.input ?? item.action ?? tryParseJson(item.arguments) ?? item.arguments;
  const isScript = (name === "exec" && typeof input === "string") || (name === "wait" && "cell_id" in asObject(input));
  if (!id) addCompletedCall(sink, { ...describeDirectCall(state, name, input), time }, "");
  else if (isScript) pushBounded(state.pendingScripts, { id, source: asText(input) }, MAX_PENDING_SCRIPTS);
  else {
    pushBounded(state.recentCallIds, id, MAX_RECENT_CALLS);
    const namespace = asText(item.namespace);
    const tool = namespace?.startsWith("mcp__") ? `${namespace.replace(/_+$/, "")}__${name}` : name;
    beginCall(sink, state.pendingCalls, { ...describeDirectCall(state, name, input), id, tool, time });
  }
}

export function readCallOutput(state: CodexCallState, sink: Sink, item: JsonObject, time?: number): void {
  const id = asText(item.call_id);
  const result = parseOutput(item.output);
  const scriptIndex = state.pendingScripts.findIndex((script) => script.id === id);
  const [script] = scriptIndex < 0 ? [] : state.pendingScripts.splice(scriptIndex, 1);
  if (script?.hasItems) return;
  if (script || !id) {
    addCompletedCall(sink, { id, tool: "exec", time, input: script?.source }, result);
    return;
  }
  const call = state.pendingCalls.findLast((pendingCall) => pendingCall.id === id);
  if (call?.questions) result.answers = asObject(asObject(tryParseJson(result.output)).answers);
  if (result.processId && call?.command?.turnId === `${id}:cmd`) {
    pushBounded(state.runningCommands, { processId: result.processId, callId: id }, MAX_RUNNING_COMMANDS);
  }
  endCall(sink, state.pendingCalls, id, result, time);
}

function isDirectCall(state: CodexCallState, id: string | undefined): boolean {
  return id !== undefined && (state.recentCallIds.includes(id) || state.pendingCalls.some((call) => call.id === id));
}

/** Emits a call that only a UI item records. */
function addItemCall(state: CodexCallState, sink: Sink, call: ToolCall, result: ToolResult): void {
  for (const script of state.pendingScripts) script.hasItems = true;
  addCompletedCall(sink, call, result);
}

export function readCommandItem(state: CodexCallState, sink: Sink, item: JsonObject, time?: number): void {
  const id = asText(item.call_id ?? item.id);
  // Codex has no read tool, but it determines which files a command reads.
  const paths = asObjects(item.parsed_cmd)
    .filter((part) => part.type === "read")
    .flatMap((part) => asText(part.path) ?? []);
  const call = { id, tool: "exec_command", time, paths };
  const status = getItemStatus(item);
  if (isDirectCall(state, id)) {
    addFileTurns(sink, call);
    // The call's own output has no exit code if the command was still running.
    sink.addTurn({ role: "tool", text: "", status, command: { turnId: `${id}:cmd` } });
  } else
    addItemCall(
      state,
      sink,
      { ...call, command: getCommandText(item.command) },
      { output: getContentText(item.aggregated_output), status },
    );
}

function parseFileChange(path: string, change: JsonObject): FileEdit[] {
  const diff = asText(change.unified_diff);
  if (diff) return parseUnifiedDiff(diff, asText(change.move_path) ?? path);
  const content = asText(change.content);
  if (!content) return [];
  return [change.type === "delete" ? { path, oldText: content, newText: "" } : { path, oldText: "", newText: content }];
}

export function readPatchItem(state: CodexCallState, sink: Sink, item: JsonObject, time?: number): void {
  const id = asText(item.call_id ?? item.id);
  if (isDirectCall(state, id)) return;
  const changes = Object.entries(asObject(item.changes)).map(([path, change]) => ({ path, change: asObject(change) }));
  const call: ToolCall = {
    id,
    tool: "apply_patch",
    time,
    paths: [...changes.map(({ path }) => path), ...changes.flatMap(({ change }) => asText(change.move_path) ?? [])],
    modifiesFiles: true,
    input: changes.map(({ change }) => change.unified_diff ?? change.content),
    edits: changes.flatMap(({ path, change }) => parseFileChange(path, change)),
  };
  addItemCall(state, sink, call, {
    output: getContentText(item.stdout) + getContentText(item.stderr),
    status: getItemStatus(item),
  });
}

export function readMcpItem(state: CodexCallState, sink: Sink, item: JsonObject, time?: number): void {
  const id = asText(item.id);
  if (isDirectCall(state, id)) return;
  const output = getContentText(asObject(item.result).content) || getContentText(asObject(item.error).message);
  const status = isObject(item.error) ? "failed" : getItemStatus(item);
  addItemCall(
    state,
    sink,
    { id, tool: `mcp__${item.server}__${item.tool}`, time, input: item.arguments },
    { output, status },
  );
}
