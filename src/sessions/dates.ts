/** Parses the values of the `since`, `until` and `days` filters. */
import { createNotice, NoticeError } from "../core/notice.ts";
import { type CalendarUnit, DAY_MS, getCalendarRange, type TimeRange } from "../lib/time.ts";

type TimeOption = "since" | "until";

export interface ParsedDate extends TimeRange {
  /** For an input that recurs, such as `friday` or `Sep 30`: the end of the occurrence after this one. */
  nextEnd?: number;
}

const DURATION_UNITS: [pattern: RegExp, milliseconds: number][] = [
  [/^(?:s|secs?|seconds?)$/, 1000],
  [/^(?:min|mins|minutes?)$/, 60_000],
  [/^(?:h|hrs?|hours?)$/, 3_600_000],
  [/^(?:d|days?)$/, DAY_MS],
  [/^(?:w|wks?|weeks?)$/, 7 * DAY_MS],
  [/^(?:mo|months?)$/, 30 * DAY_MS],
  [/^(?:y|yrs?|years?)$/, 365 * DAY_MS],
];

const toInstant = (time: number): TimeRange => ({ start: time, end: time });

/** Parses `3d`, `2 weeks ago`, `last week` and git's `2.weeks.ago`. */
function parseAge(option: TimeOption, text: string, now: number): TimeRange | undefined {
  const [, count, unit = ""] = /^(\d+(?:\.\d+)?|last|an?(?= ))[ .]?([a-z]+)(?:[ .]ago)?$/.exec(text) ?? [];
  if (count === undefined) return undefined;
  if (unit === "m")
    throw new NoticeError(createNotice("sessions.ambiguousDurationUnit", { option, input: text, count }));
  const unitMs = DURATION_UNITS.find(([pattern]) => pattern.test(unit))?.[1];
  if (unitMs === undefined) return undefined;
  return toInstant(Math.round(now - (/\d/.test(count) ? Number(count) : 1) * unitMs));
}

function parseKeyword(text: string, now: number): TimeRange | undefined {
  if (text === "now") return toInstant(now);
  if (text === "today") return getCalendarRange(now, "day");
  if (text === "yesterday") return getCalendarRange(now, "day", -1);
  const unit = /^this (week|month|year)$/.exec(text)?.[1];
  return unit ? getCalendarRange(now, unit as CalendarUnit) : undefined;
}

/** Parses a year, month or day that starts with the year, and git's Unix times (`@1788274800`, `1788274800 +0200`). */
function parseNumericDate(text: string): TimeRange | undefined {
  const unixSeconds = /^@?(\d{10})(?: [+-]\d{4})?$/.exec(text)?.[1];
  if (unixSeconds) return toInstant(Number(unixSeconds) * 1000);
  const match =
    /^((?:19|20)\d\d)$/.exec(text) ??
    /^(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?$/.exec(text) ??
    /^(\d{4})(\d\d)(\d\d)$/.exec(text);
  if (!match) return undefined;
  const [year = 0, month, day] = match.slice(1).filter(Boolean).map(Number);
  const monthIndex = (month ?? 1) - 1;
  const date = new Date(year, monthIndex, day ?? 1);
  // Date rolls 30 February over into March.
  if (date.getMonth() !== monthIndex) return undefined;
  if (day !== undefined) return getCalendarRange(date, "day");
  return getCalendarRange(date, month === undefined ? "year" : "month");
}

/** Whether `text` has a numeric date in which the day could be the month (`4/5/2026`) or the year (`26-09-01`). */
function hasAmbiguousFieldOrder(text: string): boolean {
  const [, first, , second, year] = /(?:^| )(\d\d?)([-/.])(\d\d?)(?:\2(\d+))?(?![\d:])/.exec(text) ?? [];
  if (first === undefined) return false;
  if (year !== undefined && year.length < 4) return true;
  return Number(first) <= 12 && Number(second) <= 12 && Number(first) !== Number(second);
}

/** Returns the time span that `input` names. `option` is for the error message. */
export function parseDate(option: TimeOption, input: string, now: number): ParsedDate {
  const text = input.trim().replace(/\s+/g, " ").toLowerCase();
  const range = parseKeyword(text, now) ?? parseAge(option, text, now) ?? parseNumericDate(text);
  if (range) return range;
  if (hasAmbiguousFieldOrder(text))
    throw new NoticeError(createNotice("sessions.ambiguousDateOrder", { option, input }));
  // Loaded on demand, since initializing chrono takes longer than a search.
  const { parseNaturalDate } = require("./natural-dates.ts") as typeof import("./natural-dates.ts");
  const naturalDate = parseNaturalDate(text, now);
  if (!naturalDate) throw new NoticeError(createNotice("sessions.invalidDate", { option, input }));
  return naturalDate;
}

/** `since` is the start of the span that it names, and `until` is the end. Throws if the range is empty. */
export function parseTimeFilters(
  filters: { since?: string; until?: string; days?: number },
  now = Date.now(),
): { since?: number; until?: number } {
  const lowerBounds: number[] = [];
  if (filters.since !== undefined) lowerBounds.push(parseDate("since", filters.since, now).start);
  if (filters.days !== undefined) lowerBounds.push(Math.round(now - filters.days * DAY_MS));
  const since = lowerBounds.length > 0 ? Math.max(...lowerBounds) : undefined;
  if (filters.until === undefined) return { since };
  const { end, nextEnd = end } = parseDate("until", filters.until, now);
  if (since === undefined || end >= since) return { since, until: end };
  // On a Wednesday, "monday" to "friday" ends on the coming Friday.
  if (nextEnd >= since) return { since, until: nextEnd };
  throw new NoticeError(createNotice("sessions.emptyTimeRange", { since, until: end }));
}
