/** Claude Code's tools, and the parser of their `tool_result` blocks. */
import { asObject, asText, getContentText, isObject, type JsonObject } from "../../../lib/json.ts";
import { stripTags } from "../../formats/tags.ts";
import type { ToolResult } from "../../formats/tool-calls.ts";
import type { ToolNames } from "../../formats/tool-names.ts";
import { readPersistedOutput } from "./sidecars.ts";

export const CLAUDE_TOOLS: ToolNames = {
  shell: ["Bash", "PowerShell"],
  reads: ["Read", "NotebookRead"],
  changes: ["Edit", "Write", "MultiEdit", "NotebookEdit"],
  pathArguments: ["file_path", "notebook_path"],
  questions: ["AskUserQuestion"],
  plans: ["ExitPlanMode", "exit_plan_mode"],
};
const REJECTION_PREFIX = "The user doesn't want to proceed with this tool use.";
const REJECTION_REASON = /the user said:\n([\s\S]*?)(?:\n\nNote: The user's next message|$)/;
/** The harness writes this as the reason when the user chooses to discuss a question instead of answering it. */
const CLARIFICATION_PREFIX = "The user wants to clarify these questions.";
const CLARIFICATION_ANSWER = /^- "(.*)"\n +Answer: (.*)/gm;
const ANSWERS_PREFIX = /^(?:User has answered your questions|Your questions have been answered): "/;
const APPROVED_PLAN = /^## Approved Plan.*\n([\s\S]*)/m;

export interface ClaudeToolResult extends ToolResult {
  isRejected?: boolean;
  /** The text given as the user's reason for the rejection, and whether the user typed it. */
  rejectionReason?: { text: string; isTyped: boolean };
}

/** Prefers the sidecar with the whole output, then the first 30,000 characters, then the 2 KB preview. */
export function getLongOutput(preview: string, details: JsonObject, transcriptPath: string): string {
  const storedPath = asText(details.persistedOutputPath) ?? /saved to: (.+)/.exec(preview)?.[1];
  return (
    (storedPath && readPersistedOutput(transcriptPath, storedPath)) ??
    asText(details.stdout) ??
    /\nPreview .*\n([\s\S]*)<\/persisted-output>/.exec(preview)?.[1] ??
    preview
  );
}

/** Parses `"question"="answer", …`, for the versions that store no `answers` object. */
function parseAnswerText(text: string): JsonObject {
  const pairs = text
    .replace(ANSWERS_PREFIX, "")
    .replace(/"\. You can now continue.*/, "")
    .split('", "');
  return Object.fromEntries(pairs.map((pair) => pair.split('"="', 2)));
}

function parseAnswers(text: string, { answers, annotations }: JsonObject): JsonObject | undefined {
  if (!isObject(answers)) return ANSWERS_PREFIX.test(text) ? parseAnswerText(text) : undefined;
  const answersWithNotes = Object.entries(answers).map(([question, answer]) => {
    const notes = asText(asObject(asObject(annotations)[question]).notes)?.trim() ?? "";
    // A free-text answer is repeated in `notes`.
    return [question, String(answer).includes(notes) ? answer : [answer, notes].flat()];
  });
  return Object.fromEntries(answersWithNotes);
}

function parseRejection(text: string): ClaudeToolResult {
  const result: ClaudeToolResult = { output: "", status: "failed", edits: [], isRejected: true };
  const reason = REJECTION_REASON.exec(text)?.[1];
  if (!reason) return result;
  const isTyped = !reason.startsWith(CLARIFICATION_PREFIX);
  if (!isTyped)
    result.answers = Object.fromEntries(Array.from(reason.matchAll(CLARIFICATION_ANSWER), (match) => match.slice(1)));
  return { ...result, rejectionReason: { text: reason, isTyped } };
}

/** `details` is the record's `toolUseResult`. `isQuestion` says that the call put questions to the user. */
export function parseToolResult(
  block: JsonObject,
  details: JsonObject,
  transcriptPath: string,
  isQuestion: boolean,
): ClaudeToolResult {
  const text = getContentText(block.content);
  if (text.startsWith(REJECTION_PREFIX)) return parseRejection(text);
  if (text.startsWith("Async agent launched")) return { output: "" };

  const output = text.startsWith("<persisted-output>")
    ? getLongOutput(text, details, transcriptPath)
    : stripTags(text, "system-reminder");
  if (block.is_error === true) return { output, status: "failed" };
  // A background command has only been started.
  if (details.backgroundTaskId || text.startsWith("Command running in background")) return { output };
  if (isQuestion) return { output, status: "ok", answers: parseAnswers(text, details) };
  const plan = text.startsWith("User has approved your plan")
    ? (asText(details.plan) ?? APPROVED_PLAN.exec(output)?.[1])
    : undefined;
  return { output, status: "ok", plan };
}
