/** Disables each harness's deletion of old sessions, unless the user has set a retention value. */
import { existsSync, readFileSync } from "node:fs";
import type { RetentionSetting } from "../adapters/types.ts";
import { isEnvFlagSet } from "../core/config.ts";
import type { Home } from "../core/environment.ts";
import { createNotice } from "../core/notice.ts";
import { replaceFile } from "../lib/fs.ts";
import { updateSetting } from "../lib/settings-edit.ts";
import { getValueAtPath, readSettings } from "../lib/settings-file.ts";
import type { IntegrationContext } from "./change.ts";
import { listInstalledHarnesses } from "./harnesses.ts";
import { runStep, type StepResult } from "./step.ts";

/** A retention period of ten years or more is treated as unlimited. */
const MIN_SAFE_RETENTION_DAYS = 3650;

export const BACKUP_SUFFIX = ".hark-backup";

/** Printed as JSON, so its field names are public. */
export interface RetentionStatus {
  file: string;
  key: string;
  /** Null for no limit. */
  days: number | null;
  at_risk: boolean;
  /** Whether the file has a value; otherwise the harness's default applies. */
  explicit: boolean;
  /** Why hark cannot edit the file. */
  obstacle: string | null;
  /** The value that disables deletion. */
  keep: unknown;
}

function readRetentionStatus(setting: RetentionSetting): RetentionStatus {
  const { data, editError } = readSettings(setting, setting.key);
  const value = getValueAtPath(data, setting.key);
  const retentionDays = setting.getRetentionDays(value);
  return {
    file: setting.file,
    key: setting.key.join("."),
    days: Number.isFinite(retentionDays) ? retentionDays : null,
    at_risk: retentionDays < MIN_SAFE_RETENTION_DAYS,
    explicit: value !== undefined,
    obstacle: editError ?? null,
    keep: setting.keepForeverValue,
  };
}

/** Returns the status of each installed harness that has a retention setting, by harness name. */
export function getRetentionStatuses(home: Home): Map<string, RetentionStatus> {
  const statuses = new Map<string, RetentionStatus>();
  for (const { name, integration } of listInstalledHarnesses(home)) {
    const setting = integration?.getRetention?.(home);
    if (setting) statuses.set(name, readRetentionStatus(setting));
  }
  return statuses;
}

function writeRetentionSetting(setting: RetentionSetting): void {
  const backupPath = setting.file + BACKUP_SUFFIX;
  if (existsSync(setting.file) && !existsSync(backupPath)) replaceFile(backupPath, readFileSync(setting.file));
  // The user may have set a value since the status was read.
  updateSetting(setting, setting.key, (currentValue) => currentValue ?? setting.keepForeverValue);
}

function disableHarnessRetention(
  harnessLabel: string,
  setting: RetentionSetting,
  { home, state, isExplicit, formatPath }: IntegrationContext,
): StepResult {
  const subject = "retention";
  const status = { ...readRetentionStatus(setting), file: formatPath(setting.file) };
  const notice = createNotice("retention.status", { harnessLabel, status });
  const wasSetByHark = state.retentionFiles.includes(setting.file);
  if (!status.at_risk) return { subject, outcome: "unchanged", notice };
  if (status.explicit || (wasSetByHark && !isExplicit)) return { subject, outcome: "skipped", notice };
  if (isEnvFlagSet(home, "HARK_NO_RETENTION_FIX")) {
    return { subject, outcome: "skipped", notice: createNotice("retention.fixDisabled", { harnessLabel }) };
  }
  if (status.obstacle) return { subject, outcome: "blocked", notice };
  return runStep(subject, createNotice("retention.writeFailed", { harnessLabel, file: status.file }), () => {
    writeRetentionSetting(setting);
    if (!wasSetByHark) state.retentionFiles.push(setting.file);
    return {
      outcome: "changed",
      notice: createNotice("retention.disabled", { harnessLabel, status, alsoKeeps: setting.alsoKeeps }),
      undo: createNotice("retention.undo", {}),
    };
  });
}

export function disableRetention(context: IntegrationContext): StepResult[] {
  return listInstalledHarnesses(context.home).flatMap(({ label, integration }) => {
    const setting = integration?.getRetention?.(context.home);
    return setting ? [disableHarnessRetention(label, setting, context)] : [];
  });
}
