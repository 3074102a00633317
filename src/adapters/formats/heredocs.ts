/** Extracts the file edits that a shell command makes with here-documents. */
import { posix } from "node:path";
import type { FileEdit } from "../../core/turn.ts";
import {
  HEREDOC_OPERATOR,
  OPERATOR_PLACEHOLDER,
  parsePipelines,
  readHeredoc,
  type SimpleCommand,
} from "../../lib/shell.ts";
import { parseApplyPatch, parseUnifiedDiff } from "./patch.ts";

/** Longer lines are inline data, on which tokenizing unbalanced quotes would take quadratic time. */
const MAX_COMMAND_LINE_CHARS = 4096;

/** Follows `body` through `pipeline`, up to the first program that may transform it. */
function getPipelineEdits(pipeline: SimpleCommand[], body: string): FileEdit[] {
  const outputPaths: string[] = [];
  for (const { argv, stdoutPath } of pipeline) {
    const [program, ...args] = argv;
    if (program === "patch" || (program === "git" && args.includes("apply"))) return parseUnifiedDiff(body);
    if (program !== "cat" && program !== "tee") break;
    if (program === "tee") outputPaths.push(...args.filter((arg) => !arg.startsWith("-")));
    if (stdoutPath) outputPaths.push(stdoutPath);
  }
  return outputPaths.filter((path) => !path.startsWith("/dev/")).map((path) => ({ path, oldText: "", newText: body }));
}

function resolvePath(workingDirectory: string, path: string): string {
  return workingDirectory === "" || /^[/~$]/.test(path) ? path : posix.join(workingDirectory, path);
}

/** Returns the writes by `cat` and `tee`, and the patches given to `apply_patch`, `git apply` and `patch`. */
export function extractShellEdits(script: string): FileEdit[] {
  // The patch may be a here-document or an argument, and its own markers delimit it in both cases.
  if (/apply_?patch[^\n]{0,40}\s*\*\*\* Begin Patch/.test(script)) return parseApplyPatch(script);
  if (!script.includes("<<")) return [];

  const lines = script.split(/\r?\n/);
  const edits: FileEdit[] = [];
  let workingDirectory = "";
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] as string;
    if (line.length > MAX_COMMAND_LINE_CHARS) continue;
    const operator = HEREDOC_OPERATOR.exec(line);
    const heredoc = operator ? readHeredoc(lines, index + 1, operator) : undefined;
    for (const pipeline of parsePipelines(line.replace(HEREDOC_OPERATOR, ` ${OPERATOR_PLACEHOLDER} `))) {
      const [program, directory] = pipeline[0]?.argv ?? [];
      if (program === "cd" && directory) workingDirectory = resolvePath(workingDirectory, directory);
      if (!heredoc || !pipeline[0]?.readsHeredoc) continue;
      for (const edit of getPipelineEdits(pipeline, heredoc.body)) {
        edits.push({ ...edit, path: resolvePath(workingDirectory, edit.path) });
      }
    }
    index = heredoc?.endIndex ?? index;
  }
  return edits;
}
