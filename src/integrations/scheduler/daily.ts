/** The job that runs maintenance once a day, so that sessions are archived even when hark is not used. */
import { existsSync } from "node:fs";
import { isEnvFlagSet, SCHEDULED_VARIABLE } from "../../core/config.ts";
import type { Environment } from "../../core/environment.ts";
import { hasMissingPath } from "../../core/executable.ts";
import { createNotice } from "../../core/notice.ts";
import { getErrorMessage } from "../../lib/errors.ts";
import { tryRunCommand } from "../../lib/programs.ts";
import type { IntegrationContext } from "../change.ts";
import { type JobDefinition, readIntegrationState } from "../state.ts";
import { runStep, type StepResult } from "../step.ts";
import { getJobEnvironment } from "./job-environment.ts";
import { createLaunchdScheduler } from "./launchd.ts";
import {
  areJobFilesCurrent,
  hasJobFiles,
  isJobScheduled,
  removeJobFiles,
  type Scheduler,
  startJob,
  stopJob,
  writeJobFiles,
} from "./scheduler.ts";
import { createSystemdScheduler } from "./systemd.ts";
import { createWindowsScheduler } from "./windows-task.ts";

/** Printed as JSON, so its field names are public. */
export interface DailyStatus {
  /** `stopped`: hark added the job, but the scheduler does not have it loaded. */
  state: "on" | "off" | "stopped" | "unscheduled" | "not set up";
  scheduler: string | null;
  file: string | null;
  last_maintained: string | null;
}

const STEP_SUBJECT = "daily job";
const MAINTAIN_FLAG = "--maintain";
const UNDO_NOTICE = createNotice("daily.undo", {});
/** The job also runs automatic setup, so it must inherit these. */
const OPT_OUT_VARIABLES = ["HARK_NO_SKILLS", "HARK_NO_RETENTION_FIX"] as const;

function createScheduler(environment: Environment): Scheduler {
  if (environment.home.platform === "darwin") return createLaunchdScheduler(environment);
  if (environment.home.platform === "win32") return createWindowsScheduler(environment);
  return createSystemdScheduler(environment);
}

function buildJobDefinition({ environment, home, harkArgv }: IntegrationContext): JobDefinition {
  const variables: Record<string, string> = { HOME: home.directory, ...getJobEnvironment(environment) };
  for (const name of OPT_OUT_VARIABLES) if (isEnvFlagSet(home, name)) variables[name] = "1";
  variables[SCHEDULED_VARIABLE] = "1";
  return { command: [...harkArgv, MAINTAIN_FLAG], variables };
}

function getNoticeParams({ label, paths }: Scheduler, { formatPath }: IntegrationContext) {
  return { schedulerLabel: label, file: formatPath(paths[0]) };
}

export function enableDailyJob(
  context: IntegrationContext,
  scheduler = createScheduler(context.environment),
): StepResult {
  const { home, state } = context;
  const subject = STEP_SUBJECT;
  const since = state.daily && state.daily.mode !== "off" ? state.daily.since : Date.now();
  const previousJob = state.daily?.mode === "on" ? state.daily.job : undefined;
  const hadJobFiles = hasJobFiles(scheduler);
  // An existing job stays recorded even if this shell cannot reach the scheduler, as over SSH.
  if (!previousJob || !hadJobFiles) state.daily = { mode: "unscheduled", since };
  if (!tryRunCommand(home, scheduler.probeArgv)) {
    return { subject, outcome: "blocked", notice: createNotice("daily.noScheduler", {}), undo: UNDO_NOTICE };
  }

  const job = buildJobDefinition(context);
  const params = getNoticeParams(scheduler, context);
  if (hadJobFiles && Bun.deepEquals(job, previousJob) && isJobScheduled(scheduler, home)) {
    return { subject, outcome: "unchanged", notice: createNotice("daily.upToDate", params) };
  }
  try {
    writeJobFiles(scheduler, job, previousJob);
    startJob(scheduler, home);
  } catch (error) {
    if (!hadJobFiles) removeJobFiles(scheduler);
    const notice = createNotice("daily.addFailed", { reason: getErrorMessage(error) });
    return { subject, outcome: "blocked", notice, undo: UNDO_NOTICE };
  }
  state.daily = { mode: "on", since, job };
  return { subject, outcome: "changed", notice: createNotice("daily.added", params), undo: UNDO_NOTICE };
}

/** Returns undefined if there was no job. */
export function removeDailyJob(context: IntegrationContext): StepResult | undefined {
  const scheduler = createScheduler(context.environment);
  if (!scheduler.paths.some((path) => existsSync(path))) return undefined;
  return runStep(STEP_SUBJECT, createNotice("daily.removeFailed", {}), () => {
    stopJob(scheduler, context.home);
    removeJobFiles(scheduler);
    return { outcome: "changed", notice: createNotice("daily.removed", getNoticeParams(scheduler, context)) };
  });
}

/** Adds the job unless one exists. `since` is carried over from an earlier attempt. */
function addOrAdoptJob(context: IntegrationContext, since: number): StepResult[] {
  const scheduler = createScheduler(context.environment);
  if (!hasJobFiles(scheduler) && !isJobScheduled(scheduler, context.home)) return [enableDailyJob(context, scheduler)];
  // An identical job predates a deletion of the data directory. A different one belongs to another HARK_HOME.
  const job = buildJobDefinition(context);
  context.state.daily = areJobFilesCurrent(scheduler, job)
    ? { mode: "on", since, job }
    : { mode: "unscheduled", since };
  return [];
}

function updateJobPath(context: IntegrationContext, daily: { job: JobDefinition }): StepResult[] {
  const { environment, home, harkArgv, formatPath } = context;
  const scheduler = createScheduler(environment);
  if (!hasJobFiles(scheduler)) return [];
  const step = runStep(STEP_SUBJECT, createNotice("daily.pathUpdateFailed", {}), () => {
    const job = { ...daily.job, command: [...harkArgv, MAINTAIN_FLAG] };
    writeJobFiles(scheduler, job, daily.job);
    if (isJobScheduled(scheduler, home)) startJob(scheduler, home);
    daily.job = job;
    const notice = createNotice("daily.pathUpdated", { harkPath: formatPath(harkArgv.at(-1) ?? "") });
    return { outcome: "changed", notice, undo: UNDO_NOTICE };
  });
  return [step];
}

/** Adds the job on first use, and updates it when the executable moves. It does not restart a stopped or deleted job. */
export function reconcileDailyJob(context: IntegrationContext): StepResult[] {
  const { daily, isUninstalled } = context.state;
  if (!daily) return isUninstalled ? [] : addOrAdoptJob(context, Date.now());
  if (daily.mode === "unscheduled") return addOrAdoptJob(context, daily.since);
  if (daily.mode === "on" && hasMissingPath(daily.job.command)) return updateJobPath(context, daily);
  return [];
}

export function getDailyStatus(environment: Environment, lastMaintenanceMs: number | undefined): DailyStatus {
  const { home } = environment;
  const { daily, isUninstalled } = readIntegrationState(environment);
  const lastMaintained = lastMaintenanceMs ? new Date(lastMaintenanceMs).toISOString() : null;
  // After the state was lost to corruption, a job may exist without a record.
  const scheduler = daily?.mode === "on" || (!daily && isUninstalled) ? createScheduler(environment) : undefined;
  if (scheduler && (daily || hasJobFiles(scheduler))) {
    const state = hasJobFiles(scheduler) && isJobScheduled(scheduler, home) ? "on" : "stopped";
    return { state, scheduler: scheduler.label, file: scheduler.paths[0], last_maintained: lastMaintained };
  }
  const isOff = isEnvFlagSet(home, "HARK_NO_DAILY") || (!daily && isUninstalled);
  const state = isOff ? "off" : (daily?.mode ?? "not set up");
  return { state, scheduler: null, file: null, last_maintained: lastMaintained };
}
