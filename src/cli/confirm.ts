import { createInterface } from "node:readline";
import { STDERR, writeToStream } from "../lib/stdio.ts";
import { isAutomatedCaller } from "./audience.ts";
import { isTerminal, STDIN } from "./terminal.ts";

export const canAskUser = (): boolean => isTerminal(STDIN) && isTerminal(STDERR) && !isAutomatedCaller(process.env);

/** Asks a yes-or-no question on the terminal. The default, also at end of input, is no. */
export async function askConfirmation(question: string): Promise<boolean> {
  writeToStream(STDERR, `${question} [y/N] `);
  for await (const answer of createInterface({ input: process.stdin })) return /^y(?:es)?$/i.test(answer.trim());
  return false;
}
