/** Applies the tombstones and the exclude rules before the index is used. A plain search loads this only if config.toml exists. */
import { loadExclusions } from "../core/exclusions.ts";
import { createNotice, type Notice, NoticeError } from "../core/notice.ts";
import { getErrorMessage, isUnwritableError } from "../lib/errors.ts";
import { logDebug } from "../lib/log.ts";
import { listPendingTasks } from "../maintenance/pending.ts";
import type { IndexContext } from "../store/context.ts";
import { listAppliedRuleHashes, listStoredSessionKeys } from "../store/exclusions.ts";

function needsPurge({ store, environment }: IndexContext): boolean {
  if (listPendingTasks(environment).includes("purging")) return true;
  const ruleHashes = new Set(loadExclusions(environment).rules.map(({ hash }) => hash));
  return ruleHashes.symmetricDifference(new Set(listAppliedRuleHashes(store))).size > 0;
}

/** Erases the text of the sessions that a purge has removed, if that is pending. */
export async function finishPurge(context: IndexContext): Promise<void> {
  if (!listPendingTasks(context.environment).includes("scrubbing")) return;
  const { erasePurgedText } = await import("../maintenance/purge.ts");
  await erasePurgedText(context, async () => (await import("../semantic/index.ts")).purgeOrphanedVectors(context));
}

/** An index that cannot be written may be served only if it holds no excluded session. */
function assertNothingToPurge({ store, environment }: IndexContext, writeError: string): void {
  const exclusions = loadExclusions(environment);
  if (listStoredSessionKeys(store).some((session) => exclusions.isExcluded(session.harness, session))) {
    throw new NoticeError(createNotice("exclude.indexUnwritable", { writeError }), "failure");
  }
}

/**
 * Purges if config.toml has changed, a purge was interrupted, or a refresh found that a stored session is excluded.
 * Returns undefined if it changed nothing; otherwise the full-text tables need a refresh.
 */
export async function applyExclusions(context: IndexContext): Promise<Notice[] | undefined> {
  if (!needsPurge(context)) return undefined;
  const { writeError } = context.store;
  if (writeError !== undefined) {
    assertNothingToPurge(context, writeError);
    return undefined;
  }
  const { purgeExcludedSessions, withExclusionLocks } = await import("../maintenance/purge.ts");
  const notes: Notice[] = [];
  try {
    // Another process may have purged while this one waited for the locks.
    const result = await withExclusionLocks(context, () =>
      needsPurge(context) ? purgeExcludedSessions(context) : undefined,
    );
    if (result?.sessionCount)
      notes.push(createNotice("exclude.sessionsRemoved", { sessionCount: result.sessionCount }));
    await finishPurge(context);
  } catch (error) {
    if (!isUnwritableError(error)) throw error;
    // VACUUM needs disk space for a copy of the index. The markers remain, so a later command finishes the purge.
    logDebug("the purge was postponed", error);
    assertNothingToPurge(context, getErrorMessage(error));
  }
  return notes;
}
