/** A digest as text: a nested list by day, project and session, which is also valid Markdown. */
import { win32 } from "node:path";
import type { Activity } from "../analysis/activity.ts";
import type { DigestSession } from "../analysis/digest.ts";
import type { DigestResult } from "../app/digest.ts";
import { collapseWhitespace } from "../lib/sanitize.ts";
import { formatCount, truncateText } from "../lib/text.ts";
import { formatLocalDate, formatLocalMinute, formatLocalTime } from "../lib/time.ts";
import { HEADER_FOOTER_CHARS, type OutputLimit } from "./budget.ts";
import { NO_COLORS, type RenderOptions } from "./options.ts";
import { formatPath, renderHint, renderNotes } from "./text.ts";
import { formatCommit, formatPullRequest, formatTestResult } from "./work-log.ts";

export interface DigestOptions extends RenderOptions {
  /** The oldest entries are omitted to stay within it. */
  limit?: OutputLimit;
  /** Lists every session, file and commit. */
  isUncut?: boolean;
}

/** One session on one day. */
interface DigestEntry {
  session: DigestSession;
  day: DigestSession["days"][number];
}

const MAX_LISTED_FILES = 5;
export const MAX_LISTED_COMMITS = 8;
const MAX_TEST_LINE_CHARS = 100;
const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

function isCut({ files, commits }: Activity): boolean {
  return files.length > MAX_LISTED_FILES || commits.length > MAX_LISTED_COMMITS;
}

/** The project's own files come first. A path outside it, as in another worktree, keeps its last two segments. */
function listShortPaths(files: string[], options: RenderOptions): string[] {
  const isAbsolute = (path: string): number => Number(win32.isAbsolute(path));
  return files
    .toSorted((a, b) => isAbsolute(a) - isAbsolute(b))
    .slice(0, MAX_LISTED_FILES)
    .map((path) => formatPath(isAbsolute(path) ? path.replace(/^.+?(?=(?:[/\\][^/\\]+){2}$)/, "…") : path, options));
}

function listDetailLines(activity: Activity, options: DigestOptions): string[] {
  const { files, commits, pull_requests: pullRequests, last_test: lastTest } = activity;
  const listedCommits = options.isUncut ? commits : commits.slice(-MAX_LISTED_COMMITS);
  const lines = [
    ...pullRequests.map(formatPullRequest),
    ...listedCommits.map((commit) => `committed ${formatCommit(commit)}`),
  ];
  if (listedCommits.length < commits.length)
    lines.push(`and ${formatCount(commits.length - listedCommits.length, "earlier commit")}`);
  if (files.length > 0) {
    const paths = options.isUncut ? files.map((path) => formatPath(path, options)) : listShortPaths(files, options);
    const remainder = paths.length < files.length ? ` and ${files.length - paths.length} more` : "";
    lines.push(`changed ${paths.join(", ")}${remainder}`);
  }
  if (lastTest) lines.push(truncateText(formatTestResult(lastTest), options.isUncut ? Infinity : MAX_TEST_LINE_CHARS));
  return lines;
}

function renderTitleLine(
  title: string,
  times: string[],
  attributes: (string | null)[],
  { colors = NO_COLORS }: RenderOptions,
): string {
  const timeRange = [...new Set(times.map((time) => formatLocalTime(Date.parse(time))))].join("–");
  const attributeText = collapseWhitespace([timeRange, ...attributes].filter(Boolean).join(", "));
  return `  - ${colors.bold(collapseWhitespace(title) || "Untitled")} ${colors.dim(`(${attributeText})`)}`;
}

function renderEntry({ session, day }: DigestEntry, options: DigestOptions): string {
  const { title, branch, harness, ref } = session;
  const titleLine = renderTitleLine(title, [day.start, day.end], [branch, harness, `ref ${ref}`], options);
  return [titleLine, ...listDetailLines(day, options)].join("\n    - ");
}

/** Sessions that changed nothing and share a title, such as scripted reviews, take one line together. */
function isCollapsible({ day }: DigestEntry, { isUncut }: DigestOptions): boolean {
  return !isUncut && day.files.length + day.commits.length + day.pull_requests.length === 0;
}

function renderRepeats({ session, day }: DigestEntry, repeats: DigestEntry[], options: RenderOptions): string {
  const lastEntry = repeats.at(-1) as DigestEntry;
  const attributes = [
    `${repeats.length + 1} sessions`,
    `last ref ${lastEntry.session.ref}`,
    `${options.hints.formatOption("all")} lists each`,
  ];
  return renderTitleLine(session.title, [day.start, lastEntry.day.end], attributes, options);
}

function renderProjectLine({ session }: DigestEntry, options: RenderOptions): string {
  const { colors = NO_COLORS } = options;
  return `- ${colors.green(session.project ? formatPath(session.project, options) : "No project")}`;
}

function renderDayLine({ day }: DigestEntry, { colors = NO_COLORS }: RenderOptions): string {
  return `\n${colors.bold(`${WEEKDAYS[new Date(day.start).getDay()]} ${day.date}`)}`;
}

/** `entries` is in chronological order. */
function renderEntries(entries: DigestEntry[], options: DigestOptions): string[] {
  const lines: string[] = [];
  for (const dayEntries of Map.groupBy(entries, ({ day }) => day.date).values()) {
    lines.push(renderDayLine(dayEntries[0] as DigestEntry, options));
    for (const projectEntries of Map.groupBy(dayEntries, ({ session }) => session.project).values()) {
      lines.push(renderProjectLine(projectEntries[0] as DigestEntry, options));
      const repeatGroups = Map.groupBy(projectEntries, (entry) =>
        isCollapsible(entry, options) ? entry.session.title : entry,
      );
      for (const [entry, ...repeats] of repeatGroups.values()) {
        lines.push(
          repeats.length > 0
            ? renderRepeats(entry as DigestEntry, repeats, options)
            : renderEntry(entry as DigestEntry, options),
        );
      }
    }
  }
  return lines;
}

/** Returns how many of the last `entries` fit in `maxSize`, with their headings. That is at least one. */
function countFittingEntries(
  entries: DigestEntry[],
  maxSize: number,
  limit: OutputLimit,
  options: DigestOptions,
): number {
  const plainOptions = { ...options, colors: NO_COLORS };
  const chargedTexts = new Set<string>();
  let size = 0;
  for (const [count, entry] of entries.toReversed().entries()) {
    for (const render of [renderDayLine, renderProjectLine, renderEntry]) {
      const text = render(entry, plainOptions);
      if (!chargedTexts.has(entry.day.date + text)) size += limit.measureText(`${text}\n`);
      chargedTexts.add(entry.day.date + text);
    }
    if (size > maxSize) return Math.max(1, count);
  }
  return entries.length;
}

function formatHeading({ since, until, sessions, sessionCount }: DigestResult): string {
  const formatBound = (time: number, dayBound: string): string =>
    formatLocalTime(time) === dayBound ? formatLocalDate(time) : formatLocalMinute(time);
  const range = [
    since === undefined ? "" : ` ${until === undefined ? "since" : "from"} ${formatBound(since, "00:00")}`,
    until === undefined ? "" : ` to ${formatBound(until, "23:59")}`,
  ].join("");
  const commitCount = sessions.reduce((sum, { activity }) => sum + activity.commits.length, 0);
  const commits = commitCount > 0 && sessions.length === sessionCount ? `, ${formatCount(commitCount, "commit")}` : "";
  return `hark: ${formatCount(sessionCount, "session")}${commits}${range}`;
}

/** Undefined if the limit omitted no session. */
export function formatOmittedSessionsHint(
  { sessions, sessionCount }: DigestResult,
  { hints }: RenderOptions,
): string | undefined {
  if (sessions.length === sessionCount) return undefined;
  return `showing the newest ${sessions.length} of ${sessionCount} sessions; the rest: ${hints.formatMore(sessionCount)}`;
}

export function renderDigest(result: DigestResult, options: DigestOptions): string {
  const { hints, limit, colors = NO_COLORS } = options;
  const headerLines = [colors.bold(formatHeading(result)), ...renderNotes(result.notes, options)];
  const allEntries = result.sessions
    .flatMap((session) => session.days.map((day) => ({ session, day })))
    .sort((a, b) => Date.parse(a.day.start) - Date.parse(b.day.start));
  let entries = allEntries;
  let bodyLines = renderEntries(entries, options);
  const maxSize = limit ? limit.maxSize - HEADER_FOOTER_CHARS - limit.measureText(headerLines.join("\n")) : Infinity;
  if (limit && limit.measureText(bodyLines.join("\n")) > maxSize) {
    entries = allEntries.slice(-countFittingEntries(allEntries, maxSize, limit, options));
    bodyLines = renderEntries(entries, options);
  }

  const closingHints = [formatOmittedSessionsHint(result, options)].filter((hint) => hint !== undefined);
  const lastOmittedEntry = allEntries.at(-entries.length - 1);
  if (lastOmittedEntry) {
    const omittedCount = formatCount(allEntries.length - entries.length, "earlier item");
    closingHints.push(
      `${omittedCount} left out; to see them, set ${hints.formatOption("until")} to ${lastOmittedEntry.day.end}`,
    );
  }
  if (!options.isUncut && entries.some(({ day }) => isCut(day))) {
    closingHints.push(`every file and commit: add ${hints.formatOption("all")}`);
  }
  const hintLines = closingHints.length > 0 ? ["", ...closingHints.map((hint) => renderHint(hint, options))] : [];
  return `${[...headerLines, ...bodyLines, ...hintLines].join("\n")}\n`;
}
