/** Parses Warp's tasks. The field numbers are those of `apis/multi_agent/v1/task.proto` in warpdotdev/warp-proto-apis. */
import type { FileEdit } from "../../../core/turn.ts";
import { asTime } from "../../../lib/json.ts";
import { addResult, addText, findPendingCall, type MessageContext } from "../../formats/messages.ts";
import type { PromptState } from "../../formats/prompts.ts";
import { beginCall, getExitStatus, type ToolCall, type ToolResult } from "../../formats/tool-calls.ts";
import { readProtoFields, readProtoInteger, readProtoString, readProtoStrings } from "../../readers/protobuf.ts";
import type { Sink } from "../../types.ts";

export interface WarpMessage {
  bytes: Buffer;
  time?: number;
  /** The working directory, if the message is a prompt. */
  directory?: string;
}

const TASK = { description: 2, dependencies: 3, messages: 5 };
const MESSAGE = { id: 1, query: 2, reply: 3, call: 4, result: 5, time: 14, reasoning: 15, summary: 16, skill: 23 };
const CALL = { id: 1, shell: 2, search: 3, read: 5, edit: 6, grep: 9, mcp: 12, question: 32 };
const RESULT = { id: 1, shell: 2, read: 5, edit: 6, cancel: 14, mcp: 16, question: 36 };
const SHELL_RESULT = { legacyOutput: 1, legacyExitCode: 2, snapshot: 4, finished: 5 };
const EDIT = { summary: 1, replacements: 2, newFiles: 3, deletedFiles: 4, patches: 5 };
/** In most results, field 1 is the success and field 2 the error. */
const OUTCOME = { success: 1, error: 2 };
/** Paths in a prompt's message. */
const DIRECTORY_PATH = [MESSAGE.query, 2, 1, 1];
const BRANCH_PATH = [MESSAGE.query, 2, 11, 2];

const isCancelled = (result: Buffer): boolean => readProtoFields(result, RESULT.cancel).length > 0;

export function findTitle(tasks: Buffer[]): string | undefined {
  const rootTask = tasks.find((task) => readProtoString(task, TASK.dependencies, 1) === "");
  return rootTask && readProtoString(rootTask, TASK.description);
}

/** Merges the messages of all tasks by time, since summarization moves earlier messages into a subtask. */
export function listMessages(tasks: Buffer[]): WarpMessage[] {
  const messages = tasks.flatMap((task) => {
    let time: number | undefined;
    return readProtoFields(task, TASK.messages).map((bytes) => {
      const [timestamp] = readProtoFields(bytes, MESSAGE.time);
      time = asTime(timestamp && readProtoInteger(timestamp, 1)) ?? time;
      return { bytes, time, directory: readProtoString(bytes, ...DIRECTORY_PATH) };
    });
  });
  return messages.sort((first, second) => (first.time ?? 0) - (second.time ?? 0));
}

function describeEdit(edit: Buffer): ToolCall {
  const toEdit = (file: Buffer, oldText: string, newText: string): FileEdit => ({
    path: readProtoString(file, 1),
    oldText,
    newText,
  });
  const edits = [
    ...readProtoFields(edit, EDIT.replacements).map((file) =>
      toEdit(file, readProtoString(file, 2), readProtoString(file, 3)),
    ),
    ...readProtoFields(edit, EDIT.newFiles).map((file) => toEdit(file, "", readProtoString(file, 2))),
    ...readProtoFields(edit, EDIT.patches).flatMap((file) =>
      readProtoFields(file, 3).map((hunk) => toEdit(file, readProtoString(hunk, 3), readProtoString(hunk, 4))),
    ),
  ];
  const paths = [...new Set([...edits.map(({ path }) => path), ...readProtoStrings(edit, EDIT.deletedFiles, 1)])];
  const input = [readProtoString(edit, EDIT.summary), ...edits.map(({ oldText, newText }) => [oldText, newText])];
  return { tool: "apply_file_diffs", paths, modifiesFiles: true, edits, input };
}

/** Returns undefined for the tools that drive Warp's interface, and for the server's opaque calls. */
function describeWarpCall(call: Buffer): ToolCall | undefined {
  const command = readProtoString(call, CALL.shell, 1);
  if (command) return { tool: "run_shell_command", command };
  const paths = readProtoStrings(call, CALL.read, 1, 1);
  if (paths.length > 0) return { tool: "read_files", paths };
  const [edit] = readProtoFields(call, CALL.edit);
  if (edit) return describeEdit(edit);
  const questions = readProtoFields(call, CALL.question, 1).map((question) => ({
    key: readProtoString(question, 1),
    text: readProtoString(question, 2),
  }));
  if (questions.length > 0) return { tool: "ask_user_question", questions };
  const patterns = [...readProtoStrings(call, CALL.grep, 1), ...readProtoStrings(call, CALL.search, 1)];
  if (patterns.length > 0) return { tool: "search", input: patterns };
  const mcpTool = readProtoString(call, CALL.mcp, 1);
  return mcpTool ? { tool: mcpTool } : undefined;
}

function parseShellResult(shell: Buffer): ToolResult {
  const [finished] = readProtoFields(shell, SHELL_RESULT.finished);
  if (finished)
    return { output: readProtoString(finished, 1), status: getExitStatus(Math.sign(readProtoInteger(finished, 2))) };
  const output = readProtoString(shell, SHELL_RESULT.legacyOutput);
  if (output) return { output, status: readProtoInteger(shell, SHELL_RESULT.legacyExitCode) === 0 ? "ok" : "failed" };
  return { output: readProtoString(shell, SHELL_RESULT.snapshot, 1) };
}

function parseResult(result: Buffer): ToolResult {
  const [shell] = readProtoFields(result, RESULT.shell);
  if (shell) return parseShellResult(shell);
  const answers = readProtoFields(result, RESULT.question, OUTCOME.success, 1).map((answer) => [
    readProtoString(answer, 1),
    [...readProtoStrings(answer, 2, 1), readProtoString(answer, 2, 2)],
  ]);
  if (answers.length > 0) return { output: "", answers: Object.fromEntries(answers) };
  const [outcome] = [RESULT.read, RESULT.edit, RESULT.mcp].flatMap((field) => readProtoFields(result, field));
  if (!outcome) return isCancelled(result) ? { output: "Cancelled", edits: [] } : { output: "" };
  const [error] = readProtoFields(outcome, OUTCOME.error);
  if (error) return { output: readProtoString(error, 1), status: "failed" };
  const texts = [
    ...readProtoStrings(result, RESULT.read, OUTCOME.success, 1, 2),
    ...readProtoStrings(result, RESULT.read, 3, 1, 2, 2),
    ...readProtoStrings(result, RESULT.mcp, OUTCOME.success, 1, 1, 1),
  ];
  return { output: texts.join("\n"), status: "ok" };
}

export function parseMessages(messages: WarpMessage[], sessionId: string, promptState: PromptState, sink: Sink): void {
  const tools = { shell: [], reads: [], changes: [], pathArguments: [] };
  const context: MessageContext = { sink, pendingCalls: [], tools };
  for (const { bytes, time } of messages) {
    context.id = readProtoString(bytes, MESSAGE.id) || undefined;
    context.time = time;
    const branch = readProtoString(bytes, ...BRANCH_PATH);
    if (branch) sink.selectSession({ id: sessionId, branch });
    // A prompt is keyed by its text, like its copy in `ai_queries`.
    const prompt = readProtoString(bytes, MESSAGE.query, 1) || readProtoString(bytes, MESSAGE.skill, 2, 1);
    addText({ ...context, id: undefined }, "user", prompt);
    addText(context, "assistant", readProtoString(bytes, MESSAGE.reply, 1));
    addText(context, "thinking", readProtoString(bytes, MESSAGE.reasoning, 1));
    addText(context, "summary", readProtoString(bytes, MESSAGE.summary, 1, 1));
    for (const callBytes of readProtoFields(bytes, MESSAGE.call)) {
      const call = describeWarpCall(callBytes);
      if (call) beginCall(sink, context.pendingCalls, { ...call, id: readProtoString(callBytes, CALL.id), time });
    }
    for (const result of readProtoFields(bytes, MESSAGE.result)) {
      const callId = readProtoString(result, RESULT.id);
      if (findPendingCall(context, callId)) addResult(context, callId, parseResult(result));
      if (isCancelled(result)) promptState.isAfterInterrupt = true;
    }
  }
}
