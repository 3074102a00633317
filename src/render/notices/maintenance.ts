import type { MaintenanceNotices } from "../../maintenance/notices.ts";
import type { NoticeFormatters } from "./types.ts";

const MAX_LISTED_REFS = 10;
const POSSIBLE_LOSS = "any session that has neither a transcript nor an archived copy may be lost";

function formatIndexRebuilt(params: MaintenanceNotices["maintenance.indexRebuilt"]): string {
  const { quarantinePath, incompleteRefs, mayLackSessions } = params;
  const clauses = ["the index was corrupt and has been rebuilt"];
  if (mayLackSessions) clauses.push(POSSIBLE_LOSS);
  if (incompleteRefs.length > 0) {
    const unlistedCount = incompleteRefs.length - MAX_LISTED_REFS;
    const refs =
      incompleteRefs.slice(0, MAX_LISTED_REFS).join(", ") + (unlistedCount > 0 ? ` and ${unlistedCount} more` : "");
    clauses.push(`turns or details were lost from these sessions, for which no other copy is known: ${refs}`);
  }
  return [...clauses, `the corrupt file is kept as ${quarantinePath}`].join("; ");
}

export const MAINTENANCE_FORMATTERS: NoticeFormatters<MaintenanceNotices> = {
  "maintenance.indexRebuilt": formatIndexRebuilt,
  "maintenance.indexRecreated": () => `the index was missing or empty and has been rebuilt; ${POSSIBLE_LOSS}`,
  "maintenance.indexQuarantined": ({ path }) => `${path} is a corrupt index that was quarantined`,
  "forget.wholeRefRequired": ({ ref }) => `--forget deletes data, so it takes a whole ref: hark --forget ${ref}`,
  "forget.notForgotten": ({ input }) => `"${input}" is not a forgotten session; hark --where lists their refs`,
  "maintenance.indexMissing": () => "there is no index yet; the next search makes one",
  "maintenance.archiveUnreadable": ({ reason }) => `the archive was not read: ${reason}`,
  "maintenance.archivedCopyUnreadable": ({ path, reason }) => `the archived copy of ${path} cannot be read: ${reason}`,
  "maintenance.reingestPending": ({ transcriptCount }, hints) =>
    `${transcriptCount} transcripts are still to be read back from the archive; ${hints.formatWaitHint("them")}`,
};
