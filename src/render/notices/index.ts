/** Notices as text. The type of `FORMATTERS` makes a code without a formatter a compile error. */

import { type Notice, NoticeError, type NoticeParams } from "../../core/notice.ts";
import { getErrorMessage } from "../../lib/errors.ts";
import type { NoticeHints } from "../hints.ts";
import { APP_FORMATTERS } from "./app.ts";
import { ARCHIVE_FORMATTERS } from "./archive.ts";
import { IMPORT_FORMATTERS } from "./import.ts";
import { INGEST_FORMATTERS } from "./ingest.ts";
import { INTEGRATION_FORMATTERS } from "./integrations.ts";
import { MACHINE_FORMATTERS } from "./machines.ts";
import { MAINTENANCE_FORMATTERS } from "./maintenance.ts";
import { SEARCH_FORMATTERS } from "./search.ts";
import { SEMANTIC_FORMATTERS } from "./semantic.ts";
import { SESSION_FORMATTERS } from "./sessions.ts";
import { SUMMARY_FORMATTERS } from "./summary.ts";
import type { NoticeFormatters } from "./types.ts";

const FORMATTERS: NoticeFormatters<NoticeParams> = {
  ...APP_FORMATTERS,
  ...ARCHIVE_FORMATTERS,
  ...IMPORT_FORMATTERS,
  ...INGEST_FORMATTERS,
  ...INTEGRATION_FORMATTERS,
  ...MACHINE_FORMATTERS,
  ...MAINTENANCE_FORMATTERS,
  ...SEARCH_FORMATTERS,
  ...SEMANTIC_FORMATTERS,
  ...SESSION_FORMATTERS,
  ...SUMMARY_FORMATTERS,
};

export function formatNotice<Code extends keyof NoticeParams>(
  { code, params }: { code: Code; params: NoticeParams[Code] },
  hints: NoticeHints,
): string {
  return FORMATTERS[code](params, hints, (nested) => formatNotice(nested, hints));
}

export function formatNotices(notices: readonly Notice[], hints: NoticeHints): string[] {
  return notices.map((notice) => formatNotice(notice, hints));
}

export function formatError(error: unknown, hints: NoticeHints): string {
  return error instanceof NoticeError ? formatNotice(error.notice, hints) : getErrorMessage(error);
}
