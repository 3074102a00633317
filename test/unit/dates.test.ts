import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { parseDate, parseTimeFilters } from "../../src/sessions/dates.ts";

const originalTimeZone = process.env.TZ ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
beforeAll(() => {
  process.env.TZ = "Europe/Berlin";
});
afterAll(() => {
  process.env.TZ = originalTimeZone;
});

/** A Wednesday, at 12:00 in Berlin. */
const NOW = Date.parse("2026-09-16T10:00:00Z");
const formatLocal = (time: number) => new Date(time).toLocaleString("sv-SE").slice(0, 16);

function getNoticeCode(action: () => unknown) {
  try {
    action();
  } catch (error) {
    return error.notice.code;
  }
}

describe("parseDate", () => {
  test.each([
    ["2026-09-01", "2026-09-01", "2026-09-01"],
    ["2026/9/1", "2026-09-01", "2026-09-01"],
    ["20260901", "2026-09-01", "2026-09-01"],
    ["1 Sep 2026", "2026-09-01", "2026-09-01"],
    ["1-Sep-2026", "2026-09-01", "2026-09-01"],
    ["September 1st, 2025", "2025-09-01", "2025-09-01"],
    ["31/08/2026", "2026-08-31", "2026-08-31"],
    ["31.08.2026", "2026-08-31", "2026-08-31"],
    ["31-08-2026", "2026-08-31", "2026-08-31"],
    ["08/31/2026", "2026-08-31", "2026-08-31"],
    ["5/5/2026", "2026-05-05", "2026-05-05"],
    ["2026-02", "2026-02-01", "2026-02-28"],
    ["September 2025", "2025-09-01", "2025-09-30"],
    ["sept 2025", "2025-09-01", "2025-09-30"],
    ["2025", "2025-01-01", "2025-12-31"],
    [" Today ", "2026-09-16", "2026-09-16"],
    ["yesterday", "2026-09-15", "2026-09-15"],
    ["Sep 1", "2026-09-01", "2026-09-01"],
    ["Oct 1", "2025-10-01", "2025-10-01"],
    ["Jan 5", "2026-01-05", "2026-01-05"],
    ["march", "2026-03-01", "2026-03-31"],
    ["feb", "2026-02-01", "2026-02-28"],
    ["in November", "2025-11-01", "2025-11-30"],
    ["monday", "2026-09-14", "2026-09-14"],
    ["wednesday", "2026-09-16", "2026-09-16"],
    ["thursday", "2026-09-10", "2026-09-10"],
    ["sun", "2026-09-13", "2026-09-13"],
    ["last friday", "2026-09-11", "2026-09-11"],
    ["last wednesday", "2026-09-09", "2026-09-09"],
    ["last weekend", "2026-09-12", "2026-09-13"],
    ["this week", "2026-09-14", "2026-09-20"],
    ["this month", "2026-09-01", "2026-09-30"],
    ["this year", "2026-01-01", "2026-12-31"],
    ["2026-03-29", "2026-03-29", "2026-03-29"],
  ])("%s spans %s to %s", (input, firstDay, lastDay) => {
    const { start, end } = parseDate("since", input, NOW);
    expect([formatLocal(start), formatLocal(end)]).toEqual([`${firstDay} 00:00`, `${lastDay} 23:59`]);
  });

  test.each([
    ["now", "2026-09-16 12:00"],
    ["30min", "2026-09-16 11:30"],
    ["1.5h", "2026-09-16 10:30"],
    ["3 days", "2026-09-13 12:00"],
    ["two days ago", "2026-09-14 12:00"],
    ["past 3 days", "2026-09-13 12:00"],
    ["last week", "2026-09-09 12:00"],
    ["2.weeks.ago", "2026-09-02 12:00"],
    ["2 weeks, 3 days ago", "2026-08-30 12:00"],
    ["2026-09-01T15:00", "2026-09-01 15:00"],
    ["2026-09-01T15:00Z", "2026-09-01 17:00"],
    ["2026-09-01T15:00:00.123+05:30", "2026-09-01 11:30"],
    ["2026-09-01 15:00:00 +0000", "2026-09-01 17:00"],
    ["Tue Sep 1 15:00:00 2026 -0700", "2026-09-02 00:00"],
    ["Tue Sep 1 15:00:00 2026", "2026-09-01 15:00"],
    ["Tue Sep  1 15:00:00 UTC 2026", "2026-09-01 17:00"],
    ["Tue, 01 Sep 2026 15:00:00 GMT", "2026-09-01 17:00"],
    ["1788274800 +0200", "2026-09-01 17:00"],
    ["15:00 Sep 1 2026", "2026-09-01 15:00"],
    ["3:00 pm Sep 1 2026", "2026-09-01 15:00"],
    ["3pm Sep 1 2026", "2026-09-01 15:00"],
    ["31.08.2026 15:00", "2026-08-31 15:00"],
    ["yesterday 3pm", "2026-09-15 15:00"],
    ["monday 9am", "2026-09-14 09:00"],
    ["09:00", "2026-09-16 09:00"],
    ["3pm", "2026-09-15 15:00"],
  ])("%s is the instant %s", (input, expected) => {
    const { start, end } = parseDate("since", input, NOW);
    expect([formatLocal(start), formatLocal(end)]).toEqual([expected, expected]);
  });

  test.each([
    ["4/5/2026", "ambiguousDateOrder"],
    ["4/5", "ambiguousDateOrder"],
    ["04.05.2026 15:00", "ambiguousDateOrder"],
    ["15:00 4/5/2026", "ambiguousDateOrder"],
    ["26-09-01", "ambiguousDateOrder"],
    ["3m", "ambiguousDurationUnit"],
    ["2026-02-30", "invalidDate"],
    ["2026-02-30T10:00", "invalidDate"],
    ["2026-13-01", "invalidDate"],
    ["2026-13-01 10:00", "invalidDate"],
    ["2026-13", "invalidDate"],
    ["Feb 30 2026", "invalidDate"],
    ["Sep 1 2026 25:00", "invalidDate"],
    ["Sep 1 - Sep 5", "invalidDate"],
    ["before monday", "invalidDate"],
    ["15", "invalidDate"],
    ["soon", "invalidDate"],
    ["", "invalidDate"],
  ])("%j is rejected with %s", (input, code) => {
    expect(getNoticeCode(() => parseDate("since", input, NOW))).toBe(`sessions.${code}`);
  });
});

describe("parseTimeFilters", () => {
  test.each([
    [{ since: "monday", until: "friday" }, "2026-09-14 00:00", "2026-09-18 23:59"],
    [{ since: "Sep 1", until: "Sep 30" }, "2026-09-01 00:00", "2026-09-30 23:59"],
    [{ since: "2026-01", days: 1, until: "now" }, "2026-09-15 12:00", "2026-09-16 12:00"],
  ])("%j is from %s to %s", (filters, expectedSince, expectedUntil) => {
    const { since, until } = parseTimeFilters(filters, NOW);
    expect([formatLocal(since), formatLocal(until)]).toEqual([expectedSince, expectedUntil]);
  });

  test.each([
    { since: "2026-09-10", until: "2026-09-01" },
    { since: "Sep 10", until: "Sep 1" },
    { days: 1, until: "3d" },
  ])("%j is rejected, since it ends before it starts", (filters) => {
    expect(getNoticeCode(() => parseTimeFilters(filters, NOW))).toBe("sessions.emptyTimeRange");
  });
});
