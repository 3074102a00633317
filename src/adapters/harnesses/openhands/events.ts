/** Converts the events of an OpenHands conversation into turns. */
import { basename, dirname, join } from "node:path";
import type { SessionInfo } from "../../../core/session.ts";
import {
  asObject,
  asObjects,
  asText,
  asTime,
  getContentText,
  isObject,
  type JsonObject,
  readOptionalJson,
  readOptionalText,
  tryParseJson,
} from "../../../lib/json.ts";
import { getCallStatus } from "../../formats/call-status.ts";
import { addResult, addText, findPendingCall, listBlockTexts, type MessageContext } from "../../formats/messages.ts";
import { createPromptSink, createPromptState, type PromptState } from "../../formats/prompts.ts";
import { describeEditorCall } from "../../formats/text-editor.ts";
import { beginCall, buildScopedId, type PendingToolCalls, type ToolCall } from "../../formats/tool-calls.ts";
import { describeCall, type ToolNames } from "../../formats/tool-names.ts";
import { reportBadRecords } from "../../readers/sqlite.ts";
import type { SourceReader } from "../../types.ts";
import { listEventFiles } from "./files.ts";

interface OpenHandsCursor extends PromptState {
  /** The name of the last file that was read. */
  lastFileName?: string;
  badRecordCount: number;
  pendingCalls: PendingToolCalls;
}

const TOOLS: ToolNames = {
  shell: ["terminal", "execute_bash"],
  reads: ["read_file"],
  changes: ["write_file", "edit"],
  pathArguments: ["file_path"],
};
const DEFAULT_REJECTION = "User rejected the action";
/** The exit code of a command that is still running. */
const RUNNING_EXIT_CODE = -1;

/** A directory's name is the conversation's UUID without dashes. */
const getConversationId = (directory: string): string =>
  basename(directory).replace(/^(\w{8})(\w{4})(\w{4})(\w{4})(\w{12})$/, "$1-$2-$3-$4-$5");

function readSessionInfo(directory: string): SessionInfo {
  const isSubagent = basename(dirname(directory)) === "subagents";
  const { workspace } = readOptionalJson(join(directory, "base_state.json"));
  return {
    id: getConversationId(directory),
    parent: isSubagent ? getConversationId(dirname(dirname(directory))) : undefined,
    project: asText(asObject(workspace).working_dir),
  };
}

function describeAction(tool: string, { kind, ...input }: JsonObject): ToolCall {
  if (kind === "FileEditorAction") return describeEditorCall(tool, input);
  // Such a call sends keys to a running program.
  return input.is_input ? { tool, input } : describeCall(TOOLS, tool, input);
}

function addThinking(context: MessageContext, { reasoning_content, thinking_blocks }: JsonObject): void {
  addText(
    context,
    "thinking",
    asText(reasoning_content) ?? listBlockTexts(asObjects(thinking_blocks), "thinking").join("\n"),
  );
}

function addAction(context: MessageContext, event: JsonObject): void {
  const { sink, pendingCalls, id, time } = context;
  const action = asObject(event.action);
  const isFinish = action.kind === "FinishAction";
  addThinking(context, event);
  addText(context, "assistant", `${getContentText(event.thought)}\n${isFinish ? (action.message ?? "") : ""}`.trim());
  if (action.kind === "ThinkAction") addText({ ...context, id: `${id}:action` }, "thinking", asText(action.thought));
  else if (!isFinish) {
    const call = describeAction(asText(event.tool_name) ?? "tool", action);
    beginCall(sink, pendingCalls, { ...call, id: buildScopedId(id, String(event.tool_call_id)), time });
  }
}

function addObservation(context: MessageContext, { observation, tool_call_id }: JsonObject): void {
  const { kind, content, is_error, exit_code } = asObject(observation);
  if (kind === "FinishObservation" || kind === "ThinkObservation") return;
  const call = findPendingCall(context, tool_call_id);
  const status = getCallStatus(call, is_error, exit_code === RUNNING_EXIT_CODE ? undefined : exit_code);
  addResult(context, tool_call_id, { output: getContentText(content), status });
}

function addEvent(context: MessageContext, event: JsonObject, state: PromptState): void {
  switch (event.kind) {
    case "MessageEvent": {
      const message = asObject(event.llm_message);
      if (event.source === "user") addText(context, "user", getContentText(message.content));
      else if (event.source === "agent") {
        addThinking(context, message);
        addText(context, "assistant", getContentText(message.content));
      }
      break;
    }
    case "ActionEvent":
      addAction(context, event);
      break;
    case "ObservationEvent":
      addObservation(context, event);
      break;
    case "AgentErrorEvent":
      addResult(context, event.tool_call_id, { output: asText(event.error) ?? "", status: "failed" });
      break;
    case "UserRejectObservation": {
      const reason = asText(event.rejection_reason) ?? DEFAULT_REJECTION;
      const isTyped = event.rejection_source !== "hook" && !reason.startsWith(DEFAULT_REJECTION);
      addResult(context, event.tool_call_id, {
        output: isTyped ? "" : reason,
        status: "failed",
        correction: isTyped ? reason : undefined,
      });
      break;
    }
    case "PauseEvent":
      state.isAfterInterrupt = true;
      break;
    case "Condensation":
      addText(context, "summary", asText(event.summary));
  }
}

export const readConversation: SourceReader = async ({ source, cursor: storedCursor }, target) => {
  const paths = listEventFiles(dirname(source.path));
  const session = readSessionInfo(dirname(dirname(source.path)));
  const previousCursor = storedCursor as OpenHandsCursor | undefined;
  const firstIndex = paths.findIndex((path) => basename(path) === previousCursor?.lastFileName) + 1;
  const cursor: OpenHandsCursor =
    previousCursor && firstIndex > 0
      ? previousCursor
      : { ...createPromptState(session), badRecordCount: 0, pendingCalls: [] };
  if (firstIndex > 0) target.markContinuation();
  target.selectSession(session);
  const sink = createPromptSink(target, cursor);
  for (const path of paths.slice(firstIndex)) {
    const event = tryParseJson(readOptionalText(path));
    if (isObject(event)) {
      // The timestamp has no zone, and so is parsed as local time, which it is.
      const fields = { id: asText(event.id), time: asTime(event.timestamp) };
      addEvent({ sink, pendingCalls: cursor.pendingCalls, tools: TOOLS, ...fields }, event, cursor);
    } else if (path === paths.at(-1)) {
      // OpenHands may still be writing it, so the cursor stays before it.
      sink.reportProblem("1 unfinished event at the end");
      break;
    } else cursor.badRecordCount++;
    cursor.lastFileName = basename(path);
    await sink.saveCheckpoint(cursor);
  }
  reportBadRecords(sink, cursor.badRecordCount);
  return cursor;
};
