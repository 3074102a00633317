/** A Claude.ai conversation: the messages of all its branches in time order, each a list of content blocks. */
import { TITLE_RANK } from "../../core/session.ts";
import { asObjects, asText, asTime, getContentText, type JsonObject } from "../../lib/json.ts";
import { addText, listBlockTexts, type MessageContext } from "../formats/messages.ts";
import { addCompletedCall, getErrorFlagStatus } from "../formats/tool-calls.ts";
import type { Sink } from "../types.ts";
import type { ConversationHeader } from "./index.ts";

type TurnContext = Pick<MessageContext, "sink" | "id" | "time">;

/** Replaces an artifact or a tool block in the flattened text. */
const UNSUPPORTED_BLOCK_NOTICE =
  /(?:```\n)?(?:This block is not supported|Viewing artifacts [^\n]{0,80} supported) on [^\n]{0,40}\.(?:\n```)?/g;

export function readHeader(conversation: JsonObject): ConversationHeader | undefined {
  if (!Array.isArray(conversation.chat_messages)) return undefined;
  return { id: asText(conversation.uuid), updated: asTime(conversation.updated_at) };
}

/** A result follows its call, and often has no ID. `bash_tool` ran on Anthropic's servers, so it is no `cmd` turn. */
function addToolCalls({ sink, id, time }: TurnContext, blocks: JsonObject[]): void {
  const results = blocks.filter(({ type }) => type === "tool_result");
  for (const [index, call] of blocks.filter(({ type }) => type === "tool_use").entries()) {
    const resultIndex = results.findIndex(({ tool_use_id: callId, name }) =>
      callId && call.id ? callId === call.id : !name || name === call.name,
    );
    const [result] = resultIndex < 0 ? [] : results.splice(resultIndex, 1);
    addCompletedCall(
      sink,
      { id: id && `${id}:${index}`, tool: asText(call.name) ?? "tool", input: call.input, time },
      { output: getContentText(result?.content), status: getErrorFlagStatus(result?.is_error) },
    );
  }
}

function addAttachments({ sink, id, time }: TurnContext, attachments: JsonObject[]): void {
  for (const [index, { file_name: fileName, extracted_content: content }] of attachments.entries()) {
    const label = `attachment ${asText(fileName) ?? ""}`.trim();
    sink.addTurn({ id: id && `${id}:attachment:${index}`, role: "tool", text: asText(content) ?? "", time, label });
  }
}

function addMessage(message: JsonObject, sink: Sink): void {
  const context = { sink, id: asText(message.uuid), time: asTime(message.created_at) };
  const blocks = asObjects(message.content);
  const thinking = listBlockTexts(blocks, "thinking").join("\n");
  // `message.text` is a flattened copy of the blocks, thinking included. Old messages have nothing else.
  const text = listBlockTexts(blocks, "text").join("\n") || (thinking ? "" : (asText(message.text) ?? ""));
  if (message.sender === "assistant") {
    addText(context, "thinking", thinking);
    addToolCalls(context, blocks);
    addText(context, "assistant", text.replace(UNSUPPORTED_BLOCK_NOTICE, ""));
  } else if (message.sender === "human" || message.sender === "user") {
    addText(context, "user", text);
    addAttachments(context, asObjects(message.attachments));
  }
}

export function parseConversation(conversation: JsonObject, sink: Sink): void {
  const { id, updated } = readHeader(conversation) ?? {};
  if (!id) return;
  const title = asText(conversation.name);
  sink.selectSession({ id, title, titleRank: TITLE_RANK.generated, started: asTime(conversation.created_at), updated });
  addText({ sink, id }, "summary", asText(conversation.summary));
  for (const message of asObjects(conversation.chat_messages)) addMessage(message, sink);
}
