import { type SessionExport, withSessionExport } from "../../app/export.ts";
import { logMessage } from "../../lib/log.ts";
import { stringifySafeJson } from "../../lib/sanitize.ts";
import { type ExportFormatName, renderExport } from "../../render/export/index.ts";
import { formatNotices } from "../../render/notices/index.ts";
import { type CommandContext, EXIT } from "../context.ts";
import { buildSessionSelector } from "../flag-values.ts";
import { drainOutput, printOutput } from "../terminal.ts";

/** The JSON object up to the opening quote of `document`, whose value is then streamed. */
function formatJsonStart({ complete, session }: SessionExport, notes: string[], format: string): string {
  return stringifySafeJson({ query: "", complete, notes, sessions: [session], format, document: "" }).slice(0, -2);
}

export async function runCommand({ app, flags, renderOptions }: CommandContext): Promise<number> {
  const format = (flags.format ?? "markdown") as ExportFormatName;
  const request = { ...buildSessionSelector(flags.export, flags), reveal: flags.reveal };
  // After a recovery of the index the document is rendered again, and what was written is skipped.
  let lastWrittenTurn = -1;
  await withSessionExport(app, request, async (sessionExport) => {
    const notes = formatNotices(sessionExport.notes, renderOptions.hints);
    if (flags.json && lastWrittenTurn < 0) printOutput(formatJsonStart(sessionExport, notes, format));
    else for (const note of notes) logMessage("warn", note);
    for await (const { text, lastTurn } of renderExport(sessionExport, format)) {
      if (lastTurn <= lastWrittenTurn) continue;
      if (!printOutput(flags.json ? stringifySafeJson(text).slice(1, -1) : text)) return;
      lastWrittenTurn = lastTurn;
      await drainOutput();
    }
  });
  if (flags.json) printOutput('"}\n');
  return EXIT.ok;
}
