/** The explicit setup and uninstall: every change outside hark's data directory, at once. */
import { existsSync } from "node:fs";
import { isEnvFlagSet } from "../core/config.ts";
import { createNotice, type Notice } from "../core/notice.ts";
import { markErrorReported } from "./auto-setup.ts";
import type { IntegrationContext } from "./change.ts";
import { listHookStatuses, removeDuplicateHooks, unregisterHooks } from "./hooks/registration.ts";
import { registerMcp, repairShadowedSettings, unregisterMcp } from "./mcp.ts";
import { BACKUP_SUFFIX, disableRetention } from "./retention.ts";
import { enableDailyJob, removeDailyJob } from "./scheduler/daily.ts";
import { installFindCommand, installSkills, removeSkills } from "./skills/install.ts";
import type { StepResult } from "./step.ts";

function createSkippedStep(subject: StepResult["subject"], notice: Notice): StepResult {
  return { subject, outcome: "skipped", notice };
}

/** Returns `steps`, or one skipped step if there are none, so that the checklist has a line for `subject`. */
function ensureOneStep(steps: StepResult[], subject: StepResult["subject"], notice: Notice): StepResult[] {
  return steps.length > 0 ? steps : [createSkippedStep(subject, notice)];
}

export function setUpSkills(context: IntegrationContext): StepResult[] {
  return ensureOneStep(installSkills(context), "skill card", createNotice("skill.noHarness", {}));
}

function setUpSkillsAndFindCommand(context: IntegrationContext): StepResult[] {
  const variable = "HARK_NO_SKILLS";
  if (!isEnvFlagSet(context.home, variable)) return [...setUpSkills(context), ...installFindCommand(context)];
  return [createSkippedStep("skill card", createNotice("setup.disabledByVariable", { variable }))];
}

function setUpDailyJob(context: IntegrationContext): StepResult {
  const variable = "HARK_NO_DAILY";
  if (isEnvFlagSet(context.home, variable)) {
    return createSkippedStep("daily job", createNotice("setup.disabledByVariable", { variable }));
  }
  if (context.state.daily?.mode === "off") return createSkippedStep("daily job", createNotice("daily.turnedOff", {}));
  return enableDailyJob(context);
}

/** Hooks send past sessions to a model, so only the user turns them on. */
function offerHooks({ home }: IntegrationContext): StepResult[] {
  const isAnyOff = listHookStatuses(home).some(({ state }) => state === "off");
  return isAnyOff ? [createSkippedStep("hooks", createNotice("hooks.offer", {}))] : [];
}

export function setUpIntegrations(context: IntegrationContext): StepResult[] {
  context.state.isUninstalled = false;
  const steps = [
    ...ensureOneStep(disableRetention(context), "retention", createNotice("retention.noHarness", {})),
    ...setUpSkillsAndFindCommand(context),
    setUpDailyJob(context),
    ...repairShadowedSettings(context),
    ...ensureOneStep(registerMcp(context), "MCP", createNotice("mcp.noHarness", {})),
    ...removeDuplicateHooks(context),
    ...offerHooks(context),
  ];
  // The checklist shows these errors, so the next search does not announce them.
  for (const step of steps) if (step.outcome === "blocked") markErrorReported(context.state, step);
  return steps;
}

function listRemainingRetentionSettings({ state, formatPath }: IntegrationContext): StepResult[] {
  return state.retentionFiles
    .filter((file) => existsSync(file))
    .map((file) => {
      const backupSuffix = existsSync(file + BACKUP_SUFFIX) ? BACKUP_SUFFIX : undefined;
      const notice = createNotice("retention.settingKept", { file: formatPath(file), backupSuffix });
      return createSkippedStep("retention", notice);
    });
}

export function uninstallIntegrations(context: IntegrationContext): StepResult[] {
  const { environment, state, formatPath } = context;
  state.isUninstalled = true;
  state.pendingNotices = [];
  if (state.daily?.mode !== "off") state.daily = undefined;
  const notInstalled = createNotice("setup.notInstalled", {});
  return [
    ...ensureOneStep(removeSkills(context), "skill card", notInstalled),
    removeDailyJob(context) ?? createSkippedStep("daily job", notInstalled),
    ...unregisterHooks(context),
    ...ensureOneStep(unregisterMcp(context), "MCP", createNotice("mcp.notRegistered", {})),
    ...repairShadowedSettings(context),
    ...listRemainingRetentionSettings(context),
    createSkippedStep("data", createNotice("setup.dataKept", { directory: formatPath(environment.dataDirectory) })),
  ];
}
