/** Limits on the size of the output, and the budgets that keep each kind of result within them. */
import type { OutputBudget, SessionView } from "../sessions/result.ts";
import { NO_COLORS, type RenderOptions } from "./options.ts";
import { MAX_LISTED_NOTE_CHARS, renderHit, renderSessionLine, renderUserNote } from "./session.ts";
import { renderNotes } from "./text.ts";

export interface OutputLimit {
  maxSize: number;
  /** The size of uncolored text in the unit of `maxSize`: characters for a pipe, bytes for an MCP client. */
  measureText(text: string): number;
}

export const MAX_SEARCH_OUTPUT_CHARS = 8000;
export const MAX_READ_OUTPUT_CHARS = 30_000;
/** A hint describes a longer command instead of printing it, so that the hint fits in `HEADER_FOOTER_CHARS`. */
export const MAX_HINT_COMMAND_CHARS = 240;
/** Reserved for the heading and the closing hints. The resume command and transcript path count with their session. */
export const HEADER_FOOTER_CHARS = 750;
/** The widest list number that is expected before a session line. */
const SESSION_LINE_PREFIX = "[999] ";

export function createCharLimit(maxChars: number): OutputLimit {
  return { maxSize: maxChars, measureText: (text) => text.length };
}

/** `--json` uses the same budget as the text, so that both hold the same hits. */
export function createSearchBudget({ maxSize, measureText }: OutputLimit, options: RenderOptions): OutputBudget {
  const plainOptions = { ...options, colors: NO_COLORS };
  const measureLine = (line: string): number => measureText(`${line}\n`);
  const measureSession = (session: SessionView, isFirst: boolean, isListEntry: boolean): number => {
    const hintSize = isFirst ? measureText(`${session.resume}→ transcript [1]: ${session.path}`) : 0;
    const sessionLine = SESSION_LINE_PREFIX + renderSessionLine(session, plainOptions, isListEntry);
    return (
      measureLine([sessionLine, ...renderUserNote(session, MAX_LISTED_NOTE_CHARS, plainOptions)].join("\n")) + hintSize
    );
  };
  return {
    maxChars: maxSize - HEADER_FOOTER_CHARS,
    measureSession: (session, isFirst) => measureSession(session, isFirst, false),
    measureListEntry: (session, isFirst) => measureSession(session, isFirst, true),
    measureHit: (hit) => measureLine(renderHit(hit, NO_COLORS)),
    measureNotice: (notice) => measureLine(renderNotes([notice], plainOptions).join()),
  };
}

/** The longest prefix of `text`, to within 10%, for which `measurePrefix` is at most `maxSize`. */
export function takeFittingPrefix(text: string, maxSize: number, measurePrefix: (prefix: string) => number): string {
  for (let length = maxSize; length > 0; length = Math.floor(0.9 * length)) {
    // A trailing high surrogate is half of a character.
    const prefix = text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
    if (measurePrefix(prefix) <= maxSize) return prefix;
  }
  return "";
}
