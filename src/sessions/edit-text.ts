/** Shows a tool turn's edits as a diff. The stored text holds the old and the new text unmarked. */
import type { Mask } from "../core/secrets.ts";
import type { FileEdit } from "../core/turn.ts";
import { diffLines, formatDiffLines } from "../lib/diff.ts";

const PATCH_END = "*** End Patch";

/** Each line starts with `-`, `+` or a space. Where the turn has several edits, an `@@ PATH` line precedes each. */
export function formatEdits(edits: FileEdit[], mask: Mask): string {
  const diffs = edits.map(({ path, oldText, newText }) => {
    // Markers between the lines of a private key would hide it from the mask.
    const diff = formatDiffLines(diffLines(mask(oldText), mask(newText)));
    return edits.length > 1 ? `@@ ${mask(path)}\n${diff}` : diff;
  });
  return diffs.join("\n");
}

/** Returns what `turnText` holds besides `edits`, which is mostly the tool's reply. */
export function removeEditTexts(turnText: string, edits: FileEdit[]): string {
  const patchEnd = turnText.startsWith("*** Begin Patch") ? turnText.indexOf(`\n${PATCH_END}`) : -1;
  if (patchEnd >= 0) return turnText.slice(patchEnd + 1 + PATCH_END.length).trim();
  let remainder = turnText;
  const removePrefix = (prefix: string): boolean => {
    const isPresent = remainder.trimStart().startsWith(prefix.trimStart());
    if (isPresent) remainder = remainder.trimStart().slice(prefix.trimStart().length);
    return isPresent;
  };
  // The arguments precede the reply, in either order.
  for (const { oldText, newText } of edits) {
    const [longerText, shorterText] = oldText.length > newText.length ? [oldText, newText] : [newText, oldText];
    const hasLongerFirst = removePrefix(longerText);
    removePrefix(shorterText);
    if (!hasLongerFirst) removePrefix(longerText);
  }
  return remainder.trim();
}
