import type { ArchiveNotices } from "../../archive/notices.ts";
import { quoteShellArgument } from "../../lib/sanitize.ts";
import type { NoticeFormatters } from "./types.ts";

function formatZcatHint(copyPath: string | undefined): string {
  return copyPath ? `read the copy with: zcat < ${quoteShellArgument(copyPath)}` : "";
}

export const ARCHIVE_FORMATTERS: NoticeFormatters<ArchiveNotices> = {
  "archive.copyFailed": ({ message }) => message,
  "archive.unknownHarnesses": ({ names }) =>
    `HARK_ARCHIVE or archive in config.toml names no harness with ${names.join(", ")}`,
  "remedy.copyAgain": (_, { formatCommand }) =>
    `its transcript is still on disk: ${formatCommand("reindex")} archives it again`,
  "remedy.useBackup": (_, { formatCommand }) =>
    `restore this file from a backup; ${formatCommand("open")} still reads what the index holds of it`,
  "remedy.finishCopy": (_, { formatCommand }) => `${formatCommand("maintain")} finishes it`,
  "remedy.rewriteManifest": (_, { formatCommand }) =>
    `${formatCommand("maintain")} writes a new one if its transcript is still on disk; else use a backup`,
  "remedy.moveOrphan": () => "zcat reads it; move it out of the archive once you have what you need",
  "remedy.rebuildIndex": (_, { formatCommand }) =>
    `${formatCommand("reindex")} quarantines it, and rebuilds it from transcripts, the archive and what can be read of it`,
  "restore.unknownSession": ({ input }, { formatCommand }) =>
    `the archive holds no session known as "${input}"; ${formatCommand("where")} shows which harnesses are archived, and ${formatCommand("open")} reads what the index has`,
  "restore.neverCopied": () => "it was deleted before it had been copied",
  "restore.targetDiffers": ({ copyPath }) => `a different file is there; ${formatZcatHint(copyPath)}`,
  "restore.outsideHarness": ({ harnessLabel, copyPath }) =>
    `it is outside the directories of ${harnessLabel}; ${formatZcatHint(copyPath)}`,
  "restore.databaseRow": ({ copyPath }) => `hark never writes to a harness's database; ${formatZcatHint(copyPath)}`,
  "restore.importedChat": ({ copyPath }) => `an imported chat has no file to restore; ${formatZcatHint(copyPath)}`,
  "restore.partialCopy": () => "only its start had been archived",
  "restore.otherGeneration": ({ copyPath }) => `another version of it is kept too; ${formatZcatHint(copyPath)}`,
  "restore.earlierGeneration": ({ reason }) => `an earlier version, since ${reason}`,
  "restore.unknownHarness": ({ harness }) => `this hark does not know ${harness}`,
  "restore.failed": ({ reason }) => reason,
};
