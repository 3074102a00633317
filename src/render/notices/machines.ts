import { formatCount } from "../../lib/text.ts";
import type { MachineNotices } from "../../maintenance/machines/notices.ts";
import type { NoticeFormatters } from "./types.ts";

export const MACHINE_FORMATTERS: NoticeFormatters<MachineNotices> = {
  "sync.failed": ({ machine, reason }) => `${machine} was not synced: ${reason}`,
  "sync.noMachines": () => "no machine is set up yet; name an ssh host, as in: hark --sync devbox",
  "sync.machineAdded": ({ machine }) => `added ${machine} to machines in config.toml; the daily job pulls it too`,
  "sync.machineNotAdded": ({ machine, reason }) => `${machine} was not added to machines: ${reason}`,
  "sync.remoteIncomplete": ({ machine, reason }) => `hark --maintain on ${machine} did not finish: ${reason}`,
  "sync.archiveMissing": ({ machine }) => `${machine} has no archive: it has no sessions, or archiving is off there`,
  "sync.invalidManifests": ({ machine, fileCount }) =>
    `skipped ${formatCount(fileCount, "invalid manifest")} of ${machine}; run hark --verify there`,
  "sync.unknownHarnesses": ({ machine, names }) =>
    `${machine} has sessions of ${names.join(", ")}, which are kept but not indexed until hark is upgraded here`,
  "sync.localCopyRemains": ({ machine, ref }) =>
    `${machine} forgot or excluded ${ref}, but this machine has a transcript of its own; hark --forget ${ref} removes it`,
  "sync.indexingPending": (_, { formatWaitHint }) =>
    `sessions of other machines are still being indexed; ${formatWaitHint("them")}`,
  "sync.remoteCopyRemains": ({ machine }) => `${machine} keeps its own copy; run hark --forget there too`,
  "sync.returnsWithNextSync": () => "if another machine still has it, hark --sync pulls it again",
  "remedy.pullAgain": ({ machine }) =>
    `if ${machine} still has it, delete the .json manifest of the same name, and hark --sync pulls it again; else use a backup`,
};
