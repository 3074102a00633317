/** Draws docs/picker.svg from the screen of `dist/hark --demo -i`: `npm run screenshot`. */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { IBufferCell } from "@xterm/headless";
import { TerminalSession } from "../../test/support/terminal.ts";

const ROOT = join(import.meta.dir, "..", "..");
const QUERY = "migration";
const COLUMNS = 100;
const ROWS = 19;
const CELL = { width: 8.4, height: 20, baseline: 15 };
const MARGIN = 16;
const FOREGROUND = "#d7dae0";
const BACKGROUND = "#1e2127";
const PALETTE = [BACKGROUND, "#e06c75", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", FOREGROUND];

/** Adjacent cells of one style. */
interface Span {
  column: number;
  text: string;
  attributes: string;
  background?: string;
}

function getCellStyle(cell: IBufferCell): Pick<Span, "attributes" | "background"> {
  const foreground = cell.isFgPalette() ? PALETTE[cell.getFgColor()] : FOREGROUND;
  const background = cell.isBgPalette() ? PALETTE[cell.getBgColor()] : undefined;
  const attributes = [
    `fill="${cell.isInverse() ? BACKGROUND : foreground}"`,
    cell.isBold() && 'font-weight="bold"',
    cell.isDim() && 'opacity=".6"',
  ];
  return { attributes: attributes.filter(Boolean).join(" "), background: cell.isInverse() ? foreground : background };
}

function listSpans(terminal: TerminalSession, row: number): Span[] {
  const spans: Span[] = [];
  for (let column = 0; column < COLUMNS; column++) {
    const cell = terminal.emulator.buffer.active.getLine(row)?.getCell(column) as IBufferCell;
    const span = { column, text: cell.getChars() || " ", ...getCellStyle(cell) };
    const lastSpan = spans.at(-1);
    if (lastSpan?.attributes === span.attributes && lastSpan.background === span.background) lastSpan.text += span.text;
    else spans.push(span);
  }
  return spans;
}

/** `textLength` keeps the grid in any monospace font. */
function renderSpan({ column, text, attributes, background }: Span, row: number): string {
  const x = (MARGIN + column * CELL.width).toFixed(1);
  const y = MARGIN + row * CELL.height;
  const width = (text.length * CELL.width).toFixed(1);
  const rectangle = `<rect x="${x}" y="${y}" width="${width}" height="${CELL.height}" fill="${background}"/>`;
  const content = Bun.escapeHTML(text).replaceAll(" ", "\u00a0");
  const textElement = `<text x="${x}" y="${y + CELL.baseline}" textLength="${width}" ${attributes}>${content}</text>`;
  return (background ? rectangle : "") + (text.trim() ? textElement : "");
}

function renderSvg(terminal: TerminalSession): string {
  const size = `width="${COLUMNS * CELL.width + 2 * MARGIN}" height="${ROWS * CELL.height + 2 * MARGIN}"`;
  const rows = Array.from({ length: ROWS }, (_, row) =>
    listSpans(terminal, row)
      .map((span) => renderSpan(span, row))
      .join(""),
  );
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="'DejaVu Sans Mono', Menlo, Consolas, monospace" font-size="14">`,
    `<title>hark --demo -i ${QUERY}</title>`,
    `<rect ${size} rx="8" fill="${BACKGROUND}"/>`,
    ...rows.filter(Boolean),
    "</svg>\n",
  ].join("\n");
}

const home = mkdtempSync(join(tmpdir(), "hark-screenshot-"));
const argv = [join(ROOT, "dist", "hark"), "--demo", "-i", QUERY];
const terminal = new TerminalSession(argv, { env: { HOME: home, TZ: "UTC" }, cwd: home, columns: COLUMNS, rows: ROWS });
try {
  await terminal.waitForScreen(/#\d+ assistant/);
  writeFileSync(join(ROOT, "docs", "picker.svg"), renderSvg(terminal));
} finally {
  await terminal.close();
  rmSync(home, { recursive: true, force: true });
}
