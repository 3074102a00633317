import type { NoParams } from "../core/notice.ts";

/** Formatted by `render/notices/archive.ts`. */
export interface ArchiveNotices {
  /** `message` is also stored, for `--where`. */
  "archive.copyFailed": { message: string };
  "archive.unknownHarnesses": { names: string[] };
  // The remedies of integrity errors.
  "remedy.copyAgain": NoParams;
  "remedy.useBackup": NoParams;
  "remedy.finishCopy": NoParams;
  "remedy.rewriteManifest": NoParams;
  "remedy.moveOrphan": NoParams;
  "remedy.rebuildIndex": NoParams;
  "restore.unknownSession": { input: string };
  // Notes on one restored file. `copyPath` is the archive file that holds its content.
  "restore.neverCopied": NoParams;
  "restore.targetDiffers": { copyPath?: string };
  "restore.outsideHarness": { harnessLabel: string; copyPath?: string };
  "restore.databaseRow": { copyPath?: string };
  "restore.importedChat": { copyPath?: string };
  "restore.partialCopy": NoParams;
  "restore.otherGeneration": { copyPath?: string };
  "restore.earlierGeneration": { reason: string };
  "restore.unknownHarness": { harness: string };
  "restore.failed": { reason: string };
}

declare module "../core/notice.ts" {
  interface NoticeParams extends ArchiveNotices {}
}
