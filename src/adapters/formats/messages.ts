/** Parses the two message formats that many harnesses store: Anthropic content blocks and OpenAI chat messages. */
import type { Role } from "../../core/turn.ts";
import { asObject, asObjects, asText, getContentText, type JsonObject, tryParseJson } from "../../lib/json.ts";
import type { Sink } from "../types.ts";
import {
  addCompletedCall,
  beginCall,
  buildScopedId,
  endCall,
  findScopedCall,
  getErrorFlagStatus,
  type PendingToolCalls,
  type ToolCall,
  type ToolResult,
} from "./tool-calls.ts";
import { describeCall, type ToolNames } from "./tool-names.ts";

/** The destination and the shared fields of the turns of one stored message. */
export interface MessageContext {
  sink: Sink;
  pendingCalls: PendingToolCalls;
  tools: ToolNames;
  /** The message's own ID, if it has one. */
  id?: string;
  time?: number;
}

export function addText(
  { sink, id, time }: Pick<MessageContext, "sink" | "id" | "time">,
  role: Role,
  text: string | undefined,
  label?: string,
): void {
  if (text) sink.addTurn({ id: id && `${id}:${role}`, role, text, time, label });
}

/** `args` may be an object, a JSON string, or a plain string such as a patch. */
export function buildCall(
  { tools, id, time }: MessageContext,
  callId: unknown,
  name: unknown,
  args: unknown,
): ToolCall {
  const nativeId = asText(callId);
  const call = describeCall(tools, asText(name) ?? "tool", tryParseJson(args) ?? args);
  return { ...call, id: nativeId && id ? buildScopedId(id, nativeId) : nativeId, time };
}

export function addCall(context: MessageContext, callId: unknown, name: unknown, args: unknown): void {
  const call = buildCall(context, callId, name, args);
  if (call.id) beginCall(context.sink, context.pendingCalls, { ...call, id: call.id });
  else addCompletedCall(context.sink, call, "");
}

export function findPendingCall(
  { pendingCalls }: MessageContext,
  callId: unknown,
): PendingToolCalls[number] | undefined {
  const nativeId = asText(callId);
  return nativeId ? findScopedCall(pendingCalls, nativeId) : undefined;
}

export function addResult(context: MessageContext, callId: unknown, result: ToolResult | string): void {
  const id = findPendingCall(context, callId)?.id ?? asText(callId) ?? "";
  endCall(context.sink, context.pendingCalls, id, result, context.time);
}

/** Returns a content field as blocks; a plain string is one text block. */
export function toContentBlocks(content: unknown): JsonObject[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : asObjects(content);
}

/** Returns the strings under `field` in the blocks of one `type`. */
export function listBlockTexts(blocks: JsonObject[], type: string, field: string = type): string[] {
  return blocks.filter((block) => block.type === type).flatMap((block) => asText(block[field]) ?? []);
}

/** Returns the part of a user message's `text` that the user typed; empty if the harness wrote all of it. */
export type UserTextExtractor = (text: string) => string;

function addUserText(context: MessageContext, blocks: JsonObject[], extractUserText: UserTextExtractor): void {
  addText(context, "user", listBlockTexts(blocks, "text").map(extractUserText).filter(Boolean).join("\n"));
}

/** Parses a message of Anthropic blocks: `text`, `thinking`, `tool_use` and `tool_result`. */
export function addBlocks(
  context: MessageContext,
  role: unknown,
  blocks: JsonObject[],
  extractUserText: UserTextExtractor,
): void {
  if (role === "assistant") {
    addText(context, "thinking", [...new Set(listBlockTexts(blocks, "thinking"))].join("\n"));
    addText(context, "assistant", listBlockTexts(blocks, "text").join("\n"));
    for (const block of blocks) {
      if (block.type === "tool_use") addCall(context, block.id, block.name, block.input);
    }
  } else if (role === "user") {
    for (const block of blocks) {
      if (block.type !== "tool_result") continue;
      const result = { output: getContentText(block.content), status: getErrorFlagStatus(block.is_error) };
      addResult(context, block.tool_use_id, result);
    }
    addUserText(context, blocks, extractUserText);
  }
}

/** Parses an OpenAI chat message, whose field names may be in snake case or camel case. */
export function addChatMessage(context: MessageContext, message: JsonObject, extractUserText: UserTextExtractor): void {
  const blocks = toContentBlocks(message.content);
  if (message.role === "user") addUserText(context, blocks, extractUserText);
  else if (message.role === "tool")
    addResult(context, message.tool_call_id ?? message.toolCallId, getContentText(blocks));
  else if (message.role === "assistant") {
    addText(context, "thinking", listBlockTexts(blocks, "think").join("\n"));
    addText(context, "assistant", listBlockTexts(blocks, "text").join("\n"));
    for (const call of asObjects(message.tool_calls ?? message.toolCalls)) {
      const { name, arguments: args } = asObject(call.function ?? call);
      addCall(context, call.id, name, args);
    }
  }
}
