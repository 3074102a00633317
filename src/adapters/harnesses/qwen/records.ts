/** Converts Qwen Code's JSONL records into turns. */
import { type SessionInfo, TITLE_RANK } from "../../../core/session.ts";
import {
  asObject,
  asObjects,
  asText,
  asTime,
  getContentText,
  type JsonObject,
  readOptionalJson,
} from "../../../lib/json.ts";
import {
  getReplyText,
  getThoughtText,
  listFunctionCalls,
  listFunctionResponses,
  parseFunctionResponse,
  stripReferencedFiles,
  toParts,
} from "../../formats/gemini-parts.ts";
import { addCall, addResult, addText, findPendingCall, type MessageContext } from "../../formats/messages.ts";
import { type PromptState, takeCorrectionLabel } from "../../formats/prompts.ts";
import { getTagContent } from "../../formats/tags.ts";
import { getExitStatus, type PendingToolCalls, type ToolResult } from "../../formats/tool-calls.ts";
import type { ToolNames } from "../../formats/tool-names.ts";
import type { JsonlFormat } from "../../readers/jsonl.ts";
import type { Sink } from "../../types.ts";
import { getSidecarPath, METADATA_SUFFIX, parseTranscriptPath, TITLE_SUFFIX } from "./paths.ts";

const SHELL_TOOL = "run_shell_command";
const TOOL_NAMES: ToolNames = {
  shell: [SHELL_TOOL],
  reads: ["read_file"],
  changes: ["write_file", "edit", "replace"],
  pathArguments: ["file_path", "absolute_path"],
  questions: ["ask_user_question"],
  plans: ["exit_plan_mode"],
};
const SHELL_RESULT =
  /^Output(?: \(stdout and stderr combined\))?: ([\s\S]*)\n(?:Execution )?Error: ([\s\S]*?)\nExit Code: (\S*)/m;
const ANSWER_HEADING = /^\*\*(.{1,200}?)\*\*: /m;

interface QwenParserState extends PromptState {
  session: Pick<SessionInfo, "id" | "identity" | "parent" | "project" | "branch">;
  sessionEmitted?: boolean;
  /** Whether there was a record other than bookkeeping. */
  hasConversationRecord?: boolean;
  pendingCalls: PendingToolCalls;
}

function extractUserText(record: JsonObject, parts: JsonObject[]): string | undefined {
  const { provenance = "real_user", subtype = "mid_turn_user_message", isSidechain, systemPayload } = record;
  if (provenance !== "real_user" || subtype !== "mid_turn_user_message" || isSidechain) return undefined;
  return asText(asObject(systemPayload).displayText) ?? stripReferencedFiles(getContentText(parts));
}

/** Removes the field names and built-in advice around a command's output. `display` is the record's `resultDisplay`. */
function parseShellResult(result: ToolResult, display: unknown): ToolResult {
  const match = SHELL_RESULT.exec(result.output);
  const outputFields = match ? match.slice(1, 3) : [result.output];
  const output =
    asText(display) ??
    asText(asObject(display).output) ??
    outputFields.filter((text) => text !== "(none)" && text !== "(empty)").join("\n");
  // Older versions report success whatever the exit code.
  return {
    output,
    status: result.status === "failed" ? "failed" : getExitStatus(asObject(display).exitCode ?? match?.[3]),
  };
}

/** Parses `**header**: answer` lines; an answer may span several lines. */
function parseAnswers(output: string): JsonObject {
  const [, ...fields] = output.split(ANSWER_HEADING);
  const answers: JsonObject = {};
  for (let index = 0; index < fields.length; index += 2) answers[fields[index] as string] = fields[index + 1]?.trim();
  return answers;
}

function addResults(context: MessageContext, callResult: JsonObject, parts: JsonObject[]): void {
  const responses = listFunctionResponses(parts);
  const { callId, resultDisplay } = asObject(responses.length === 1 ? callResult : undefined);
  for (const response of responses) {
    const id = response.id ?? callId;
    const result = parseFunctionResponse(response);
    if (findPendingCall(context, id)?.questions) result.answers = parseAnswers(result.output);
    addResult(context, id, response.name === SHELL_TOOL ? parseShellResult(result, resultDisplay) : result);
  }
}

function addReply(context: MessageContext, parts: JsonObject[]): void {
  addText(context, "thinking", getThoughtText(parts));
  addText(context, "assistant", getReplyText(parts, "\n"));
  for (const call of listFunctionCalls(parts)) addCall(context, call.id, call.name, call.args);
}

function extractCompressionSummary(payload: JsonObject): string | undefined {
  const [firstMessage] = asObjects(payload.compressedHistory);
  const text = asText(asObjects(firstMessage?.parts)[0]?.text) ?? "";
  return (getTagContent(text, "state_snapshot") ?? text.split("\n\nResume the prior task", 1)[0])?.trim();
}

function parseRecord(record: JsonObject, state: QwenParserState, sink: Sink): void {
  const { session, pendingCalls } = state;
  const project = session.project ?? asText(record.cwd);
  const branch = asText(record.gitBranch) ?? session.branch;
  if (!state.sessionEmitted || project !== session.project || branch !== session.branch) {
    sink.selectSession(Object.assign(session, { project, branch }));
    state.sessionEmitted = true;
  }
  state.hasConversationRecord ||= record.type !== "system";

  const context: MessageContext = {
    sink,
    pendingCalls,
    tools: TOOL_NAMES,
    id: asText(record.uuid),
    time: asTime(record.timestamp),
  };
  const parts = toParts(asObject(record.message).parts);
  const payload = asObject(record.systemPayload);
  if (record.type === "user") {
    const text = extractUserText(record, parts) ?? "";
    addText(context, "user", text, takeCorrectionLabel(state, text));
  } else if (record.type === "assistant") {
    state.isAfterInterrupt = undefined;
    addReply(context, parts);
  } else if (record.type === "tool_result") {
    const callResult = asObject(record.toolCallResult);
    state.isAfterInterrupt ||= callResult.status === "cancelled";
    addResults(context, callResult, parts);
  } else if (record.subtype === "chat_compression") addText(context, "summary", extractCompressionSummary(payload));
  else if (record.subtype === "custom_title") {
    sink.selectSession({ ...session, title: asText(payload.customTitle), titleRank: TITLE_RANK.custom });
  }
}

export const qwenRecords: JsonlFormat<QwenParserState> = {
  createState: ({ path }) => ({ session: parseTranscriptPath(path), pendingCalls: [] }),
  parseRecord,
  finishRead({ session }, sink, { path }) {
    const { description, displayName } = readOptionalJson(
      getSidecarPath(path, session.parent ? METADATA_SUFFIX : TITLE_SUFFIX),
    );
    const title = asText(displayName) ?? asText(description);
    if (title) sink.selectSession({ ...session, title });
  },
  isExpectedEmpty: (state) => !state.hasConversationRecord,
};
