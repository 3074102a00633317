/** Decodes the `parts` of a Gemini API message, which Gemini CLI and its forks store. */
import { asObject, asObjects, getContentText, isObject, type JsonObject } from "../../lib/json.ts";
import type { ToolResult } from "./tool-calls.ts";

const REFERENCED_FILES_HEADING = "--- Content from referenced files ---";

/** `content` may be a string, one part, or an array of parts. */
export function toParts(content: unknown): JsonObject[] {
  return typeof content === "string" ? [{ text: content }] : asObjects([content].flat());
}

export function getThoughtText(parts: JsonObject[]): string {
  return getContentText(parts.filter((part) => part.thought));
}

/** `separator` is "" where the parts are consecutive chunks of a stream. */
export function getReplyText(parts: JsonObject[], separator: string): string {
  return parts
    .map((part) => (part.thought ? "" : getContentText(part.text)))
    .filter(Boolean)
    .join(separator);
}

/** Each has `id`, `name` and `args`. */
export function listFunctionCalls(parts: JsonObject[]): JsonObject[] {
  return parts.map((part) => part.functionCall).filter(isObject);
}

/** Each has `id`, `name` and `response`. */
export function listFunctionResponses(parts: JsonObject[]): JsonObject[] {
  return parts.map((part) => part.functionResponse).filter(isObject);
}

/** A response has `error` in place of `output` if the tool failed or was rejected. */
export function parseFunctionResponse({ response }: JsonObject): ToolResult {
  const { output, error } = asObject(response);
  return { output: getContentText(output ?? error ?? response), status: error ? "failed" : "ok" };
}

/** Removes the file contents that an `@file` mention appends to a prompt. */
export function stripReferencedFiles(prompt: string): string {
  const headingOffset = prompt.indexOf(REFERENCED_FILES_HEADING);
  return (headingOffset < 0 ? prompt : prompt.slice(0, headingOffset)).trim();
}
