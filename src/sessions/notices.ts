import type { NoParams } from "../core/notice.ts";

/** Formatted by `render/notices/sessions.ts`. */
export interface SessionNotices {
  "sessions.callerExcluded": { subagentCount: number };
  "sessions.earlierActivity": { date: string };
  "sessions.callerUnknown": NoParams;
  "sessions.unknownRef": { input: string };
  "sessions.ambiguousDateOrder": { option: string; input: string };
  "sessions.ambiguousDurationUnit": { option: string; input: string; count: string };
  "sessions.invalidDate": { option: string; input: string };
  "sessions.emptyTimeRange": { since: number; until: number };
}

declare module "../core/notice.ts" {
  interface NoticeParams extends SessionNotices {}
}
