/** From argv to an exit code. Every error is reported here. */

import { resolveEnvironment } from "../core/environment.ts";
import { REGEX_SCANNER_ARGUMENT } from "../core/executable.ts";
import { NoticeError } from "../core/notice.ts";
import { maskSecrets } from "../core/secrets.ts";
import { runAutoSetupIfNeeded } from "../integrations/auto-setup-check.ts";
import { UsageError } from "../lib/errors.ts";
import { logMessage } from "../lib/log.ts";
import { STDOUT } from "../lib/stdio.ts";
import { BACKGROUND_ARGUMENT } from "../maintenance/background.ts";
import { formatError, formatNotice } from "../render/notices/index.ts";
import { parseArguments } from "./args.ts";
import { getAudience } from "./audience.ts";
import { COMMANDS } from "./command-table.ts";
import { createCommandContext, EXIT } from "./context.ts";
import { CLI_NOTICE_HINTS } from "./hints.ts";
import { selectCommand } from "./select-command.ts";
import { areOutputStreamsMerged, clearProgress, isTerminal, printJson, printLines } from "./terminal.ts";
import { isJsonRequested } from "./tokenize.ts";

async function runArguments(argv: string[]): Promise<number> {
  const environment = resolveEnvironment(process.env);
  if (argv[0] === BACKGROUND_ARGUMENT) {
    await (await import("../app/maintain.ts")).runBackgroundMaintenance(environment);
    return EXIT.ok;
  }
  if (argv[0] === REGEX_SCANNER_ARGUMENT) {
    await (await import("../search/regex-scanner.ts")).serveScanRequests();
    return EXIT.ok;
  }
  const isPersonPresent = getAudience(environment.home.env) === "person";
  const opensPicker = argv.length === 0 && isPersonPresent;
  if (opensPicker) (await import("../tui/service-client.ts")).prestartSearchClient();
  const args = await parseArguments(opensPicker ? ["--interactive"] : argv);
  const command = COMMANDS[selectCommand(args)];
  const { runCommand } = await command.load();
  const context = await createCommandContext(args, environment);
  const usesPager = command.usesPager && isPersonPresent && !args.flags.json;
  const exitCode = usesPager
    ? await (await import("./pager.ts")).withPager(environment.home.env, () => runCommand(context))
    : await runCommand(context);
  if (command.autoSetup && !args.flags.demo) {
    const announcements = await runAutoSetupIfNeeded(environment, (notice) => formatNotice(notice, CLI_NOTICE_HINTS));
    for (const announcement of announcements) logMessage("info", announcement);
  }
  return exitCode;
}

/** Standard output gets a copy too: with standard error discarded, no output would read as "nothing found". */
function reportError(error: unknown, isJson: boolean): number {
  const message = maskSecrets(formatError(error, CLI_NOTICE_HINTS));
  const isUsageError = error instanceof UsageError || (error instanceof NoticeError && error.kind === "usage");
  const isMerged = areOutputStreamsMerged();
  clearProgress();
  if (!(isJson && isMerged)) logMessage("error", message);
  if (isJson) printJson({ error: message });
  else if (isUsageError && !isMerged && !isTerminal(STDOUT)) printLines(`hark: ${message}`);
  return isUsageError ? EXIT.usage : EXIT.failure;
}

export async function main(argv: string[]): Promise<number> {
  try {
    return await runArguments(argv);
  } catch (error) {
    return reportError(error, isJsonRequested(argv));
  }
}
