/** Positions in `config.toml`, for error messages and edits. `Bun.TOML` reports none. */
import { type AST, getStaticTOMLValue, ParseError, parseTOML } from "toml-eslint-parser";

function findKeyNode(text: string, key: string): AST.TOMLKeyValue | AST.TOMLTable | undefined {
  return parseTOML(text).body[0].body.find((node) => getStaticTOMLValue(node.key)[0] === key);
}

export function findSyntaxErrorLine(text: string): number | undefined {
  try {
    parseTOML(text);
    return undefined;
  } catch (error) {
    if (error instanceof ParseError) return error.lineNumber;
    throw error;
  }
}

/** Returns the line of top-level `key`, or of element `entryIndex` if its value is an array. */
export function findKeyLine(text: string, key: string, entryIndex?: number): number {
  const node = findKeyNode(text, key);
  const elements = node?.type === "TOMLKeyValue" && node.value.type === "TOMLArray" ? node.value.elements : [];
  return (elements[entryIndex ?? -1] ?? node)?.loc.start.line ?? 1;
}

function getNewline(text: string): string {
  return text.includes("\r\n") ? "\r\n" : "\n";
}

function replaceRange(text: string, start: number, end: number, replacement: string): string {
  return text.slice(0, start) + replacement + text.slice(end);
}

/** Adds `entry` to the string or array at top-level `key`, keeping every comment. `text` is a valid config. */
export function addArrayEntry(text: string, key: string, entry: string): string {
  const newline = getNewline(text);
  // A JSON string is a valid TOML basic string.
  const literal = JSON.stringify(entry);
  const node = findKeyNode(text, key);
  if (node?.type !== "TOMLKeyValue") {
    const separator = text === "" || text.endsWith("\n") ? "" : newline;
    return `${text}${separator}${key} = [${newline}  ${literal},${newline}]${newline}`;
  }
  const { value } = node;
  const [start, end] = value.range;
  if (value.type !== "TOMLArray") return replaceRange(text, start, end, `[${text.slice(start, end)}, ${literal}]`);
  // Inserting before the first element needs no knowledge of a trailing comma or comment after the last.
  const isMultiline = value.loc.start.line !== value.loc.end.line;
  const [firstElement] = value.elements;
  if (!firstElement) return replaceRange(text, start + 1, start + 1, isMultiline ? `${newline}  ${literal},` : literal);
  const isOnOwnLine = firstElement.loc.start.line > value.loc.start.line;
  if (isOnOwnLine) return replaceRange(text, start + 1, start + 1, `${newline}  ${literal},`);
  return replaceRange(text, start + 1, start + 1, `${literal}, `);
}

/** Removes element `entryIndex` of the string or array at top-level `key`, keeping every comment. */
export function removeArrayEntry(text: string, key: string, entryIndex: number): string {
  const node = findKeyNode(text, key);
  if (node?.type !== "TOMLKeyValue") return text;
  if (node.value.type !== "TOMLArray") return replaceRange(text, ...node.value.range, "[]");
  const element = node.value.elements[entryIndex];
  if (!element) return text;
  const [start, end] = element.range;
  const nextToken = parseTOML(text).tokens.find(({ range }) => range[0] >= end);
  const withoutComma = nextToken?.value === "," ? replaceRange(text, ...nextToken.range, "") : text;
  const before = withoutComma.slice(0, start);
  const after = withoutComma.slice(end).replace(/^[ \t]+/, "");
  const isLineEmpty = /\n[ \t]*$/.test(before) && /^\r?\n/.test(after);
  return (isLineEmpty ? before.replace(/\r?\n[ \t]*$/, "") : before) + after;
}
