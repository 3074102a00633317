/** Extracts the edits in a reply, for Aider's three edit formats: SEARCH/REPLACE blocks, unified diffs and whole files. */
import type { FileEdit } from "../../../core/turn.ts";
import { parseUnifiedDiff } from "../../formats/patch.ts";
import { parseSearchReplaceBlocks } from "../../formats/search-replace.ts";

const FENCE = /^`{3,}/;

/** Returns the path on `line`, without the Markdown that models put around it; undefined if `line` is a sentence. */
function parsePathLine(line: string): string | undefined {
  const path = line
    .trim()
    .replace(/^#+ /, "")
    .replace(/:$/, "")
    .replace(/^[*`]{1,3}|[*`]{1,3}$/g, "");
  return /^\S+$|\.\w+$/.test(path) ? path : undefined;
}

/** A block with no path of its own edits the file of the previous block. */
function parseBlockEdits(reply: string): FileEdit[] {
  const edits: FileEdit[] = [];
  let path: string | undefined;
  for (const { precedingLines, oldText, newText } of parseSearchReplaceBlocks(reply)) {
    const pathLine = precedingLines.findLast((line) => line.trim() !== "" && !FENCE.test(line));
    path = parsePathLine(pathLine ?? "") ?? path;
    if (path) edits.push({ path, oldText, newText });
  }
  return edits;
}

/** A `diff` fence holds a unified diff. Any other fence directly after a path holds that file's whole content. */
function parseFencedEdits(reply: string): FileEdit[] {
  const lines = reply.split("\n");
  const edits: FileEdit[] = [];
  let openingFence: { index: number; fence: string } | undefined;
  for (const [index, line] of lines.entries()) {
    if (!openingFence) {
      const fence = FENCE.exec(line)?.[0];
      if (fence) openingFence = { index, fence };
    } else if (line.trimEnd() === openingFence.fence) {
      const body = lines.slice(openingFence.index + 1, index).join("\n");
      const path = parsePathLine(lines[openingFence.index - 1] ?? "");
      if (lines[openingFence.index] === `${openingFence.fence}diff`) edits.push(...parseUnifiedDiff(body));
      else if (path) edits.push({ path, oldText: "", newText: body });
      openingFence = undefined;
    }
  }
  return edits;
}

/** Returns the edits that `reply` proposes for `path`. Aider also accepts a file's base name in place of its path. */
export function findEdits(reply: string, path: string): FileEdit[] {
  const blockEdits = parseBlockEdits(reply);
  return (blockEdits.length > 0 ? blockEdits : parseFencedEdits(reply))
    .filter((edit) => `/${path}`.endsWith(`/${edit.path}`))
    .map((edit) => ({ ...edit, path }));
}
