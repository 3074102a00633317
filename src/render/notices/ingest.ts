import type { IngestNotices } from "../../ingest/notices.ts";
import type { NoticeFormatters } from "./types.ts";

const formatCoverage = (percentIndexed: number): string => `this answer covers about ${percentIndexed}% of the history`;

export const INGEST_FORMATTERS: NoticeFormatters<IngestNotices> = {
  "ingest.indexUnwritable": ({ isSaved, writeError, percentIndexed }) => {
    const state = isSaved ? "the index was not refreshed" : "no index was saved";
    const coverage = percentIndexed === undefined ? "" : `; ${formatCoverage(percentIndexed)}`;
    return `${state}, since it is read-only or its disk is full (${writeError})${coverage}`;
  },
  "ingest.incomplete": ({ isLockBusy, percentIndexed }, hints) => {
    const state = isLockBusy ? "another hark is indexing" : "indexing goes on in the background";
    return `${state}: ${formatCoverage(percentIndexed)}, newest first; ${hints.formatWaitHint("all of it")}`;
  },
  "ingest.sourceBusy": ({ path }) => `${path} is busy; its latest turns are read on the next call`,
};
