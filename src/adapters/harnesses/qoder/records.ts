/** Reads a Qoder transcript as Claude Code's, with the IDE's tool names. */
import { asText, readOptionalJson } from "../../../lib/json.ts";
import { createJsonlReader } from "../../readers/jsonl.ts";
import { createClaudeFormat } from "../claude/records.ts";
import { CLAUDE_TOOLS } from "../claude/tool-results.ts";
import { getMetadataPath } from "./paths.ts";

const claudeFormat = createClaudeFormat({
  ...CLAUDE_TOOLS,
  shell: [...CLAUDE_TOOLS.shell, "run_in_terminal"],
  reads: [...CLAUDE_TOOLS.reads, "read_file"],
  changes: [...CLAUDE_TOOLS.changes, "create_file", "edit_file", "search_replace"],
});

export const readTranscript = createJsonlReader({
  ...claudeFormat,
  finishRead(state, sink, source) {
    claudeFormat.finishRead(state, sink, source);
    if (!state.sessionId || state.fileAgentId) return;
    const { title, working_dir } = readOptionalJson(getMetadataPath(source.path));
    sink.selectSession({ id: state.sessionId, title: asText(title), project: state.project ?? asText(working_dir) });
  },
});
