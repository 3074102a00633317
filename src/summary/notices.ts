import type { NoParams } from "../core/notice.ts";

/** Formatted by `render/notices/summary.ts`. */
export interface SummaryNotices {
  "summary.hitsOmitted": { hitCount: number };
  "summary.sessionsOmitted": { sessionCount: number; reason: string };
  "summary.backendFailed": { backend: string; reason: string };
  "summary.backendsMissing": { backends: string[] };
  "summary.allBackendsFailed": NoParams;
}

declare module "../core/notice.ts" {
  interface NoticeParams extends SummaryNotices {}
}
