import { expect, test } from "bun:test";
import * as chatGpt from "../../src/adapters/chat-exports/chatgpt.ts";
import * as claudeAi from "../../src/adapters/chat-exports/claude-ai.ts";
import type { ConversationFormat } from "../../src/adapters/chat-exports/index.ts";
import { createPartialSink } from "../../src/archive/replay.ts";
import type { Turn } from "../../src/core/turn.ts";
import type { JsonObject } from "../../src/lib/json.ts";
import { buildChatGptConversation, buildChatGptMessage, buildClaudeAiConversation } from "../support/chat-exports.ts";

function parseTurns(format: ConversationFormat, conversation: JsonObject) {
  const turns: Turn[] = [];
  format.parseConversation(conversation, createPartialSink({ addTurn: (turn) => void turns.push(turn) }));
  return turns
    .filter(({ text }) => text.trim() !== "")
    .map(({ role, label, text }) => `${role}${label ? ` [${label}]` : ""}: ${text.trim()}`);
}

const parseChatGptMessages = (messages: object[]) =>
  parseTurns(
    chatGpt,
    buildChatGptConversation(
      1,
      messages.map((message, index) => ({ id: `node-${index}`, message })),
    ),
  );

const EDITED_NODES = [
  { id: "first", message: buildChatGptMessage("user", "original prompt") },
  { id: "edited", parent: "root", message: buildChatGptMessage("user", "edited prompt") },
  { id: "first-reply", parent: "first", message: buildChatGptMessage("assistant", "original reply") },
  { id: "edited-reply", parent: "edited", message: buildChatGptMessage("assistant", "edited reply") },
];
const ORIGINAL_BRANCH = ["user: original prompt", "assistant: original reply"];
const EDITED_BRANCH = ["user: edited prompt", "assistant: edited reply"];

test.each([
  ["edited-reply", [...ORIGINAL_BRANCH, ...EDITED_BRANCH]],
  ["first-reply", [...EDITED_BRANCH, ...ORIGINAL_BRANCH]],
  [null, [...ORIGINAL_BRANCH, ...EDITED_BRANCH]],
])("ChatGPT: every branch is read, and that of current_node %p is last", (currentNode, expected) => {
  expect(parseTurns(chatGpt, buildChatGptConversation(1, EDITED_NODES, { current_node: currentNode }))).toEqual(
    expected,
  );
});

test("ChatGPT: a parent cycle, a missing parent and a chain of 50,000 nodes lose no message", () => {
  const nodes = [
    { id: "a", parent: "b", message: buildChatGptMessage("user", "in a cycle") },
    { id: "b", parent: "a", message: buildChatGptMessage("assistant", "also in it") },
    { id: "c", parent: "missing", message: buildChatGptMessage("user", "orphan") },
  ];
  expect(parseTurns(chatGpt, buildChatGptConversation(1, nodes, { current_node: "b" }))).toHaveLength(3);
  expect(parseChatGptMessages(Array(50_000).fill(buildChatGptMessage("user", "again")))).toHaveLength(50_000);
});

test("ChatGPT: images, speech, thoughts, tool calls and canvas documents get their roles", () => {
  const parts = [{ asset_pointer: "file-1" }, "what is this", { content_type: "audio_transcription", text: "spoken" }];
  const canvas = JSON.stringify({ name: "notes", content: "canvas\ntext" });
  expect(
    parseChatGptMessages([
      buildChatGptMessage("user", "", { content: { content_type: "multimodal_text", parts } }),
      buildChatGptMessage("assistant", "", { content: { content_type: "thoughts", thoughts: [{ content: "hmm" }] } }),
      buildChatGptMessage("assistant", "", { recipient: "python", content: { content_type: "code", text: "6 * 7" } }),
      { author: { role: "tool", name: "python" }, content: { content_type: "execution_output", text: "42" } },
      buildChatGptMessage("assistant", canvas, { recipient: "canmore.create_textdoc" }),
    ]),
  ).toEqual([
    "user: what is this\nspoken",
    "thinking: hmm",
    "tool [python]: 6 * 7",
    "tool [python]: 42",
    "tool [canmore.create_textdoc]: notes\ncanvas\ntext",
  ]);
});

test("ChatGPT: injected messages and citation markup are omitted", () => {
  const reply =
    'Go to \uE200entity\uE202["city","Lisbon"]\uE201【4:1†source】 in May.\uE200cite\uE202turn0search1\uE201 【注意】';
  expect(
    parseChatGptMessages([
      buildChatGptMessage("system", "system prompt"),
      buildChatGptMessage("user", "custom instructions", { metadata: { is_user_system_message: true } }),
      buildChatGptMessage("user", "hidden", { metadata: { is_visually_hidden_from_conversation: true } }),
      buildChatGptMessage("assistant", "a memory", { recipient: "bio" }),
      buildChatGptMessage("assistant", "", { content: { content_type: "reasoning_recap", text: "Thought for 4s" } }),
      buildChatGptMessage("assistant", reply),
    ]),
  ).toEqual(["assistant: Go to Lisbon in May. 【注意】"]);
});

test("Claude.ai: blocks get their roles, and the flattened text is used only without them", () => {
  const messages = [
    { sender: "human", text: "old message", attachments: [{ file_name: "paste.txt", extracted_content: "pasted" }] },
    {
      sender: "assistant",
      text: "flattened copy",
      content: [
        { type: "thinking", thinking: "hmm" },
        { type: "tool_use", name: "artifacts", input: { content: "artifact text" } },
        { type: "tool_use", name: "bash_tool", input: { command: "ls" } },
        { type: "tool_result", name: "bash_tool", content: [{ type: "text", text: "a.txt" }] },
        { type: "token_budget" },
        { type: "text", text: "the reply" },
      ],
    },
    { sender: "assistant", text: "Here it is.\n```\nThis block is not supported on your current device yet.\n```" },
  ];
  expect(parseTurns(claudeAi, buildClaudeAiConversation(1, messages, { summary: "an overview" }))).toEqual([
    "summary: an overview",
    "user: old message",
    "tool [attachment paste.txt]: pasted",
    "thinking: hmm",
    "tool [artifacts]: artifact text",
    "tool [bash_tool]: ls\na.txt",
    "assistant: the reply",
    "assistant: Here it is.",
  ]);
});
