/** Parses a Command Code transcript. Format 3 wraps Anthropic messages in entries; format 2 has flat AI SDK messages. */
import { basename } from "node:path";
import { TITLE_RANK } from "../../../core/session.ts";
import { asObject, asText, asTime, getContentText, type JsonObject, readOptionalJson } from "../../../lib/json.ts";
import {
  addCall,
  addResult,
  addText,
  listBlockTexts,
  type MessageContext,
  toContentBlocks,
} from "../../formats/messages.ts";
import type { PendingToolCalls } from "../../formats/tool-calls.ts";
import type { ToolNames } from "../../formats/tool-names.ts";
import { createJsonlReader } from "../../readers/jsonl.ts";
import type { Sink } from "../../types.ts";
import { getMetaPath } from "./paths.ts";

interface CommandCodeParserState {
  sessionId: string;
  isSelected?: boolean;
  pendingCalls: PendingToolCalls;
}

const TOOLS: ToolNames = {
  shell: ["shell_command", "powershell", "monitor_command"],
  reads: ["read_file", "read_multiple_files"],
  changes: ["edit_file", "write_file"],
  pathArguments: ["file_path", "filePath", "absolutePath", "paths"],
};
const USER_SOURCES: unknown[] = [undefined, "cli", "user", "steering", "followup"];
/** Only a failed command has this line, and its result has no error flag. */
const FAILED_COMMAND_OUTPUT = /^(?:Exit code|Signal): /;
const NO_BRANCH = "-";

function addCallBlock(context: MessageContext, block: JsonObject): void {
  const { args, ...input } = asObject(block.input);
  const isSplitCommand = asText(input.command) && Array.isArray(args);
  const joinedInput = isSplitCommand ? { ...input, command: [input.command, ...args].join(" ") } : block.input;
  addCall(context, block.id ?? block.toolCallId, block.name ?? block.toolName, joinedInput);
}

function addResultBlock(context: MessageContext, block: JsonObject): void {
  const { type, value } = asObject(block.output);
  const output = getContentText(block.content ?? value);
  const isError = block.is_error === true || type === "error-text" || FAILED_COMMAND_OUTPUT.test(output);
  addResult(context, block.tool_use_id ?? block.toolCallId, { output, status: isError ? "failed" : "ok" });
}

function addMessage(context: MessageContext, { role, content, meta, metadata }: JsonObject): void {
  const blocks = toContentBlocks(content);
  const { isMeta, isSummary, source } = asObject(meta ?? metadata);
  const text = listBlockTexts(blocks, "text").join("\n");
  if (role === "assistant") {
    addText(
      context,
      "thinking",
      [...listBlockTexts(blocks, "thinking"), ...listBlockTexts(blocks, "reasoning", "text")].join("\n"),
    );
    addText(context, "assistant", text);
  }
  for (const block of blocks) {
    if (block.type === "tool_use" || block.type === "tool-call") addCallBlock(context, block);
    else if (block.type === "tool_result" || block.type === "tool-result") addResultBlock(context, block);
  }
  if (role === "user" && isSummary) addText(context, "summary", text);
  else if (role === "user" && !isMeta && USER_SOURCES.includes(source)) addText(context, "user", text);
}

function parseRecord(record: JsonObject, state: CommandCodeParserState, sink: Sink): void {
  const branch = record.gitBranch === NO_BRANCH ? undefined : asText(record.gitBranch);
  if (!state.isSelected || branch) sink.selectSession({ id: state.sessionId, project: asText(record.cwd), branch });
  state.isSelected = true;
  // Resuming a format 2 session rewrites it with new entry IDs, so text turns are keyed by their text.
  const context: MessageContext = {
    sink,
    pendingCalls: state.pendingCalls,
    tools: TOOLS,
    time: asTime(record.timestamp),
  };
  if (record.type === "compaction" || record.type === "branch_summary")
    addText(context, "summary", asText(record.summary));
  else addMessage(context, asObject(record.message ?? record));
}

export const readTranscript = createJsonlReader<CommandCodeParserState>({
  createState: ({ path }) => ({ sessionId: basename(path, ".jsonl"), pendingCalls: [] }),
  parseRecord,
  finishRead({ sessionId: id, isSelected }, sink, { path }) {
    const { title, userRenamed } = readOptionalJson(getMetaPath(path));
    if (isSelected)
      sink.selectSession({ id, title: asText(title), titleRank: userRenamed ? TITLE_RANK.custom : TITLE_RANK.default });
  },
});
