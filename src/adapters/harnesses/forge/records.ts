/** Parses the messages of a Forge conversation. They have neither IDs nor times. */
import type { SessionInfo } from "../../../core/session.ts";
import { asObject, asObjects, asText, type JsonObject } from "../../../lib/json.ts";
import { getCallStatus } from "../../formats/call-status.ts";
import { addCall, addResult, addText, findPendingCall, type MessageContext } from "../../formats/messages.ts";
import { createPromptSink } from "../../formats/prompts.ts";
import { getTagContent, getUnescapedTagContent } from "../../formats/tags.ts";
import type { ToolNames } from "../../formats/tool-names.ts";
import type { Sink } from "../../types.ts";

const TOOLS: ToolNames = {
  shell: ["shell"],
  reads: ["read", "Read"],
  changes: ["write", "Write", "patch", "multi_patch", "remove"],
  pathArguments: ["file_path", "path"],
  questions: ["followup"],
};
const SUMMARY_PREFIX = "Use the following summary frames as the authoritative reference";
/** Each attribute of a result's XML element is on its own line. */
const EXIT_CODE_ATTRIBUTE = /^ {2}exit_code="(-?\d+)"\n>/m;
const CDATA_CONTENT = /<!\[CDATA\[(.*?)(?:\]\]>|$)/gs;

/** `content` is the prompt inside a template. Older releases have no `raw_content`. */
function getPromptText({ raw_content: rawContent, content }: JsonObject): string | undefined {
  const { Text: text, Command: command } = asObject(rawContent);
  if (command) return [`/${asObject(command).name}`, asObject(command).parameters].flat().join(" ").trim();
  return asText(text) ?? getTagContent(String(content), "task") ?? getTagContent(String(content), "feedback");
}

function addTextMessage(context: MessageContext, message: JsonObject): void {
  const content = asText(message.content) ?? "";
  if (message.role === "Assistant") {
    addText(
      context,
      "thinking",
      asObjects(message.reasoning_details)
        .flatMap(({ text }) => asText(text) ?? [])
        .join(""),
    );
    addText(context, "assistant", content);
    for (const call of asObjects(message.tool_calls)) addCall(context, call.call_id, call.name, call.arguments);
  } else if (message.role === "User" && !message.droppable) {
    if (content.startsWith(SUMMARY_PREFIX))
      addText(context, "summary", content.slice(content.indexOf("\n") + 1).trim());
    else addText(context, "user", getPromptText(message));
  }
}

function addToolMessage(context: MessageContext, { call_id: callId, output }: JsonObject): void {
  const { values, is_error: isError } = asObject(output);
  const xml = asObjects(values)
    .flatMap((value) => asText(value.text ?? value.markdown ?? asObject(value.aI).value) ?? [])
    .join("\n");
  const call = findPendingCall(context, callId);
  const exitCode = call?.command ? EXIT_CODE_ATTRIBUTE.exec(xml)?.[1] : undefined;
  const sections = Array.from(xml.matchAll(CDATA_CONTENT), ([, text]) => text);
  const answer = call?.questions && getUnescapedTagContent(xml, "feedback").replace(/^User selected[^:]*: /, "");
  addResult(context, callId, {
    output: sections.length > 0 || exitCode ? sections.join("\n") : xml,
    status: getCallStatus(call, isError, exitCode),
    answers: answer ? { 0: answer } : undefined,
  });
}

export function parseConversation(session: SessionInfo, modelContext: JsonObject, sink: Sink): void {
  // Older releases store a message without the `message` envelope.
  const messages = asObjects(modelContext.messages).map((entry) => asObject(entry.message ?? entry));
  const project = messages
    .map(({ text }) => asObject(text))
    .flatMap(({ role, content }) =>
      role === "System" ? (getTagContent(String(content), "current_working_directory") ?? []) : [],
    )[0];
  // Only the parent's tool result links a subagent's conversation to it.
  for (const value of messages.flatMap(({ tool }) => asObjects(asObject(asObject(tool).output).values))) {
    const subagentId = asText(asObject(value.aI).conversation_id);
    if (subagentId) sink.selectSession({ id: subagentId, parent: session.id, project });
  }
  sink.selectSession({ ...session, project });
  const promptState = modelContext.initiator === "agent" ? { taskSession: { id: session.id } } : {};
  const context: MessageContext = { sink: createPromptSink(sink, promptState), pendingCalls: [], tools: TOOLS };
  for (const { text, tool } of messages) {
    if (tool) addToolMessage(context, asObject(tool));
    else addTextMessage(context, asObject(text));
  }
}
