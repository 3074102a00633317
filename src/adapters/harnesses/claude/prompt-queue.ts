/**
 * Tracks the prompts typed while the agent was busy. `enqueue` stores the text. After a `dequeue`, a `user` record
 * repeats it. After a `remove`, an attachment may repeat it, and otherwise the `enqueue` record is its only copy.
 */
import type { Turn } from "../../../core/turn.ts";
import { asText, asTime, getContentText, type JsonObject } from "../../../lib/json.ts";
import { extractUserText, isRetractedText } from "./text.ts";

interface QueuedPrompt {
  text: string;
  time?: number;
  /** Set once it was sent to the model in the middle of a turn. */
  isSent?: boolean;
  /** Set once a reply has followed that. */
  hasReply?: boolean;
  isEmitted?: boolean;
}

/** Oldest first. Plain JSON, because it is stored in the cursor. */
export type PromptQueue = QueuedPrompt[];

const MAX_QUEUED_PROMPTS = 16;
/** Notifications from background tasks share the queue. Slash and `!` commands always get a `user` record. */
const NON_PROMPT = /^(?:<[a-z]+-[a-z-]+[ >]|\{"task_id"|\/[\w:-]+(?:\s|$)|!)/;

function removeFirst(queue: PromptQueue, predicate: (prompt: QueuedPrompt) => boolean): QueuedPrompt | undefined {
  const index = queue.findIndex(predicate);
  return index < 0 ? undefined : queue.splice(index, 1)[0];
}

export function applyQueueOperation(queue: PromptQueue, record: JsonObject): void {
  const content = getContentText(record.content);
  const text = extractUserText(content);
  switch (asText(record.operation)) {
    case "enqueue":
      if (text === "" || NON_PROMPT.test(text) || isRetractedText(text)) break;
      if (queue.push({ text, time: asTime(record.timestamp) }) > MAX_QUEUED_PROMPTS) queue.shift();
      break;
    case "remove":
      // Without `content`, the record stands for every waiting prompt, since they are sent together.
      for (const prompt of queue) prompt.isSent ||= content === "" || prompt.text === text;
      break;
    case "dequeue":
    // The user moved the prompt back into the editor.
    case "popAll":
      removeFirst(queue, ({ isSent }) => !isSent);
  }
}

/** Removes the prompt that an attachment repeats. Returns whether that prompt was already emitted. */
export function removeRepeatedPrompt(queue: PromptQueue, text: string): boolean {
  // An attachment's text differs from the queue's if pasted text was expanded.
  const prompt =
    removeFirst(queue, (candidate) => candidate.text === text) ??
    removeFirst(queue, ({ isSent, isEmitted }) => isSent === true && !isEmitted);
  return prompt?.isEmitted === true;
}

export function markReplied(queue: PromptQueue): void {
  for (const prompt of queue) prompt.hasReply ||= prompt.isSent;
}

/** Returns the turns of the prompts that have reached `stage`, each once. */
export function takeQueuedTurns(queue: PromptQueue, stage: "isSent" | "hasReply"): Turn[] {
  const prompts = queue.filter((prompt) => prompt[stage] && !prompt.isEmitted);
  for (const prompt of prompts) prompt.isEmitted = true;
  return prompts.map(({ text, time }) => ({ id: `queued:${time}:${Bun.hash(text)}`, role: "user", text, time }));
}

/** At the start of a new turn, no attachment can follow for the prompts already emitted. */
export function removeEmittedPrompts(queue: PromptQueue): void {
  queue.splice(0, queue.length, ...queue.filter(({ isEmitted }) => !isEmitted));
}

/** Removes an entry that turned out not to be typed by the user. */
export function removeQueuedText(queue: PromptQueue, content: string): void {
  const text = extractUserText(content);
  removeFirst(queue, (prompt) => prompt.text === text);
}
