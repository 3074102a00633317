/**
 * Removes what another machine has forgotten or excluded from its mirror and from the index. No tombstone is written
 * here, so an `--unforget` there brings the session back.
 */
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { getMirrorEnvironment } from "../../archive/mirrors.ts";
import { purgeArchive } from "../../archive/purge.ts";
import { removeAnnotations } from "../../core/annotations.ts";
import { Exclusions, hashSession } from "../../core/exclusions.ts";
import { parseRemotePath } from "../../core/machine.ts";
import { createNotice } from "../../core/notice.ts";
import { readOptionalText } from "../../lib/json.ts";
import type { IndexContext } from "../../store/context.ts";
import type { StoredSessionKey } from "../../store/exclusions.ts";
import { removeSessions } from "../../store/forget.ts";
import { findSessionMachine, unlinkMachineSources } from "../../store/machines.ts";
import { findRef } from "../../store/session-writes.ts";
import { listSessionSources } from "../../store/sessions.ts";
import { markPending } from "../pending.ts";
import { listExcludedTitlePaths, recordExcludedSessions, removeUneditableFiles, withExclusionLocks } from "../purge.ts";
import type { PullStats } from "./pull.ts";

/** The rules themselves are not pulled, so the sessions that they matched count as tombstones. */
function loadRemoteExclusions(stagingDirectory: string): Exclusions {
  const ruleMatches = readOptionalText(join(stagingDirectory, "excluded")) ?? "";
  appendFileSync(join(stagingDirectory, "forgotten"), `\n${ruleMatches}`);
  return new Exclusions([], stagingDirectory);
}

/** `stagingDirectory` holds the machine's exclusion files. */
export async function applyRemoteExclusions(
  context: IndexContext,
  machine: string,
  stagingDirectory: string,
  stats: PullStats,
): Promise<void> {
  const { store, environment } = context;
  const exclusions = loadRemoteExclusions(stagingDirectory);
  if (exclusions.isEmpty) return;
  const listSourceMachines = ({ rowId }: StoredSessionKey): (string | undefined)[] =>
    listSessionSources(store, rowId).map(({ path }) => parseRemotePath(path)?.machine);

  await withExclusionLocks(context, async () => {
    const pulledSessions = recordExcludedSessions(store, exclusions).filter(
      (session) =>
        listSourceMachines(session).includes(machine) || findSessionMachine(store, session.rowId) === machine,
    );
    const titleSourcePaths =
      pulledSessions.length > 0 ? listExcludedTitlePaths(store, exclusions, machine) : new Set<string>();
    await purgeArchive(getMirrorEnvironment(environment, machine), exclusions, { keys: [], titleSourcePaths });

    const removedSessions: StoredSessionKey[] = [];
    for (const session of pulledSessions) {
      if (listSourceMachines(session).includes(undefined)) {
        // Another machine's rule must not delete what this machine recorded itself.
        unlinkMachineSources(store, session.rowId, machine);
        stats.notes.push(
          createNotice("sync.localCopyRemains", { machine, ref: findRef(store, session.harness, session) ?? "" }),
        );
      } else {
        removedSessions.push(session);
      }
    }
    if (removedSessions.length === 0) return;
    const removedHashes = new Set(removedSessions.map((session) => hashSession(session.harness, session)));
    await removeAnnotations(environment, (annotation) =>
      removedHashes.has(hashSession(annotation.harness, annotation)),
    );
    removeUneditableFiles(environment);
    markPending(environment, "scrubbing");
    // A third machine may still have one of the sessions.
    markPending(environment, "pulled");
    removeSessions(
      store,
      removedSessions.map(({ rowId }) => rowId),
    );
    stats.removed = removedSessions.filter(({ turnCount }) => turnCount > 0).length;
  });
}
