/** Reads a Cowork transcript as Claude Code's, with the title and the project from the session's JSON file. */
import { sep } from "node:path";
import { TITLE_RANK } from "../../../core/session.ts";
import { asText, readOptionalJson } from "../../../lib/json.ts";
import { createJsonlReader } from "../../readers/jsonl.ts";
import type { Source } from "../../types.ts";
import { createClaudeFormat } from "../claude/records.ts";
import { CLAUDE_TOOLS } from "../claude/tool-results.ts";

const claudeFormat = createClaudeFormat({ ...CLAUDE_TOOLS, shell: [...CLAUDE_TOOLS.shell, "mcp__workspace__bash"] });

function readMetadata({ path }: Source): { title?: string; project?: string } {
  const sessionDirectory = path.slice(0, path.lastIndexOf(`${sep}.claude${sep}projects${sep}`));
  const { title, userSelectedFolders } = readOptionalJson(`${sessionDirectory}.json`);
  return { title: asText(title), project: asText([userSelectedFolders].flat()[0]) };
}

export const readTranscript = createJsonlReader({
  ...claudeFormat,
  // The records' `cwd` is a path in the app's VM. An empty project keeps it from being used.
  createState: (source) => ({ ...claudeFormat.createState(source), project: readMetadata(source).project ?? "" }),
  finishRead(state, sink, source) {
    claudeFormat.finishRead(state, sink, source);
    if (state.sessionId && !state.fileAgentId)
      sink.selectSession({ id: state.sessionId, ...readMetadata(source), titleRank: TITLE_RANK.custom });
  },
});
