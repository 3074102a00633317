/** Converts a tool call and its result into turns, in the same way for every harness. */
import { classifyName } from "../../core/masking/names.ts";
import { maskSecrets } from "../../core/secrets.ts";
import { isSelfInvocation as matchesSelfInvocation } from "../../core/self-invocation.ts";
import type { CallStatus, FileEdit, Turn } from "../../core/turn.ts";
import { isObject, type JsonObject } from "../../lib/json.ts";
import type { Sink } from "../types.ts";
import { formatAnswers, type Question } from "./answers.ts";
import { extractShellEdits } from "./heredocs.ts";

export interface ToolCall {
  /** The harness's call ID, if it has one. */
  id?: string;
  tool: string;
  time?: number;
  /** The shell command that it ran. */
  command?: string;
  /** For a call that polls a running command: the ID of the call that started the command. */
  commandCallId?: string;
  /** The files that it read or changed, as the harness wrote them. */
  paths?: string[];
  modifiesFiles?: boolean;
  /** The call's arguments. Their strings go into the tool turn, except `command`, `paths` and working directories. */
  input?: unknown;
  /** Defaults to the here-document writes in `command`. */
  edits?: FileEdit[];
  questions?: Question[];
  /** A plan proposed to the user. It becomes an `assistant` turn in place of the tool turn. */
  plan?: string;
  /** Overrides the detection of calls of hark, for tools that run a script. */
  isSelfInvocation?: boolean;
}

export interface ToolResult {
  output: string;
  /** Absent where the harness records none. */
  status?: CallStatus;
  /** Overrides the edits in the call's arguments. */
  edits?: FileEdit[];
  /** The user's answers, as `formatAnswers` takes them. They become a `user` turn in place of the tool turn. */
  answers?: JsonObject;
  /** Overrides the call's plan, since the user may edit it before approval. */
  plan?: string;
  /** What the user typed when rejecting the call. */
  correction?: string;
}

/** What is known of a call's last turn before the result. */
interface ToolTurnPrefix
  extends Pick<Turn, "text" | "label" | "isSelfInvocation" | "time" | "command" | "edits">,
    Pick<ToolCall, "questions" | "plan"> {
  /** For a call without an ID: `text` without argument names, from which the turn's key derives. */
  unnamedText?: string;
}

/** Calls that await their result, oldest first. Plain JSON, because it is stored in a cursor. */
export type PendingToolCalls = (ToolTurnPrefix & { id: string })[];

interface Argument {
  name: string;
  value: string;
}

/** Some results never arrive, and the cursor must stay small. */
const MAX_PENDING_CALLS = 64;
const MAX_ARGUMENT_DEPTH = 6;
const DIRECTORY_ARGUMENTS = new Set(["cwd", "workdir", "working_dir", "workingDirectory", "directory", "dir_path"]);

/** Accepts a number or its decimal string; anything else gives an unknown status. */
export function getExitStatus(exitCode: unknown): CallStatus | undefined {
  if (!/^-?\d+$/.test(String(exitCode))) return undefined;
  return Number(exitCode) === 0 ? "ok" : "failed";
}

export function getErrorFlagStatus(isError: unknown): CallStatus | undefined {
  if (typeof isError !== "boolean") return undefined;
  return isError ? "failed" : "ok";
}

function collectArguments(name: string, value: unknown, call: ToolCall, depth: number, args: Argument[]): void {
  if (typeof value === "string") {
    if (value !== "" && value !== call.command && !call.paths?.includes(value)) args.push({ name, value });
  } else if (depth < MAX_ARGUMENT_DEPTH && (Array.isArray(value) || isObject(value))) {
    for (const [childName, child] of Object.entries(value)) {
      if (!DIRECTORY_ARGUMENTS.has(childName)) collectArguments(childName, child, call, depth + 1, args);
    }
  }
}

/** Names are left out of the turn, except one by which masking recognizes `value` as a secret. */
function formatArgument({ name, value }: Argument): string {
  if (!classifyName(name, "")) return value;
  const assignment = `${name}: "${value}"`;
  return maskSecrets(assignment) === assignment ? value : assignment;
}

/** Returns undefined for false, which keeps the field out of cursors. */
function detectSelfInvocation(call: ToolCall): true | undefined {
  return call.isSelfInvocation || matchesSelfInvocation(call) || undefined;
}

/** Emits only the `file` turns of `call`. */
export function addFileTurns(sink: Sink, call: ToolCall, isSelfInvocation = detectSelfInvocation(call)): void {
  const { id, time } = call;
  const label = call.modifiesFiles ? "changed" : "read";
  for (const path of call.paths ?? []) {
    sink.addTurn({ id: id && `${id}:${path}`, role: "file", text: path, time, label, isSelfInvocation });
  }
}

/** Emits the `cmd` and `file` turns of `call`. */
function emitCallTurns(sink: Sink, call: ToolCall): ToolTurnPrefix {
  const { id, time, command, questions, plan } = call;
  const isSelfInvocation = detectSelfInvocation(call);
  if (command) sink.addTurn({ id: id && `${id}:cmd`, role: "cmd", text: command, time, isSelfInvocation });
  addFileTurns(sink, call, isSelfInvocation);

  const args: Argument[] = [];
  collectArguments("", call.input, call, 0, args);
  const text = args.map(formatArgument).join("\n");
  const unnamedText = id ? text : args.map(({ value }) => value).join("\n");
  const subject = command ?? call.paths?.join(" ");
  const commandCallId = call.commandCallId ?? id;
  return {
    text,
    unnamedText: unnamedText === text ? undefined : unnamedText,
    label: subject ? `${call.tool} ${subject}` : call.tool,
    isSelfInvocation,
    time,
    command: command || call.commandCallId ? { turnId: commandCallId && `${commandCallId}:cmd` } : undefined,
    edits: call.edits ?? (command ? extractShellEdits(command) : undefined),
    questions,
    plan,
  };
}

function getAppliedEdits(prefix: ToolTurnPrefix, result: ToolResult): FileEdit[] | undefined {
  // A failed edit tool changed nothing, whereas a shell command usually fails after its here-documents were written.
  if (result.status === "failed" && !prefix.command) return undefined;
  const edits = result.edits ?? prefix.edits;
  return edits?.length ? edits : undefined;
}

function appendOutput(argumentText: string, output: string): string {
  return argumentText && output ? `${argumentText}\n${output}` : argumentText || output;
}

/** A plan or an answer takes the tool turn's ID, so that it replaces that turn and keeps its number. */
function emitResultTurns(
  sink: Sink,
  callId: string | undefined,
  prefix: ToolTurnPrefix,
  resultOrOutput: ToolResult | string,
): void {
  const result = typeof resultOrOutput === "string" ? { output: resultOrOutput } : resultOrOutput;
  const { output, status, correction } = result;
  const { label, isSelfInvocation, time, command } = prefix;
  const id = callId && `${callId}:tool`;
  const plan = result.plan ?? prefix.plan;
  const answers = result.answers && formatAnswers(prefix.questions ?? [], result.answers);
  if (plan) sink.addTurn({ id, role: "assistant", label: "plan", text: plan, time });
  else if (answers) sink.addTurn({ id, role: "user", label: "answer", text: answers, time });
  else {
    const edits = getAppliedEdits(prefix, result);
    const callText = appendOutput(prefix.text, output);
    const previous = prefix.unnamedText
      ? { role: "tool" as const, text: appendOutput(prefix.unnamedText, output) }
      : undefined;
    // A turn without text is not stored, and a here-document prints nothing.
    const text =
      edits && callText.trim() === "" ? `wrote ${[...new Set(edits.map(({ path }) => path))].join(", ")}` : callText;
    const isPlaceholder = output === "" && status === undefined;
    sink.addTurn({
      id,
      role: "tool",
      text,
      label,
      isSelfInvocation,
      time,
      status,
      command,
      edits,
      isPlaceholder,
      previous,
    });
  }
  if (correction) {
    sink.addTurn({ id: callId && `${callId}:correction`, role: "user", label: "correction", text: correction, time });
  }
}

/** For formats that store a call with its result. A string `result` is the output alone. */
export function addCompletedCall(sink: Sink, call: ToolCall, result: ToolResult | string): void {
  emitResultTurns(sink, call.id, emitCallTurns(sink, call), result);
}

/** For formats that store the result later. The arguments are emitted at once, in case no result follows. */
export function beginCall(sink: Sink, pendingCalls: PendingToolCalls, call: ToolCall & { id: string }): void {
  const prefix = emitCallTurns(sink, call);
  emitResultTurns(sink, call.id, prefix, "");
  pendingCalls.push({ id: call.id, ...prefix });
  if (pendingCalls.length > MAX_PENDING_CALLS) pendingCalls.shift();
}

/** `time` is used only if no pending call has this `id`. An empty `id` adds the result alone. */
export function endCall(
  sink: Sink,
  pendingCalls: PendingToolCalls,
  id: string,
  result: ToolResult | string,
  time?: number,
): void {
  const index = pendingCalls.findLastIndex((call) => call.id === id);
  const [prefix] = index < 0 ? [] : pendingCalls.splice(index, 1);
  emitResultTurns(sink, id || undefined, prefix ?? { text: "", time }, result);
}

/** Some providers restart their call IDs in every reply, so a call ID is unique only together with its message's. */
export function buildScopedId(messageId: string | number | undefined, callId: string): string {
  return `${messageId ?? ""}/${callId}`;
}

/** Finds the latest pending call whose ID is `callId`, or was built from it by `buildScopedId`. */
export function findScopedCall(pendingCalls: PendingToolCalls, callId: string): PendingToolCalls[number] | undefined {
  const suffix = buildScopedId(undefined, callId);
  return pendingCalls.findLast(({ id }) => id === callId || id.endsWith(suffix));
}

export function endScopedCall(
  sink: Sink,
  pendingCalls: PendingToolCalls,
  callId: string,
  result: ToolResult | string,
  time?: number,
): void {
  endCall(sink, pendingCalls, findScopedCall(pendingCalls, callId)?.id ?? buildScopedId(time, callId), result, time);
}
