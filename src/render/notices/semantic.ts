import type { SemanticNotices } from "../../semantic/notices.ts";
import type { NoticeFormatters } from "./types.ts";

export const SEMANTIC_FORMATTERS: NoticeFormatters<SemanticNotices> = {
  "semantic.vectorMatches": (_, hints) =>
    `sessions marked semantic were found by meaning alone; ${hints.formatOption("strict")} leaves them out`,
  "semantic.incomplete": ({ embeddedCount, sessionCount }) =>
    `meaning covers ${embeddedCount} of ${sessionCount} sessions so far, newest first; hark --maintain embeds the rest`,
  "semantic.noVectorsInDemo": () =>
    "searched by words only: the demo has no vectors; hark --setup makes them for your own history",
  "semantic.rolesNotEmbedded": () => "searched by words only: only prompts, replies and summaries have vectors",
  "semantic.unavailable": ({ reason }) => `searched by words only: ${reason}`,
  "semantic.embeddingFailed": ({ reason }) => `embedding stopped: ${reason}`,
};
