/** Text and tables fitted to a number of terminal columns. Widths count cells, so CJK and emoji take two. */

export interface TableColumn<Row> {
  format(row: Row): string;
  style?(text: string, row: Row): string;
  maxWidth?: number;
  isRightAligned?: boolean;
  /** The column is omitted from a table that is narrower than this. */
  minTableWidth?: number;
  /** The one column that takes the width left by the others. */
  isFlexible?: boolean;
}

const COLUMN_GAP = "  ";

/** Keeps colors, and ends a truncated `text` with an ellipsis. */
export function truncateToColumns(text: string, width: number): string {
  if (Bun.stringWidth(text) <= width) return text;
  const truncatedText = Bun.sliceAnsi(text, 0, Math.max(0, width), "…");
  // The slice includes a wide character that only starts within it.
  return Bun.stringWidth(truncatedText) <= width ? truncatedText : Bun.sliceAnsi(text, 0, Math.max(0, width - 1), "…");
}

/** Truncates or pads `text` to exactly `width`. */
export function fitToColumns(text: string, width: number, isRightAligned = false): string {
  const truncatedText = truncateToColumns(text, width);
  const padding = " ".repeat(Math.max(0, width - Bun.stringWidth(truncatedText)));
  return isRightAligned ? padding + truncatedText : truncatedText + padding;
}

/** Returns one line for each of `rows`, `width` wide. A column that is empty in every row is omitted. */
export function renderTable<Row>(rows: Row[], columns: TableColumn<Row>[], width: number): string[] {
  const layouts = columns
    .filter(({ minTableWidth = 0 }) => width >= minTableWidth)
    .map((column) => {
      const cells = rows.map(column.format);
      const contentWidth = cells.reduce((maxWidth, cell) => Math.max(maxWidth, Bun.stringWidth(cell)), 0);
      return { column, cells, width: column.isFlexible ? 0 : Math.min(contentWidth, column.maxWidth ?? Infinity) };
    })
    .filter((layout) => layout.column.isFlexible || layout.width > 0);
  const flexibleWidth = layouts.reduce(
    (rest, layout) => rest - layout.width - COLUMN_GAP.length,
    width + COLUMN_GAP.length,
  );
  return rows.map((row, rowIndex) => {
    const cells = layouts.map(({ column, cells, width: columnWidth }) => {
      const cellWidth = column.isFlexible ? flexibleWidth : columnWidth;
      const cell = fitToColumns(cells[rowIndex] ?? "", cellWidth, column.isRightAligned);
      return column.style?.(cell, row) ?? cell;
    });
    return truncateToColumns(cells.join(COLUMN_GAP), width);
  });
}
