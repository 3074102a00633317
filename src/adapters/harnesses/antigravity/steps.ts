/** Parses the steps of an Antigravity conversation. Results have no call IDs: they follow a response in call order. */
import { asObject, asObjects, asText, asTime, type JsonObject, tryParseJson } from "../../../lib/json.ts";
import { addText, type MessageContext } from "../../formats/messages.ts";
import { parseUnifiedDiff } from "../../formats/patch.ts";
import { getTagContent, stripTags } from "../../formats/tags.ts";
import { beginCall, endCall, getExitStatus, type ToolCall, type ToolResult } from "../../formats/tool-calls.ts";
import { describeCall, type ToolNames } from "../../formats/tool-names.ts";
import type { Sink } from "../../types.ts";

const TOOLS: ToolNames = {
  shell: [],
  reads: ["view_file"],
  changes: ["write_to_file", "replace_file_content", "multi_replace_file_content"],
  pathArguments: ["AbsolutePath", "TargetFile"],
};
const INJECTED_TYPES: unknown[] = [
  ...["USER_INPUT", "SYSTEM_MESSAGE", "EPHEMERAL_MESSAGE", "CONVERSATION_HISTORY", "KNOWLEDGE_ARTIFACTS"],
  ...["KI_INSERTION", "DIRECTORY_RULES", "MEMORY", "RETRIEVE_MEMORY", "SUGGESTED_RESPONSES", "BRAIN_UPDATE"],
  ...["PLAN_INPUT", "TASK_BOUNDARY", "FINISH", "CHECKPOINT"],
];
const ARTIFACT_COMMENT_HEADER = /^Comments on artifact URI:.*\n?/gm;
const RESULT_HEADER = /^(?:(?:Created|Completed) At:.*\n?)+/;
const EXIT_CODE = /The command (?:exited with code|failed with exit code:) (-?\d+)/;

/** In the compact log, each argument of a call is a JSON text. */
export function decodeCompactStep(step: JsonObject): JsonObject {
  const toolCalls = asObjects(step.tool_calls).map(({ name, args }) => {
    const entries = Object.entries(asObject(args)).map(([key, value]) => [key, tryParseJson(value) ?? value]);
    return { name, args: Object.fromEntries(entries) };
  });
  return { ...step, tool_calls: toolCalls };
}

export function findCommandDirectory(steps: JsonObject[]): string | undefined {
  return steps
    .flatMap((step) => asObjects(step.tool_calls).map(({ args }) => asText(asObject(args).Cwd)))
    .find(Boolean);
}

function extractUserText(content: string): string {
  const request = getTagContent(content, "USER_REQUEST") ?? content;
  return stripTags(request, "ADDITIONAL_METADATA", "USER_SETTINGS_CHANGE").replace(ARTIFACT_COMMENT_HEADER, "").trim();
}

function describeStepCall({ name, args }: JsonObject): ToolCall {
  const tool = asText(name) ?? "tool";
  const { CommandLine: command, CodeContent: content, ...otherArgs } = asObject(args);
  if (tool === "run_command") return { tool, command: asText(command) };
  return describeCall(TOOLS, tool, { ...otherArgs, content });
}

function parseResult(step: JsonObject, call: ToolCall): ToolResult {
  const output = (asText(step.content) ?? asText(step.error) ?? "").replace(RESULT_HEADER, "").trim();
  if (step.status === "ERROR" || step.type === "ERROR_MESSAGE") return { output, status: "failed" };
  if (call.command) {
    const isSuccess = output.includes("The command completed successfully");
    return { output, status: getExitStatus(EXIT_CODE.exec(output)?.[1] ?? (isSuccess ? 0 : undefined)) };
  }
  const diff = output.split("[diff_block_start]")[1]?.split("[diff_block_end]")[0];
  const edits = diff === undefined ? undefined : parseUnifiedDiff(`@@${diff}`, call.paths?.[0]);
  return { output, edits, status: step.status === "DONE" ? "ok" : undefined };
}

export function parseSteps(steps: JsonObject[], sink: Sink): void {
  const context: MessageContext = { sink, pendingCalls: [], tools: TOOLS };
  let awaitedCalls: (ToolCall & { id: string })[] = [];
  for (const [position, step] of steps.entries()) {
    context.id = `step-${step.step_index ?? position}`;
    context.time = asTime(step.created_at);
    if (step.source === "USER_EXPLICIT" && step.type === "USER_INPUT") {
      addText(context, "user", extractUserText(asText(step.content) ?? ""));
      awaitedCalls = [];
    } else if (step.type === "PLANNER_RESPONSE") {
      addText(context, "thinking", asText(step.thinking));
      addText(context, "assistant", asText(step.content));
      awaitedCalls = asObjects(step.tool_calls).map((record, callIndex) => ({
        ...describeStepCall(record),
        id: `${context.id}/${callIndex}`,
        time: context.time,
      }));
      for (const call of awaitedCalls) beginCall(sink, context.pendingCalls, call);
    } else if (step.source !== "USER_IMPLICIT" && !INJECTED_TYPES.includes(step.type)) {
      const call = awaitedCalls.shift();
      if (call) endCall(sink, context.pendingCalls, call.id, parseResult(step, call));
    }
  }
}
