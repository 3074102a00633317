/** Converts a turn to its stored form. Every cut falls on white space, so that none hides a secret from masking. */
import { stripInjectedText } from "../core/hook-protocol.ts";
import type { FileEdit, Turn } from "../core/turn.ts";
import { getNativeKey } from "../core/turn-key.ts";
import { collapseWhitespace, stripControlCharacters } from "../lib/sanitize.ts";
import { replaceBase64 } from "../query/terms.ts";
import { getTextKey } from "../store/turns/batch.ts";
import type { StoredTurn } from "../store/turns/block.ts";
import { getRoleCode } from "../store/turns/doc-table.ts";

interface OutputLimits {
  headChars: number;
  tailChars: number;
}

/** A longer tool output is stored without its middle. */
const STORED_OUTPUT_LIMITS: OutputLimits = { headChars: 3 * 1024 * 1024, tailChars: 1024 * 1024 };
/** The part of a tool output from which its text key is computed. Format 1 stored no more, and keys must not change. */
export const KEYED_OUTPUT_LIMITS: OutputLimits = { headChars: 48 * 1024, tailChars: 16 * 1024 };
const MAX_LABEL_CHARS = 200;
const MAX_TITLE_CHARS = 300;
/** Longer than any key or token, which `--reveal` must still be able to print. */
const MIN_DROPPED_BASE64_CHARS = 8192;
const MAX_TOKEN_CHARS = 2048;
const SPACE = 32;

/** Returns the offset of the nearest white space from `start` in the direction of `step`, or `start` if none is near. */
function findNearestWhitespace(text: string, start: number, step: 1 | -1): number {
  for (let distance = 0; distance < MAX_TOKEN_CHARS; distance++) {
    const offset = start + step * distance;
    if (offset <= 0 || offset >= text.length) break;
    if (text.charCodeAt(offset) <= SPACE) return offset;
  }
  return start;
}

function toShortLine(text: string, maxChars: number): string {
  const line = collapseWhitespace(text.slice(0, 8 * maxChars));
  return line.length <= maxChars ? line : `${line.slice(0, findNearestWhitespace(line, maxChars - 2, -1))} …`;
}

export const normalizeTitle = (text: string): string => toShortLine(text, MAX_TITLE_CHARS);

export function normalizeText(text: string): string {
  return stripControlCharacters(replaceBase64(stripInjectedText(text), MIN_DROPPED_BASE64_CHARS, "[base64]")).trimEnd();
}

/** Makes a path inside `project` relative to it. A transcript may come from any OS, so both separators count. */
function normalizePath(rawPath: string, project: string | undefined): string {
  const path = collapseWhitespace(rawPath);
  const root = project?.replace(/[/\\]$/, "");
  const isInProject = root && path.startsWith(root) && (path[root.length] === "/" || path[root.length] === "\\");
  return (isInProject ? path.slice(root.length + 1) : path).replace(/^\.[/\\]/, "") || path;
}

function truncateOutput(text: string, limits: OutputLimits): Pick<StoredTurn, "text" | "omittedChars"> {
  if (text.length <= limits.headChars + limits.tailChars + 2 * MAX_TOKEN_CHARS) return { text };
  const start = findNearestWhitespace(text, limits.headChars, 1);
  const end = findNearestWhitespace(text, text.length - limits.tailChars, -1);
  return { text: `${text.slice(0, start)}\n…\n${text.slice(end)}`, omittedChars: end - start };
}

function normalizeEdit({ path, oldText, newText }: FileEdit, project: string | undefined): FileEdit {
  return { path: normalizePath(path, project), oldText: normalizeText(oldText), newText: normalizeText(newText) };
}

export function normalizeTurn(rawTurn: Turn, project: string | undefined): StoredTurn {
  const { role, time, isSelfInvocation, status } = rawTurn;
  const wholeText = role === "file" ? normalizePath(rawTurn.text, project) : normalizeText(rawTurn.text);
  const { text, omittedChars } =
    role === "tool" ? truncateOutput(wholeText, STORED_OUTPUT_LIMITS) : { text: wholeText };
  const relativeLabel = project && project.length > 1 ? rawTurn.label?.replaceAll(`${project}/`, "") : rawTurn.label;
  const label = relativeLabel && toShortLine(relativeLabel, MAX_LABEL_CHARS);
  const edits = rawTurn.edits?.length ? rawTurn.edits.map((edit) => normalizeEdit(edit, project)) : undefined;
  return { role, text, time, label, omittedChars, isSelfInvocation, status, edits };
}

/** Returns the key under which `rawTurn` is stored, before duplicates of its text are counted. */
export function getTurnKey(rawTurn: Turn, project: string | undefined, part: string | undefined): number {
  if (rawTurn.id) return getNativeKey(rawTurn.id);
  const { role, text } = rawTurn.previous ?? rawTurn;
  let keyedText = role === "file" ? normalizePath(text, project) : normalizeText(text);
  if (role === "tool") keyedText = truncateOutput(keyedText, KEYED_OUTPUT_LIMITS).text;
  return getTextKey(Buffer.from(keyedText), getRoleCode(role), part);
}
