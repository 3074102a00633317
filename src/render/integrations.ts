/** The status of a harness's retention and of the daily job, as text. */
import type { HookStatus } from "../integrations/hooks/registration.ts";
import type { RetentionStatus } from "../integrations/retention.ts";
import type { DailyStatus } from "../integrations/scheduler/daily.ts";

type FormatPath = (path: string) => string;

export const DAILY_JOB_FALLBACK = "ordinary runs start overdue maintenance instead";

export function formatRetentionStatus(status: RetentionStatus, formatPath: FormatPath): string {
  const { key, days, explicit: isExplicit, obstacle: editError } = status;
  const file = formatPath(status.file);
  const setting = `${key} in ${file}`;
  if (days === null || !status.at_risk) {
    const period = days === null ? "for ever" : `for ${days} days`;
    return isExplicit ? `keeps sessions ${period} (${setting})` : `keeps sessions ${period}`;
  }
  const warning = `deletes sessions after ${Number(days.toFixed(2))} days, so history is at risk`;
  const keepForeverValue = JSON.stringify(status.keep);
  if (isExplicit) return `${warning}; to keep them, set ${setting} to ${keepForeverValue}`;
  if (!editError) return `${warning}; hark --setup sets ${setting}`;
  return `${warning}: ${file} ${editError}, so hark does not edit it; set ${key} to ${keepForeverValue} there`;
}

export function formatDailyStatus(status: DailyStatus, formatPath: FormatPath): string {
  const { state, scheduler, file, last_maintained: lastMaintained } = status;
  const description = {
    on: `on, as ${scheduler} (${formatPath(file ?? "")})`,
    off: "off; hark --daily on adds it",
    stopped: `stopped: ${scheduler} was added, but is not running; hark --daily on starts it`,
    unscheduled: `not scheduled, so ${DAILY_JOB_FALLBACK}; hark --daily on tries again`,
    "not set up": "not set up yet; hark --daily on adds it",
  }[state];
  if (!lastMaintained) return description;
  return `${description}; last maintained ${lastMaintained.slice(0, "YYYY-MM-DDThh:mm".length).replace("T", " ")} UTC`;
}

export const CODEX_TRUST_ADVICE = "Codex runs hooks only once you trust them: review them there with /hooks";

export function renderHookStatuses(statuses: HookStatus[], formatPath: (path: string) => string): string[] {
  if (statuses.length === 0) return ["hooks: no harness that has hooks was found"];
  return statuses.map(({ harness, state, file }) => {
    const descriptions = { on: `on (${formatPath(file)})`, off: "off", plugin: "on, through the hark plugin" };
    const advice = harness === "codex" && state !== "off" ? `; ${CODEX_TRUST_ADVICE}` : "";
    return `${harness.padEnd(9)} ${descriptions[state]}${advice}`;
  });
}
