import type { NoParams } from "../core/notice.ts";
import type { RecoveryLosses } from "../store/recover.ts";

/** Formatted by `render/notices/maintenance.ts`. */
export interface MaintenanceNotices {
  "maintenance.indexRebuilt": { quarantinePath: string } & RecoveryLosses;
  "maintenance.indexRecreated": NoParams;
  "maintenance.indexQuarantined": { path: string };
  "forget.wholeRefRequired": { ref: string };
  "forget.notForgotten": { input: string };
  "maintenance.indexMissing": NoParams;
  "maintenance.archiveUnreadable": { reason: string };
  "maintenance.archivedCopyUnreadable": { path: string; reason: string };
  "maintenance.reingestPending": { transcriptCount: number };
}

declare module "../core/notice.ts" {
  interface NoticeParams extends MaintenanceNotices {}
}
