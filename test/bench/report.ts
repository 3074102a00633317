/** Renders a run's results as Markdown. */
import type { Cell, Results, Row } from "./results.ts";

const QUOTED_CHARS = 160;

const toTableCell = (text: string): string => text.replace(/\s+/g, " ").replaceAll("|", "\\|").slice(0, QUOTED_CHARS);
export const formatDuration = (ms: number): string =>
  ms < 1000 ? `${ms.toFixed(1)} ms` : `${(ms / 1000).toFixed(2)} s`;
const formatNumber = (value: number): string => String(Number(value.toFixed(Math.abs(value) < 10 ? 2 : 1)));

export function renderTable(header: string[], lines: string[][]): string {
  return [header, header.map(() => "---"), ...lines].map((line) => `| ${line.join(" | ")} |`).join("\n");
}

function renderCell(cell: Cell | undefined, base: Cell | undefined): string {
  if (!cell) return "n/a";
  if (cell.failure) return "n/a (failed)";
  if (cell.total !== undefined) return `${cell.passedCount} of ${cell.total}`;
  const ratio = (cell.ms ?? cell.megabytes ?? NaN) / (base?.ms ?? base?.megabytes ?? NaN);
  const ratioText = cell !== base && Number.isFinite(ratio) ? ` (${formatNumber(ratio)}x)` : "";
  if (cell.ms === undefined) return `${formatNumber(cell.megabytes ?? NaN)} MB${ratioText}`;
  const memoryText = cell.peakMb === undefined ? "" : `, ${cell.peakMb.toFixed(0)} MB`;
  return `${formatDuration(cell.ms)}${ratioText}${memoryText}${cell.caveat ? " †" : ""}`;
}

function renderSection(group: string, rows: Row[]): string[] {
  const columns = [...new Set(rows.flatMap(({ cells }) => Object.keys(cells)))];
  const lines = rows.map(({ name, cells }) => [
    name,
    ...columns.map((column) => renderCell(cells[column], Object.values(cells)[0])),
  ]);
  const footnotes = rows.flatMap(({ name, cells }) =>
    Object.entries(cells).flatMap(([column, { caveat, failure }]) => {
      if (failure) return `- ${column} failed on ${name}: ${toTableCell(failure)}`;
      return caveat ? `- † ${column} on ${name}: ${toTableCell(caveat)}` : [];
    }),
  );
  return [renderTable([group, ...columns], lines), footnotes.join("\n")];
}

export function renderMarkdown(results: Results): string {
  const { command, machine, history, tools, queries, rows } = results;
  const measuredQueries = Object.entries(queries).filter(([kind]) => rows.some(({ name }) => name === kind));
  return [
    `\`${command}\``,
    `${history.megabytes.toFixed(0)} MB in ${history.files} files; ${machine}. ` +
      "A cell holds the median time, its ratio to the row's first cell, and peak memory.",
    ...[...Map.groupBy(rows, ({ group }) => group)].flatMap(([group, members]) => renderSection(group, members)),
    tools.map(({ name, version, description }) => `- ${name} ${version}: ${description}`).join("\n"),
    measuredQueries.length > 0 &&
      renderTable(
        ["Row", "Query"],
        measuredQueries.map(([kind, query]) => [kind, `\`${toTableCell(query)}\``]),
      ),
  ]
    .filter(Boolean)
    .join("\n\n");
}
