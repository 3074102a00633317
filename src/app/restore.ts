/** Copies deleted transcripts back from the archive. */
import type { RestoreResult } from "../archive/file-restorer.ts";
import { restoreAll, restoreByRef } from "../archive/restore.ts";
import type { AppContext } from "./context.ts";

/** Printed by `--json`: fields may be added, never changed. */
export interface RestoreReport {
  complete: boolean;
  restored: number;
  present: number;
  files: RestoreResult[];
}

/** `target` is a ref, or "all". */
export async function restoreTranscripts({ environment }: AppContext, target: string): Promise<RestoreReport> {
  const isAll = target === "all";
  const files = await (isAll ? restoreAll(environment) : restoreByRef(environment, target));
  const countFiles = (state: RestoreResult["state"]): number => files.filter((file) => file.state === state).length;
  // Among all sessions, some are expected to have changed since they were archived.
  const hasUnexpectedSkips = !isAll && countFiles("differs") + countFiles("skipped") > 0;
  const complete = countFiles("failed") === 0 && !hasUnexpectedSkips;
  return { complete, restored: countFiles("restored"), present: countFiles("present"), files };
}
