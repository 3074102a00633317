/** Removes a session from the index, the vectors and the archive, and lets it be indexed again. */
import { listMirroredMachines } from "../archive/mirrors.ts";
import { createNotice, type Notice } from "../core/notice.ts";
import { maskSecrets } from "../core/secrets.ts";
import { normalizeRef } from "../core/session-ref.ts";
import { FULL_REFRESH } from "../ingest/refresh.ts";
import { type ForgetPlan, forgetSession, planForget, unforgetSession } from "../maintenance/forget.ts";
import { getSessionTitle } from "../sessions/annotations.ts";
import { countSessions } from "../store/exclusions.ts";
import { finishPurge } from "./apply-exclusions.ts";
import type { AppContext } from "./context.ts";
import { refreshOpenIndex, withIndex } from "./with-index.ts";

export interface ForgetReport {
  ref: string;
  title: string;
  subagentRefs: string[];
  forkRefs: string[];
  /** The side effects, and the copies that remain. */
  notes: Notice[];
}

export interface ForgetRequest {
  ref: string;
  /** Called before anything is removed. Throws to cancel. */
  confirm(report: ForgetReport): void | Promise<void>;
}

function buildForgetReport(title: string, plan: ForgetPlan): ForgetReport {
  return {
    ref: plan.session.ref,
    title: maskSecrets(title),
    subagentRefs: plan.subagents.map(({ ref }) => ref),
    forkRefs: plan.forks.map(({ ref }) => ref),
    notes: [
      ...plan.forks.map(({ ref }) => createNotice("forget.forkRemains", { ref })),
      ...plan.collocatedRefs.map((ref) => createNotice("forget.sharedArchiveFile", { ref })),
      ...plan.quarantinedPaths.map((path) => createNotice("forget.quarantinedIndex", { path })),
      ...plan.transcriptPaths.map((path) => createNotice("forget.transcriptRemains", { path })),
      ...plan.machines.map((machine) => createNotice("sync.remoteCopyRemains", { machine })),
    ],
  };
}

/** Returns what `forgetByRef` would remove, for a front end that cannot wait in `ForgetRequest.confirm`. */
export function planForgetByRef({ environment, progress }: AppContext, ref: string): Promise<ForgetReport> {
  const options = { ...FULL_REFRESH, fullScan: true, progress };
  return withIndex(environment, options, (index) => {
    const plan = planForget(index, ref);
    return buildForgetReport(getSessionTitle(index, plan.session), plan);
  });
}

export function forgetByRef(context: AppContext, request: ForgetRequest): Promise<ForgetReport> {
  // A full scan also indexes the sessions that only the archive has, so that they can be forgotten too.
  const options = { ...FULL_REFRESH, fullScan: true, progress: context.progress };
  return withIndex(context.environment, options, async (index) => {
    context.onRefreshed?.();
    if (index.store.writeError) throw new Error(`nothing was forgotten: ${index.store.writeError}`);
    const plan = planForget(index, request.ref);
    const title = getSessionTitle(index, plan.session);
    await request.confirm(buildForgetReport(title, plan));
    const { collocatedRefs } = await forgetSession(index, plan.session);
    await finishPurge(index);
    await refreshOpenIndex(index, FULL_REFRESH);
    return buildForgetReport(title, {
      ...plan,
      collocatedRefs: [...new Set([...plan.collocatedRefs, ...collocatedRefs])],
    });
  });
}

/** Printed by `--json`: fields are added, never changed. */
export interface UnforgetReport {
  ref: string;
  /** The number of sessions that were added to the index. */
  restored: number;
  notes: Notice[];
}

export function unforgetByRef(context: AppContext, input: string): Promise<UnforgetReport> {
  const options = { ...FULL_REFRESH, progress: context.progress };
  return withIndex(context.environment, options, async (index) => {
    if (index.store.writeError) throw new Error(`the session stays forgotten: ${index.store.writeError}`);
    const previousSessionCount = countSessions(index.store);
    await unforgetSession(index, input);
    await refreshOpenIndex(index, options);
    context.onRefreshed?.();
    const restored = countSessions(index.store) - previousSessionCount;
    const notes = restored === 0 ? [createNotice("forget.transcriptDeleted", {})] : [];
    if (restored === 0 && listMirroredMachines(index.environment).length > 0)
      notes.push(createNotice("sync.returnsWithNextSync", {}));
    return { ref: normalizeRef(input), restored, notes: [...notes, ...index.refreshResult.notes] };
  });
}
