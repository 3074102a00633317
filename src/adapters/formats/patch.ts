/** Parses the two patch formats that agents write, `apply_patch` and unified diff, into one edit per hunk. */
import type { FileEdit } from "../../core/turn.ts";

const APPLY_PATCH_FILE_HEADER = /^\*\*\* (Add File|Update File|Delete File|Move to): (.+)$/;
const NULL_DEVICE = "/dev/null";

interface Hunk {
  path: string;
  lines: string[];
}

/** Context lines go into both texts, so that the edit can be located in the file. */
function toEdits(hunks: Hunk[]): FileEdit[] {
  const edits: FileEdit[] = [];
  for (const { path, lines } of hunks) {
    // An empty line is a context line whose leading space was trimmed.
    const body = lines.slice(0, lines.findLastIndex((line) => line !== "") + 1);
    const joinLinesExcept = (marker: string): string =>
      body.flatMap((line) => (line.startsWith(marker) ? [] : line.slice(1))).join("\n");
    const edit = { path, oldText: joinLinesExcept("+"), newText: joinLinesExcept("-") };
    if (edit.oldText !== edit.newText) edits.push(edit);
  }
  return edits;
}

function isHunkLine(line: string): boolean {
  return line === "" || line[0] === " " || line[0] === "+" || line[0] === "-";
}

/** Returns the paths that an `apply_patch` text adds, updates, deletes or moves to. */
export function listPatchPaths(patch: string): string[] {
  const headers = patch.matchAll(new RegExp(APPLY_PATCH_FILE_HEADER, "gm"));
  return [...new Set(Array.from(headers, ([, , path = ""]) => path.trim()))];
}

export function parseApplyPatch(patch: string): FileEdit[] {
  const hunks: Hunk[] = [];
  let path: string | undefined;
  for (const line of patch.split(/\r?\n/)) {
    const header = APPLY_PATCH_FILE_HEADER.exec(line);
    if (header) path = header[2]?.trim();
    else if (line.startsWith("*** End Patch")) path = undefined;
    if (path === undefined) continue;
    // The first hunk of a file needs no `@@` line.
    if (header || line.startsWith("@@")) hunks.push({ path, lines: [] });
    else if (isHunkLine(line)) hunks.at(-1)?.lines.push(line);
  }
  return toEdits(hunks);
}

/** Returns the path in a `---` or `+++` line, without git's prefix or diff's timestamp. */
function parseDiffHeaderPath(line: string): string {
  const [path = ""] = line.slice("+++ ".length).split("\t", 1);
  return path.trim().replace(/^[ab]\//, "");
}

/**
 * `knownPath` overrides the file headers, which the diff of a single file may lack. The line counts in `@@` lines are
 * ignored, since models often get them wrong.
 */
export function parseUnifiedDiff(diff: string, knownPath?: string): FileEdit[] {
  const lines = diff.split(/\r?\n/);
  const hunks: Hunk[] = [];
  let path = knownPath;
  let currentHunk: Hunk | undefined;
  for (const [index, line] of lines.entries()) {
    const nextLine = lines[index + 1] ?? "";
    if (line.startsWith("--- ") && nextLine.startsWith("+++ ")) {
      const newPath = parseDiffHeaderPath(nextLine);
      path = knownPath ?? (newPath === NULL_DEVICE ? parseDiffHeaderPath(line) : newPath);
      currentHunk = undefined;
    } else if (path && line.startsWith("@@")) {
      currentHunk = { path, lines: [] };
      hunks.push(currentHunk);
    } else if (isHunkLine(line)) currentHunk?.lines.push(line);
  }
  return toEdits(hunks);
}
