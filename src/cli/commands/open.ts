/** `--open`, and `--latest` with no query. */
import { type OpenResult, withSessionPage } from "../../app/open.ts";
import { logMessage } from "../../lib/log.ts";
import { STDOUT } from "../../lib/stdio.ts";
import { createCharLimit, MAX_READ_OUTPUT_CHARS } from "../../render/budget.ts";
import type { HintFormatter } from "../../render/hints.ts";
import { formatNotices } from "../../render/notices/index.ts";
import { type PageChunk, renderSessionPage } from "../../render/open.ts";
import { renderNotes } from "../../render/text.ts";
import { type Filters, parseRoles } from "../../sessions/scope.ts";
import { type CommandContext, EXIT } from "../context.ts";
import { buildFilters, parseLimit } from "../flag-values.ts";
import { drainOutput, isTerminal, printJson, printLines, printOutput } from "../terminal.ts";

const WRITE_BUFFER_CHARS = 32 * 1024;

/** Writes a page in large pieces. After a recovery the page is rendered again, and what was written is skipped. */
class PageWriter {
  /** The last turn that was written; undefined until the header has been. */
  private lastWrittenTurn: number | undefined;

  get hasWritten(): boolean {
    return this.lastWrittenTurn !== undefined;
  }

  async writePage(chunks: AsyncIterable<PageChunk>): Promise<void> {
    const resumeAfterTurn = this.lastWrittenTurn;
    let buffer = "";
    for await (const { text, turn, hint } of chunks) {
      const isRepeat = resumeAfterTurn !== undefined && !hint && (turn?.turn ?? 0) <= resumeAfterTurn;
      if (isRepeat) continue;
      buffer += text;
      if (buffer.length < WRITE_BUFFER_CHARS || !turn) continue;
      if (!printOutput(buffer)) return;
      await drainOutput();
      this.lastWrittenTurn = turn.turn;
      buffer = "";
    }
    printOutput(buffer);
  }
}

/** The next page is read with the same roles and masking as this one. */
function createPageHints({ flags, renderOptions: { hints } }: CommandContext, filters: Filters): HintFormatter {
  const role = filters.roles?.length ? parseRoles(filters).join() : undefined;
  const suffix = `${flags.failed ? " --failed" : ""}${flags.reveal ? " --reveal" : ""}`;
  return { ...hints, formatOpen: (target, options) => hints.formatOpen(target, { ...options, role }) + suffix };
}

function printNoSessions({ flags, renderOptions }: CommandContext, { complete, notes }: OpenResult): number {
  if (flags.json) printJson({ query: "", complete, notes: formatNotices(notes, renderOptions.hints), sessions: [] });
  else printLines("hark: no sessions", ...renderNotes(notes, renderOptions));
  return flags["exit-code"] ? EXIT.noMatch : EXIT.ok;
}

export async function runCommand(context: CommandContext): Promise<number> {
  const { app, flags, renderOptions } = context;
  if (flags.raw) return (await import("./raw.ts")).printRawTurn(context);
  const filters = buildFilters(flags);
  const hints = createPageHints(context, filters);
  const isCapLifted = flags.all || parseLimit(flags.limit) !== undefined || (!flags.json && isTerminal(STDOUT));
  const request = { target: flags.open || undefined, filters, full: flags.full, reveal: flags.reveal };
  const writer = new PageWriter();

  return withSessionPage(app, request, async (result) => {
    const { page, complete } = result;
    if (!page) return printNoSessions(context, result);
    const limit = createCharLimit(page.isOverview && !isCapLifted ? MAX_READ_OUTPUT_CHARS : Infinity);
    const chunks = renderSessionPage(page, result.notes, { ...renderOptions, hints, limit, isFull: flags.full });
    const notes = formatNotices(result.notes, hints);
    if (flags.json) {
      const turns = [];
      for await (const { turn, hint } of chunks) {
        if (turn) turns.push(turn);
        if (hint) notes.push(hint);
      }
      printJson({ query: "", complete, notes, sessions: [{ ...page.session, turns }] });
    } else {
      // The header, which would hold the notice of the recovery, is not written again.
      if (writer.hasWritten) for (const note of notes) logMessage("warn", note);
      await writer.writePage(chunks);
    }
    return EXIT.ok;
  });
}
