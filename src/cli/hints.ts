/** Hints in the command line's terms. */
import { maskSecrets } from "../core/secrets.ts";
import { quoteShellArgument } from "../lib/sanitize.ts";
import { MAX_HINT_COMMAND_CHARS } from "../render/budget.ts";
import type { HintFormatter, NoticeHints } from "../render/hints.ts";
import type { ParsedArguments } from "./args.ts";

export const CLI_NOTICE_HINTS: NoticeHints = {
  formatOption: (name) => `--${name}`,
  formatCommand: (name) => `hark --${name}`,
  formatWaitHint: (subject) => `add --wait for ${subject}`,
  unknownCallerHint:
    "--this-session works in an agent's shell, which names its session (CLAUDE_CODE_SESSION_ID, CODEX_THREAD_ID, …), and no indexed session is named here; use --in REF",
};

function formatRepeatCommand({ argvWithoutLimit, readsStdin }: ParsedArguments, limit: number): string {
  const args = argvWithoutLimit.filter((argument) => argument !== "--reindex");
  const command = `hark -n ${limit} ${args.map(quoteShellArgument).join(" ")}`.trim();
  // Checked before quoting, which can hide a secret from the patterns.
  const unquotedCommand = `hark ${args.join(" ")}`;
  const hasSecret = maskSecrets(unquotedCommand) !== unquotedCommand;
  const isPrintable = !readsStdin && !hasSecret && command.length <= MAX_HINT_COMMAND_CHARS;
  return isPrintable ? command : `the same command with -n ${limit}`;
}

export function createCliHints(args: ParsedArguments): HintFormatter {
  const program = args.flags.demo ? "hark --demo" : "hark";
  return {
    ...CLI_NOTICE_HINTS,
    formatOpen: (target, { full, role } = {}) =>
      `${program} --open ${target}${full ? " --full" : ""}${role ? ` --role ${role}` : ""}`,
    formatMore: (limit) => formatRepeatCommand(args, limit),
    formatWithin: (ref) => `add --in ${ref}`,
    contextHint: "add --context",
  };
}
