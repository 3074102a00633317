import { formatLocalMinute } from "../../lib/time.ts";
import type { SessionNotices } from "../../sessions/notices.ts";
import type { NoticeFormatters } from "./types.ts";

export const SESSION_FORMATTERS: NoticeFormatters<SessionNotices> = {
  "sessions.callerExcluded": ({ subagentCount }, hints) => {
    const subagents = subagentCount > 0 ? ` and ${subagentCount} of its subagents` : "";
    return `left out the calling session${subagents}; ${hints.formatOption("include-self")} keeps it`;
  },
  "sessions.earlierActivity": ({ date }, hints) =>
    `the last activity before that was on ${date}; ${hints.formatOption("since")} ${date} includes it`,
  "sessions.callerUnknown": (_, hints) => hints.unknownCallerHint,
  "sessions.unknownRef": ({ input }, hints) =>
    `no session is known as "${input}"; ${hints.formatCommand("sessions")} lists recent ones with their refs`,
  "sessions.ambiguousDateOrder": ({ option, input }, hints) =>
    `${hints.formatOption(option)} ${input} is ambiguous (which number is the day?); write it year first, as YYYY-MM-DD`,
  "sessions.ambiguousDurationUnit": ({ option, input, count }, hints) =>
    `${hints.formatOption(option)} ${input} is ambiguous; write ${count}min or ${count}mo`,
  "sessions.invalidDate": ({ option, input }, hints) =>
    `${hints.formatOption(option)} cannot read "${input}" as a date; write 2026-09-01, "Sep 1 15:00", monday, yesterday, 12h, 3d or 2w`,
  "sessions.emptyTimeRange": ({ since, until }, hints) =>
    `the time range ends (${hints.formatOption("until")}: ${formatLocalMinute(until)}) before it starts (${formatLocalMinute(since)})`,
};
