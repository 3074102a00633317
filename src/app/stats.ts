/** Counts the activity of the sessions that pass the filters. */
import { buildStats, type Stats } from "../analysis/stats.ts";
import type { Filters } from "../sessions/scope.ts";
import type { AppContext, IndexFreshness } from "./context.ts";
import { withSnapshotReport } from "./report.ts";

export type StatsResult = Stats & IndexFreshness;

export function getStats(context: AppContext, filters: Filters): Promise<StatsResult> {
  return withSnapshotReport(context, filters, (index) => buildStats(index, filters));
}
