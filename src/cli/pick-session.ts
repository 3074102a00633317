/** Opens the picker with the command line's words and filters. */
import { UsageError } from "../lib/errors.ts";
import { STDOUT } from "../lib/stdio.ts";
import { parseFilters } from "../sessions/scope.ts";
import type { CommandContext } from "./context.ts";
import { buildFilters } from "./flag-values.ts";
import { isTerminal, STDIN } from "./terminal.ts";

/** Returns undefined if the user leaves without choosing a session. */
export async function pickSession(
  { app, flags, readsStdin, renderOptions }: CommandContext,
  words: string[],
): Promise<{ ref: string; harness?: string } | undefined> {
  if (!isTerminal(STDIN) || !isTerminal(STDOUT) || readsStdin) {
    throw new UsageError("-i needs a terminal on standard input and output; without -i, hark prints text");
  }
  // A person has no calling session, even in an editor's terminal that sets a harness's variables.
  const filters = { ...buildFilters(flags), includeSelf: true };
  parseFilters(filters);
  const { strict, regex, semantic, newest, reveal } = flags;
  const query = [...words, flags.query].filter(Boolean).join(" ");
  const { runPicker } = await import("../tui/index.ts");
  return runPicker(
    { query, filters, strict, regex, semantic, newest, collapseSubagents: true, listsSessions: true },
    { ...renderOptions, isDemo: app.isDemo, reveal },
  );
}
