/** Draws the rows and the preview: side by side on a wide screen, and otherwise one above the other. */
import { formatCount } from "../lib/text.ts";
import { DAY_MS } from "../lib/time.ts";
import { fitToColumns, renderTable, type TableColumn, truncateToColumns } from "../render/columns.ts";
import type { RenderOptions } from "../render/options.ts";
import { formatProjectName, formatRowTitle } from "../render/session-table.ts";
import { formatPath } from "../render/text.ts";
import type { SessionView } from "../sessions/result.ts";
import { fitToHeight, renderRule, wrapLines } from "./lines.ts";
import { formatSessionDetails, renderPreview } from "./preview.ts";
import type { SessionList } from "./session-list.ts";
import { STYLE } from "./theme.ts";

const MIN_SIDE_BY_SIDE_WIDTH = 150;
const MAX_LIST_WIDTH = 130;
const MIN_HEIGHT_FOR_PREVIEW = 7;
const MAX_PROJECT_COLUMNS = 18;
const MAX_TITLE_LINES = 4;
const AGE_UNITS = [
  ["y", 365 * DAY_MS],
  ["mo", 30 * DAY_MS],
  ["d", DAY_MS],
  ["h", DAY_MS / 24],
  ["m", 60_000],
] as const;

function formatAge({ time }: SessionView): string {
  const ageMs = Date.now() - Date.parse(time);
  const unit = AGE_UNITS.find(([, unitMs]) => ageMs >= unitMs);
  return unit ? `${Math.floor(ageMs / unit[1])}${unit[0]}` : "now";
}

function formatMatch(session: SessionView): string {
  if (session.match === "semantic") return "meaning";
  if (session.hit_count === 0) return "";
  return `${session.match === "partial" ? "~" : ""}${formatCount(session.hit_count, "hit")}`;
}

export class ListView {
  /** The size of the rows' pane in the last frame. */
  listWidth = 0;
  listHeight = 1;
  /** The index of the first visible row. */
  scrollOffset = 0;

  constructor(
    private readonly list: SessionList,
    private readonly options: RenderOptions,
  ) {}

  /** The selected row is kept above the last `coveredLineCount` lines. */
  render(width: number, height: number, coveredLineCount: number): string[] {
    const isSideBySide = width >= MIN_SIDE_BY_SIDE_WIDTH;
    const isStacked = !isSideBySide && height >= MIN_HEIGHT_FOR_PREVIEW;
    this.listWidth = isSideBySide ? Math.min(MAX_LIST_WIDTH, Math.floor(0.55 * width)) : width;
    this.listHeight = isStacked
      ? Math.floor(height / 2) - Math.floor(height / 16)
      : Math.max(1, height - coveredLineCount);
    if (this.list.rows.length === 0) return fitToHeight(this.renderEmptyState(width), height);

    const rowLines = fitToHeight(this.renderRows(), this.listHeight);
    const { preview } = this.list;
    const details = preview ? formatSessionDetails(preview.session, this.options) : "";
    if (isSideBySide) {
      const previewWidth = width - this.listWidth - 3;
      const title = preview ? STYLE.bold(formatRowTitle(preview.session)) : "";
      const header = [
        ...wrapLines(title, previewWidth).slice(0, MAX_TITLE_LINES),
        truncateToColumns(details, previewWidth),
        "",
      ];
      const lines = [...header, ...(preview ? renderPreview(preview, previewWidth, height - header.length) : [])];
      return rowLines.map(
        (line, index) => `${fitToColumns(line, this.listWidth)} ${STYLE.dim("│")} ${lines[index] ?? ""}`,
      );
    }
    if (!isStacked) return rowLines;
    const previewLines = preview ? renderPreview(preview, width - 2, height - this.listHeight - 1) : [];
    return fitToHeight([...rowLines, renderRule(details, width), ...previewLines.map((line) => `  ${line}`)], height);
  }

  private renderRows(): string[] {
    const { rows, selectedIndex, selectedRow } = this.list;
    const maxOffset = Math.max(0, Math.min(selectedIndex, rows.length - this.listHeight));
    this.scrollOffset = Math.min(maxOffset, Math.max(this.scrollOffset, selectedIndex - this.listHeight + 1));
    const sessions = rows.slice(this.scrollOffset, this.scrollOffset + this.listHeight).map(({ session }) => session);
    // The selected row is inverted, so a color there would become a background.
    const unlessSelected = (style: (text: string) => string) => (text: string, session: SessionView) =>
      session === selectedRow?.session ? text : style(text);
    const columns: TableColumn<SessionView>[] = [
      { format: (session) => formatAge(session).padStart(4), style: unlessSelected(STYLE.dim) },
      { format: ({ harness }) => harness, style: unlessSelected(STYLE.harness) },
      {
        format: (session) => formatProjectName(session, this.options),
        style: unlessSelected(STYLE.project),
        maxWidth: Math.min(MAX_PROJECT_COLUMNS, Math.floor(this.listWidth / 6)),
      },
      { format: formatRowTitle, isFlexible: true },
      { format: formatMatch, style: unlessSelected(STYLE.dim), isRightAligned: true, minTableWidth: 70 },
    ];
    return renderTable(sessions, columns, this.listWidth - 2).map((line, index) =>
      sessions[index] === selectedRow?.session ? STYLE.selected(`▸${line} `) : ` ${line}`,
    );
  }

  private renderEmptyState(width: number): string[] {
    const { result, searchedDirectories, isRefreshing, searchError, request } = this.list;
    if (!result || searchError) return [];
    let text = request.query.trim() === "" ? "No sessions pass the filters." : "No sessions match.";
    if (request.filters.here) text += " Tab searches all projects.";
    if (isRefreshing) text = "Nothing yet: the transcripts are being indexed.";
    if (searchedDirectories) {
      const directories = searchedDirectories.map((directory) => formatPath(directory, this.options)).join("  ");
      text = `No transcripts were found. hark --demo -i shows a sample history, and hark --where more detail.\n\nhark looked in:\n${directories}`;
    }
    return ["", ...wrapLines(text, width - 2).map((line) => `  ${line}`)];
  }
}
