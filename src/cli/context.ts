/** What the commands of one invocation share. */
import type { AppContext, RefreshPolicy } from "../app/context.ts";
import type { Environment } from "../core/environment.ts";
import type { Notice } from "../core/notice.ts";
import { STDOUT } from "../lib/stdio.ts";
import { formatNotices } from "../render/notices/index.ts";
import { NO_COLORS, type RenderOptions } from "../render/options.ts";
import type { ParsedArguments } from "./args.ts";
import type { FlagValues } from "./flags/index.ts";
import { createCliHints } from "./hints.ts";
import {
  clearProgress,
  getColors,
  getTerminalColumns,
  isTerminal,
  printJson,
  printLines,
  showProgress,
} from "./terminal.ts";

export interface CommandContext extends ParsedArguments {
  app: AppContext;
  renderOptions: RenderOptions;
}

export const EXIT = { ok: 0, noMatch: 1, usage: 2, failure: 3 } as const;

/** A piped call is usually an agent's, which prefers a partial answer to a long wait. */
const PIPE_REFRESH_BUDGET_MS = 5000;
const LOCK_TIMEOUT_MS = 3000;

function getRefreshPolicy(flags: FlagValues): RefreshPolicy {
  if (flags.wait || flags["exit-code"] || flags.reindex) {
    return { budgetMs: Infinity, lockTimeoutMs: Infinity, includesAllRoles: true, reindex: flags.reindex };
  }
  return { budgetMs: isTerminal(STDOUT) ? Infinity : PIPE_REFRESH_BUDGET_MS, lockTimeoutMs: LOCK_TIMEOUT_MS };
}

export async function createCommandContext(args: ParsedArguments, environment: Environment): Promise<CommandContext> {
  return {
    ...args,
    app: {
      environment,
      refreshPolicy: getRefreshPolicy(args.flags),
      isDemo: args.flags.demo,
      progress: showProgress,
      onRefreshed: clearProgress,
    },
    renderOptions: {
      homeDirectory: environment.home.directory,
      hints: createCliHints(args),
      colors: await getColors(),
      columns: getTerminalColumns(),
    },
  };
}

/** Prints `report` as it is with `--json`, its notices as text; otherwise the uncolored lines of `renderLines`. */
export function printReport<Report extends { notes: Notice[] }>(
  { flags, renderOptions }: CommandContext,
  report: Report,
  renderLines: (report: Report, options: RenderOptions) => string[],
): void {
  if (flags.json) printJson({ ...report, notes: formatNotices(report.notes, renderOptions.hints) });
  else printLines(...renderLines(report, { ...renderOptions, colors: NO_COLORS }));
}
