/** Parses an Amp thread, whose messages are Anthropic blocks with Amp's own result format. */
import { asObject, asObjects, asText, asTime, isObject, type JsonObject } from "../../../lib/json.ts";
import { getCallStatus } from "../../formats/call-status.ts";
import {
  addBlocks,
  addResult,
  addText,
  findPendingCall,
  type MessageContext,
  toContentBlocks,
} from "../../formats/messages.ts";
import { createPromptSink, type PromptState } from "../../formats/prompts.ts";
import { addCompletedCall, type ToolResult } from "../../formats/tool-calls.ts";
import type { ToolNames } from "../../formats/tool-names.ts";
import { parseFileUri } from "../../readers/file-uri.ts";
import type { Sink } from "../../types.ts";

const TOOLS: ToolNames = {
  shell: ["Bash", "shell_command", "async_shell_command"],
  reads: ["Read"],
  changes: ["edit_file", "create_file"],
  pathArguments: ["path"],
};
const INTERRUPTED_STATUSES: unknown[] = ["cancelled", "rejected-by-user"];

function getResultText(result: unknown): string {
  if (Array.isArray(result)) return result.map(getResultText).join("\n");
  if (!isObject(result)) return asText(result) ?? "";
  const body = result.output ?? result.content ?? result.diff ?? result.text ?? result.message;
  return getResultText(body ?? Object.values(result).filter(asText));
}

function parseRun(run: JsonObject, call: Parameters<typeof getCallStatus>[0]): ToolResult {
  const output = getResultText(run.result ?? run.error ?? run.reason);
  if (run.status === "done") return { output, status: getCallStatus(call, false, asObject(run.result).exitCode) };
  if (run.status === "error") return { output, status: "failed" };
  return { output, edits: [] };
}

/** Amp's `Bash` tool names its argument `cmd`. */
function normalizeCommandArgument(block: JsonObject): JsonObject {
  const input = asObject(block.input);
  return input.cmd ? { ...block, input: { ...input, command: input.cmd } } : block;
}

function addInfoBlock(context: MessageContext, block: JsonObject): void {
  if (block.type === "summary") {
    addText(context, "summary", asText(block.summary) ?? asText(asObject(block.summary).summary));
  } else if (block.type === "manual_bash_invocation") {
    const call = { tool: "Bash", command: asText(asObject(block.args).cmd), time: context.time };
    addCompletedCall(context.sink, call, parseRun(asObject(block.toolRun), call));
  }
}

function addMessage(context: MessageContext, message: JsonObject, promptState: PromptState): void {
  const blocks = toContentBlocks(message.content);
  for (const block of blocks) {
    if (message.role === "info") addInfoBlock(context, block);
    else if (block.type === "tool_result") {
      const run = asObject(block.run);
      addResult(context, block.toolUseID, parseRun(run, findPendingCall(context, block.toolUseID)));
      if (INTERRUPTED_STATUSES.includes(run.status)) promptState.isAfterInterrupt = true;
    }
  }
  const otherBlocks = blocks.filter(({ type }) => type !== "tool_result").map(normalizeCommandArgument);
  addBlocks(context, message.role, otherBlocks, (text) => text);
  if (asObject(message.state).type === "cancelled") promptState.isAfterInterrupt = true;
}

export function parseThread(id: string, thread: JsonObject, sink: Sink): void {
  const messages = asObjects(thread.messages);
  if (messages.length === 0) return;
  const [worktree] = asObjects(asObject(asObject(thread.env).initial).trees);
  const started = asTime(thread.created);
  sink.selectSession({
    id,
    project: parseFileUri(worktree?.uri),
    branch: asText(asObject(worktree?.repository).ref)?.replace(/^refs\/heads\//, ""),
    title: asText(thread.title),
    started,
  });

  const promptState: PromptState = {};
  // `messageId` is an index that is reused after an edit, so it cannot be a turn's ID.
  const context: MessageContext = {
    sink: createPromptSink(sink, promptState),
    pendingCalls: [],
    tools: TOOLS,
    time: started,
  };
  for (const message of messages) {
    context.time = asTime(asObject(message.meta).sentAt) ?? asTime(asObject(message.usage).timestamp) ?? context.time;
    addMessage(context, message, promptState);
  }
}
