/** Splits a gptme reply into thinking, prose and tool calls, which its three tool formats all write into the text. */
import { asObject, asText, type JsonObject, tryParseJson } from "../../../lib/json.ts";
import { parseSearchReplaceBlocks } from "../../formats/search-replace.ts";
import type { ToolCall } from "../../formats/tool-calls.ts";
import { describeCall, type ToolNames } from "../../formats/tool-names.ts";

export interface Reply {
  thinking: string;
  prose: string;
  /** Only the `tool` format gives a call an ID. */
  calls: ToolCall[];
}

const TOOLS: ToolNames = { shell: ["shell"], reads: ["read"], changes: ["save", "append"], pathArguments: ["path"] };
const THINKING = /^<think(?:ing)?>\n?([\s\S]*?)(?:<!-- think-sig:[\s\S]*?-->\s*)?<\/think(?:ing)?>/;
const NATIVE_CALL = /^@([\w.-]+)\(([\w:.-]+)\):\s*(\{.*)$/;
const FENCED_CALL = /^(`{3,})(shell|ipython|save|append|patch|read)(?: (.*))?$/;
const XML_CALL = /^<(\w+)(?: args=["'](.*)["'])?>$/;

function describeGptmeCall(tool: string, input: JsonObject): ToolCall {
  const path = asText(input.path);
  if (tool !== "patch" || !path) return describeCall(TOOLS, tool, input);
  const blocks = parseSearchReplaceBlocks(asText(input.patch) ?? "");
  return {
    tool,
    input,
    paths: [path],
    modifiesFiles: true,
    edits: blocks.map(({ oldText, newText }) => ({ path, oldText, newText })),
  };
}

/** A block's `body` is the main argument of `tool`. */
function describeBlock(tool: string, path: string | undefined, body: string[]): ToolCall {
  const argumentName = tool === "shell" ? "command" : tool === "patch" ? "patch" : "content";
  return describeGptmeCall(tool, { path, [argumentName]: body.join("\n") });
}

/** Consumes `lines` through `terminator`, and returns those before it. A fence with a language opens a nested block. */
function takeBlockBody(lines: Iterator<string>, terminator: string): string[] {
  const body: string[] = [];
  let depth = 0;
  for (let next = lines.next(); !next.done; next = lines.next()) {
    const line = next.value.trimEnd();
    if (line === terminator && depth-- === 0) break;
    if (line.startsWith(terminator) && /^\w/.test(line.slice(terminator.length))) depth++;
    body.push(next.value);
  }
  return body;
}

export function parseReply(content: string): Reply {
  const [thinkingBlock = "", thinking = ""] = THINKING.exec(content.trimStart()) ?? [];
  const proseLines: string[] = [];
  const calls: ToolCall[] = [];
  const lines = content.trimStart().slice(thinkingBlock.length).split("\n").values();
  let isInToolUse = false;
  for (const line of lines) {
    const [, nativeTool, id, argumentsJson] = NATIVE_CALL.exec(line) ?? [];
    const [, fence = "", fencedTool, fencedPath] = FENCED_CALL.exec(line) ?? [];
    const [, xmlTool, xmlPath] = (isInToolUse && XML_CALL.exec(line)) || [];
    if (nativeTool) calls.push({ ...describeGptmeCall(nativeTool, asObject(tryParseJson(argumentsJson))), id });
    else if (fencedTool) calls.push(describeBlock(fencedTool, fencedPath, takeBlockBody(lines, fence)));
    else if (line === "<tool-use>" || line === "</tool-use>") isInToolUse = line === "<tool-use>";
    else if (xmlTool) calls.push(describeBlock(xmlTool, xmlPath, takeBlockBody(lines, `</${xmlTool}>`)));
    else proseLines.push(line);
  }
  return { thinking: thinking.trim(), prose: proseLines.join("\n").trim(), calls };
}
