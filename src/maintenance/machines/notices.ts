import type { NoParams } from "../../core/notice.ts";

/** Formatted by `render/notices/machines.ts`. */
export interface MachineNotices {
  "sync.failed": { machine: string; reason: string };
  "sync.noMachines": NoParams;
  "sync.machineAdded": { machine: string };
  "sync.machineNotAdded": { machine: string; reason: string };
  "sync.remoteIncomplete": { machine: string; reason: string };
  "sync.archiveMissing": { machine: string };
  "sync.invalidManifests": { machine: string; fileCount: number };
  "sync.unknownHarnesses": { machine: string; names: string[] };
  "sync.localCopyRemains": { machine: string; ref: string };
  "sync.indexingPending": NoParams;
  "sync.remoteCopyRemains": { machine: string };
  "sync.returnsWithNextSync": NoParams;
  "remedy.pullAgain": { machine: string };
}

declare module "../../core/notice.ts" {
  interface NoticeParams extends MachineNotices {}
}
