/** Builds the views of stored sessions and turns. Text is always masked before it is truncated. */

import { existsSync } from "node:fs";
import { isChatExport } from "../adapters/chat-exports/index.ts";
import { getProfileOverrides, type Profile } from "../adapters/profiles.ts";
import { findAdapter } from "../adapters/registry.ts";
import type { Environment } from "../core/environment.ts";
import { parseRemotePath } from "../core/machine.ts";
import type { Mask } from "../core/secrets.ts";
import { quoteShellArgument } from "../lib/sanitize.ts";
import { abbreviateHome, truncateText } from "../lib/text.ts";
import { formatLocalDate, formatUtcTime } from "../lib/time.ts";
import { buildSnippet, findDensestRange, type MatchFinder, type Snippet } from "../query/snippet.ts";
import type { IndexContext } from "../store/context.ts";
import { listSessionSources, type SessionRow } from "../store/sessions.ts";
import type { StoredTurn } from "../store/turns/block.ts";
import { findAnnotation, getSessionTitle } from "./annotations.ts";
import { formatEdits, removeEditTexts } from "./edit-text.ts";
import type { SessionView, TurnHeader, TurnView } from "./result.ts";

export const MAX_TITLE_CHARS = 100;
const TOOL_OUTPUT_HEAD_CHARS = 3 * 1024;
const TOOL_OUTPUT_TAIL_CHARS = 1024;
/** A truncation must save at least this many characters, since its marker takes some. */
const MIN_OMITTED_CHARS = 8;
/** No secret is longer, so masking this far past a truncation point is equivalent to masking the whole turn. */
const MASK_MARGIN_CHARS = 8 * 1024;

/** Returns the session's first source that still exists, or else its last known one, preferably on this machine. */
function findTranscript(
  { store, fileExists = existsSync }: IndexContext,
  sessionId: number,
): { path: string | null; isOnDisk: boolean } {
  const sources = listSessionSources(store, sessionId);
  const localSources = sources.filter(({ path }) => !parseRemotePath(path));
  const existingSource = localSources.find(({ path, isDeleted }) => !isDeleted && fileExists(path));
  return {
    path: (existingSource ?? localSources.at(-1) ?? sources.at(-1))?.path ?? null,
    isOnDisk: existingSource !== undefined,
  };
}

/** The hark there restores the transcript and selects the directory. A login shell has the PATH that finds the harness. */
function buildSshResumeArgv(machine: string, { nativeId, identity, ref }: SessionRow): string[] {
  // The name passes through two shells. A ref has no special characters, but may differ between machines.
  const name = !identity && /^\w[\w.-]*$/.test(nativeId) ? nativeId : ref;
  return ["ssh", "-t", machine, `$SHELL -lic "hark --resume ${name}"`];
}

/** Whether the session must be restored here before it can be resumed. An imported chat never had a file. */
export function isTranscriptDeleted({ harness, machine, on_disk: isOnDisk }: SessionView): boolean {
  return !isOnDisk && !machine && !isChatExport(harness);
}

export function getResumeArgv(row: SessionRow, path: string | null): string[] | undefined {
  // An ID comes from a transcript, and must not be parsed as one of the harness's flags.
  if (row.nativeId.startsWith("-") || row.parent?.startsWith("-")) return undefined;
  const argv = findAdapter(row.harness)?.resume.getResumeArgv({
    id: row.nativeId,
    parent: row.parent,
    path: path ?? "",
  });
  return argv && row.machine && !isChatExport(row.harness) ? buildSshResumeArgv(row.machine, row) : argv;
}

/** Returns `directory` as an argument of `cd`. A shell does not expand a quoted `~`, so only a plain path is abbreviated. */
function formatCdArgument(directory: string, homeDirectory: string): string {
  const abbreviatedPath = abbreviateHome(directory, homeDirectory);
  const homeRelativePath = directory.slice(homeDirectory.length + 1);
  const needsQuotes = homeRelativePath !== "" && quoteShellArgument(homeRelativePath) !== homeRelativePath;
  if (abbreviatedPath !== directory && !needsQuotes) return abbreviatedPath;
  return quoteShellArgument(directory.startsWith("-") ? `./${directory}` : directory);
}

/** Returns the variables that the resume command needs for a session of another profile. */
export function getResumeVariables(environment: Environment, row: SessionRow, path: string | null): Profile {
  const adapter = findAdapter(row.harness);
  return adapter && path ? getProfileOverrides(environment, adapter, path) : {};
}

/** `env` works in every shell, and can also unset a variable. Its options must precede the assignments. */
function buildEnvPrefix(variables: Profile): string[] {
  const entries = Object.entries(variables);
  const removals = entries.flatMap(([name, value]) => (value === undefined ? ["-u", name] : []));
  const assignments = entries.flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`));
  return entries.length > 0 ? ["env", ...removals, ...assignments] : [];
}

export function formatCommandInProject({ home }: Environment, project: string | null, argv: string[]): string {
  const command = argv.map(quoteShellArgument).join(" ");
  return project ? `cd ${formatCdArgument(project, home.directory)} && ${command}` : command;
}

function formatResumeCommand(environment: Environment, row: SessionRow, path: string | null): string | null {
  const argv = getResumeArgv(row, path);
  if (!argv) return null;
  return formatCommandInProject(environment, row.machine ? null : row.project, [
    ...buildEnvPrefix(getResumeVariables(environment, row, path)),
    ...argv,
  ]);
}

export function buildSessionView(context: IndexContext, row: SessionRow, mask: Mask): SessionView {
  const { path, isOnDisk } = findTranscript(context, row.id);
  const annotation = findAnnotation(context, row);
  return {
    ref: row.ref,
    id: row.nativeId,
    parent: row.parent,
    harness: row.harness,
    project: row.project,
    branch: row.branch,
    machine: row.machine,
    title: truncateText(mask(getSessionTitle(context, row)), MAX_TITLE_CHARS),
    note: annotation?.note ? mask(annotation.note) : null,
    starred: annotation?.starred === true,
    date: formatLocalDate(row.updated),
    time: formatUtcTime(row.updated),
    path,
    on_disk: isOnDisk,
    resume: formatResumeCommand(context.environment, row, path),
    turn_count: row.turnCount,
    match: "all",
    hit_count: 0,
    hits: [],
  };
}

export function buildTurnHeader(row: SessionRow, turn: number, storedTurn: StoredTurn, mask: Mask): TurnHeader {
  const { role, time, label } = storedTurn;
  return { turn, role, time: formatUtcTime(time ?? row.updated), label: label && mask(label) };
}

/** A maximum length in characters, "tool" to truncate only tool output, or "none". */
export type Truncation = number | "tool" | "none";

function truncateToolOutput(text: string): string {
  if (text.length <= TOOL_OUTPUT_HEAD_CHARS + TOOL_OUTPUT_TAIL_CHARS + MIN_OMITTED_CHARS) return text;
  return `${text.slice(0, TOOL_OUTPUT_HEAD_CHARS)}\n…\n${text.slice(-TOOL_OUTPUT_TAIL_CHARS)}`.toWellFormed();
}

/** Returns the masked and truncated text, and the number of characters that it omits. */
function maskAndTruncate(wholeText: string, mask: Mask, truncation: Truncation): [text: string, omittedChars: number] {
  const hasMaxLength = typeof truncation === "number";
  const sourceText = hasMaxLength ? wholeText.slice(0, truncation + MASK_MARGIN_CHARS) : wholeText;
  const maskedText = mask(sourceText);
  let text = maskedText;
  if (hasMaxLength) text = truncateText(maskedText, truncation);
  else if (truncation === "tool") text = truncateToolOutput(maskedText);
  const truncatedChars = text === maskedText ? 0 : Math.max(1, maskedText.length - text.length);
  return [text, wholeText.length - sourceText.length + truncatedChars];
}

export function buildTurnView(
  row: SessionRow,
  turn: number,
  storedTurn: StoredTurn,
  mask: Mask,
  requestedTruncation: Truncation,
): TurnView {
  const { role, edits, omittedChars = 0 } = storedTurn;
  const truncation = requestedTruncation === "tool" && role !== "tool" ? "none" : requestedTruncation;
  const [text, textCut] = maskAndTruncate(storedTurn.text, mask, truncation);
  const status = storedTurn.status === "failed" ? storedTurn.status : undefined;
  const view = {
    ...buildTurnHeader(row, turn, storedTurn, mask),
    status,
    text,
    cut: omittedChars + textCut || undefined,
  };
  if (!edits) return view;
  const [diff, diffCut] = maskAndTruncate(formatEdits(edits, mask), String, truncation);
  const [output, outputCut] = maskAndTruncate(removeEditTexts(storedTurn.text, edits), mask, truncation);
  return { ...view, diff, output, cut: view.cut ?? (diffCut + outputCut || undefined) };
}

/** Returns about `maxChars` masked characters of `text` around the query's words, on one line. */
export function buildHitSnippet(text: string, findMatches: MatchFinder, mask: Mask, maxChars: number): Snippet {
  if (text.length <= 2 * MASK_MARGIN_CHARS) return buildSnippet(mask(text), findMatches, maxChars);
  const matchRange = findDensestRange(findMatches(text), maxChars);
  const start = Math.max(0, matchRange.start - MASK_MARGIN_CHARS);
  let excerpt = text.slice(start, matchRange.start + maxChars + MASK_MARGIN_CHARS);
  // The excerpt may start inside a secret, which the mask would then not recognize.
  if (start > 0) excerpt = excerpt.replace(/^\S{1,4096}/, "");
  return buildSnippet(mask(excerpt), findMatches, maxChars);
}
