/** Statistics as bar charts of at most 80 columns. */
import type { Counts, Stats } from "../analysis/stats.ts";
import { formatCount } from "../lib/text.ts";
import { formatLocalDate } from "../lib/time.ts";
import { NO_COLORS, type RenderOptions } from "./options.ts";
import { formatPath, renderHint, renderNotes } from "./text.ts";
import { wrapText } from "./wrap.ts";

export interface StatsOptions extends RenderOptions {
  /** Charts every project and week. */
  isUncut?: boolean;
}

const MAX_COLUMNS = 80;
const LABEL_COLUMNS = 30;
const NUMBER_COLUMNS = 9;
const MAX_CHARTED_PROJECTS = 10;
const MAX_CHARTED_WEEKS = 12;
const HOURS_PER_COLUMN = 12;
/** Indexed by eighths of a cell. */
const PARTIAL_BLOCKS = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

const formatCell = (value: number | string): string => String(value).padStart(NUMBER_COLUMNS);

/** Returns a function from a number of prompts to its bar. Any number above 0 is visible. */
function createBarFormatter(rows: { prompts: number }[], barColumns: number): (promptCount: number) => string {
  const maxCount = rows.reduce((max, { prompts }) => Math.max(max, prompts), 1);
  return (promptCount) => {
    const eighths = Math.ceil((8 * barColumns * promptCount) / maxCount);
    return "█".repeat(eighths >> 3) + PARTIAL_BLOCKS[eighths & 7];
  };
}

/** Pads `label` to `LABEL_COLUMNS`. A longer one loses its start, since paths differ at their end. */
function fitLabel(label: string): string {
  const characters = [...label].slice(-2 * LABEL_COLUMNS);
  let text = label;
  while (Bun.stringWidth(text) > LABEL_COLUMNS) {
    characters.shift();
    text = `…${characters.join("")}`;
  }
  return text + " ".repeat(LABEL_COLUMNS - Bun.stringWidth(text));
}

function renderTotals(
  title: string,
  rows: (Counts & { label: string })[],
  { colors = NO_COLORS }: RenderOptions,
): string[] {
  const fields = ["sessions", "commands", "prompts"] as const;
  const formatBar = createBarFormatter(rows, MAX_COLUMNS - LABEL_COLUMNS - fields.length * NUMBER_COLUMNS - 1);
  const renderRow = (row: Counts & { label: string }): string =>
    `${fitLabel(row.label)}${fields.map((field) => formatCell(row[field])).join("")} ${colors.cyan(formatBar(row.prompts))}`;
  return ["", colors.bold(fitLabel(title)) + colors.dim(fields.map(formatCell).join("")), ...rows.map(renderRow)];
}

function renderWeeks(weeks: Stats["weeks"], { colors = NO_COLORS }: RenderOptions): string[] {
  const formatBar = createBarFormatter(weeks, MAX_COLUMNS - "YYYY-MM-DD ".length - NUMBER_COLUMNS);
  const lines = weeks.map(({ week, prompts }) => `${week}${formatCell(prompts)} ${colors.cyan(formatBar(prompts))}`);
  return ["", colors.bold("Prompts by week, from Monday"), ...lines];
}

/** The hours before noon and after it are side by side. */
function renderHours(hours: Stats["hours"], { colors = NO_COLORS }: RenderOptions): string[] {
  const barColumns = MAX_COLUMNS / 2 - "HH:00 ".length - NUMBER_COLUMNS - 1;
  const formatBar = createBarFormatter(hours, barColumns);
  const cells = hours.map(({ hour, prompts }) => {
    const bar = formatBar(prompts).padEnd(hour < HOURS_PER_COLUMN ? barColumns : 0);
    return `${String(hour).padStart(2, "0")}:00${formatCell(prompts)} ${colors.cyan(bar)}`;
  });
  const lines = cells.slice(0, HOURS_PER_COLUMN).map((cell, hour) => `${cell}  ${cells[hour + HOURS_PER_COLUMN]}`);
  return ["", colors.bold("Prompts by hour, in local time"), ...lines];
}

function listHeadings({ total, start, end }: Stats): string[] {
  const counts = [
    formatCount(total.sessions, "session"),
    total.subagents > 0 && formatCount(total.subagents, "subagent"),
    formatCount(total.prompts, "prompt"),
    formatCount(total.commands, "command"),
  ];
  const dates = start && end ? [start, end].map((time) => formatLocalDate(Date.parse(time))) : undefined;
  return [`hark: ${counts.filter(Boolean).join(", ")}`, ...(dates ? [`from ${dates.join(" to ")}`] : [])];
}

export function renderStats(stats: Stats, options: StatsOptions): string {
  const { hints, isUncut, colors = NO_COLORS } = options;
  const [heading = "", ...subheadings] = listHeadings(stats);
  const noteLines = renderNotes(stats.notes, options).map((note) => wrapText("", note, MAX_COLUMNS));
  const lines = [colors.bold(heading), ...subheadings, ...noteLines];
  const projects = isUncut ? stats.projects : stats.projects.slice(0, MAX_CHARTED_PROJECTS);
  const weeks = isUncut ? stats.weeks : stats.weeks.slice(-MAX_CHARTED_WEEKS);
  if (projects.length > 0) {
    const harnessRows = stats.harnesses.map((row) => ({ ...row, label: row.harness }));
    const projectRows = projects.map((row) => ({ ...row, label: formatPath(row.project ?? "(none)", options) }));
    lines.push(...renderTotals("Harness", harnessRows, options), ...renderTotals("Project", projectRows, options));
  }
  if (weeks.length > 0) lines.push(...renderWeeks(weeks, options), ...renderHours(stats.hours, options));

  const omissions = [
    projects.length < stats.projects.length && formatCount(stats.projects.length - projects.length, "more project"),
    weeks.length < stats.weeks.length && formatCount(stats.weeks.length - weeks.length, "earlier week"),
  ].filter(Boolean);
  if (omissions.length > 0)
    lines.push("", renderHint(`${omissions.join(" and ")}: add ${hints.formatOption("all")}`, options));
  return `${lines.map((line) => line.trimEnd()).join("\n")}\n`;
}
