import type { IntegrationNotices, SkillKind } from "../../integrations/notices.ts";
import { quoteShellArgument } from "../../lib/sanitize.ts";
import { CODEX_TRUST_ADVICE, DAILY_JOB_FALLBACK, formatRetentionStatus } from "../integrations.ts";
import type { NoticeFormatters } from "./types.ts";

const formatSkillKind = (kind: SkillKind): string => (kind === "/find" ? kind : `the ${kind}`);

function formatManualSetup(serverArgv: string[]): string {
  return `add a stdio server that runs: ${serverArgv.map(quoteShellArgument).join(" ")}`;
}

export const INTEGRATION_FORMATTERS: NoticeFormatters<IntegrationNotices> = {
  "setup.announcement": ({ change, undo }, _, formatNested) =>
    undo ? `${formatNested(change)}. To undo: ${formatNested(undo)}` : formatNested(change),
  "setup.stepFailed": ({ failure, reason }, _, formatNested) => `${formatNested(failure)}: ${reason}`,
  "setup.corruptState": ({ file }, { formatCommand }) =>
    `${file} cannot be read, so automatic setup is suspended; ${formatCommand("setup")} or ${formatCommand("uninstall")} rewrites it`,
  "setup.disabledByVariable": ({ variable }) => `${variable} is set`,
  "setup.notInstalled": () => "none was installed",
  "setup.semantic": ({ message }) => message,
  "setup.indexingStarted": ({ hadIndex }) =>
    `${hadIndex ? "catching up" : "being built"} in the background; you can search already`,
  "setup.dataKept": ({ directory }) =>
    `left ${directory}, which may hold the only copy of sessions that their harness has deleted`,
  "setup.undoUninstall": (_, { formatCommand }) => formatCommand("uninstall"),

  "retention.status": ({ harnessLabel, status }) => `${harnessLabel} ${formatRetentionStatus(status, (path) => path)}`,
  "retention.disabled": ({ harnessLabel, status: { key, keep, file }, alsoKeeps }) =>
    `set ${key} to ${JSON.stringify(keep)} in ${file}, so that ${harnessLabel} stops deleting old sessions${alsoKeeps ? `; it then also keeps ${alsoKeeps}` : ""}`,
  "retention.fixDisabled": ({ harnessLabel }) => `${harnessLabel} deletes old sessions; HARK_NO_RETENTION_FIX is set`,
  "retention.writeFailed": ({ harnessLabel, file }) =>
    `${harnessLabel}'s history is at risk: ${file} cannot be written`,
  "retention.noHarness": () => "no harness that deletes sessions was found",
  "retention.settingKept": ({ file, backupSuffix }) =>
    `left the setting in ${file}${backupSuffix ? ` and its ${backupSuffix}` : ""}, since undoing it would delete history`,
  "retention.undo": () => "remove that key, or give it your own value",

  "skill.upToDate": ({ directory, harnessLabels }) => `${directory} (${harnessLabels})`,
  "skill.written": ({ action, kind, directory, harnessLabels }) =>
    `${action} ${formatSkillKind(kind)} in ${directory} (${harnessLabels})`,
  "skill.userModified": ({ directory, harnessLabels }) =>
    `${directory} (${harnessLabels}) holds your own version, which stays`,
  "skill.writeFailed": ({ kind, directory, harnessLabels }) =>
    `could not write ${formatSkillKind(kind)} in ${directory} (${harnessLabels})`,
  "skill.removed": ({ directory }) => `removed ${directory}`,
  "skill.duplicateRemoved": ({ directory }) => `removed ${directory}, since the skill would be listed twice`,
  "skill.shadowingRemoved": ({ directory, shadowedFile }) => `removed ${directory}, which overrode ${shadowedFile}`,
  "skill.removeFailed": ({ file }) => `could not remove ${file}`,
  "skill.editedFileKept": ({ file }) => `left ${file}, which you have edited`,
  "skill.nameConflict": ({ file }) => `${file} is your own, and stays`,
  "skill.noHarness": () => "no harness that reads skills was found",
  "skill.undo": (_, { formatCommand }) => `delete that directory, or ${formatCommand("uninstall")}`,

  "daily.upToDate": ({ schedulerLabel, file }) => `${schedulerLabel} (${file})`,
  "daily.added": ({ schedulerLabel, file }, { formatCommand }) =>
    `added a daily "${formatCommand("maintain")}", which indexes and archives, as ${schedulerLabel} (${file})`,
  "daily.noScheduler": () => `no scheduler is running here, so there is no daily job; ${DAILY_JOB_FALLBACK}`,
  "daily.addFailed": ({ reason }) => `could not add the daily job: ${reason}; ${DAILY_JOB_FALLBACK}`,
  "daily.removed": ({ schedulerLabel, file }) => `removed ${schedulerLabel} (${file})`,
  "daily.removeFailed": () => "could not remove the daily job",
  "daily.pathUpdated": ({ harkPath }) => `pointed the daily job at ${harkPath}, since hark has moved`,
  "daily.pathUpdateFailed": () => "could not point the daily job at this hark",
  "daily.turnedOff": (_, { formatCommand }) => `you turned it off; ${formatCommand("daily")} on adds it`,
  "daily.undo": (_, { formatCommand }) => `${formatCommand("daily")} off`,

  "hooks.registered": ({ harnessLabel, file, needsTrust }) =>
    `registered with ${harnessLabel} (${file})${needsTrust ? `; ${CODEX_TRUST_ADVICE}` : ""}`,
  "hooks.upToDate": ({ harnessLabel, file, needsTrust }) =>
    `${harnessLabel} (${file})${needsTrust ? `; ${CODEX_TRUST_ADVICE}` : ""}`,
  "hooks.removed": ({ harnessLabel, file }) => `removed from ${harnessLabel} (${file})`,
  "hooks.editFailed": ({ harnessLabel, file }) => `could not change ${harnessLabel}'s hooks in ${file}`,
  "hooks.offer": (_, { formatCommand }) =>
    `${formatCommand("hooks")} on lets agents recall past sessions unasked, at their start and after a known error`,
  "plugin.supplies": ({ harnessLabel }) => `${harnessLabel} has the hark plugin, which supplies this`,

  "mcp.upToDate": ({ harnessLabel, file }) => `${harnessLabel} (${file})`,
  "mcp.registered": ({ harnessLabel, file }) => `registered with ${harnessLabel} (${file})`,
  "mcp.nameConflict": ({ harnessLabel, file }) =>
    `${harnessLabel} (${file}) has another server named hark, which stays`,
  "mcp.registerFailed": ({ harnessLabel, reason, serverArgv }) =>
    `could not register with ${harnessLabel}: ${reason}; ${formatManualSetup(serverArgv)}`,
  "mcp.manualSetup": ({ harnessLabels, serverArgv }) => `in ${harnessLabels}, ${formatManualSetup(serverArgv)}`,
  "mcp.pathUpdated": ({ harnessLabel, file }) => `updated ${harnessLabel}'s MCP entry in ${file}, since hark has moved`,
  "mcp.pathUpdateFailed": ({ harnessLabel }) => `could not point ${harnessLabel}'s MCP entry at this hark`,
  "mcp.removed": ({ harnessLabel, file }) => `removed from ${harnessLabel} (${file})`,
  "mcp.removeFailed": ({ harnessLabel, file }) => `could not remove the server hark from ${harnessLabel} (${file})`,
  "mcp.shadowingFileRemoved": ({ harnessLabel, file, shadowedFile }) =>
    `removed ${file}, which held no setting of yours and made ${harnessLabel} ignore ${shadowedFile}`,
  "mcp.fileShadowed": ({ harnessLabel, file, shadowedFile }) =>
    `${harnessLabel} ignores ${shadowedFile} while ${file} exists; move the settings that you need into one of them, and delete the other`,
  "mcp.noHarness": () => "no harness to register with was found",
  "mcp.notRegistered": () => "not registered anywhere",
};
