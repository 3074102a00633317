/**
 * Turns the JSON of a run into the table and chart that open docs/performance.md:
 * `bun test/bench/summarize.ts RESULTS.json docs/performance.svg`. Prints the table.
 */
import { QUERY_KINDS } from "./queries.ts";
import { formatDuration, renderTable } from "./report.ts";
import type { Results, Row } from "./results.ts";

const TOOL_COLORS = { hark: "#2563eb", "fast-resume": "#d97706", navcom: "#8b949e" };
const TOOL_NAMES = Object.keys(TOOL_COLORS) as (keyof typeof TOOL_COLORS)[];
const CHART = { width: 720, labelWidth: 110, maxBarWidth: 520, barHeight: 11, rowHeight: 46, legendHeight: 34 };
/** Readable on both light and dark pages. */
const TEXT_STYLE = 'font-family="system-ui, sans-serif" font-size="12" fill="#768390"';

const getTime = (row: Row, toolName: string): number => row.cells[toolName]?.ms ?? Number.NaN;

function computeGeometricMean(values: number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

function renderTableRow(name: string, times: number[]): string[] {
  const [harkTime = Number.NaN, ...peerTimes] = times;
  const peerCells = peerTimes.map((time) => `${formatDuration(time)} (${(time / harkTime).toFixed(1)}x)`);
  return [name, formatDuration(harkTime), ...peerCells];
}

function renderSummaryTable(rows: Row[]): string {
  const meanTimes = TOOL_NAMES.map((toolName) => computeGeometricMean(rows.map((row) => getTime(row, toolName))));
  const lines = rows.map((row) =>
    renderTableRow(
      row.name,
      TOOL_NAMES.map((toolName) => getTime(row, toolName)),
    ),
  );
  return renderTable(["Query", ...TOOL_NAMES], [...lines, renderTableRow("**Geometric mean**", meanTimes)]);
}

function renderChart(rows: Row[]): string {
  const { width, labelWidth, maxBarWidth, barHeight, rowHeight, legendHeight } = CHART;
  const maxTime = Math.max(...rows.flatMap((row) => TOOL_NAMES.map((toolName) => getTime(row, toolName))));
  const elements = ["<title>Search time by query and tool</title>"];
  for (const [toolIndex, toolName] of TOOL_NAMES.entries()) {
    const color = TOOL_COLORS[toolName];
    const legendX = labelWidth + 120 * toolIndex;
    elements.push(`<rect x="${legendX}" y="6" width="11" height="11" fill="${color}"/>`);
    elements.push(`<text x="${legendX + 16}" y="16">${toolName}</text>`);
    for (const [rowIndex, row] of rows.entries()) {
      const time = getTime(row, toolName);
      const barWidth = Math.round((maxBarWidth * time) / maxTime);
      const y = legendHeight + rowHeight * rowIndex + (barHeight + 1) * toolIndex;
      elements.push(`<rect x="${labelWidth}" y="${y}" width="${barWidth}" height="${barHeight}" fill="${color}"/>`);
      elements.push(
        `<text x="${labelWidth + barWidth + 5}" y="${y + 10}" font-size="11">${formatDuration(time)}</text>`,
      );
    }
  }
  for (const [rowIndex, { name }] of rows.entries()) {
    const y = legendHeight + rowHeight * rowIndex + 2 * barHeight;
    elements.push(`<text x="${labelWidth - 8}" y="${y}" text-anchor="end">${name}</text>`);
  }
  const size = `width="${width}" height="${legendHeight + rowHeight * rows.length}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} ${TEXT_STYLE}>\n${elements.join("\n")}\n</svg>\n`;
}

const [resultsPath, chartPath] = process.argv.slice(2);
if (!resultsPath || !chartPath) throw new Error("usage: bun test/bench/summarize.ts RESULTS.json CHART.svg");
const results: Results = await Bun.file(resultsPath).json();
const queryRows = results.rows.filter(
  ({ group, name }) => group === "search" && QUERY_KINDS.some((kind) => kind === name),
);
await Bun.write(chartPath, renderChart(queryRows));
console.log(renderSummaryTable(queryRows));
