import type { NoParams } from "../core/notice.ts";

/** Formatted by `render/notices/semantic.ts`. */
export interface SemanticNotices {
  "semantic.vectorMatches": NoParams;
  "semantic.incomplete": { embeddedCount: number; sessionCount: number };
  "semantic.noVectorsInDemo": NoParams;
  "semantic.rolesNotEmbedded": NoParams;
  "semantic.unavailable": { reason: string };
  "semantic.embeddingFailed": { reason: string };
}

declare module "../core/notice.ts" {
  interface NoticeParams extends SemanticNotices {}
}
