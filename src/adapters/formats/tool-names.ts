/** Decodes a tool call's command, paths, edits, questions or plan, given a harness's table of tool names. */
import { asObject, asText, type JsonObject } from "../../lib/json.ts";
import { parseQuestions } from "./answers.ts";
import { parseEditArguments } from "./edit-arguments.ts";
import { listPatchPaths, parseApplyPatch } from "./patch.ts";
import type { ToolCall } from "./tool-calls.ts";

export interface ToolNames {
  /** Tools whose `command` argument is a shell command. */
  shell: string[];
  /** Tools that read a file. */
  reads: string[];
  /** Tools that write or edit a file. */
  changes: string[];
  /** The arguments that may hold the file's path, or an array of paths. */
  pathArguments: string[];
  /** Tools that put questions to the user. */
  questions?: string[];
  /** Tools whose `plan` argument is a plan proposed for approval. */
  plans?: string[];
}

const PATCH_TOOLS = ["apply_patch", "ApplyPatch", "patch"];

/** String arguments are alternative names for one path, so only the first counts. */
function listPaths(args: JsonObject, argumentNames: string[]): string[] {
  const values = argumentNames.map((name) => args[name]);
  return [values.find(asText), ...values.filter(Array.isArray).flat()].flatMap((path) => asText(path) ?? []);
}

export function describeCall(names: ToolNames, tool: string, input: unknown): ToolCall {
  const args = asObject(input);
  if (names.shell.includes(tool)) return { tool, input, command: asText(args.command) };
  if (PATCH_TOOLS.includes(tool) && !names.changes.includes(tool)) {
    const patch = asText(input) ?? asText(args.patchText) ?? asText(args.input) ?? asText(args.patch) ?? "";
    return { tool, input, paths: listPatchPaths(patch), modifiesFiles: true, edits: parseApplyPatch(patch) };
  }
  if (names.changes.includes(tool)) {
    const paths = listPaths(args, names.pathArguments);
    return { tool, input, paths, modifiesFiles: true, edits: paths[0] ? parseEditArguments(paths[0], args) : [] };
  }
  if (names.reads.includes(tool)) return { tool, input, paths: listPaths(args, names.pathArguments) };
  if (names.questions?.includes(tool)) return { tool, input, questions: parseQuestions(args) };
  if (names.plans?.includes(tool)) return { tool, input, plan: asText(args.plan) };
  return { tool, input };
}
