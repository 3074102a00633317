/** Decides whether a person is at the terminal. Several harnesses run commands on a pseudo-terminal and send no keys. */
import { ADAPTERS } from "../adapters/registry.ts";
import type { Home } from "../core/environment.ts";
import { STDOUT } from "../lib/stdio.ts";
import { isTerminal, STDIN } from "./terminal.ts";

/** "unknown" is a terminal at which there may be a person or an agent. */
export type Audience = "person" | "unknown" | "program";

/** Besides the adapters' variables. docs/picker.md says who sets each. */
const AUTOMATION_VARIABLES = [
  "CI",
  "AGENT",
  "AI_AGENT",
  "ANTIGRAVITY_AGENT",
  "AUGMENT_AGENT",
  "CLINE_ACTIVE",
  "CODEX_CI",
  "COPILOT_AGENT",
  "COPILOT_CLI",
  "GOOSE_TERMINAL",
  "QWEN_CODE",
  "ROO_ACTIVE",
];
/** Claude Code's editor extensions also set this in the person's own terminals. */
const AMBIGUOUS_VARIABLE = "CLAUDECODE";
/** Agents that set no variable of their own usually disable the pagers, but so do some people. */
const PAGER_VARIABLES = ["PAGER", "GIT_PAGER"];

/** OpenHands sets no variable of its own, but exports a shell prompt with this marker. */
const PROMPT_MARKER = "###PS1JSON###";

/** Whether an agent or CI is certainly the caller. */
export function isAutomatedCaller(env: Home["env"]): boolean {
  const adapterVariables = ADAPTERS.flatMap(({ caller }) =>
    [caller?.callerFlagVariable ?? [], caller?.sessionVariables ?? []].flat(),
  );
  const isSet = (name: string): boolean => name !== AMBIGUOUS_VARIABLE && !/^(?:|0|false)$/i.test(env[name] ?? "");
  const hasPromptMarker = [env.PS1, env.PROMPT_COMMAND].some((prompt) => prompt?.includes(PROMPT_MARKER));
  return hasPromptMarker || [...AUTOMATION_VARIABLES, ...adapterVariables].some(isSet);
}

export function getAudience(env: Home["env"]): Audience {
  if (!isTerminal(STDIN) || !isTerminal(STDOUT) || isAutomatedCaller(env)) return "program";
  const isPagerDisabled = PAGER_VARIABLES.some((name) => env[name] === "cat");
  return env[AMBIGUOUS_VARIABLE] || isPagerDisabled || env.TERM === "dumb" ? "unknown" : "person";
}
