/** Sessions on a terminal: one row each. */

import { collapseWhitespace } from "../lib/sanitize.ts";
import { formatCount } from "../lib/text.ts";
import { formatLocalTime } from "../lib/time.ts";
import type { SessionView } from "../sessions/result.ts";
import { isTranscriptDeleted } from "../sessions/views.ts";
import { renderTable, type TableColumn } from "./columns.ts";
import { NO_COLORS, type RenderOptions } from "./options.ts";
import { formatPath } from "./text.ts";

const MAX_PROJECT_COLUMNS = 18;
const MAX_BRANCH_COLUMNS = 20;

/** The last component of the project's path, which may be a Windows path. */
export function formatProjectName({ project }: SessionView, options: RenderOptions): string {
  return (
    formatPath(project ?? "", options)
      .split(/[\\/]/)
      .findLast(Boolean) ?? ""
  );
}

/** The marks precede the title, so that truncation keeps them. */
export function formatRowTitle(session: SessionView): string {
  const marks = [
    session.starred && "★",
    session.parent && "↳",
    session.machine && `(${session.machine})`,
    isTranscriptDeleted(session) && "(deleted)",
    session.repeats && `(×${session.repeats + 1})`,
  ];
  const note = session.note && `· ${collapseWhitespace(session.note)}`;
  return [...marks, collapseWhitespace(session.title), note].filter(Boolean).join(" ");
}

export function renderSessionTable(sessions: SessionView[], width: number, options: RenderOptions): string[] {
  const { colors = NO_COLORS } = options;
  const columns: TableColumn<SessionView>[] = [
    { format: ({ date }) => date },
    { format: ({ time }) => formatLocalTime(Date.parse(time)), minTableWidth: 80 },
    { format: ({ harness }) => harness, style: colors.magenta, minTableWidth: 70 },
    {
      format: (session) => formatProjectName(session, options),
      style: colors.green,
      maxWidth: Math.min(MAX_PROJECT_COLUMNS, Math.floor(width / 6)),
    },
    {
      format: ({ branch }) => collapseWhitespace(branch ?? ""),
      style: colors.yellow,
      maxWidth: MAX_BRANCH_COLUMNS,
      minTableWidth: 120,
    },
    { format: ({ ref }) => ref, style: colors.cyan },
    {
      format: (session) => formatCount(session.turn_count, "turn"),
      style: colors.dim,
      isRightAligned: true,
      minTableWidth: 100,
    },
    { format: formatRowTitle, isFlexible: true },
  ];
  return renderTable(sessions, columns, width).map((line) => line.trimEnd());
}
