/** Parses the messages of a Zed thread, in formats 0.3.0 and 0.2.0. They have no times. */
import { asObject, asObjects, asText, type JsonObject, tryParseJson } from "../../../lib/json.ts";
import { listBlockTexts } from "../../formats/messages.ts";
import { parseUnifiedDiff } from "../../formats/patch.ts";
import { createPromptSink, type PromptState } from "../../formats/prompts.ts";
import { addCompletedCall, buildScopedId, getErrorFlagStatus, type ToolResult } from "../../formats/tool-calls.ts";
import { describeCall, type ToolNames } from "../../formats/tool-names.ts";
import type { Sink } from "../../types.ts";

const TOOLS: ToolNames = {
  shell: ["terminal"],
  reads: ["read_file"],
  changes: ["edit_file", "write_file"],
  pathArguments: ["path"],
};
/** `is_error` is false for a command that fails, times out or is stopped. */
const FAILED_COMMAND_OUTPUT =
  /^(?:Command ".*?" (?:failed with exit code|timed out|was interrupted)|Command terminated|The user stopped)/s;

/** Tools name a file by its worktree's directory name and its path in that worktree. */
function resolveWorktreePath(path: string, worktrees: string[]): string {
  const [rootName = ""] = path.split(/[/\\]/, 1);
  const worktree = rootName && worktrees.find((root) => root.split(/[/\\]/).at(-1) === rootName);
  return worktree ? worktree + path.slice(rootName.length) : path;
}

function parseResult(result: JsonObject, isCommand: boolean, path: string | undefined): ToolResult {
  const texts = [result.content].flat().flatMap((part) => asText(part) ?? asText(asObject(part).Text) ?? []);
  const output = texts.join("\n") || (asText(result.output) ?? "");
  const diff = asText(asObject(result.output).diff);
  return {
    output,
    status: isCommand && FAILED_COMMAND_OUTPUT.test(output) ? "failed" : getErrorFlagStatus(result.is_error),
    edits: diff && path ? parseUnifiedDiff(diff, path) : undefined,
  };
}

function addToolUse(
  sink: Sink,
  scope: string | undefined,
  use: JsonObject,
  result: unknown,
  worktrees: string[],
): void {
  const input = { ...asObject(tryParseJson(use.raw_input) ?? use.input), cd: undefined } as JsonObject;
  const path = asText(input.path) && resolveWorktreePath(String(input.path), worktrees);
  const call = describeCall(TOOLS, asText(use.name) ?? "tool", { ...input, path });
  const id = buildScopedId(scope, String(use.id));
  addCompletedCall(sink, { ...call, id }, parseResult(asObject(result), call.command !== undefined, path));
}

/** A mention holds the whole attached file, which the user did not type. */
function getPromptPartText({ Text: text, Mention: mention }: JsonObject): string {
  const [target] = Object.values(asObject(asObject(mention).uri));
  return asText(text) ?? asText(asObject(target).abs_path) ?? "";
}

function addLegacyMessage(sink: Sink, message: JsonObject, worktrees: string[]): void {
  const { role } = message;
  if ((role !== "user" && role !== "assistant") || message.is_hidden) return;
  const segments = asObjects(message.segments);
  sink.addTurn({ role: "thinking", text: listBlockTexts(segments, "thinking", "text").join("\n") });
  sink.addTurn({ role, text: listBlockTexts(segments, "text").join("\n") });
  const resultsById = new Map(asObjects(message.tool_results).map((result) => [result.tool_use_id, result]));
  for (const use of asObjects(message.tool_uses))
    addToolUse(sink, String(message.id), use, resultsById.get(use.id), worktrees);
}

export function parseMessages(messages: unknown[], worktrees: string[], promptState: PromptState, target: Sink): void {
  const sink = createPromptSink(target, promptState);
  // Only a prompt has an ID, so the blocks of its replies are numbered from it.
  let promptId: string | undefined;
  let blockCount = 0;
  const addReplyText = (role: "assistant" | "thinking", text: unknown): void =>
    sink.addTurn({ id: promptId && `${promptId}:${blockCount++}`, role, text: asText(text) ?? "" });

  for (const message of asObjects(messages)) {
    if (message.User) {
      const { id, content } = asObject(message.User);
      promptId = asText(id);
      blockCount = 0;
      sink.addTurn({ id: promptId, role: "user", text: asObjects(content).map(getPromptPartText).join("") });
    } else if (message.Agent) {
      const { content, tool_results: results } = asObject(message.Agent);
      for (const block of asObjects(content)) {
        const use = asObject(block.ToolUse);
        if (block.Text) addReplyText("assistant", block.Text);
        else if (block.Thinking) addReplyText("thinking", asObject(block.Thinking).text);
        else if (use.id)
          addToolUse(sink, `${promptId}:${blockCount++}`, use, asObject(results)[String(use.id)], worktrees);
      }
    } else if (message.Compaction) {
      sink.addTurn({ role: "summary", text: asText(asObject(message.Compaction).Summary) ?? "" });
    } else addLegacyMessage(sink, message, worktrees);
  }
}
