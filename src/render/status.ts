/** The report of `--where`, as lines of text. */

import { isChatExport } from "../adapters/chat-exports/index.ts";
import { ALL_ADAPTERS } from "../adapters/registry.ts";
import type { HarnessStatus, StatusReport, StorageStatus } from "../app/status.ts";
import { formatCount } from "../lib/text.ts";
import { formatLocalDate, formatLocalTime } from "../lib/time.ts";
import { formatDailyStatus, formatRetentionStatus } from "./integrations.ts";
import type { RenderOptions } from "./options.ts";
import { formatBytes, formatPath, renderNotes } from "./text.ts";

const LABEL_COLUMNS = 9;

/** The first line follows `label`, and the others are aligned below it. */
function renderEntry(label: string, lines: string[]): string[] {
  return lines.map((line, index) => `${(index === 0 ? label : "").padEnd(LABEL_COLUMNS)} ${line}`);
}

function renderArchive(archive: StorageStatus["archive"], options: RenderOptions): string[] {
  const { path, harnesses, sessions, deleted, bytes, problems } = archive;
  const selection = harnesses.length === ALL_ADAPTERS.length ? "every harness" : harnesses.join(", ");
  const sizes = `${formatBytes(archive.original_bytes)} in ${formatBytes(bytes)}`;
  return renderEntry("archive", [
    `${formatPath(path, options)}: ${formatCount(sessions, "session")}, ${sizes}`,
    selection ? `keeps ${selection}` : "off, by HARK_ARCHIVE or config.toml",
    ...(deleted > 0 ? [`${formatCount(deleted, "session")} deleted from disk; see hark --restore all`] : []),
    ...problems,
  ]);
}

function renderMachine({ machine, sessions, synced, error }: StorageStatus["machines"][number]): string[] {
  const time = Date.parse(synced ?? "");
  const lastSync = synced ? `synced ${formatLocalDate(time)} ${formatLocalTime(time)}` : "never synced";
  return renderEntry("machine", [
    `${machine}: ${formatCount(sessions, "session")}, ${lastSync}`,
    ...(error ? [`the last sync failed: ${error}`] : []),
  ]);
}

function renderStorage(
  { archive, daily, semantic, importable, machines }: StorageStatus,
  options: RenderOptions,
): string[] {
  return [
    ...renderArchive(archive, options),
    ...renderEntry("daily job", [formatDailyStatus(daily, (path) => formatPath(path, options))]),
    ...renderEntry("semantic", [semantic.model ? `on, with ${semantic.model}` : `off: ${semantic.problem}`]),
    ...machines.flatMap(renderMachine),
    ...importable.flatMap((tool) =>
      renderEntry("import", [
        `${tool} has data here; hark --import ${tool} imports the sessions that only it still has`,
      ]),
    ),
  ];
}

function renderExclusions({ config, excluded, forgotten }: StorageStatus, options: RenderOptions): string[] {
  const ruleLines = excluded.map(({ pattern, sessions }) => `${pattern}: hides ${formatCount(sessions, "session")}`);
  const forgottenLines = forgotten.map(
    ({ ref, sessions }) => `${ref ?? "ref not recorded"}: hides ${formatCount(sessions, "session")}`,
  );
  if (forgottenLines.length > 0)
    forgottenLines.push("their later turns are skipped too; hark --unforget REF undoes that");
  return [
    ...renderEntry("config", config ? [formatPath(config, options)] : []),
    ...renderEntry("excluded", ruleLines),
    ...renderEntry("forgotten", forgottenLines),
  ];
}

function renderHarness(status: HarnessStatus, options: RenderOptions): string[] {
  const { sessions, files, bytes, only_in_hark: deletedCount, remark, retention } = status;
  if (isChatExport(status.harness))
    return renderEntry(status.harness, [`${formatCount(sessions, "session")} imported`]);
  const deletedSuffix = deletedCount > 0 ? `; ${deletedCount} only in hark` : "";
  const lines = [
    `${formatCount(sessions, "session")} in ${formatCount(files, "file")}, ${formatBytes(bytes)}${deletedSuffix}`,
    ...status.folders.map((directory) => formatPath(directory, options)),
  ];
  if (retention) lines.push(formatRetentionStatus(retention, (path) => formatPath(path, options)));
  if (remark) lines.push(remark);
  return renderEntry(status.harness, lines);
}

function renderAbsentHarness({ harness, folders: directories }: HarnessStatus, options: RenderOptions): string {
  if (isChatExport(harness)) return `  ${harness.padEnd(LABEL_COLUMNS)} hark --import ${harness} PATH reads its export`;
  const searchedPaths = directories.map((directory) => formatPath(directory, options)).join(", ");
  return `  ${harness.padEnd(LABEL_COLUMNS)} ${searchedPaths || "project directories"}`;
}

function isInstalled({ files, sessions, remark, retention }: HarnessStatus): boolean {
  return files + sessions > 0 || remark !== undefined || retention !== null;
}

export function renderStatusReport(report: StatusReport, options: RenderOptions): string[] {
  const { index, storage, harnesses, skipped } = report;
  const indexLocation = index.path ? formatPath(index.path, options) : "in memory";
  const indexTotals = [
    formatCount(index.sessions, "session"),
    formatCount(index.turns, "turn"),
    formatBytes(index.bytes),
  ];
  const absentHarnesses = harnesses.filter((harness) => !isInstalled(harness));
  return [
    ...renderEntry("index", [`${indexLocation}: ${indexTotals.join(", ")}`]),
    ...(storage ? [...renderStorage(storage, options), ...renderExclusions(storage, options)] : []),
    ...renderNotes(report.notes, options),
    ...harnesses.filter(isInstalled).flatMap((harness) => renderHarness(harness, options)),
    ...(absentHarnesses.length > 0 ? ["", "Nothing found for:"] : []),
    ...absentHarnesses.map((harness) => renderAbsentHarness(harness, options)),
    ...(skipped.length > 0 ? ["", "Skipped:"] : []),
    ...skipped.map(({ path, reason }) => `  ${formatPath(path, options)}: ${reason}`),
  ];
}
