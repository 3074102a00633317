/** The changes that ordinary commands make outside hark's data directory, and their announcements. */
import { isEnvFlagSet, SCHEDULED_VARIABLE } from "../core/config.ts";
import type { Environment } from "../core/environment.ts";
import { createNotice, type Notice } from "../core/notice.ts";
import { applyAutomaticChanges, type IntegrationContext } from "./change.ts";
import { getSetupFingerprint } from "./harnesses.ts";
import { updateHookPaths } from "./hooks/registration.ts";
import { repairShadowedSettings, updateMcpPaths } from "./mcp.ts";
import { disableRetention } from "./retention.ts";
import { reconcileDailyJob } from "./scheduler/daily.ts";
import { installFindCommand, installSkills } from "./skills/install.ts";
import type { IntegrationState } from "./state.ts";
import type { StepResult } from "./step.ts";

/** Each profile of a harness has its own fingerprint. */
const MAX_APPLIED_FINGERPRINTS = 8;

function reconcileIntegrations(context: IntegrationContext): StepResult[] {
  const { home, state } = context;
  const steps = repairShadowedSettings(context);
  if (!state.isUninstalled) steps.push(...disableRetention(context));
  if (!isEnvFlagSet(home, "HARK_NO_SKILLS")) steps.push(...installSkills(context), ...installFindCommand(context));
  // Reloading the job from inside its own run would terminate that run.
  const skipsDailyJob = isEnvFlagSet(home, "HARK_NO_DAILY") || isEnvFlagSet(home, SCHEDULED_VARIABLE);
  if (!skipsDailyJob) steps.push(...reconcileDailyJob(context));
  if (state.isMcpRegistered) steps.push(...updateMcpPaths(context));
  return [...steps, ...updateHookPaths(context)];
}

/** Records that the error of a blocked step is being shown. Returns false if it has been shown before. */
export function markErrorReported({ reportedErrors }: IntegrationState, { notice }: StepResult): boolean {
  const errorKey = JSON.stringify(notice);
  if (reportedErrors.includes(errorKey)) return false;
  reportedErrors.push(errorKey);
  return true;
}

/** Returns the announcement of each change and of each new error. */
export async function runAutoSetup(
  environment: Environment,
  formatNotice: (notice: Notice) => string,
): Promise<string[]> {
  const announcements = await applyAutomaticChanges(environment, (context) => {
    const { home, state } = context;
    for (const step of reconcileIntegrations(context)) {
      const isAnnounced = step.outcome === "changed" || (step.outcome === "blocked" && markErrorReported(state, step));
      if (!isAnnounced) continue;
      const announcement = createNotice("setup.announcement", { change: step.notice, undo: step.undo });
      state.pendingNotices.push(formatNotice(announcement));
    }
    const fingerprints = new Set([getSetupFingerprint(home, state), ...state.appliedFingerprints]);
    state.appliedFingerprints = [...fingerprints].slice(0, MAX_APPLIED_FINGERPRINTS);
    // Nobody reads the daily job's output, so its announcements stay pending.
    return isEnvFlagSet(home, SCHEDULED_VARIABLE) ? [] : state.pendingNotices.splice(0);
  });
  return announcements ?? [];
}
