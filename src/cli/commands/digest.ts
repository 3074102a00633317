import { getDigest } from "../../app/digest.ts";
import { createCharLimit, MAX_READ_OUTPUT_CHARS } from "../../render/budget.ts";
import { formatOmittedSessionsHint, MAX_LISTED_COMMITS, renderDigest } from "../../render/digest.ts";
import { formatNotices } from "../../render/notices/index.ts";
import { type CommandContext, EXIT } from "../context.ts";
import { buildFilters, parseLimit } from "../flag-values.ts";
import { printJson, printOutput } from "../terminal.ts";

export async function runCommand({ app, flags, renderOptions }: CommandContext): Promise<number> {
  const sessionLimit = parseLimit(flags.limit);
  const shaCount = flags.json || flags.all ? undefined : MAX_LISTED_COMMITS;
  const result = await getDigest(app, {
    filters: buildFilters(flags),
    limit: sessionLimit,
    reveal: flags.reveal,
    shaCount,
  });
  if (flags.json) {
    const { complete, sessions, sessionCount } = result;
    const notes = [
      ...formatNotices(result.notes, renderOptions.hints),
      formatOmittedSessionsHint(result, renderOptions),
    ];
    printJson({
      query: "",
      complete,
      notes: notes.filter(Boolean),
      total: { sessions: sessionCount, hits: 0 },
      sessions,
    });
  } else {
    const limit = flags.all || sessionLimit ? undefined : createCharLimit(MAX_READ_OUTPUT_CHARS);
    printOutput(renderDigest(result, { ...renderOptions, limit, isUncut: flags.all }));
  }
  return EXIT.ok;
}
