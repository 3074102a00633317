/** Parses English dates and times with chrono. History lies in the past, so a recurring date is its latest occurrence. */
import type { ParsedComponents } from "chrono-node";
import { casual } from "chrono-node/en";
import { getCalendarRange, type TimeRange } from "../lib/time.ts";
import type { ParsedDate } from "./dates.ts";

const SATURDAY = 6;
/** Longer input is not a date, and chrono's regular expressions are not linear. */
const MAX_INPUT_CHARS = 100;

/** Rewrites the forms that chrono parses only in part. */
function normalizeDateText(text: string): string {
  return (
    text
      // git's default format puts the UTC offset after the year.
      .replace(/(:\d\d) (\d{4}) ([+-]\d{4})$/, "$1 $3 $2")
      .replace(/^(\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?),? (?:on )?(?![ap]m\b)([a-z\d].*\d.*)$/, "$2 $1")
      .replace(/^(\d\d?)\.(\d\d?)\.(\d{4})/, "$1/$2/$3")
      .replace(/^(?:in|during|last|this) (?=(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))/, "")
      .replace(/^(jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec)$/, "in $1")
  );
}

/** Returns `date` at the precision that the input states: an instant, a day, a month or a year. */
function toRange(date: Date, components: ParsedComponents): TimeRange {
  if (components.isCertain("hour")) return { start: date.getTime(), end: date.getTime() };
  if (components.isCertain("day") || components.isCertain("weekday")) return getCalendarRange(date, "day");
  if (components.isCertain("month")) return getCalendarRange(date, "month");
  return getCalendarRange(date, components.isCertain("year") ? "year" : "day");
}

function shiftDate(date: Date, { years = 0, days = 0 }): Date {
  const result = new Date(date);
  result.setFullYear(date.getFullYear() + years, date.getMonth(), date.getDate() + days);
  return result;
}

/** chrono returns the occurrence that is nearest to `now`. If that is in the future, returns the previous one. */
function findLatestOccurrence(
  components: ParsedComponents,
  period: { years?: number; days?: number },
  now: number,
): ParsedDate {
  const date = components.date();
  const range = toRange(date, components);
  if (range.start <= now) return range;
  const previousDate = shiftDate(date, { years: -(period.years ?? 0), days: -(period.days ?? 0) });
  return { ...toRange(previousDate, components), nextEnd: range.end };
}

function resolveWeekday(components: ParsedComponents, text: string, now: number): ParsedDate {
  if (/\b(?:next|week)\b/.test(text)) return toRange(components.date(), components);
  if (/\b(?:last|past)\b/.test(text)) return findLatestOccurrence(components, { days: 7 }, now);
  const { start, end } = findLatestOccurrence(components, { days: 7 }, now);
  return { start, end, nextEnd: shiftDate(new Date(end), { days: 7 }).getTime() };
}

function findLatestWeekend(now: number): TimeRange {
  const daysSinceSaturday = (new Date(now).getDay() - SATURDAY + 7) % 7;
  const { start } = getCalendarRange(now, "day", -daysSinceSaturday);
  return { start, end: getCalendarRange(start, "day", 1).end };
}

/** Returns undefined unless all of the lower-case `text` is one date, so that no part of it is ignored. */
export function parseNaturalDate(text: string, now: number): ParsedDate | undefined {
  if (text.length > MAX_INPUT_CHARS) return undefined;
  // chrono would read 2026-13-01 as 13 January.
  if (Number(/\b\d{4}[-/.](\d\d)/.exec(text)?.[1]) > 12) return undefined;
  if (/^(?:this |the )?weekend$/.test(text)) return findLatestWeekend(now);
  if (text === "last weekend") return findLatestWeekend(getCalendarRange(now, "week").start);
  const normalizedText = normalizeDateText(text);
  // chrono matches time zone abbreviations in upper case only.
  const [result] = casual.parse(normalizedText.toUpperCase(), new Date(now));
  if (!result || result.end) return undefined;
  const unparsedText = normalizedText.slice(0, result.index) + normalizedText.slice(result.index + result.text.length);
  if (!/^(?:in |on |at |the )*$/.test(unparsedText)) return undefined;

  const components = result.start;
  const date = components.date();
  if (/ ago$|^(?:the )?(?:last|past) .*s$/.test(text)) return { start: date.getTime(), end: date.getTime() };
  if (components.isCertain("year")) return toRange(date, components);
  if (components.isCertain("month")) return findLatestOccurrence(components, { years: 1 }, now);
  if (components.isCertain("weekday")) return resolveWeekday(components, text, now);
  return findLatestOccurrence(components, { days: 1 }, now);
}
