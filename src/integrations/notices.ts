import type { NoParams, Notice } from "../core/notice.ts";
import type { RetentionStatus } from "./retention.ts";

/** The skill that agents load by themselves, or the `/find` command. */
export type SkillKind = "skill card" | "/find";

type SkillParams = { kind: SkillKind; directory: string; harnessLabels: string };
type HarnessFileParams = { harnessLabel: string; file: string };
type ShadowedFileParams = HarnessFileParams & { shadowedFile: string };
type JobParams = { schedulerLabel: string; file: string };

/** Formatted by `render/notices/integrations.ts`. Paths are already abbreviated for display. */
export interface IntegrationNotices {
  "setup.announcement": { change: Notice; undo?: Notice };
  "setup.stepFailed": { failure: Notice; reason: string };
  "setup.corruptState": { file: string };
  "setup.disabledByVariable": { variable: string };
  "setup.notInstalled": NoParams;
  "setup.semantic": { message: string };
  "setup.indexingStarted": { hadIndex: boolean };
  "setup.dataKept": { directory: string };
  "setup.undoUninstall": NoParams;

  "retention.status": { harnessLabel: string; status: RetentionStatus };
  "retention.disabled": { harnessLabel: string; status: RetentionStatus; alsoKeeps?: string };
  "retention.fixDisabled": { harnessLabel: string };
  "retention.writeFailed": HarnessFileParams;
  "retention.noHarness": NoParams;
  "retention.settingKept": { file: string; backupSuffix?: string };
  "retention.undo": NoParams;

  "skill.upToDate": SkillParams;
  "skill.written": SkillParams & { action: "installed" | "updated" };
  "skill.userModified": SkillParams;
  "skill.writeFailed": SkillParams;
  "skill.removed": { directory: string };
  "skill.duplicateRemoved": { directory: string };
  "skill.shadowingRemoved": { directory: string; shadowedFile: string };
  "skill.removeFailed": { file: string };
  "skill.editedFileKept": { file: string };
  "skill.nameConflict": { file: string };
  "skill.noHarness": NoParams;
  "skill.undo": NoParams;

  "daily.upToDate": JobParams;
  "daily.added": JobParams;
  "daily.noScheduler": NoParams;
  "daily.addFailed": { reason: string };
  "daily.removed": JobParams;
  "daily.removeFailed": NoParams;
  "daily.pathUpdated": { harkPath: string };
  "daily.pathUpdateFailed": NoParams;
  "daily.turnedOff": NoParams;
  "daily.undo": NoParams;

  "hooks.registered": HarnessFileParams & { needsTrust: boolean };
  "hooks.upToDate": HarnessFileParams & { needsTrust: boolean };
  "hooks.removed": HarnessFileParams;
  "hooks.editFailed": HarnessFileParams;
  "hooks.offer": NoParams;
  "plugin.supplies": { harnessLabel: string };

  "mcp.upToDate": HarnessFileParams;
  "mcp.registered": HarnessFileParams;
  "mcp.nameConflict": HarnessFileParams;
  "mcp.registerFailed": { harnessLabel: string; reason: string; serverArgv: string[] };
  "mcp.manualSetup": { harnessLabels: string; serverArgv: string[] };
  "mcp.pathUpdated": HarnessFileParams;
  "mcp.pathUpdateFailed": HarnessFileParams;
  "mcp.removed": HarnessFileParams;
  "mcp.removeFailed": HarnessFileParams;
  "mcp.shadowingFileRemoved": ShadowedFileParams;
  "mcp.fileShadowed": ShadowedFileParams;
  "mcp.noHarness": NoParams;
  "mcp.notRegistered": NoParams;
}

declare module "../core/notice.ts" {
  interface NoticeParams extends IntegrationNotices {}
}
