/** The logs of Kiro CLI 2.x, `sessions/cli/<id>.jsonl`. Turn keys match the database's, which can hold the same session. */
import { basename } from "node:path";
import type { SessionInfo } from "../../../core/session.ts";
import { asObject, asObjects, asText, asTime, type JsonObject, readOptionalJson } from "../../../lib/json.ts";
import { addText, type MessageContext } from "../../formats/messages.ts";
import { createPromptSink, createPromptState, type PromptState } from "../../formats/prompts.ts";
import type { PendingToolCalls } from "../../formats/tool-calls.ts";
import { createJsonlReader } from "../../readers/jsonl.ts";
import type { Sink, Source } from "../../types.ts";
import { getCliHeaderPath } from "./paths.ts";
import { addKiroCall, addKiroResult, TOOLS } from "./tools.ts";

interface CliParserState extends PromptState {
  isSelected?: boolean;
  /** Usually only a prompt has a time. */
  time?: number;
  /** The pieces so far of a reply that is streamed as several records with one `message_id`. */
  reply?: { id?: string; text: string };
  pendingCalls: PendingToolCalls;
}

function readSessionInfo({ path }: Source): SessionInfo {
  const header = readOptionalJson(getCliHeaderPath(path));
  return {
    id: basename(path, ".jsonl"),
    parent: asText(header.parent_session_id),
    project: asText(header.cwd),
    title: asText(header.title),
    started: asTime(header.created_at),
  };
}

function createContext(state: CliParserState, sink: Sink): MessageContext {
  return { sink: createPromptSink(sink, state), pendingCalls: state.pendingCalls, tools: TOOLS, time: state.time };
}

function emitReply(state: CliParserState, sink: Sink): void {
  addText({ ...createContext(state, sink), id: state.reply?.id }, "assistant", state.reply?.text);
}

function parseRecord(record: JsonObject, state: CliParserState, sink: Sink, source: Source): void {
  if (!state.isSelected) sink.selectSession(readSessionInfo(source));
  state.isSelected = true;
  const data = asObject(record.data);
  const id = asText(data.message_id);
  const listBlockData = (kind: string): unknown[] =>
    asObjects(data.content).flatMap((block) => (block.kind === kind ? [block.data] : []));
  const text = listBlockData("text").filter(asText).join("\n");
  if (record.kind !== "AssistantMessage" || !id || id !== state.reply?.id) {
    emitReply(state, sink);
    state.reply = undefined;
  }
  state.time = asTime(asObject(data.meta).timestamp) ?? state.time;
  const context = createContext(state, sink);

  if (record.kind === "Prompt") addText(context, "user", text);
  else if (record.kind === "CancelledPrompt") state.isAfterInterrupt = true;
  else if (record.kind === "Compaction") addText(context, "summary", asText(data.summary));
  else if (record.kind === "AssistantMessage") {
    for (const thinking of listBlockData("thinking"))
      addText(context, "thinking", asText(thinking) ?? asText(asObject(thinking).text));
    state.reply = { id, text: (state.reply?.text ?? "") + text };
    const calls = asObjects(listBlockData("toolUse"));
    if (calls.length > 0) {
      emitReply(state, sink);
      if (!id) state.reply = undefined;
    }
    for (const { toolUseId, name, input } of calls) addKiroCall(context, toolUseId, name, input);
  }
  for (const { toolUseId, content, status } of asObjects(listBlockData("toolResult"))) {
    const parts = asObjects(content).flatMap((part) => (part.kind === "image" ? [] : [part.data]));
    addKiroResult(context, toolUseId, parts, status === "error");
  }
}

export const readCliLog = createJsonlReader<CliParserState>({
  createState: (source) => ({ ...createPromptState(readSessionInfo(source)), pendingCalls: [] }),
  parseRecord,
  finishRead(state, sink, source) {
    if (!state.isSelected) return;
    sink.selectSession(readSessionInfo(source));
    emitReply(state, sink);
    if (!state.reply?.id) state.reply = undefined;
  },
});
