/** A ChatGPT conversation: a tree of messages, in which an edited prompt or a regenerated reply starts a branch. */
import { TITLE_RANK } from "../../core/session.ts";
import { asObject, asObjects, asText, asTime, isObject, type JsonObject, tryParseJson } from "../../lib/json.ts";
import { addCompletedCall } from "../formats/tool-calls.ts";
import type { Sink } from "../types.ts";
import type { ConversationHeader } from "./index.ts";

const DEFAULT_TITLE = "New chat";
/** The tool that saves memories. */
const MEMORY_TOOL = "bio";
const SKIPPED_CONTENT_TYPES = new Set<unknown>([
  "reasoning_recap",
  "tether_browsing_display",
  "user_editable_context",
  "model_editable_context",
]);
/** An entity's second field is its displayed name: `entity`, then `["city","Lisbon",…]`. */
const ENTITY_MARKUP = /\uE200entity\uE202([^\uE200\uE201]*)\uE201/g;
const CITATION_MARKUP = /【\d+(?::\d+)?†[^【】\n]*】|\uE200[^\uE200\uE201]*\uE201|[\uE203-\uE206]/g;

export function readHeader(conversation: JsonObject): ConversationHeader | undefined {
  if (!isObject(conversation.mapping)) return undefined;
  return {
    id: asText(conversation.conversation_id) ?? asText(conversation.id),
    updated: asTime(conversation.update_time),
  };
}

/** Returns the node IDs in depth-first order. The current branch is last, so the session ends as the user left it. */
function listNodeIds(mapping: JsonObject, currentNodeId: string | undefined): string[] {
  const getParentId = (id: string): string | undefined => asText(asObject(mapping[id]).parent);
  const getTime = (id: string): number => asTime(asObject(asObject(mapping[id]).message).create_time) ?? 0;
  const currentBranch = new Set<string>();
  for (let id = currentNodeId; id && !currentBranch.has(id); id = getParentId(id)) currentBranch.add(id);

  const sortedIds = Object.keys(mapping).sort(
    (a, b) => Number(currentBranch.has(a)) - Number(currentBranch.has(b)) || getTime(a) - getTime(b),
  );
  const childIdsByParent = Map.groupBy(sortedIds, getParentId);
  const rootIds = sortedIds.filter((id) => !Object.hasOwn(mapping, getParentId(id) ?? ""));
  const visitedIds = new Set<string>();
  // The nodes of a cycle have no root, so every node is also a starting point, after the roots.
  const stack = [...rootIds, ...sortedIds].reverse();
  for (let id = stack.pop(); id !== undefined; id = stack.pop()) {
    if (visitedIds.has(id)) continue;
    visitedIds.add(id);
    for (const childId of childIdsByParent.get(id)?.toReversed() ?? []) stack.push(childId);
  }
  return [...visitedIds];
}

/** An object among the `parts` is an image, or speech with its transcription in `text`. */
function getMessageText({ parts, text }: JsonObject): string {
  const values = Array.isArray(parts) ? parts : [text];
  return values.flatMap((part) => asText(part) ?? asText(asObject(part).text) ?? []).join("\n");
}

function getEntityName(_markup: string, fieldsJson: string): string {
  const fields = tryParseJson(fieldsJson);
  return (Array.isArray(fields) && asText(fields[1])) || "";
}

function isSkippedMessage({ author, recipient, content, metadata }: JsonObject): boolean {
  const { is_visually_hidden_from_conversation: isHidden, is_user_system_message: isInstruction } = asObject(metadata);
  const isMemoryUpdate = recipient === MEMORY_TOOL || asObject(author).name === MEMORY_TOOL;
  return (
    Boolean(isHidden || isInstruction) || isMemoryUpdate || SKIPPED_CONTENT_TYPES.has(asObject(content).content_type)
  );
}

function addMessage(id: string, message: JsonObject, sink: Sink): void {
  if (isSkippedMessage(message)) return;
  const { role, name } = asObject(message.author);
  const content = asObject(message.content);
  const recipient = asText(message.recipient) ?? "all";
  const time = asTime(message.create_time);
  const text = getMessageText(content);
  if (content.content_type === "thoughts") {
    const thoughts = asObjects(content.thoughts).flatMap((thought) => asText(thought.content) ?? []);
    sink.addTurn({ id, role: "thinking", text: thoughts.join("\n"), time });
  } else if (role === "user") {
    sink.addTurn({ id, role, text, time });
  } else if (role === "tool") {
    sink.addTurn({ id, role, text, time, label: asText(name) });
  } else if (role === "assistant" && recipient === "all") {
    sink.addTurn({ id, role, text: text.replace(ENTITY_MARKUP, getEntityName).replace(CITATION_MARKUP, ""), time });
  } else if (role === "assistant") {
    // The arguments are source code or a JSON object. A canvas document's text is only in the latter.
    const input = (text.startsWith("{") && tryParseJson(text)) || text;
    addCompletedCall(sink, { id, tool: recipient, input, time }, "");
  }
}

export function parseConversation(conversation: JsonObject, sink: Sink): void {
  const { id, updated } = readHeader(conversation) ?? {};
  if (!id) return;
  const title = conversation.title === DEFAULT_TITLE ? undefined : asText(conversation.title);
  sink.selectSession({
    id,
    title,
    titleRank: TITLE_RANK.generated,
    started: asTime(conversation.create_time),
    updated,
  });
  const mapping = asObject(conversation.mapping);
  for (const nodeId of listNodeIds(mapping, asText(conversation.current_node))) {
    addMessage(nodeId, asObject(asObject(mapping[nodeId]).message), sink);
  }
}
