import type { AppNotices } from "../../app/notices.ts";
import { collapseWhitespace, quoteShellArgument } from "../../lib/sanitize.ts";
import { formatCount } from "../../lib/text.ts";
import type { NoticeFormatters } from "./types.ts";

const formatRecapHint = (ref: string): string =>
  `hark --resume ${ref} --with HARNESS starts a new session that reads hark --recap ${ref}`;

export const APP_FORMATTERS: NoticeFormatters<AppNotices> = {
  "app.queryIsCommandName": ({ query, flag }, hints) =>
    `searched for the word "${query}"; for the command, run ${hints.formatCommand(flag)}`,
  "app.noTranscripts": () =>
    "no transcripts were found; hark --where shows where it looked, and hark --demo migration what it does",
  "app.conflictingOptions": ({ options }, hints) =>
    `${options.map(hints.formatOption).join(" and ")} cannot be combined`,
  "app.fileHasLine": ({ path, lines }, hints) =>
    `these sessions read or changed any part of the file; for who wrote line ${lines}: ${hints.formatCommand("blame")} ${quoteShellArgument(`${path}:${lines}`)}`,
  "app.noLatestSession": (_, hints) => `no session passes the filters, so ${hints.formatOption("latest")} names none`,
  "app.noteReplaced": ({ previousNote }) => `the previous note was: ${previousNote}`,
  "resume.pastePrompt": ({ label, project }) =>
    `${label} takes no opening prompt; start it${project ? ` in ${collapseWhitespace(project)}` : ""}, and paste this one`,
  "resume.unsupported": ({ harness, ref }) =>
    `this ${harness} session cannot be reopened by a command; ${formatRecapHint(ref)}`,
  "resume.projectMissing": ({ project }) =>
    `its directory, ${collapseWhitespace(project)}, does not exist; create it, or omit the cd`,
  "resume.directoryReplaced": ({ project, cwd }) =>
    `its directory, ${collapseWhitespace(project)}, does not exist; resuming in ${cwd} instead`,
  "resume.transcriptDeleted": ({ ref }) =>
    `its transcript was deleted; if the archive lacks it, ${formatRecapHint(ref)}`,
  "resume.notRestorable": ({ ref }) =>
    `the transcript of ${ref} was deleted, and the archive cannot bring it back; ${formatRecapHint(ref)}`,
  "resume.programMissing": ({ program, command }) =>
    `${quoteShellArgument(program)} is not on the PATH; the command is: ${command}`,
  "forget.forkRemains": ({ ref }) =>
    `the fork ${ref} holds a copy of its turns; to remove that too: hark --forget ${ref}`,
  "forget.sharedArchiveFile": ({ ref }) =>
    `${ref} is in the same file, and so loses its archived copy; it stays in the index`,
  "forget.quarantinedIndex": ({ path }) => `the corrupt index ${path} may hold the text, so it is deleted too`,
  "forget.transcriptRemains": ({ path }) =>
    `the harness's own file stays, and hark skips this session in it, later turns too, until --unforget: ${path}`,
  "forget.transcriptDeleted": () => "its transcript is no longer on disk, or an exclude rule covers it",
  "exclude.invalidPattern": ({ input, reason }) => `--exclude ${quoteShellArgument(input)}: the pattern ${reason}`,
  "exclude.directoryMissing": ({ input, path }) =>
    `${path} does not exist; give an absolute path, or match by name: hark --exclude ${quoteShellArgument(`**/${input}`)}`,
  "exclude.unknownRule": ({ input, patterns }) =>
    `there is no rule ${input}; ${patterns.length > 0 ? `the rules are: ${patterns.join(", ")}` : "nothing is excluded"}`,
  "exclude.noMatches": () => "no session matches this rule yet; it applies to later ones",
  "exclude.sessionsRemoved": ({ sessionCount }) =>
    `the exclude rules in config.toml removed ${formatCount(sessionCount, "stored session")}`,
  "exclude.indexUnwritable": ({ writeError }) =>
    `the index holds excluded sessions and cannot be written (${writeError}), so it is not searched`,
};
