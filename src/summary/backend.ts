import type { Home } from "../core/environment.ts";

/** A language model that turns a prompt into a summary. */
export interface SummaryBackend {
  /** Shown to the user. */
  name: string;
  /** Maximum length of `input`. */
  maxInputChars: number;
  /** Throws with the reason on failure. */
  generate(instruction: string, input: string, signal: AbortSignal): Promise<string>;
}

export interface CliContext {
  home: Home;
  workingDirectory: string;
  /** Runs the CLI with `args` and `stdin`, and returns its standard output. */
  runCli(args: string[], stdin?: string): Promise<string>;
}

/** Sends one prompt to an agent CLI, with no tools, no MCP servers and no saved session. */
export type CliInvoker = (context: CliContext, instruction: string, input: string) => Promise<string>;
