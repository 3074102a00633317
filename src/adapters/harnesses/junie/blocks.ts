/** The blocks that Junie and AI Assistant show for an agent's steps. A block is sent again whenever it changes. */
import { asObject, asObjects, asText, type JsonObject } from "../../../lib/json.ts";
import { diffFileVersions } from "../../formats/file-versions.ts";
import { stripTags } from "../../formats/tags.ts";
import { addCompletedCall, addFileTurns, getExitStatus } from "../../formats/tool-calls.ts";
import type { Sink } from "../../types.ts";

/** Removes what hooks insert before a prompt or a result. */
export const stripHookContext = (text: unknown): string => stripTags(asText(text) ?? "", "additional_context");

function addFileChanges(sink: Sink, block: JsonObject, id: string | undefined, time: number | undefined): void {
  for (const change of asObjects(block.changes)) {
    const path = asText(change.afterRelativePath ?? change.afterPath ?? change.beforeRelativePath ?? change.beforePath);
    if (!path) continue;
    const getText = (content: unknown): string => asText(asObject(content).text) ?? "";
    const edits = diffFileVersions(path, getText(change.beforeContent), getText(change.afterContent));
    const call = { id: id && `${id}/${path}`, tool: "edit", paths: [path], modifiesFiles: true, edits, time };
    const status = block.status === "FAILED" ? "failed" : block.status === "COMPLETED" ? "ok" : undefined;
    addCompletedCall(sink, call, { output: edits[0]?.newText || path, status });
  }
}

/** Turn IDs derive from `stepId`, so that a block's latest version replaces the earlier ones. */
export function addBlock(sink: Sink, kind: unknown, block: JsonObject, time?: number): void {
  const id = asText(block.stepId);
  switch (kind) {
    case "MarkdownBlockUpdatedEvent":
    case "ResultBlockUpdatedEvent":
      sink.addTurn({ id, role: "assistant", text: asText(block.result) ?? asText(block.text) ?? "", time });
      break;
    case "TerminalBlockUpdatedEvent": {
      const status = getExitStatus(block.exitCode) ?? (block.status === "FAILED" ? "failed" : undefined);
      const output = stripHookContext(block.output ?? block.details);
      addCompletedCall(sink, { id, tool: "terminal", command: asText(block.command), time }, { output, status });
      break;
    }
    case "ViewFilesBlockUpdatedEvent": {
      const paths = asObjects(block.files).flatMap((file) => asText(file.relativePath ?? file.path) ?? []);
      addFileTurns(sink, { id, tool: "view", paths, time });
      break;
    }
    case "FileChangesBlockUpdatedEvent":
      addFileChanges(sink, block, id, time);
      break;
  }
}
