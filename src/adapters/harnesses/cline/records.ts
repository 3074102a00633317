/** Parses a session of Cline's CLI: a JSON document of Anthropic blocks, with a manifest beside it. */
import { basename, dirname } from "node:path";
import type { SessionInfo } from "../../../core/session.ts";
import type { Turn } from "../../../core/turn.ts";
import {
  asObject,
  asObjects,
  asText,
  asTime,
  getContentText,
  isObject,
  type JsonObject,
  readOptionalJson,
  tryParseJson,
} from "../../../lib/json.ts";
import { addBlocks, addResult, listBlockTexts, type MessageContext, toContentBlocks } from "../../formats/messages.ts";
import { toRetractedTurn } from "../../formats/sinks.ts";
import { getTagContent, stripTags } from "../../formats/tags.ts";
import { getErrorFlagStatus, type ToolResult } from "../../formats/tool-calls.ts";
import type { ToolNames } from "../../formats/tool-names.ts";
import { createJsonFileReader } from "../../readers/json-file.ts";
import type { Sink, Source } from "../../types.ts";
import { getCompactionPath, getManifestPath, TRANSCRIPT_SUFFIX } from "./paths.ts";

const QUESTION_TOOL = "ask_question";
const FINAL_ANSWER_TOOL = "submit_and_exit";
const TOOLS: ToolNames = {
  shell: ["run_commands"],
  reads: ["read_files"],
  changes: ["editor"],
  pathArguments: ["path"],
  questions: [QUESTION_TOOL],
};
const CHILD_AGENT_KINDS: unknown[] = ["subagent", "teammate"];
const PROMPT_WRAPPER = /<user_(input|command)\b([^>]*)>([\s\S]*)<\/user_\1>/;
/** Cline sends this as a wrapped prompt when the user switches from plan mode to act mode. */
const ACT_MODE_PROMPT = "The user approved switching to act mode. Continue with the approved plan now.";
const FEEDBACK_INTRODUCTION = "The user provided the following feedback:";

function stripAttachments(text: string): string {
  return stripTags(text.replace(/<file_content [^>]*>/g, "<file_content>"), "file_content", "mode_notice");
}

function unwrapPrompt(text: string): string {
  const [, , attributes = "", body = ""] = PROMPT_WRAPPER.exec(stripAttachments(text)) ?? [];
  const slashCommand = /slash="([^"]*)"/.exec(attributes)?.[1];
  return (slashCommand ? `/${slashCommand} ${body}` : body).trim();
}

function formatCommand(command: unknown): string {
  if (!isObject(command)) return asText(command) ?? "";
  return [command.command, command.args].flat().filter(asText).join(" ");
}

/** Returns the arguments of each command or file of a batch call; undefined for any other call. */
function splitBatchCall({ name, input }: JsonObject): JsonObject[] | undefined {
  const { commands, files } = asObject(input);
  if (name === "run_commands")
    return [commands ?? input].flat().map((command) => ({ command: formatCommand(command) }));
  if (name === "read_files") return [files ?? input].flat().map((file) => (isObject(file) ? file : { path: file }));
  return undefined;
}

/** Converts a batch call to one call per item, and the final answer call to a text block. */
function normalizeBlock(block: JsonObject): JsonObject[] {
  if (block.type === "tool_result") return [];
  if (block.type !== "tool_use") return [block];
  if (block.name === FINAL_ANSWER_TOOL) return [{ type: "text", text: asObject(block.input).summary }];
  return splitBatchCall(block)?.map((input, index) => ({ ...block, id: `${block.id}.${index}`, input })) ?? [block];
}

function buildResult(output: string, isError: unknown): ToolResult {
  const correction = output.includes(FEEDBACK_INTRODUCTION) && isError ? getTagContent(output, "feedback") : undefined;
  return { output, status: getErrorFlagStatus(isError), correction: correction?.trim() };
}

/** `content` is an array with an entry per command or file, or one such entry as a JSON string, or plain text. */
function parseResults({ content, is_error: isError }: JsonObject): ToolResult[] {
  const entries = asObjects([tryParseJson(content)].flat());
  if (!entries.some((entry) => "query" in entry || "text" in entry || "error" in entry)) {
    return [buildResult(getContentText(content), isError)];
  }
  return entries.map(({ result, error, text, success }) => {
    const output = getContentText(result) || (asText(error) ?? asText(text) ?? "");
    return buildResult(output, typeof success === "boolean" ? !success : isError);
  });
}

function addResults(context: MessageContext, block: JsonObject, call: JsonObject): void {
  if (call.name === FINAL_ANSWER_TOOL) return;
  const results = parseResults(block);
  if (splitBatchCall(call)) {
    for (const [index, result] of results.entries()) addResult(context, `${call.id}.${index}`, result);
    return;
  }
  const output = results.map((result) => result.output).join("\n");
  const isAnswer = call.name === QUESTION_TOOL && block.is_error !== true;
  addResult(context, block.tool_use_id, { ...results[0], output, answers: isAnswer ? { 0: output } : undefined });
}

function buildSessionInfo(transcript: JsonObject, path: string, firstPrompt: string | undefined): SessionInfo {
  const manifest = readOptionalJson(getManifestPath(path));
  const { title, git } = asObject(manifest.metadata);
  const info = {
    id: asText(transcript.sessionId) ?? basename(path, TRANSCRIPT_SUFFIX),
    project: asText(manifest.cwd) ?? asText(manifest.workspace_root),
    branch: asText(asObject(git).branch),
  };
  if (!CHILD_AGENT_KINDS.includes(transcript.agent)) {
    return { ...info, title: asText(title), started: asTime(manifest.started_at) };
  }
  // The manifest in a child agent's directory belongs to the lead agent.
  const parent = asText(asObject(transcript.origin).parentThreadId) ?? basename(dirname(path));
  return { ...info, parent, title: firstPrompt && (unwrapPrompt(firstPrompt) || firstPrompt) };
}

function addCompactionSummaries(path: string, sink: Sink): void {
  for (const message of asObjects(readOptionalJson(getCompactionPath(path)).messages)) {
    const { kind, summary } = asObject(message.metadata);
    // Each compaction overwrites this file. The turn has no ID, so that it does not replace earlier summaries.
    if (kind === "compaction_summary")
      sink.addTurn({ role: "summary", text: asText(summary) ?? "", time: asTime(message.ts) });
  }
}

export function parseTranscript(transcript: JsonObject, sink: Sink, { path }: Source): void {
  if (!Array.isArray(transcript.messages)) throw new Error('not a Cline session: "messages" is not an array');
  const messages = asObjects(transcript.messages).filter(({ metadata }) => asObject(metadata).displayRole !== "system");
  const prompts = messages
    .filter(({ role }) => role === "user")
    .flatMap(({ content }) => listBlockTexts(toContentBlocks(content), "text"));
  const session = buildSessionInfo(transcript, path, prompts[0]);
  sink.selectSession(session);

  // In a session that wraps its prompts, Cline wrote any unwrapped text.
  const extractUserText = prompts.some((text) => PROMPT_WRAPPER.test(text)) ? unwrapPrompt : stripAttachments;
  const sessionContext: MessageContext = { sink, pendingCalls: [], tools: TOOLS };
  const callsById = new Map<unknown, JsonObject>();
  for (const message of messages) {
    const context = { ...sessionContext, id: asText(message.id), time: asTime(message.ts) };
    const blocks = toContentBlocks(message.content);
    for (const block of blocks) {
      if (block.type === "tool_use") callsById.set(block.id, block);
      else if (block.type === "tool_result") addResults(context, block, callsById.get(block.tool_use_id) ?? {});
    }
    if (message.role === "user") {
      const text = listBlockTexts(blocks, "text").map(extractUserText).filter(Boolean).join("\n");
      const turn: Turn = { id: context.id && `${context.id}:user`, role: "user", text, time: context.time };
      // The lead agent writes every prompt of a child agent.
      if (session.parent || text === ACT_MODE_PROMPT) sink.addTurn(toRetractedTurn(turn));
      else sink.addTurn(turn);
    } else addBlocks(context, message.role, blocks.flatMap(normalizeBlock), extractUserText);
  }
  addCompactionSummaries(path, sink);
}

export const readTranscript = createJsonFileReader(parseTranscript);
