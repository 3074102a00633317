/** `--open REF:N --raw`. */
import { withSessionPage } from "../../app/open.ts";
import { UsageError } from "../../lib/errors.ts";
import { logMessage } from "../../lib/log.ts";
import { formatNotices } from "../../render/notices/index.ts";
import type { SessionPage } from "../../sessions/open.ts";
import type { TurnView } from "../../sessions/result.ts";
import { type CommandContext, EXIT } from "../context.ts";
import type { FlagName } from "../flags/index.ts";
import { printJson, printOutput } from "../terminal.ts";

const ACCEPTED_FLAGS: FlagName[] = ["open", "raw", "full", "reveal", "json", "wait", "reindex", "demo"];

export async function printRawTurn({ app, flags, spellingByFlag, renderOptions }: CommandContext): Promise<number> {
  for (const [name, spelling] of spellingByFlag) {
    if (!ACCEPTED_FLAGS.includes(name))
      throw new UsageError(`${spelling} has no effect with --raw, which prints the turn of --open REF:N`);
  }
  const request = { target: flags.open, filters: {}, isSingleTurn: true, full: true, reveal: flags.reveal };
  return withSessionPage(app, request, async ({ page, complete, notes }) => {
    const { session, turns } = page as SessionPage;
    const [turn] = (await Array.fromAsync(turns)) as [TurnView];
    const noteTexts = formatNotices(notes, renderOptions.hints);
    if (turn.cut) noteTexts.push(`${turn.cut} characters are cut, since no transcript or archived copy holds them`);
    if (flags.json) {
      printJson({ query: "", complete, notes: noteTexts, sessions: [{ ...session, turns: [turn] }] });
    } else {
      for (const note of noteTexts) logMessage("warn", note);
      printOutput(`${turn.text}\n`);
    }
    return EXIT.ok;
  });
}
