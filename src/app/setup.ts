/** `--setup`, `--uninstall`, `--daily` and `--hooks`: explicit changes to other programs' settings. */
import { existsSync } from "node:fs";
import { createNotice } from "../core/notice.ts";
import { applyExplicitChanges, type IntegrationContext } from "../integrations/change.ts";
import {
  type HookStatus,
  listHookStatuses,
  registerHooks,
  unregisterHooks,
} from "../integrations/hooks/registration.ts";
import { type DailyStatus, enableDailyJob, getDailyStatus, removeDailyJob } from "../integrations/scheduler/daily.ts";
import { setUpIntegrations, uninstallIntegrations } from "../integrations/setup.ts";
import type { StepResult } from "../integrations/step.ts";
import { getErrorMessage } from "../lib/errors.ts";
import { collapseWhitespace } from "../lib/sanitize.ts";
import { startBackgroundProcess } from "../maintenance/background.ts";
import { getLastMaintenanceTime } from "../maintenance/overdue.ts";
import type { AppContext } from "./context.ts";

export interface SetupRequest {
  ollama?: boolean;
}

async function runSemanticStep({ environment, progress }: AppContext, { ollama }: SetupRequest): Promise<StepResult> {
  try {
    const { setUpSemantic } = await import("../semantic/setup.ts");
    const { text, isChanged } = await setUpSemantic(environment, { ollama, progress });
    const notice = createNotice("setup.semantic", { message: text });
    return { subject: "semantic", outcome: isChanged ? "changed" : "unchanged", notice };
  } catch (error) {
    const notice = createNotice("setup.semantic", { message: collapseWhitespace(getErrorMessage(error)) });
    return { subject: "semantic", outcome: "blocked", notice };
  }
}

export async function runSetup(context: AppContext, request: SetupRequest): Promise<StepResult[]> {
  const { environment } = context;
  const hadIndex = existsSync(environment.indexPath);
  const steps = await applyExplicitChanges(environment, setUpIntegrations);
  steps.push(await runSemanticStep(context, request));
  await startBackgroundProcess(environment);
  steps.push({
    subject: "index",
    outcome: hadIndex ? "unchanged" : "changed",
    notice: createNotice("setup.indexingStarted", { hadIndex }),
  });
  return steps;
}

export function runUninstall({ environment }: AppContext): Promise<StepResult[]> {
  return applyExplicitChanges(environment, uninstallIntegrations);
}

function disableDailyJob(integration: IntegrationContext): StepResult | undefined {
  integration.state.daily = { mode: "off" };
  return removeDailyJob(integration);
}

export async function configureDailyJob(
  { environment }: AppContext,
  mode: "on" | "off" | "status",
): Promise<{ step?: StepResult; status: DailyStatus }> {
  const applyMode = mode === "on" ? enableDailyJob : disableDailyJob;
  const step = mode === "status" ? undefined : await applyExplicitChanges(environment, applyMode);
  return { step, status: getDailyStatus(environment, getLastMaintenanceTime(environment)) };
}

export async function configureHooks(
  { environment }: AppContext,
  mode: "on" | "off" | "status",
): Promise<{ steps: StepResult[]; statuses: HookStatus[] }> {
  const applyMode = mode === "on" ? registerHooks : unregisterHooks;
  const steps = mode === "status" ? [] : await applyExplicitChanges(environment, applyMode);
  return { steps, statuses: listHookStatuses(environment.home) };
}
