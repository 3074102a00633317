/** Parses an Auggie session. An exchange is one model call, and a tool's result is in the request of the next one. */
import { type SessionInfo, TITLE_RANK } from "../../../core/session.ts";
import { asObject, asObjects, asText, asTime, type JsonObject, tryParseJson } from "../../../lib/json.ts";
import { getCallStatus } from "../../formats/call-status.ts";
import { parseEditArguments } from "../../formats/edit-arguments.ts";
import { addResult, addText, findPendingCall, type MessageContext } from "../../formats/messages.ts";
import { createPromptSink, createPromptState } from "../../formats/prompts.ts";
import { getTagContent, stripTags } from "../../formats/tags.ts";
import { beginCall, buildScopedId, type ToolCall } from "../../formats/tool-calls.ts";
import { describeCall, type ToolNames } from "../../formats/tool-names.ts";
import { createJsonFileReader } from "../../readers/json-file.ts";
import type { Sink } from "../../types.ts";

const TOOLS: ToolNames = {
  shell: ["launch-process"],
  reads: ["view"],
  changes: ["save-file", "str-replace-editor", "remove-files"],
  pathArguments: ["path", "file_paths"],
  questions: ["ask-user"],
};
const TEXT_NODE_TYPE = 0;
const ANSWER_PREFIX = "User responded: ";
const REJECTION_PREFIX = "Tool use rejected with user message: ";
/** The harness writes this as the message when the user chooses to discuss a question instead of answering it. */
const CLARIFICATION_PREFIX = `${REJECTION_PREFIX}The user wants to clarify`;

/** Returns the objects under `field` in those of `nodes` that have one. */
const listNodeFields = (nodes: unknown, field: string): JsonObject[] =>
  asObjects(asObjects(nodes).map((node) => node[field]));
const joinTexts = (texts: unknown[]): string => texts.flatMap((text) => asText(text) ?? []).join("\n");

/** One call can make several replacements: in `str_replace_entries`, or as `old_str_1`, `new_str_1` and so on. */
function describeAuggieCall(tool: string, input: unknown): ToolCall {
  const call = describeCall(TOOLS, tool, input);
  const args = asObject(input);
  const [path] = call.paths ?? [];
  if (!path || !call.modifiesFiles) return call;
  const listedEdits = parseEditArguments(path, { edits: args.str_replace_entries });
  const numberedEdits = Object.keys(args)
    .filter((name) => /^new_str_\d+$/.test(name))
    .map((name) => ({
      path,
      oldText: asText(args[name.replace("new", "old")]) ?? "",
      newText: asText(args[name]) ?? "",
    }));
  return { ...call, edits: [...(call.edits ?? []), ...listedEdits, ...numberedEdits] };
}

/** The answers to several questions are lines of question, tab and answer. */
function parseAnswers(text: string): JsonObject {
  if (text.startsWith(ANSWER_PREFIX)) return { 0: text.slice(ANSWER_PREFIX.length) };
  const lines = text.split("\n").filter((line) => !line.endsWith("[No answer provided]"));
  return Object.fromEntries(lines.map((line) => line.split("\t")));
}

function addToolResult(context: MessageContext, { tool_use_id, content, content_nodes, is_error }: JsonObject): void {
  const text = asText(content) ?? joinTexts(asObjects(content_nodes).map((node) => node.text_content));
  const call = findPendingCall(context, tool_use_id);
  const isCorrection = text.startsWith(REJECTION_PREFIX) && !text.startsWith(CLARIFICATION_PREFIX);
  const output = (call?.command && getTagContent(text, "output")?.trim()) ?? text;
  addResult(context, tool_use_id, {
    output: isCorrection ? "" : output,
    status: getCallStatus(call, is_error, call?.command && getTagContent(text, "return-code")?.trim()),
    answers: call?.questions && parseAnswers(text),
    correction: isCorrection ? text.slice(REJECTION_PREFIX.length) : undefined,
  });
}

function addRequest(context: MessageContext, { request_message, request_nodes }: JsonObject): void {
  for (const result of listNodeFields(request_nodes, "tool_result_node")) addToolResult(context, result);
  const text =
    asText(request_message) ?? joinTexts(listNodeFields(request_nodes, "text_node").map((node) => node.content));
  addText(context, "user", stripTags(text, "supervisor"));
}

function addResponse(context: MessageContext, { response_text, response_nodes }: JsonObject): void {
  const { sink, pendingCalls, id, time } = context;
  const textNodes = asObjects(response_nodes).filter((node) => node.type === TEXT_NODE_TYPE);
  addText(
    context,
    "thinking",
    joinTexts(listNodeFields(response_nodes, "thinking").map((node) => node.summary || node.content)),
  );
  addText(context, "assistant", asText(response_text) ?? joinTexts(textNodes.map((node) => node.content)));
  for (const { tool_name, tool_use_id, input_json } of listNodeFields(response_nodes, "tool_use")) {
    const call = describeAuggieCall(asText(tool_name) ?? "tool", tryParseJson(input_json));
    beginCall(sink, pendingCalls, { ...call, id: buildScopedId(id, String(tool_use_id)), time });
  }
}

function findProject(items: JsonObject[]): string | undefined {
  const [ideState] = items.flatMap(({ exchange }) =>
    listNodeFields(asObject(exchange).request_nodes, "ide_state_node"),
  );
  const [workspace] = asObjects(ideState?.workspace_folders);
  return (
    asText(workspace?.repository_root) ??
    asText(workspace?.folder_root) ??
    asText(asObject(ideState?.current_terminal).current_working_directory)
  );
}

function parseSession(document: JsonObject, sink: Sink): void {
  const id = asText(document.sessionId);
  if (!id || !Array.isArray(document.chatHistory)) return;
  const items = asObjects(document.chatHistory);
  const session: SessionInfo = {
    id,
    parent: asText(document.parentConversationId),
    project: findProject(items),
    title: asText(document.customTitle) ?? asText(document.title),
    titleRank: document.customTitle ? TITLE_RANK.custom : TITLE_RANK.default,
    started: asTime(document.created),
    updated: asTime(document.modified),
  };
  sink.selectSession(session);
  const state = createPromptState(session);
  const sessionContext: MessageContext = { sink: createPromptSink(sink, state), pendingCalls: [], tools: TOOLS };
  for (const item of items) {
    const exchange = asObject(item.exchange);
    const context = { ...sessionContext, id: asText(exchange.request_id), time: asTime(item.finishedAt) };
    const [summaryNode] = listNodeFields(exchange.request_nodes, "history_summary_node");
    if (summaryNode || item.isHistorySummary)
      addText(context, "summary", asText(summaryNode?.summary_text) ?? asText(exchange.request_message));
    else addRequest(context, exchange);
    if (!item.isHistorySummary) addResponse(context, exchange);
    if (item.completed === false) state.isAfterInterrupt = true;
  }
}

export const readSession = createJsonFileReader(parseSession);
