import type { NoParams, Notice } from "../core/notice.ts";

/** Formatted by `render/notices/import.ts`. */
export interface ImportNotices {
  "import.indexIncomplete": { causes: Notice[] };
  "import.copyUnreadable": { path: string; reason: string };
  "import.copyNotArchived": { path: string; reason: string };
  "import.harnessUnsupported": { harness: string; sessionCount: number };
  "import.exportRejected": { path: string; reason: string };
  "import.chatsForgotten": { forgottenCount: number };
  "import.chatsInvalid": { invalidCount: number };
  "import.chatsNotArchived": NoParams;
}

declare module "../core/notice.ts" {
  interface NoticeParams extends ImportNotices {}
}
