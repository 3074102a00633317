/**
 * A request stores each tool call twice: as a response item, which has its position and exit code, and, once the
 * request has ended, in `toolCallRounds`, which has its arguments and result.
 */
import { asObject, asObjects, asText, isObject, type JsonObject, tryParseJson } from "../../../lib/json.ts";
import { parseEditArguments } from "../../formats/edit-arguments.ts";
import {
  addCompletedCall,
  buildScopedId,
  getErrorFlagStatus,
  getExitStatus,
  type ToolCall,
  type ToolResult,
} from "../../formats/tool-calls.ts";
import { describeCall, type ToolNames } from "../../formats/tool-names.ts";
import type { Sink } from "../../types.ts";

interface CompletedCall {
  call: ToolCall;
  result: ToolResult;
}

const TOOLS: ToolNames = {
  shell: ["run_in_terminal"],
  reads: ["read_file"],
  changes: ["replace_string_in_file", "create_file", "insert_edit_into_file"],
  pathArguments: ["filePath"],
};
const ROUND_ID_SUFFIX = /__vscode-\d+$/;
const FAILED_EDIT_OUTPUT = /^(?:ERROR|Applying patch failed)/;
const MAX_RESULT_DEPTH = 64;

export function getUriPath(uri: unknown): string | undefined {
  const { fsPath, path } = asObject(uri);
  return asText(fsPath) ?? asText(path);
}

/** A result is a tree of prompt nodes, whose leaves hold its text. */
function listResultTexts(node: unknown, depth = 0): string[] {
  if (typeof node === "string") return [node];
  if (depth > MAX_RESULT_DEPTH) return [];
  const children = isObject(node) ? [node.content, node.value, node.node, node.children, node.text] : node;
  return Array.isArray(children) ? children.flatMap((child) => listResultTexts(child, depth + 1)) : [];
}

function describeRoundCall(tool: string, input: unknown): ToolCall {
  if (tool !== "multi_replace_string_in_file") return describeCall(TOOLS, tool, input);
  const edits = asObjects(asObject(input).replacements).flatMap((replacement) =>
    parseEditArguments(asText(replacement.filePath) ?? "", replacement),
  );
  return { tool, input, paths: [...new Set(edits.map(({ path }) => path))], modifiesFiles: true, edits };
}

function parseRoundCall({ id, name, arguments: args }: JsonObject, results: JsonObject): CompletedCall {
  const call = describeRoundCall(asText(name) ?? "tool", tryParseJson(args));
  const output = listResultTexts(results[String(id)]).join("\n");
  const isError = call.modifiesFiles && output ? FAILED_EDIT_OUTPUT.test(output) : undefined;
  return { call, result: { output, status: getErrorFlagStatus(isError) } };
}

function parseInvocation(item: JsonObject): CompletedCall {
  const data = asObject(item.toolSpecificData);
  const commandLine = asObject(data.commandLine);
  const details = asObject(item.resultDetails);
  const tool = asText(item.toolId) ?? "tool";
  const linkedUris = tool === "copilot_readFile" ? Object.values(asObject(asObject(item.invocationMessage).uris)) : [];
  const command = asText(commandLine.userEdited) ?? asText(commandLine.original) ?? asText(data.command);
  return {
    call: { tool, command, paths: linkedUris.flatMap((uri) => getUriPath(uri) ?? []) },
    result: {
      output: asText(asObject(data.terminalCommandOutput).text) ?? listResultTexts(details.output).join("\n"),
      status: getExitStatus(asObject(data.terminalCommandState).exitCode) ?? getErrorFlagStatus(details.isError),
    },
  };
}

export class RequestToolCalls {
  private readonly unmatchedCalls = new Map<string, CompletedCall>();
  private readonly emittedIds = new Set<string>();
  private readonly editedPaths = new Set<string>();
  private readonly hasRounds: boolean;

  constructor(
    private readonly sink: Sink,
    metadata: JsonObject,
    private readonly requestId: string | undefined,
    private readonly time: number | undefined,
  ) {
    for (const record of asObjects(metadata.toolCallRounds).flatMap((round) => asObjects(round.toolCalls))) {
      const roundCall = parseRoundCall(record, asObject(metadata.toolCallResults));
      const shortId = String(record.id).replace(ROUND_ID_SUFFIX, "");
      this.unmatchedCalls.set(this.unmatchedCalls.has(shortId) ? String(record.id) : shortId, roundCall);
      for (const { path } of roundCall.call.edits ?? []) this.editedPaths.add(path);
    }
    this.hasRounds = this.unmatchedCalls.size > 0;
  }

  addInvocation(item: JsonObject): void {
    const callId = String(item.toolCallId);
    // A web fetch is stored as two items with one ID.
    if (this.emittedIds.has(callId)) return;
    const { call, result } = parseInvocation(item);
    const roundCall = this.takeRoundCall(callId, call.command);
    if (roundCall) {
      this.emitCall(callId, {
        call: { ...roundCall.call, command: call.command ?? roundCall.call.command },
        result: { output: result.output || roundCall.result.output, status: result.status ?? roundCall.result.status },
      });
    } else if (call.command || !this.hasRounds) this.emitCall(callId, { call, result });
  }

  /** An edit group has only the inserted text, so it is used only for files that no call's arguments cover. */
  addEditGroup(item: JsonObject): void {
    const path = getUriPath(item.uri);
    if (!path || this.editedPaths.has(path)) return;
    const insertedTexts = asObjects([item.edits].flat(2)).flatMap(({ text }) => asText(text) ?? []);
    const edits = insertedTexts.map((newText) => ({ path, oldText: "", newText }));
    this.emitCall(`edit-${this.emittedIds.size}`, {
      call: { tool: "edit", paths: [path], modifiesFiles: true, edits },
      result: { output: insertedTexts.join("\n") },
    });
  }

  addUnmatchedCalls(): void {
    for (const [callId, roundCall] of this.unmatchedCalls) this.emitCall(callId, roundCall);
  }

  /** Older releases give a response item an ID of its own, which leaves the command as the only link. */
  private takeRoundCall(callId: string, command: string | undefined): CompletedCall | undefined {
    const { unmatchedCalls } = this;
    const roundId =
      command && !unmatchedCalls.has(callId)
        ? (unmatchedCalls.entries().find(([, { call }]) => call.command === command)?.[0] ?? callId)
        : callId;
    const roundCall = unmatchedCalls.get(roundId);
    unmatchedCalls.delete(roundId);
    return roundCall;
  }

  private emitCall(callId: string, { call, result }: CompletedCall): void {
    this.emittedIds.add(callId);
    addCompletedCall(this.sink, { ...call, id: buildScopedId(this.requestId, callId), time: this.time }, result);
  }
}
