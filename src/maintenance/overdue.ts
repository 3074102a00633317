/** Where no scheduler runs `--maintain`, the background process does the full scan once a day. */
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isEnvFlagSet } from "../core/config.ts";
import type { Environment } from "../core/environment.ts";
import { readIntegrationState } from "../integrations/state.ts";
import { logDebug } from "../lib/log.ts";
import { DAY_MS } from "../lib/time.ts";

/** By mode of the daily job. A scheduled job gets time to repeat a missed run before it is considered broken. */
const OVERDUE_GRACE_MS = { unscheduled: DAY_MS, on: 3 * DAY_MS };

function getTimestampPath({ dataDirectory }: Environment): string {
  return join(dataDirectory, "maintained");
}

export function getLastMaintenanceTime(environment: Environment): number | undefined {
  try {
    return statSync(getTimestampPath(environment), { throwIfNoEntry: false })?.mtimeMs;
  } catch (error) {
    logDebug("cannot read the time of the last maintenance", error);
    return undefined;
  }
}

export function isMaintenanceOverdue(environment: Environment): boolean {
  if (isEnvFlagSet(environment.home, "CI") || isEnvFlagSet(environment.home, "HARK_NO_DAILY")) return false;
  const lastMaintenanceTime = getLastMaintenanceTime(environment) ?? 0;
  if (Date.now() - lastMaintenanceTime < DAY_MS) return false;
  const { daily } = readIntegrationState(environment);
  if (!daily || daily.mode === "off") return false;
  return Date.now() - Math.max(lastMaintenanceTime, daily.since) > OVERDUE_GRACE_MS[daily.mode];
}

export function recordMaintenanceTime(environment: Environment): void {
  try {
    writeFileSync(getTimestampPath(environment), `${new Date().toISOString()}\n`, { mode: 0o600 });
  } catch (error) {
    // The maintenance itself succeeded, and the refresh reports an unwritable directory.
    logDebug("cannot record the time of this maintenance", error);
  }
}
