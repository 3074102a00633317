import type { Notice } from "../core/notice.ts";
import { type Filters, parseFilters } from "../sessions/scope.ts";
import type { IndexContext } from "../store/context.ts";
import type { AppContext, IndexFreshness } from "./context.ts";
import { withAppIndex } from "./with-index.ts";

/** Runs `buildReport` in one snapshot of the refreshed index, and adds the refresh's outcome to its result. */
export function withSnapshotReport<Report extends { notes: Notice[] }>(
  context: AppContext,
  filters: Filters,
  buildReport: (index: IndexContext) => Report,
): Promise<Report & IndexFreshness> {
  parseFilters(filters);
  return withAppIndex(context, [], (index) => {
    const { complete, notes } = index.refreshResult;
    const report = index.store.withSnapshot(() => buildReport(index));
    return { complete, ...report, notes: [...notes, ...report.notes] };
  });
}
