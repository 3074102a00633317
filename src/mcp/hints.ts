/** Hints in an MCP client's terms: tools and arguments, where the command line has flags. */
import type { HintFormatter, NoticeHints, OpenHintOptions } from "../render/hints.ts";

const MCP_NOTICE_HINTS: NoticeHints = {
  formatOption: (name) => `\`${name.replaceAll("-", "_")}\``,
  formatCommand: (name) => `the ${name} tool`,
  formatWaitHint: () => "ask again shortly for more",
  unknownCallerHint: "the calling session is not known, or not indexed yet; name it with `in`",
};

/** `currentCall` holds the arguments of this call that the next one must keep or change. */
export function createMcpHints(currentCall: OpenHintOptions & { limit?: number } = {}): HintFormatter {
  return {
    ...MCP_NOTICE_HINTS,
    formatOpen: (ref, { full = currentCall.full, role = currentCall.role, skip } = {}) =>
      `open ${JSON.stringify({ ref, full: full || undefined, role, skip })}`,
    formatMore: (limit) =>
      limit > (currentCall.limit ?? 0)
        ? `repeat with "limit": ${limit}`
        : "no more fits in one answer, so narrow it by project, harness, since or until",
    formatWithin: (ref) => `search with "in": "${ref}"`,
    contextHint: 'repeat with "context": true',
  };
}
