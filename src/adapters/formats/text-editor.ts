/** Anthropic's text editor tool, which several harnesses copy. Its `command` is an operation, not a shell command. */
import { asObject, asText } from "../../lib/json.ts";
import { parseEditArguments } from "./edit-arguments.ts";
import type { ToolCall } from "./tool-calls.ts";

export function describeEditorCall(tool: string, storedInput: unknown): ToolCall {
  const { command, ...input } = asObject(storedInput);
  const path = asText(input.path);
  if (!path) return { tool, input };
  return { tool, input, paths: [path], modifiesFiles: command !== "view", edits: parseEditArguments(path, input) };
}
