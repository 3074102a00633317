import type { SummaryNotices } from "../../summary/notices.ts";
import type { NoticeFormatters } from "./types.ts";

export const SUMMARY_FORMATTERS: NoticeFormatters<SummaryNotices> = {
  "summary.hitsOmitted": ({ hitCount }) => `the last ${hitCount} of the hits did not fit in the model's prompt`,
  "summary.sessionsOmitted": ({ sessionCount, reason }) =>
    `no summary for ${sessionCount} of the sessions, so their hits are shown: ${reason}`,
  "summary.backendFailed": ({ backend, reason }) => `${backend} failed: ${reason}`,
  "summary.backendsMissing": ({ backends }) => `not on the PATH: ${backends.join(", ")}`,
  "summary.allBackendsFailed": () => "no summary, since no engine worked; here are the hits",
};
