/** Parses a Codebuff chat: the messages of its terminal interface, in which a subagent is a nested block. */
import { type SessionInfo, TITLE_RANK } from "../../../core/session.ts";
import { asObject, asObjects, asText, asTime, type JsonObject } from "../../../lib/json.ts";
import { parseQuestions } from "../../formats/answers.ts";
import { parseUnifiedDiff } from "../../formats/patch.ts";
import { addCompletedCall, getErrorFlagStatus, type ToolCall } from "../../formats/tool-calls.ts";
import { describeCall, type ToolNames } from "../../formats/tool-names.ts";
import type { Sink } from "../../types.ts";

interface BlockContext {
  sink: Sink;
  chat: SessionInfo;
  /** The chat, or the subagent that the blocks belong to. */
  session: SessionInfo;
  id: string;
  time?: number;
}

const TOOLS: ToolNames = {
  shell: ["run_terminal_command"],
  reads: ["read_files"],
  changes: ["str_replace", "write_file"],
  pathArguments: ["path", "paths"],
};
/** `timestamp` is only a time of day, but a message's ID holds its epoch time. */
const TIME_IN_ID = /^\w+-(\d{13})/;
/** The output of an edit is YAML if it succeeded, and otherwise the bare error message. */
const APPLIED_EDIT_OUTPUT = /^message: /m;

function describeToolBlock({ toolName, input }: JsonObject): ToolCall {
  const tool = asText(toolName) ?? "tool";
  if (tool !== "apply_patch") return describeCall(TOOLS, tool, input);
  const operation = asObject(asObject(input).operation);
  const path = asText(operation.path) ?? "";
  const edits = parseUnifiedDiff(`@@\n${asText(operation.diff) ?? ""}`, path);
  return { tool, input: operation.diff, paths: [path], modifiesFiles: true, edits };
}

function parseAnswers(block: JsonObject): JsonObject {
  const entries = asObjects(block.answers).map((answer) => [
    answer.questionIndex,
    [answer.selectedOption, answer.selectedOptions, answer.otherText].flat(),
  ]);
  return Object.fromEntries(entries);
}

function addSubagent(context: BlockContext, block: JsonObject): void {
  const { sink, chat } = context;
  const session = { id: String(block.agentId), identity: chat.id, parent: chat.id, project: chat.project };
  sink.selectSession({
    ...session,
    title: asText(block.initialPrompt) ?? asText(block.agentName),
    titleRank: TITLE_RANK.prompt,
  });
  addBlocks({ ...context, session }, asObjects(block.blocks));
  sink.selectSession(context.session);
}

function addBlocks(context: BlockContext, blocks: JsonObject[]): void {
  const { sink, time } = context;
  let textCount = 0;
  for (const block of blocks) {
    const text = asText(block.content) ?? "";
    const callId = asText(block.toolCallId);
    if (block.type === "text") {
      const role = block.textType === "reasoning" ? "thinking" : "assistant";
      sink.addTurn({ id: `${context.id}:${textCount++}`, role, text, time });
    } else if (block.type === "plan") sink.addTurn({ role: "assistant", label: "plan", text, time });
    else if (block.type === "agent") addSubagent(context, block);
    else if (block.type === "tool") {
      // A command's exit code is not stored.
      const output = asText(block.output) ?? "";
      const call = { ...describeToolBlock(block), id: callId, time };
      const isError = call.modifiesFiles && output ? !APPLIED_EDIT_OUTPUT.test(output) : undefined;
      addCompletedCall(sink, call, { output, status: getErrorFlagStatus(isError) });
    } else if (block.type === "ask-user") {
      const call = { id: callId, tool: "ask_user", questions: parseQuestions(block), time };
      addCompletedCall(sink, call, { output: "", answers: parseAnswers(block) });
    }
  }
}

export function parseChat(chat: SessionInfo, messages: JsonObject[], sink: Sink): void {
  sink.selectSession(chat);
  let time: number | undefined;
  for (const message of messages) {
    const id = String(message.id);
    time = asTime(Number(TIME_IN_ID.exec(id)?.[1])) ?? time;
    if (message.variant === "user") {
      // A long paste is stored as an attachment.
      const texts = [message, ...asObjects(message.textAttachments)].flatMap(({ content }) => asText(content) ?? []);
      sink.addTurn({ id, role: "user", text: texts.join("\n"), time });
    } else if (message.variant === "ai" && !id.startsWith("sys-")) {
      addBlocks({ sink, chat, session: chat, id, time }, [
        { type: "text", content: message.content },
        ...asObjects(message.blocks),
      ]);
    }
  }
}
