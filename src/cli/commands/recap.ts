import { getRecap, type RecapBudget, type RecapResult } from "../../app/recap.ts";
import { stringifySafeJson } from "../../lib/sanitize.ts";
import { createCharLimit, MAX_READ_OUTPUT_CHARS } from "../../render/budget.ts";
import { formatNotices } from "../../render/notices/index.ts";
import { createRecapBudget, renderRecap } from "../../render/recap.ts";
import { type CommandContext, EXIT } from "../context.ts";
import { buildSessionSelector } from "../flag-values.ts";
import { printOutput } from "../terminal.ts";

export async function runCommand({ app, flags, renderOptions }: CommandContext): Promise<number> {
  const renderJson = ({ complete, notes, session }: RecapResult): string =>
    `${stringifySafeJson({ query: "", complete, notes: formatNotices(notes, renderOptions.hints), sessions: [session] })}\n`;
  const budget: RecapBudget = flags.json
    ? { maxSize: MAX_READ_OUTPUT_CHARS, measureResult: (result) => renderJson(result).length }
    : createRecapBudget(createCharLimit(MAX_READ_OUTPUT_CHARS), renderOptions);
  const selector = buildSessionSelector(flags.recap, flags);
  const result = await getRecap(app, { ...selector, reveal: flags.reveal, budget: flags.full ? undefined : budget });
  printOutput(flags.json ? renderJson(result) : renderRecap(result, renderOptions));
  return EXIT.ok;
}
