/**
 * Parses a goose message, which has the same shape in the database and in legacy JSONL files. Text turns have no ID,
 * because importing a file assigns new message IDs.
 */
import { asObject, asObjects, asText, type JsonObject } from "../../../lib/json.ts";
import { getCallStatus } from "../../formats/call-status.ts";
import { startsWithAny } from "../../formats/tags.ts";
import {
  beginCall,
  buildScopedId,
  endScopedCall,
  findScopedCall,
  type PendingToolCalls,
  type ToolCall,
  type ToolResult,
} from "../../formats/tool-calls.ts";
import { describeCall, type ToolNames } from "../../formats/tool-names.ts";
import type { Sink } from "../../types.ts";

export interface GooseMessage {
  role: unknown;
  time?: number;
  blocks: JsonObject[];
  metadata: JsonObject;
}

export interface GooseParserState {
  pendingCalls: PendingToolCalls;
  /** The text of the previous message, if hidden. Only the message after it identifies it as a summary. */
  hiddenText?: string;
}

const TOOLS: ToolNames = {
  shell: ["shell"],
  reads: ["read"],
  changes: ["write", "edit", "text_editor"],
  pathArguments: ["path"],
};
const COMPACTION_NOTICE_PREFIXES = ["Your context was compacted", "The previous message contains a summary"];

function parseCall(block: JsonObject): ToolCall {
  const { name, arguments: input } = asObject(asObject(block.toolCall).value);
  const tool = asText(name)?.replace(/^developer__/, "") ?? "tool";
  const call = describeCall(TOOLS, tool, input);
  return tool === "text_editor" ? { ...call, modifiesFiles: asObject(input).command !== "view" } : call;
}

/** Older results hold the output twice, once for each audience. */
function isForAssistant(item: JsonObject): boolean {
  const { audience } = asObject(item.annotations);
  return !Array.isArray(audience) || audience.includes("assistant");
}

function parseResult(block: JsonObject, call: PendingToolCalls[number] | undefined): ToolResult {
  const { status, value, error } = asObject(block.toolResult);
  const { content = value, structuredContent, isError } = asObject(value);
  const texts = asObjects(content)
    .filter(isForAssistant)
    .flatMap((item) => asText(item.text) ?? asText(asObject(item.resource).text) ?? []);
  return {
    output: asText(error) ?? texts.join("\n"),
    status: getCallStatus(call, status === "error" || isError === true, asObject(structuredContent).exit_code),
  };
}

const getBlockText = (block: JsonObject): string => (block.type === "text" ? (asText(block.text) ?? "") : "");

export function parseMessage(
  { role, time, blocks, metadata }: GooseMessage,
  state: GooseParserState,
  sink: Sink,
): void {
  const { hiddenText, pendingCalls } = state;
  state.hiddenText = undefined;
  if (metadata.turnContext === true || (role !== "user" && role !== "assistant")) return;
  if (metadata.userVisible === false) {
    const text = blocks.map(getBlockText).join("");
    if (role === "user") state.hiddenText = text;
    else if (hiddenText && startsWithAny(text, COMPACTION_NOTICE_PREFIXES))
      sink.addTurn({ role: "summary", text: hiddenText, time });
    return;
  }
  // Adjacent text blocks can be chunks of one stream.
  let text = "";
  for (const [index, block] of blocks.entries()) {
    const callId = asText(block.id) ?? `${index}`;
    if (block.type === "text") {
      text += getBlockText(block);
      if (blocks[index + 1]?.type === "text") continue;
      if (!text.startsWith("<turn-context>")) sink.addTurn({ role, text, time });
      text = "";
    } else if (block.type === "thinking" || block.type === "reasoning") {
      sink.addTurn({ role: "thinking", text: asText(block.thinking) ?? asText(block.text) ?? "", time });
    } else if (block.type === "toolRequest") {
      beginCall(sink, pendingCalls, { ...parseCall(block), id: buildScopedId(time, callId), time });
    } else if (block.type === "toolResponse") {
      endScopedCall(sink, pendingCalls, callId, parseResult(block, findScopedCall(pendingCalls, callId)), time);
    }
  }
}
