/** Time constants, calendar arithmetic and formatting, in the local time zone unless stated. */

export const DAY_MS = 24 * 3600 * 1000;

/** Milliseconds since the epoch. `end` is inclusive. */
export interface TimeRange {
  start: number;
  end: number;
}

export type CalendarUnit = "day" | "week" | "month" | "year";

const padTwoDigits = (value: number): string => String(value).padStart(2, "0");

/** Returns `YYYY-MM-DD`. */
export function formatLocalDate(time: number): string {
  const date = new Date(time);
  return `${date.getFullYear()}-${padTwoDigits(date.getMonth() + 1)}-${padTwoDigits(date.getDate())}`;
}

/** Returns `HH:MM`. */
export function formatLocalTime(time: number): string {
  const date = new Date(time);
  return `${padTwoDigits(date.getHours())}:${padTwoDigits(date.getMinutes())}`;
}

/** Returns `YYYY-MM-DD HH:MM`. */
export function formatLocalMinute(time: number): string {
  return `${formatLocalDate(time)} ${formatLocalTime(time)}`;
}

/** Returns ISO 8601 in UTC, without milliseconds. */
export function formatUtcTime(time: number): string {
  return `${new Date(time).toISOString().slice(0, -5)}Z`;
}

function getCalendarStart(date: Date, unit: CalendarUnit, offset: number): number {
  const year = date.getFullYear();
  if (unit === "year") return new Date(year + offset, 0).getTime();
  if (unit === "month") return new Date(year, date.getMonth() + offset).getTime();
  const daysSinceMonday = (date.getDay() + 6) % 7;
  const dayOffset = unit === "week" ? 7 * offset - daysSinceMonday : offset;
  return new Date(year, date.getMonth(), date.getDate() + dayOffset).getTime();
}

/** Returns the calendar `unit` that contains `time`, shifted by `offset` units. A week starts on Monday. */
export function getCalendarRange(time: number | Date, unit: CalendarUnit, offset = 0): TimeRange {
  const date = new Date(time);
  return { start: getCalendarStart(date, unit, offset), end: getCalendarStart(date, unit, offset + 1) - 1 };
}
