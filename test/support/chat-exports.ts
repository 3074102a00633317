/** Builders of ChatGPT and Claude.ai conversations, as their exports store them. */
const START_EPOCH_SECONDS = Date.UTC(2025, 4, 6, 9) / 1000;

export const getConversationId = (number: number) =>
  `c0ffee${String(number).padStart(2, "0")}-1111-4222-8333-444455556666`;

export function buildChatGptMessage(role: string, text: string, fields: object = {}) {
  return {
    author: { role, name: null },
    content: { content_type: "text", parts: [text] },
    recipient: "all",
    ...fields,
  };
}

/** A node's parent defaults to the previous node. The last node is the current one. */
export function buildChatGptConversation(
  number: number,
  nodes: { id: string; parent?: string; message: object }[],
  fields: object = {},
) {
  const entries = nodes.map(({ id, parent, message }, index) => [
    id,
    {
      id,
      parent: parent ?? nodes[index - 1]?.id ?? "root",
      message: { id, create_time: START_EPOCH_SECONDS + index + 0.25, ...message },
    },
  ]);
  return {
    title: `Conversation ${number}`,
    create_time: START_EPOCH_SECONDS,
    update_time: START_EPOCH_SECONDS + nodes.length + 0.123456,
    mapping: { root: { id: "root", parent: null, message: null }, ...Object.fromEntries(entries) },
    current_node: nodes.at(-1)?.id,
    conversation_id: getConversationId(number),
    ...fields,
  };
}

/** `texts` alternate between the user and the assistant. */
export function buildChatGptDialog(number: number, texts: string[], fields: object = {}) {
  const nodes = texts.map((text, index) => ({
    id: `node-${number}-${index}`,
    message: buildChatGptMessage(index % 2 === 0 ? "user" : "assistant", text),
  }));
  return buildChatGptConversation(number, nodes, fields);
}

export function buildClaudeAiConversation(number: number, messages: object[], fields: object = {}) {
  const formatTime = (offsetSeconds: number) => new Date((START_EPOCH_SECONDS + offsetSeconds) * 1000).toISOString();
  return {
    uuid: getConversationId(number),
    name: `Conversation ${number}`,
    created_at: formatTime(0),
    updated_at: formatTime(messages.length),
    chat_messages: messages.map((message, index) => ({
      uuid: `message-${number}-${index}`,
      created_at: formatTime(index),
      ...message,
    })),
    ...fields,
  };
}

/** `texts` alternate between the user and the assistant. */
export function buildClaudeAiDialog(number: number, texts: string[], fields: object = {}) {
  const messages = texts.map((text, index) => ({
    sender: index % 2 === 0 ? "human" : "assistant",
    text,
    content: [{ type: "text", text }],
  }));
  return buildClaudeAiConversation(number, messages, fields);
}
