/** Sets or removes one key in the text of a JSON or JSONC object, preserving its comments and formatting. */
import {
  applyEdits,
  createScanner,
  type FormattingOptions,
  findNodeAtLocation,
  format,
  modify,
  type Node,
  parseTree,
} from "jsonc-parser";

/** A number is an index in a list. */
export type JsonPath = (string | number)[];

/** A line comment after a value, with the value's trailing comma if it has one. */
const TRAILING_COMMENT = /^[ \t]*(,?)[ \t]*\/\/.*/;

/** Returns undefined for an object that is written on one line. */
function detectFormatting(text: string): FormattingOptions | undefined {
  if (text.includes('"') && !text.trim().includes("\n")) return undefined;
  const indentation = /\n([ \t]+)"/.exec(text)?.[1] ?? "  ";
  const insertSpaces = !indentation.startsWith("\t");
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  return { insertSpaces, tabSize: insertSpaces ? indentation.length : 4, eol };
}

/** Sets `keyPath` to `value`, creating missing parent objects. The parents that exist must be objects. */
export function setJsonKey(text: string, keyPath: JsonPath, value: unknown): string {
  const [edit] = modify(text, keyPath, value, {});
  if (!edit) return text;
  const formatting = detectFormatting(text);
  // A container that closes on the line of its last member stays so, and a removal then restores the text.
  const closesInline = edit.content.startsWith(",") && /^[ \t]*[}\]]/.test(text.slice(edit.offset));
  if (!formatting || closesInline) return applyEdits(text, [edit]);

  // `modify` appends before a trailing comment, which would move that comment to the new key.
  const [comment, trailingComma] = TRAILING_COMMENT.exec(text.slice(edit.offset)) ?? [];
  if (comment && edit.content.startsWith(",")) {
    edit.content = `${trailingComma ? "" : ","}${comment}${formatting.eol}${edit.content.slice(1)}${trailingComma}`;
    edit.length = comment.length;
  }
  // Formatting inside `modify` would also reformat the neighbouring member, so only the insertion and its braces are.
  const editedText = applyEdits(text, [edit]);
  let start = edit.offset;
  let end = start + edit.content.length;
  if (/[{[]/.test(editedText[start - 1] ?? "")) start--;
  if (/[}\]]/.test(editedText[end] ?? "")) end++;
  return applyEdits(editedText, format(editedText, { offset: start, length: end - start }, formatting));
}

function findCommaAfter(text: string, node: Node | undefined): number | undefined {
  if (!node) return undefined;
  const scanner = createScanner(text, true);
  scanner.setPosition(node.offset + node.length);
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

/** Removes a property or a list item, and one adjacent comma. `modify` would also delete the comments between it and its neighbour. */
function removeProperty(text: string, parent: Node, property: Node): string {
  const siblings = parent.children ?? [];
  const end = property.offset + property.length;
  const interiorStart = parent.offset + 1;
  const interior = text.slice(interiorStart, parent.offset + parent.length - 1);
  if (interior.trim().length === property.length) {
    return applyEdits(text, [{ offset: interiorStart, length: interior.length, content: "" }]);
  }
  // The preceding line break may terminate a comment, so it is removed only if another one follows.
  const isLastOnLine = /^[ \t]*,?[ \t]*\r?\n/.test(text.slice(end));
  const start = isLastOnLine ? text.slice(0, property.offset).trimEnd().length : property.offset;
  const edits = [{ offset: start, length: end - start, content: "" }];
  const commaOffset = findCommaAfter(text, property) ?? findCommaAfter(text, siblings[siblings.indexOf(property) - 1]);
  if (commaOffset !== undefined) edits.push({ offset: commaOffset, length: 1, content: "" });
  return applyEdits(text, edits);
}

function findValue(text: string, path: JsonPath): Node | undefined {
  const root = parseTree(text);
  return root && findNodeAtLocation(root, path);
}

/** Removes the property or the list item at `path`, if there is one. */
export function removeJsonNode(text: string, path: JsonPath): string {
  const value = findValue(text, path);
  const node = value?.parent?.type === "property" ? value.parent : value;
  return node?.parent ? removeProperty(text, node.parent, node) : text;
}

/** Removes `keyPath`, and each parent object that this leaves with neither a key nor a comment. */
export function removeJsonKey(text: string, keyPath: string[]): string {
  const editedText = removeJsonNode(text, keyPath);
  if (editedText === text) return text;
  const parentPath = keyPath.slice(0, -1);
  const isParentEmpty = findValue(editedText, parentPath)?.length === "{}".length;
  return isParentEmpty && parentPath.length > 0 ? removeJsonKey(editedText, parentPath) : editedText;
}
