/** Parses one request of a VS Code chat: a prompt, and the items of its response in display order. */
import { asObject, asObjects, asText, asTime, type JsonObject } from "../../../lib/json.ts";
import { createPromptSink, type PromptState } from "../../formats/prompts.ts";
import type { Sink } from "../../types.ts";
import { getUriPath, RequestToolCalls } from "./tool-calls.ts";

/** Agent mode writes an empty code fence around each edit. */
const EMPTY_CODE_FENCE = /^(`{3,})\w*\n+\1$/gm;
const CANCELLED_MODEL_STATE = 2;

/** Returns the file or symbol name that VS Code shows for a reference in a sentence. */
function getReferenceName({ name, inlineReference }: JsonObject): string {
  const reference = asObject(inlineReference);
  const fileName = getUriPath(reference.uri ?? reference)
    ?.split(/[/\\]/)
    .at(-1);
  return asText(name) ?? asText(reference.name) ?? fileName ?? "";
}

export function parseRequest(request: JsonObject, promptState: PromptState, target: Sink): void {
  const sink = createPromptSink(target, promptState);
  const requestId = asText(request.requestId);
  const time = asTime(request.timestamp);
  const metadata = asObject(asObject(request.result).metadata);
  const turnCounts = { user: 0, assistant: 0, thinking: 0, summary: 0 };
  const addText = (role: keyof typeof turnCounts, text: string | undefined): void => {
    if (text?.trim()) sink.addTurn({ id: requestId && `${requestId}:${role}:${turnCounts[role]++}`, role, text, time });
  };
  let reply = "";
  const flushReply = (): void => {
    addText("assistant", reply.replace(EMPTY_CODE_FENCE, "").trim());
    reply = "";
  };

  // VS Code sends a request itself when a background command ends.
  if (!request.isSystemInitiated) addText("user", asText(request.message) ?? asText(asObject(request.message).text));
  const toolCalls = new RequestToolCalls(sink, metadata, requestId, time);
  for (const item of asObjects(request.response)) {
    if (item.kind === undefined) reply += asText(item.value) ?? "";
    else if (item.kind === "inlineReference") reply += getReferenceName(item);
    else if (item.kind === "thinking") {
      flushReply();
      addText("thinking", [item.value ?? []].flat().join(""));
    } else if (item.kind === "toolInvocationSerialized") {
      flushReply();
      toolCalls.addInvocation(item);
    } else if (item.kind === "textEditGroup") toolCalls.addEditGroup(item);
  }
  toolCalls.addUnmatchedCalls();
  flushReply();
  addText("summary", asText(asObject(metadata.summary).text));
  if (request.isCanceled || asObject(request.modelState).value === CANCELLED_MODEL_STATE)
    promptState.isAfterInterrupt = true;
}
