/** The hook handlers that hark adds to each harness's JSON settings, and that its plugin carries. */
import { HOOK_FLAG, type HookEvent } from "../../core/hook-protocol.ts";
import type { JsonObject } from "../../lib/json.ts";
import { quoteShellArgument } from "../../lib/sanitize.ts";

export type CommandHookHarness = "claude" | "codex" | "gemini" | "copilot" | "cursor";

export interface HookLauncher {
  harkArgv: string[];
  /** A harness that was started from a desktop lacks the shell's variables. */
  variables: Record<string, string>;
  isWindows?: boolean;
}

/** The harness's name for an event, hark's, and the pattern of the tool's name. */
type Subscription = [harnessEvent: string, event: HookEvent, matcher?: string];

export const SUBSCRIPTIONS: Record<CommandHookHarness, Subscription[]> = {
  claude: [
    ["SessionStart", "session-start"],
    ["PostToolUseFailure", "tool-result", "Bash|PowerShell"],
    ["SessionEnd", "session-end"],
  ],
  codex: [
    ["SessionStart", "session-start"],
    ["PostToolUse", "tool-result", "Bash"],
    ["SessionEnd", "session-end"],
  ],
  gemini: [
    ["SessionStart", "session-start"],
    ["AfterTool", "tool-result", "run_shell_command"],
    ["SessionEnd", "session-end"],
  ],
  copilot: [
    ["sessionStart", "session-start"],
    ["postToolUse", "tool-result"],
    ["sessionEnd", "session-end"],
  ],
  cursor: [
    ["sessionStart", "session-start"],
    ["postToolUse", "tool-result", "Shell"],
    ["postToolUseFailure", "tool-result", "Shell"],
    ["sessionEnd", "session-end"],
  ],
};

/** Codex allows at most 3 s at the end of a session. Codex asks for trust again if a timeout or a command changes. */
export const TIMEOUT_SECONDS: Record<HookEvent, number> = { "session-start": 5, "tool-result": 5, "session-end": 3 };

/** A missing hark, or one that predates the flag, must not fail: exit code 2 discards a prompt or a tool's result. */
function formatPosixCommand({ harkArgv, variables }: HookLauncher, target: string): string {
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${quoteShellArgument(value)}`);
  return `${[...assignments, ...harkArgv.map(quoteShellArgument), HOOK_FLAG, target].join(" ")} 2>/dev/null || true`;
}

function formatPowerShellCommand({ harkArgv, variables }: HookLauncher, target: string): string {
  const quotePowerShell = (text: string): string => `'${text.replace(/['‘’]/g, "$&$&")}'`;
  const assignments = Object.entries(variables).map(([name, value]) => `$env:${name} = ${quotePowerShell(value)}; `);
  return `${assignments.join("")}try { & ${harkArgv.map(quotePowerShell).join(" ")} ${HOOK_FLAG} ${target} } catch {}; exit 0`;
}

/** Returns the innermost object of a registration, which holds the command. */
export function buildHandler(
  harness: CommandHookHarness,
  [, event, matcher]: Subscription,
  launcher: HookLauncher,
): JsonObject {
  const target = `${harness}:${event}`;
  const timeout = TIMEOUT_SECONDS[event];
  const bash = formatPosixCommand(launcher, target);
  const powershell = formatPowerShellCommand(launcher, target);
  if (harness === "copilot") return { type: "command", bash, powershell, timeoutSec: timeout };
  // On Windows, Claude Code runs hooks in Git Bash.
  const command = launcher.isWindows && harness !== "claude" ? powershell : bash;
  if (harness === "cursor") return { command, ...(matcher && { matcher }), timeout };
  return { type: "command", command, timeout: harness === "gemini" ? 1000 * timeout : timeout };
}

/** Whether the harness's lists hold handlers, rather than groups of handlers, and its file has a version. */
export const hasFlatLayout = (harness: CommandHookHarness): boolean => harness === "copilot" || harness === "cursor";

/** Returns the item that is appended to the list of the subscription's event. */
export function buildListItem(
  harness: CommandHookHarness,
  subscription: Subscription,
  launcher: HookLauncher,
): JsonObject {
  const [, , matcher] = subscription;
  const handler = buildHandler(harness, subscription, launcher);
  return hasFlatLayout(harness) ? handler : { ...(matcher && { matcher }), hooks: [handler] };
}

export function isHarkHandler(harness: CommandHookHarness, { command, bash }: JsonObject): boolean {
  return new RegExp(` ${HOOK_FLAG} ${harness}:(?:session|tool)-`).test(String(command ?? bash));
}
