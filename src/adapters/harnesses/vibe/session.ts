/** What Mistral Vibe's two layouts have in common: `meta.json` and the tools. */
import { basename, join } from "node:path";
import { type SessionInfo, TITLE_RANK } from "../../../core/session.ts";
import { asObject, asText, asTime, readOptionalJson } from "../../../lib/json.ts";
import { parseEditArguments } from "../../formats/edit-arguments.ts";
import { parseSearchReplaceBlocks } from "../../formats/search-replace.ts";
import type { ToolCall } from "../../formats/tool-calls.ts";
import { describeCall, type ToolNames } from "../../formats/tool-names.ts";

export const TOOLS: ToolNames = {
  shell: ["bash", "shell"],
  reads: ["read_file", "read"],
  changes: ["write_file", "edit", "search_replace"],
  pathArguments: ["path", "file_path"],
  questions: ["ask_user_question"],
};

/** `meta.json` in `directory` may not have been written yet. */
export function readSessionInfo(directory: string): SessionInfo {
  const metadata = readOptionalJson(join(directory, "meta.json"));
  return {
    id: asText(metadata.session_id) ?? basename(directory),
    parent: asText(metadata.parent_session_id),
    project: asText(asObject(metadata.environment).working_directory),
    branch: asText(metadata.git_branch),
    title: asText(metadata.title),
    titleRank: metadata.title_source === "manual" ? TITLE_RANK.custom : TITLE_RANK.default,
    started: asTime(metadata.start_time),
    updated: asTime(metadata.end_time),
  };
}

/** `name` may have a namespace, as in `file_system.bash`. */
export function describeVibeCall(name: string, input: unknown): ToolCall {
  const tool = name.replace(/^(?:file_system|vibe|ui)\./, "");
  const call = describeCall(TOOLS, tool, input);
  const [path] = call.paths ?? [];
  if (tool !== "search_replace" || !path) return call;
  const { content } = asObject(input);
  if (typeof content !== "string") return { ...call, edits: parseEditArguments(path, { edits: content }) };
  return {
    ...call,
    edits: parseSearchReplaceBlocks(content).map(({ oldText, newText }) => ({ path, oldText, newText })),
  };
}
