/** The logs of the current Kiro IDE and of `kiro-cli --v3`: `sess_<id>/messages.jsonl`, and its subagents' logs. */
import { basename, dirname, join } from "node:path";
import type { SessionInfo } from "../../../core/session.ts";
import { asObject, asText, asTime, getContentText, type JsonObject, readOptionalJson } from "../../../lib/json.ts";
import { addText, findPendingCall, type MessageContext } from "../../formats/messages.ts";
import { createPromptSink, createPromptState, type PromptState } from "../../formats/prompts.ts";
import type { PendingToolCalls } from "../../formats/tool-calls.ts";
import { createJsonlReader } from "../../readers/jsonl.ts";
import type { Sink, Source } from "../../types.ts";
import { getSessionFilePath, MESSAGES_FILE, SUBAGENTS_DIRECTORY } from "./paths.ts";
import { addKiroCall, addKiroResult, TOOLS } from "./tools.ts";

/** The content of a reasoning record whose text is encrypted. */
const REDACTED_REASONING = "...";

interface SessionParserState extends PromptState {
  isSelected?: boolean;
  pendingCalls: PendingToolCalls;
}

function readSessionInfo({ path }: Source): SessionInfo {
  const directory = dirname(path);
  if (basename(directory) === SUBAGENTS_DIRECTORY) {
    const { id: parent, project } = readSessionInfo({ path: join(dirname(directory), MESSAGES_FILE) });
    return { id: basename(path, ".jsonl"), parent, project };
  }
  const { workspacePaths, title, createdAt } = readOptionalJson(getSessionFilePath(path));
  const project = asText([workspacePaths].flat()[0]);
  return { id: basename(directory), project, title: asText(title), started: asTime(createdAt) };
}

function parseRecord(record: JsonObject, state: SessionParserState, sink: Sink, source: Source): void {
  if (!state.isSelected) sink.selectSession(readSessionInfo(source));
  state.isSelected = true;
  // Early releases wrote `{role, content}` with no envelope. Record IDs repeat, so they cannot be turn IDs.
  const payload = asObject(record.payload ?? record);
  const { toolCallId } = payload;
  const text = getContentText(payload.content);
  const context: MessageContext = {
    sink: createPromptSink(sink, state),
    pendingCalls: state.pendingCalls,
    tools: TOOLS,
    time: asTime(record.timestamp),
  };
  switch (payload.type ?? payload.role) {
    case "user":
      addText(context, "user", text);
      break;
    case "assistant":
      if (payload.operationType !== "Reasoning") addText(context, "assistant", text);
      else if (text !== REDACTED_REASONING) addText(context, "thinking", text);
      break;
    case "tool_call":
      // A call has one record for each state that it passes through.
      if (payload.status === "denied") state.isAfterInterrupt = true;
      else if (!findPendingCall(context, toolCallId)) addKiroCall(context, toolCallId, payload.toolName, payload.args);
      break;
    case "tool_result":
      addKiroResult(context, toolCallId, [payload.content], payload.success === false || payload.status === "error");
      break;
  }
}

export const readSessionLog = createJsonlReader<SessionParserState>({
  createState: (source) => ({ ...createPromptState(readSessionInfo(source)), pendingCalls: [] }),
  parseRecord,
  finishRead(state, sink, source) {
    if (state.isSelected) sink.selectSession(readSessionInfo(source));
  },
});
