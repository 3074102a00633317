/** The reports of `--maintain`, `--verify`, `--import` and `--forget`, as lines of text. */

import type { ForgetReport } from "../app/forget.ts";
import type { ImportResult } from "../app/import.ts";
import type { ChatImportResult } from "../app/import-chats.ts";
import type { MaintenanceResult } from "../app/maintain.ts";
import { formatCount, truncateText } from "../lib/text.ts";
import type { VerifyResult } from "../maintenance/verify.ts";
import { formatNotice, formatNotices } from "./notices/index.ts";
import type { RenderOptions } from "./options.ts";
import { formatBytes, renderNotes } from "./text.ts";

const MAX_TITLE_CHARS = 60;

export function renderMaintenanceResult(result: MaintenanceResult, options: RenderOptions): string[] {
  const { files, bytes } = result.archived;
  const archivedSuffix = files > 0 ? `; archived ${formatBytes(bytes)} from ${formatCount(files, "file")}` : "";
  return [
    `hark: read ${result.read} of ${formatCount(result.sources, "source")}${archivedSuffix}`,
    ...renderNotes(result.notes, options),
  ];
}

/** Printed as JSON, so its field names are public. */
interface VerifyView extends Omit<VerifyResult, "faults"> {
  faults: { path: string; problem: string; remedy: string }[];
}

export function toVerifyView(result: VerifyResult, { hints }: RenderOptions): VerifyView {
  return { ...result, faults: result.faults.map((fault) => ({ ...fault, remedy: formatNotice(fault.remedy, hints) })) };
}

export function renderVerifyResult(result: VerifyView, options: RenderOptions): string[] {
  const faultCount = result.ok ? "no faults" : formatCount(result.faults.length, "fault");
  return [
    `hark: ${faultCount} in the index and ${formatCount(result.archived_files, "archived file")}`,
    ...result.faults.flatMap(({ path, problem, remedy }) => [`${path}: ${problem}`, `  → ${remedy}`]),
    ...renderNotes(result.notes, options),
  ];
}

export function renderImportResult(result: ImportResult, options: RenderOptions): string[] {
  const { tool, examined, imported, archived } = result;
  const harnessCounts = Object.entries(result.harnesses).map(([harness, count]) => `${harness} ${count}`);
  return [
    imported > 0
      ? `hark: imported ${formatCount(imported, "session")} that only ${tool} had (${harnessCounts.join(", ")})`
      : `hark: no new sessions among the ${formatCount(examined, "transcript")} that ${tool} knows`,
    ...(archived > 0 ? [`archived ${formatCount(archived, "whole transcript")}, for --restore and --resume`] : []),
    ...renderNotes(result.notes, options),
  ];
}

export function renderChatImportResult(result: ChatImportResult, options: RenderOptions): string[] {
  const { tool, examined, imported, updated } = result;
  return [
    `hark: ${formatCount(examined, "conversation")} in the export: ${imported} new, ${updated} updated`,
    ...renderNotes(result.notes, options),
    `to list them: hark --${tool} --sessions`,
  ];
}

function formatForgetSubject({ ref, subagentRefs }: ForgetReport): string {
  return subagentRefs.length > 0 ? `${ref} and ${formatCount(subagentRefs.length, "subagent")}` : ref;
}

export function renderForgetWarning(report: ForgetReport, { hints }: RenderOptions): string {
  const heading = `this removes ${formatForgetSubject(report)} permanently: ${truncateText(report.title, MAX_TITLE_CHARS)}`;
  return [heading, ...formatNotices(report.notes, hints)].join("\n  ");
}

export function renderForgetReport(report: ForgetReport, options: RenderOptions): string[] {
  return [`hark: forgot ${formatForgetSubject(report)}`, ...renderNotes(report.notes, options)];
}
