/** Parses the parts of a Crush message. */
import { asObject, asObjects, asText, type JsonObject, tryParseJson } from "../../../lib/json.ts";
import type { PromptState } from "../../formats/prompts.ts";
import {
  addCompletedCall,
  beginCall,
  buildScopedId,
  endScopedCall,
  getErrorFlagStatus,
  getExitStatus,
  type PendingToolCalls,
  type ToolResult,
} from "../../formats/tool-calls.ts";
import { describeCall, type ToolNames } from "../../formats/tool-names.ts";
import type { Sink } from "../../types.ts";

export interface CrushMessage {
  id: string;
  role: unknown;
  time?: number;
  parts: JsonObject[];
}

export interface CrushParserState extends PromptState {
  pendingCalls: PendingToolCalls;
}

const QUESTION_TOOL = "question";
const TOOLS: ToolNames = {
  shell: ["bash"],
  reads: ["view"],
  changes: ["edit", "multiedit", "write"],
  pathArguments: ["file_path"],
  questions: [QUESTION_TOOL],
};
/** After an automatic summary, Crush resends the prompt with this prefix. */
const REPEATED_PROMPT_PREFIX = "The previous session was interrupted because it got too long";
const CWD_FOOTER = /<cwd>.*<\/cwd>\s*$/;
const FAILURE_LINE = /(?:^|\n)(?:Exit code \d+|Command was aborted before completion)$/;
const PLAN_START_MARKER = "<!-- CRUSH_PLAN_START -->";
const PLAN_READY_MARKER = "<!-- CRUSH_PLAN_READY -->";

function listAnswerTexts(answer: JsonObject, question: JsonObject | undefined): unknown[] {
  const choices = asObjects(question?.choices);
  const selectedIds = Array.isArray(answer.selected_ids) ? answer.selected_ids : [];
  const texts = selectedIds.map((id) => choices.find((choice) => choice.id === id)?.label ?? id);
  if (typeof answer.yes === "boolean") texts.push(answer.yes ? "yes" : "no");
  return [...texts, answer.fill_in_text, ...Object.values(asObject(answer.notes))];
}

/** The result's metadata holds `questions` and `answers` as parallel arrays. */
function parseAnswers(metadata: JsonObject): JsonObject {
  const questions = asObjects(metadata.questions);
  const entries = asObjects(metadata.answers).map((answer, index) => [
    asText(questions[index]?.question) ?? index,
    listAnswerTexts(answer, questions[index]),
  ]);
  return Object.fromEntries(entries);
}

function parseResult(data: JsonObject): ToolResult {
  const output = (asText(data.content) ?? "").replace(CWD_FOOTER, "").trimEnd();
  const status = getErrorFlagStatus(data.is_error);
  const readMetadata = (): JsonObject => asObject(tryParseJson(data.metadata));
  if (data.name === QUESTION_TOOL) return { output, status, answers: parseAnswers(readMetadata()) };
  if (data.name !== "bash" || status === "failed") return { output, status };
  // `is_error` is false for a non-zero exit code, which is the output's last line, and for a background job.
  if (FAILURE_LINE.test(output)) return { output, status: "failed" };
  return { output, status: readMetadata().background ? undefined : status };
}

function addTextPart(sink: Sink, { role, time }: CrushMessage, id: string, text: string): void {
  if (role === "assistant" && text.includes(PLAN_READY_MARKER)) {
    const plan = text.replace(PLAN_START_MARKER, "").replace(PLAN_READY_MARKER, "").trim();
    sink.addTurn({ id, role, text: plan, time, label: "plan" });
  } else if (role === "assistant" || role === "summary") sink.addTurn({ id, role, text, time });
  else if (role === "user" && !text.startsWith(REPEATED_PROMPT_PREFIX)) sink.addTurn({ id, role, text, time });
}

export function parseMessage(message: CrushMessage, state: CrushParserState, sink: Sink): void {
  const { time } = message;
  // A reasoning part can be inserted before existing text, so parts are numbered per type.
  const countsByType = new Map<unknown, number>();
  for (const part of message.parts) {
    const data = asObject(part.data);
    const partNumber = (countsByType.get(part.type) ?? 0) + 1;
    countsByType.set(part.type, partNumber);
    const id = `${message.id}:${part.type}:${partNumber}`;
    switch (part.type) {
      case "text":
        if (data.hidden !== true) addTextPart(sink, message, id, asText(data.text) ?? "");
        break;
      case "reasoning":
        sink.addTurn({ id, role: "thinking", text: asText(data.thinking) ?? "", time });
        break;
      case "tool_call": {
        const call = describeCall(TOOLS, asText(data.name) ?? "tool", tryParseJson(data.input));
        beginCall(sink, state.pendingCalls, { ...call, id: buildScopedId(message.id, asText(data.id) ?? id), time });
        break;
      }
      case "tool_result":
        endScopedCall(sink, state.pendingCalls, asText(data.tool_call_id) ?? id, parseResult(data), time);
        if (data.content === "User denied permission") state.isAfterInterrupt = true;
        break;
      case "shell_command": {
        const result = { output: asText(data.output) ?? "", status: getExitStatus(data.exit_code) };
        addCompletedCall(sink, { id, tool: "bash", command: asText(data.command), time }, result);
        break;
      }
      case "finish":
        if (data.reason === "canceled") state.isAfterInterrupt = true;
        break;
    }
  }
}
