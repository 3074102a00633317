/** Gemini CLI's cleanup, which deletes a session and its subagents by the `lastUpdated` field inside its file. */
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { asObject, asText, asTime, tryParseJson } from "../../../lib/json.ts";
import { DAY_MS } from "../../../lib/time.ts";

const DEFAULT_RETENTION_DAYS = 30;
const DAYS_PER_UNIT: Record<string, number> = { h: 1 / 24, d: 1, w: 7, m: 30 };

export function getRetentionDays(setting: unknown): number {
  const { enabled, maxAge } = asObject(setting);
  if (enabled === false) return Number.POSITIVE_INFINITY;
  const [, count, unit = ""] = /^(\d+)([hdwm])$/.exec(asText(maxAge) ?? "") ?? [];
  return count ? Number(count) * (DAYS_PER_UNIT[unit] ?? 1) : DEFAULT_RETENTION_DAYS;
}

/** Whether the cleanup keeps a session with these records for at least one more day. */
function isWithinRetention(recordTexts: string[], setting: unknown): boolean {
  const { enabled, maxCount } = asObject(setting);
  if (enabled === false) return true;
  const updateTimes = recordTexts.map((text) => {
    const record = asObject(tryParseJson(text));
    return asTime(asObject(record.$set ?? record).lastUpdated);
  });
  const ageMs = Date.now() - (updateTimes.findLast(Boolean) ?? 0);
  return maxCount === undefined && ageMs < (getRetentionDays(setting) - 1) * DAY_MS;
}

/** Sets `lastUpdated` to now in `tempPath`, the future `path`, if the cleanup would otherwise delete it. */
export function resetLastUpdated(path: string, tempPath: string, setting: unknown): void {
  const lastUpdated = new Date().toISOString();
  // Latin-1 preserves every byte.
  const text = readFileSync(tempPath, "latin1");
  const isSingleDocument = path.endsWith(".json");
  if (isWithinRetention(isSingleDocument ? [text] : text.split("\n"), setting)) return;
  if (isSingleDocument) {
    writeFileSync(
      tempPath,
      text.replace(/("lastUpdated":\s*")[^"]*/, (_, key) => key + lastUpdated),
      "latin1",
    );
  } else {
    const separator = text.endsWith("\n") ? "" : "\n";
    appendFileSync(tempPath, `${separator}${JSON.stringify({ $set: { lastUpdated } })}\n`);
  }
}
