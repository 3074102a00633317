/** `--blame` and `--commit`. */
import { type CommitBlameResult, type FileBlameResult, getCommitBlame, getFileBlame } from "../../app/blame.ts";
import { quoteShellArgument } from "../../lib/sanitize.ts";
import { STDOUT } from "../../lib/stdio.ts";
import { renderCommitBlame, renderFileBlame } from "../../render/blame.ts";
import { createCharLimit, MAX_READ_OUTPUT_CHARS } from "../../render/budget.ts";
import { toJsonSession } from "../../render/highlight.ts";
import { formatNotices } from "../../render/notices/index.ts";
import { type CommandContext, EXIT } from "../context.ts";
import { isTerminal, printJson, printOutput } from "../terminal.ts";

function buildJsonOutput({ renderOptions }: CommandContext, result: FileBlameResult | CommitBlameResult): object {
  const { sessions, notes } = result;
  return {
    query: "",
    ...result,
    notes: formatNotices(notes, renderOptions.hints),
    total: { sessions: sessions.length, hits: sessions.reduce((sum, { hits }) => sum + hits.length, 0) },
    sessions: sessions.map(toJsonSession),
  };
}

export async function runCommand(context: CommandContext): Promise<number> {
  const { app, flags, renderOptions } = context;
  const result = flags.commit
    ? await getCommitBlame(app, flags.commit, flags.reveal)
    : await getFileBlame(app, flags.blame ?? "", flags.reveal);
  const options = {
    ...renderOptions,
    limit: createCharLimit(flags.all || isTerminal(STDOUT) ? Infinity : MAX_READ_OUTPUT_CHARS),
    formatBlame: (target: string) => `hark --blame ${quoteShellArgument(target.replace(/^-/, "./-"))}`,
  };
  if (flags.json) printJson(buildJsonOutput(context, result));
  else printOutput("commit" in result ? renderCommitBlame(result, options) : renderFileBlame(result, options));
  return flags["exit-code"] && result.sessions.length === 0 ? EXIT.noMatch : EXIT.ok;
}
