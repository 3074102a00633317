import type { NoParams } from "../core/notice.ts";

/** Formatted by `render/notices/app.ts`. */
export interface AppNotices {
  "app.queryIsCommandName": { query: string; flag: string };
  "app.noTranscripts": NoParams;
  "app.conflictingOptions": { options: [string, string] };
  "app.fileHasLine": { path: string; lines: string };
  "app.noLatestSession": NoParams;
  "app.noteReplaced": { previousNote: string };
  "resume.pastePrompt": { label: string; project: string | null };
  "resume.unsupported": { harness: string; ref: string };
  "resume.projectMissing": { project: string };
  "resume.directoryReplaced": { project: string; cwd: string };
  "resume.transcriptDeleted": { ref: string };
  "resume.notRestorable": { ref: string };
  "resume.programMissing": { program: string; command: string };
  "forget.forkRemains": { ref: string };
  "forget.sharedArchiveFile": { ref: string };
  "forget.quarantinedIndex": { path: string };
  "forget.transcriptRemains": { path: string };
  "forget.transcriptDeleted": NoParams;
  "exclude.invalidPattern": { input: string; reason: string };
  "exclude.directoryMissing": { input: string; path: string };
  "exclude.unknownRule": { input: string; patterns: string[] };
  "exclude.noMatches": NoParams;
  "exclude.sessionsRemoved": { sessionCount: number };
  "exclude.indexUnwritable": { writeError: string };
}

declare module "../core/notice.ts" {
  interface NoticeParams extends AppNotices {}
}
