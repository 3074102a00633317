/** Parses `chat_history.jsonl`, the model's current context in a Grok session. */
import type { Role } from "../../../core/turn.ts";
import { asObject, asObjects, asText, getContentText, type JsonObject } from "../../../lib/json.ts";
import { addCall } from "../../formats/messages.ts";
import { getTagContent, startsWithAny } from "../../formats/tags.ts";
import { getExitStatus, type PendingToolCalls, type ToolResult } from "../../formats/tool-calls.ts";
import type { Sink } from "../../types.ts";
import {
  addToolResult,
  createTextTurn,
  extractSummary,
  findCall,
  type GrokLogState,
  PLAN_TOOL,
  TOOLS,
} from "./records.ts";

const INJECTED_PREFIXES = ["<user_info>", "<system-reminder>"];

function extractUserText(item: JsonObject): string | undefined {
  if (item.synthetic_reason && item.synthetic_reason !== "interjection") return undefined;
  const text = getContentText(item.content);
  if (!startsWithAny(text, INJECTED_PREFIXES)) return (getTagContent(text, "user_query") ?? text).trim();
  // Injected blocks mention `<user_query>` in their instructions, so only a tag at the start of a line counts.
  return /^<user_query>([\s\S]*)<\/user_query>\s*(?![\s\S])/m.exec(text)?.[1]?.trim();
}

function parseResult(output: string, call: PendingToolCalls[number] | undefined): ToolResult {
  return {
    output,
    status: call?.command && getExitStatus(/^exit: (-?\d+)/.exec(output)?.[1]),
    plan: call?.label === PLAN_TOOL ? /\n## Plan:\n([\s\S]+)/.exec(output)?.[1] : undefined,
  };
}

export function parseChatItem(item: JsonObject, state: GrokLogState, sink: Sink): void {
  const emitTurn = (role: Role, text: string | undefined): void => {
    if (text) sink.addTurn(createTextTurn(state, role, text));
  };
  // Format 0 has `role` where format 1 has `type`, and one file can mix them.
  const kind = item.type ?? item.role;
  if (kind === "user") {
    emitTurn("summary", extractSummary(item));
    emitTurn("user", extractUserText(item));
  } else if (kind === "reasoning") emitTurn("thinking", getContentText(item.summary));
  else if (kind === "assistant") {
    emitTurn("thinking", asText(item.reasoning_content));
    emitTurn("assistant", getContentText(item.content));
    for (const call of asObjects(item.tool_calls)) {
      const { name, arguments: args } = asObject(call.function ?? call);
      addCall({ sink, pendingCalls: state.pendingCalls, tools: TOOLS }, call.id, name, args);
    }
  } else if (kind === "tool_result" || kind === "tool") {
    const callId = asText(item.tool_call_id);
    if (callId) addToolResult(sink, state, callId, parseResult(getContentText(item.content), findCall(state, callId)));
  }
}
