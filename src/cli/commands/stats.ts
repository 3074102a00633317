import { getStats } from "../../app/stats.ts";
import { formatNotices } from "../../render/notices/index.ts";
import { renderStats } from "../../render/stats.ts";
import { type CommandContext, EXIT } from "../context.ts";
import { buildFilters } from "../flag-values.ts";
import { printJson, printOutput } from "../terminal.ts";

export async function runCommand({ app, flags, renderOptions }: CommandContext): Promise<number> {
  const stats = await getStats(app, buildFilters(flags));
  if (flags.json) printJson({ ...stats, notes: formatNotices(stats.notes, renderOptions.hints) });
  else printOutput(renderStats(stats, { ...renderOptions, isUncut: flags.all }));
  return EXIT.ok;
}
