/** Parses LangChain messages, as Deep Agents writes them. */
import type { SessionInfo } from "../../../core/session.ts";
import { asObject, asObjects, asText, getContentText, type JsonObject } from "../../../lib/json.ts";
import { getCallStatus } from "../../formats/call-status.ts";
import {
  addCall,
  addResult,
  addText,
  findPendingCall,
  listBlockTexts,
  type MessageContext,
  toContentBlocks,
} from "../../formats/messages.ts";
import { createPromptSink, createPromptState } from "../../formats/prompts.ts";
import type { ToolNames } from "../../formats/tool-names.ts";
import type { Sink } from "../../types.ts";

const TOOLS: ToolNames = {
  shell: ["execute", "shell"],
  reads: ["read_file"],
  changes: ["write_file", "edit_file"],
  pathArguments: ["file_path"],
};
const INJECTED_PROMPT_PREFIX = "[SYSTEM]";
const EXIT_CODE_FOOTER = /\n\[Command (?:succeeded|failed) with exit code (-?\d+)\]/;

function addMessage(context: MessageContext, message: JsonObject): void {
  const blocks = toContentBlocks(message.content);
  const text = getContentText(blocks);
  const type = message.type ?? message.role;
  if (type === "human" || type === "user") {
    const source = asObject(message.additional_kwargs).lc_source;
    if (source === "summarization") addText(context, "summary", text);
    else if (!source && !text.startsWith(INJECTED_PROMPT_PREFIX)) addText(context, "user", text);
  } else if (type === "ai" || type === "AIMessageChunk") {
    addText(context, "thinking", listBlockTexts(blocks, "thinking").join("\n"));
    addText(context, "assistant", text);
    for (const { id, name, args } of asObjects(message.tool_calls)) addCall(context, id, name, args);
  } else if (type === "tool") {
    const call = findPendingCall(context, message.tool_call_id);
    const status = getCallStatus(call, message.status === "error", call?.command && EXIT_CODE_FOOTER.exec(text)?.[1]);
    addResult(context, message.tool_call_id, {
      output: status === "ok" ? text.replace(EXIT_CODE_FOOTER, "") : text,
      status,
    });
  }
}

export function parseMessageWrites(
  session: SessionInfo,
  writes: { time?: number; messages: unknown[] }[],
  target: Sink,
): void {
  target.selectSession(session);
  const context: MessageContext = {
    sink: createPromptSink(target, createPromptState(session)),
    pendingCalls: [],
    tools: TOOLS,
  };
  const seenIds = new Set<string>();
  for (const { time, messages } of writes) {
    for (const message of asObjects(messages)) {
      const id = asText(message.id);
      // An `Overwrite` repeats the whole history.
      if (id && seenIds.has(id)) continue;
      if (id) seenIds.add(id);
      addMessage({ ...context, id, time }, message);
    }
  }
}
