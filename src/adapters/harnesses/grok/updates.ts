/** Parses `updates.jsonl`, the append-only log of a Grok session. */
import { basename, join } from "node:path";
import type { FileEdit, Role } from "../../../core/turn.ts";
import {
  asObject,
  asObjects,
  asText,
  asTime,
  getContentText,
  type JsonObject,
  readOptionalJson,
} from "../../../lib/json.ts";
import { getCallStatus } from "../../formats/call-status.ts";
import { addCompletedCall, beginCall, type PendingToolCalls, type ToolResult } from "../../formats/tool-calls.ts";
import { describeCall } from "../../formats/tool-names.ts";
import type { Sink } from "../../types.ts";
import { addToolResult, createTextTurn, extractSummary, findCall, type GrokLogState, TOOLS } from "./records.ts";

const ROLE_BY_CHUNK_KIND = new Map<unknown, Role>([
  ["user_message_chunk", "user"],
  ["agent_message_chunk", "assistant"],
  ["agent_thought_chunk", "thinking"],
]);

export function flushPendingMessage({ pendingMessage }: GrokLogState, sink: Sink): void {
  if (!pendingMessage || pendingMessage.isEmitted) return;
  sink.addTurn({ ...pendingMessage.turn });
  pendingMessage.isEmitted = true;
}

function endPendingMessage(state: GrokLogState, sink: Sink): void {
  flushPendingMessage(state, sink);
  state.pendingMessage = undefined;
}

function addChunk(update: JsonObject, role: Role, time: number | undefined, state: GrokLogState, sink: Sink): void {
  const content = asObject(update.content);
  const { displayText, bash_command: shellCommand } = asObject(content._meta);
  const { promptIndex, hideFromScrollback, hostTurn } = asObject(update._meta);
  const text = asText(displayText) ?? asText(content.text);
  if (!text) return;
  const { pendingMessage } = state;
  if (hideFromScrollback || hostTurn || shellCommand) {
    endPendingMessage(state, sink);
    const command = asText(shellCommand) ?? text.replace(/^!\s*/, "");
    if (shellCommand) addCompletedCall(sink, { tool: "bash", command, time }, "");
  } else if (pendingMessage?.turn.role === role && (role !== "user" || pendingMessage.promptIndex === promptIndex)) {
    pendingMessage.turn.text += text;
    pendingMessage.isEmitted = false;
  } else {
    endPendingMessage(state, sink);
    state.pendingMessage = { turn: createTextTurn(state, role, text, time), promptIndex, isEmitted: false };
  }
}

/** For a tool that is not in `TOOLS`, takes the command or the paths from the update's `kind` and `locations`. */
function classifyUnknownCall(update: JsonObject, id: string, state: GrokLogState, sink: Sink): void {
  const pendingCall = findCall(state, id);
  // The label is the bare tool name until a command or a path is known.
  if (!pendingCall?.label || pendingCall.label.includes(" ")) return;
  const { variant: _variant, ...input } = asObject(update.rawInput);
  const command = update.kind === "execute" ? asText(input.command) : undefined;
  const locations = update.kind === "read" || update.kind === "edit" ? asObjects(update.locations) : [];
  const paths = locations.flatMap((location) => asText(location.path) ?? []);
  if (!command && paths.length === 0) return;
  const { label: tool, time } = pendingCall;
  state.pendingCalls.splice(state.pendingCalls.indexOf(pendingCall), 1);
  beginCall(sink, state.pendingCalls, { id, tool, time, input, command, paths, modifiesFiles: update.kind === "edit" });
}

function parseDiffItem({ type, path, oldText, newText }: JsonObject): FileEdit[] {
  if (type !== "diff" || typeof path !== "string") return [];
  return [{ path, oldText: asText(oldText) ?? "", newText: asText(newText) ?? "" }];
}

function parseResult(update: JsonObject, call: PendingToolCalls[number] | undefined): ToolResult {
  const items = asObjects(update.content);
  const rawOutput = asObject(update.rawOutput);
  const edits = items.flatMap(parseDiffItem);
  return {
    output: getContentText(items.map((item) => item.content)) || (asText(rawOutput.output_for_prompt) ?? ""),
    status: getCallStatus(call, update.status === "failed", rawOutput.exit_code),
    edits: edits.length > 0 ? edits : undefined,
    plan: asText(asObject(rawOutput.PlanReady).plan_content),
  };
}

function addCallUpdate(update: JsonObject, time: number | undefined, state: GrokLogState, sink: Sink): void {
  const id = asText(update.toolCallId);
  if (!id) return;
  if (update.sessionUpdate === "tool_call") {
    const tool = asText(asObject(asObject(update._meta)["x.ai/tool"]).name) ?? asText(update.title) ?? "tool";
    beginCall(sink, state.pendingCalls, { ...describeCall(TOOLS, tool, update.rawInput), id, time });
  }
  classifyUnknownCall(update, id, state, sink);
  if (update.status === "completed" || update.status === "failed") {
    addToolResult(sink, state, id, parseResult(update, findCall(state, id)), time);
  }
}

export function parseUpdate(record: JsonObject, sessionDirectory: string, state: GrokLogState, sink: Sink): void {
  // A legacy line is the bare `params` object.
  const params = asObject(record.params ?? record);
  const update = asObject(params.update);
  const time = asTime(asObject(params._meta).agentTimestampMs) ?? asTime(record.timestamp);
  const kind = update.sessionUpdate;
  const role = ROLE_BY_CHUNK_KIND.get(kind);
  if (role) {
    addChunk(update, role, time, state, sink);
    return;
  }

  endPendingMessage(state, sink);
  if (kind === "tool_call" || kind === "tool_call_update") addCallUpdate(update, time, state, sink);
  else if (kind === "turn_completed" && update.stop_reason === "cancelled") state.isAfterInterrupt = true;
  else if (kind === "compaction_checkpoint") {
    const path = join(sessionDirectory, "compaction_checkpoints", basename(asText(update.checkpoint_file) ?? ""));
    const summary = asObjects(readOptionalJson(path).compacted_history).map(extractSummary).findLast(Boolean);
    if (summary) sink.addTurn(createTextTurn(state, "summary", summary, time));
  }
}
