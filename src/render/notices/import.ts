import type { ImportNotices } from "../../import/notices.ts";
import { formatCount } from "../../lib/text.ts";
import type { NoticeFormatters } from "./types.ts";

export const IMPORT_FORMATTERS: NoticeFormatters<ImportNotices> = {
  "import.indexIncomplete": ({ causes }, _, formatNested) =>
    `nothing was imported: ${causes.map(formatNested).join("; ")}`,
  "import.copyUnreadable": ({ path, reason }) =>
    `${path} cannot be read (${reason}), so only the indexed text was taken, if any`,
  "import.copyNotArchived": ({ path, reason }) => `${path} was not archived: ${reason}`,
  "import.harnessUnsupported": ({ harness, sessionCount }) =>
    `hark does not read ${harness}, and ${sessionCount} of its sessions, still on disk, were left out`,
  "import.exportRejected": ({ path, reason }) => `nothing was imported from ${path}: ${reason}`,
  "import.chatsForgotten": ({ forgottenCount }) => `skipped ${formatCount(forgottenCount, "forgotten conversation")}`,
  "import.chatsInvalid": ({ invalidCount }) =>
    `skipped ${formatCount(invalidCount, "array element")} without a conversation's ID or messages`,
  "import.chatsNotArchived": () => "archiving is off for these sessions, so only the index has them; keep the export",
};
