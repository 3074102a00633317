/** Agent CLIs as summary backends. */
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { SUMMARIZER_DIRECTORY } from "../adapters/readers/directories.ts";
import { ADAPTERS } from "../adapters/registry.ts";
import type { Environment } from "../core/environment.ts";
import { runProcessGroup } from "../lib/process.ts";
import { findProgram } from "../lib/programs.ts";
import type { CliContext, SummaryBackend } from "./backend.ts";
import { invokeClaude } from "./clis/claude.ts";
import { invokeCodex } from "./clis/codex.ts";
import { invokeGemini } from "./clis/gemini.ts";

const MAX_INPUT_CHARS = 100_000;

/** In order of preference. */
const CLI_INVOKERS = { claude: invokeClaude, gemini: invokeGemini, codex: invokeCodex };
export type CliName = keyof typeof CLI_INVOKERS;
export const CLI_NAMES = Object.keys(CLI_INVOKERS) as CliName[];

/** A CLI that inherits these variables behaves as a child of the agent that called hark. */
const CALLER_VARIABLES = new Set([
  "GEMINI_CLI_IN_SHELL",
  ...ADAPTERS.flatMap(({ caller }) => [...(caller?.sessionVariables ?? []), caller?.callerFlagVariable]),
]);

/** Returns undefined if `name` is not on the PATH. */
export function createCliBackend(name: CliName, { home, dataDirectory }: Environment): SummaryBackend | undefined {
  const programPath = findProgram(home, name);
  if (!programPath) return undefined;
  // The CLIs load settings from the working directory and its ancestors, so it must not be under a shared /tmp.
  const workingDirectory = join(dataDirectory, SUMMARIZER_DIRECTORY);
  const inheritedVariables = Object.entries(home.env).filter(([variable]) => !CALLER_VARIABLES.has(variable));
  const env = { ...Object.fromEntries(inheritedVariables), PWD: workingDirectory };
  return {
    name,
    maxInputChars: MAX_INPUT_CHARS,
    async generate(instruction, input, signal) {
      mkdirSync(workingDirectory, { recursive: true, mode: 0o700 });
      const runCli: CliContext["runCli"] = (args, stdin) =>
        runProcessGroup([programPath, ...args], { cwd: workingDirectory, env }, signal, stdin);
      // Even without tools, a CLI attaches the file that an @path in its prompt names.
      const escapedInput = input.replaceAll("@", "＠");
      const reply = await CLI_INVOKERS[name]({ home, workingDirectory, runCli }, instruction, escapedInput);
      return reply.replaceAll("＠", "@");
    },
  };
}
