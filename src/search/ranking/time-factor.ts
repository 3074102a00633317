/** Raises the turns that were written at the time that a sentence names. */
import { NoticeError } from "../../core/notice.ts";
import { type CalendarUnit, DAY_MS, getCalendarRange, type TimeRange } from "../../lib/time.ts";
import { parseDate } from "../../sessions/dates.ts";
import { unpackDocId, unpackPartition } from "../../store/turns/turn-table.ts";
import { type DatePhrase, formatMentionQuery } from "../date-phrase.ts";
import type { Searcher } from "../searcher.ts";

/** A turn in the range counts double. Users misremember dates, so a much better match outside it still wins. */
const IN_RANGE_BONUS = 1;
/** The bonus at the ends of the range. It decays exponentially with the distance, in units of the range's length. */
const NEAR_RANGE_BONUS = 0.4;

function resolvePhraseText(text: string, now: number): TimeRange {
  const previousUnit = /^(?:last|previous) (week|month|year)$/.exec(text)?.[1];
  if (previousUnit) return getCalendarRange(now, previousUnit as CalendarUnit, -1);
  const normalizedText = text
    .replace(/(?:a )?couple(?: of)?/, "2")
    .replace(/^past (week|month|year)$/, "past 1 $1s")
    .replace(/(\w) of /, "$1 ")
    .replace(/^previous /, "last ");
  const { start, end } = parseDate("since", normalizedText, now);
  if (start !== end) return { start, end };
  if (!text.endsWith(" ago")) return { start, end: now };
  // "3 weeks ago" is approximate, and more so for a larger age.
  const toleranceMs = Math.max(/hour/.test(text) ? 0 : DAY_MS / 2, (now - start) / 3);
  return { start: start - toleranceMs, end: end + toleranceMs };
}

/** Returns undefined if `phrase` names no valid date, such as `on February 30`. */
export function resolveDatePhrase(phrase: DatePhrase, now: number): TimeRange | undefined {
  try {
    const { start, end } = resolvePhraseText(phrase.text, now);
    return { start, end: phrase.isOpenEnded ? now : end };
  } catch (error) {
    if (error instanceof NoticeError) return undefined;
    throw error;
  }
}

/** Returns a function from a doc address to its score multiplier. A turn that contains `phrase` is raised too. */
export function createTimeFactor(
  searcher: Searcher,
  phrase: DatePhrase,
  range: TimeRange,
): (docAddress: number) => number {
  const mentionLists = searcher.findDocs(formatMentionQuery(phrase));
  const mentions = mentionLists.map((list) => new Set(list));
  return (docAddress) => {
    const partition = unpackPartition(docAddress);
    const docId = unpackDocId(docAddress);
    const time = searcher.docTables[partition].getTime(docId);
    const distanceMs = Math.max(range.start - time, time - range.end);
    if (distanceMs <= 0) return 1 + IN_RANGE_BONUS;
    if (mentions[partition]?.has(docId)) return 1 + (phrase.isRelative ? NEAR_RANGE_BONUS : IN_RANGE_BONUS);
    return 1 + NEAR_RANGE_BONUS * Math.exp(-distanceMs / (range.end - range.start));
  };
}
