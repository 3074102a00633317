/** Formatted by `render/notices/ingest.ts`. */
export interface IngestNotices {
  /** `percentIndexed` is undefined when the index is up to date despite the write error. */
  "ingest.indexUnwritable": { isSaved: boolean; writeError: string; percentIndexed?: number };
  "ingest.incomplete": { isLockBusy: boolean; percentIndexed: number };
  "ingest.sourceBusy": { path: string };
}

declare module "../core/notice.ts" {
  interface NoticeParams extends IngestNotices {}
}
