/** The texts that hooks add to an agent's context. Transcript text appears only within quotes, on one line. */
import type { PastResolution } from "../analysis/past-resolution.ts";
import type { LastSession, SessionState } from "../app/hooks/session-start.ts";
import { INJECTION_TAG, wrapInjectedText } from "../core/hook-protocol.ts";
import { collapseWhitespace } from "../lib/sanitize.ts";
import { truncateText } from "../lib/text.ts";
import { formatLocalDate } from "../lib/time.ts";
import { formatResolution } from "./resolution.ts";

const MAX_HOOK_CHARS = 800;
export const MAX_COMPACTION_CHARS = 4000;
/** Below the caps of all harnesses, whatever the script. */
const MAX_HOOK_BYTES = 8000;
const SEARCH_HINT = "`hark 'QUESTION OR ERROR'` searches past sessions, and `hark --recap REF` summarises one.";

/** Returns `text` as a JSON string in which no tag, of hark's or of the harness's, can open or close. */
function quoteText(text: string, maxChars: number): string {
  const line = collapseWhitespace(text)
    .replace(/<(?=\s?\/|[a-z!?|])/gi, "‹")
    .replace(new RegExp(INJECTION_TAG, "gi"), "hark history");
  return JSON.stringify(truncateText(line, maxChars));
}

/** Calls `buildLines` with ever shorter quotations until the wrapped text fits. */
function fitText(maxChars: number, buildLines: (quoteChars: number) => string[]): string {
  for (let quoteChars = maxChars; ; quoteChars = Math.floor(0.9 * quoteChars)) {
    const text = wrapInjectedText(buildLines(quoteChars));
    if ((text.length <= maxChars && Buffer.byteLength(text) < MAX_HOOK_BYTES) || quoteChars <= 2) return text;
  }
}

export function renderRecentSessions(sessions: LastSession[]): string {
  return fitText(MAX_HOOK_CHARS, (quoteChars) => [
    "The last sessions in this project:",
    ...sessions.map(({ date, ref, title, lastText }) => {
      const stop = lastText ? `, stopped at ${quoteText(lastText, quoteChars)}` : "";
      return `- ${date} ref ${ref} ${quoteText(title, Math.ceil(0.6 * quoteChars))}${stop}`;
    }),
    SEARCH_HINT,
  ]);
}

export function renderSessionState({ ref, plan, decisions }: SessionState): string {
  return fitText(MAX_COMPACTION_CHARS, (quoteChars) => [
    ...(decisions.length > 0 ? ["What the user decided earlier in this session:"] : []),
    ...decisions.map(({ turn, label, text }) => `- #${turn} ${label}: ${quoteText(text, quoteChars)}`),
    ...(plan ? [`This session's plan, #${plan.turn}: ${quoteText(plan.text, quoteChars)}`] : []),
    `This session's turns from before the compaction are kept: \`hark 'QUESTION' --in ${ref}\` searches them, and \`hark --recap ${ref}\` summarises them.`,
  ]);
}

export function renderPastResolution({ ref, turn, time, command, errorText, resolution }: PastResolution): string {
  return fitText(MAX_HOOK_CHARS, (quoteChars) => [
    `This error occurred on ${formatLocalDate(time)} in ref ${ref}: ${quoteText(errorText, quoteChars)}`,
    `The command was ${quoteText(command, Math.ceil(quoteChars / 2))}. It ${formatResolution(resolution, (text, maxChars) => quoteText(text, Math.min(maxChars, quoteChars)))}.`,
    `\`hark --open ${ref}:${turn}-${resolution.turn}\` shows those turns.`,
  ]);
}
