/** Reads file edits from the arguments of an edit tool, under the argument names that harnesses use. */
import type { FileEdit } from "../../core/turn.ts";
import { asObjects, type JsonObject } from "../../lib/json.ts";

const OLD_TEXT_ARGUMENTS = ["old_string", "oldString", "old_text", "oldText", "old_str", "oldStr", "before", "old"];
const NEW_TEXT_ARGUMENTS = [
  ...["new_string", "newString", "new_text", "newText", "new_str", "newStr", "new_source", "after", "new"],
  // Whole-file writes.
  ...["content", "contents", "file_text", "file_content"],
];

/** The empty string counts, since it is the new text of a deletion. */
function findStringArgument(args: JsonObject, names: string[]): string | undefined {
  return names.map((name) => args[name]).find((value) => typeof value === "string");
}

/** Accepts one replacement or write in `args` itself, or several under `edits`, `edit` or `replacements`. */
export function parseEditArguments(path: string, args: JsonObject): FileEdit[] {
  return asObjects([args, args.edits, args.edit, args.replacements].flat()).flatMap((replacement) => {
    const oldText = findStringArgument(replacement, OLD_TEXT_ARGUMENTS) ?? "";
    const newText = findStringArgument(replacement, NEW_TEXT_ARGUMENTS);
    return newText === undefined || newText === oldText ? [] : { path, oldText, newText };
  });
}
