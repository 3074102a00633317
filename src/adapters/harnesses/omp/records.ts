/** The differences between oh-my-pi's session files and pi's. */
import { dirname } from "node:path";
import type { FileEdit } from "../../../core/turn.ts";
import { asObject, asObjects, asText, type JsonObject } from "../../../lib/json.ts";
import { parseAnswerList } from "../../formats/answers.ts";
import { parseUnifiedDiff } from "../../formats/patch.ts";
import type { ToolCall, ToolResult } from "../../formats/tool-calls.ts";
import { describeCall } from "../../formats/tool-names.ts";
import { createJsonlReader } from "../../readers/jsonl.ts";
import type { Source } from "../../types.ts";
import { createPiFormat, TOOLS } from "../pi/records.ts";

/** A subagent's file is below a directory that has the name of the main session's file. */
const SESSION_DIRECTORY = /[/\\]\d{4}-\d\d-\d\dT[\d-]+Z_([\w-]+)(?:[/\\]|$)/;
const LINE_SELECTOR = /:[\d,+-]+$/;
const DIFF_LINE_NUMBER = /^([ +-])\d+\|/;

const findParentId = ({ path }: Source): string | undefined => SESSION_DIRECTORY.exec(dirname(path))?.[1];

function describeOmpCall(tool: string, input: unknown): ToolCall {
  const call = describeCall(TOOLS, tool, input);
  return tool === "read" ? { ...call, paths: call.paths?.map((path) => path.replace(LINE_SELECTOR, "")) } : call;
}

/** A row is `+12|text`. Any other line separates two hunks. */
function parseNumberedDiff({ path, diff }: JsonObject): FileEdit[] {
  if (typeof path !== "string" || typeof diff !== "string") return [];
  const lines = diff
    .split("\n")
    .map((line) => (DIFF_LINE_NUMBER.test(line) ? line.replace(DIFF_LINE_NUMBER, "$1") : "@@"));
  return parseUnifiedDiff(["@@", ...lines].join("\n"), path);
}

function parseResultDetails(
  { toolName, details: storedDetails }: JsonObject,
  call?: { edits?: FileEdit[] },
): Partial<ToolResult> {
  const details = asObject(storedDetails);
  if (toolName === "ask") return { answers: parseAnswerList(details.answers) };
  // Most edit modes take a script, whose effect only the result's diff shows.
  if (toolName !== "edit" || call?.edits?.length) return {};
  return { edits: asObjects(details.perFileResults ?? [details]).flatMap(parseNumberedDiff) };
}

export const readSession = createJsonlReader({
  ...createPiFormat({
    findParentId,
    describeCall: describeOmpCall,
    parseResultDetails,
    cleanMessage(message, { taskSession }) {
      const isInjected = message.role === "user" && (asText(message.attribution) ?? "user") !== "user";
      return isInjected && !taskSession ? undefined : message;
    },
  }),
  // A session's directory also holds logs that are not transcripts.
  isExpectedEmpty: ({ sessionId }, source) => sessionId === undefined && findParentId(source) !== undefined,
});
