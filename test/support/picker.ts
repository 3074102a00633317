/** Starts hark on an emulated terminal, in a test home. */
import { afterEach } from "bun:test";
import { BINARY, buildTestEnv, type RunOptions, waitForBackgroundExit } from "./hark.ts";
import { type TerminalOptions, TerminalSession } from "./terminal.ts";

export interface StartOptions extends Partial<Omit<TerminalOptions, "env">>, Pick<RunOptions, "env"> {
  /** A bash script to run instead, in which `"$@"` is hark and its arguments. */
  script?: string;
}

/** Call at the top of a test file. The terminals that the result starts are closed after each test. */
export function createTerminalFactory() {
  const openTerminals: [TerminalSession, string][] = [];
  afterEach(async () => {
    for (const [terminal] of openTerminals) await terminal.close();
    for (const [, home] of openTerminals.splice(0)) await waitForBackgroundExit(home);
  });
  return (home: string, args: string[], { env, script, cwd = home, ...size }: StartOptions = {}) => {
    const shellArgv = script ? [Bun.which("bash") ?? "bash", "-c", script, "bash"] : [];
    const terminal = new TerminalSession([...shellArgv, BINARY, ...args], {
      env: buildTestEnv(home, env),
      cwd,
      ...size,
    });
    openTerminals.push([terminal, home]);
    return terminal;
  };
}

export const getSelectedRow = (screen: string) => screen.match(/^▸.*/m)?.[0] ?? "";

/** Waits until the selected row contains `text`. */
export const waitForSelection = (terminal: TerminalSession, text: string) =>
  terminal.waitForScreen((screen) => getSelectedRow(screen).includes(text));

/** Returns the cell at the start of `text`'s last occurrence on the screen. The line must have no wide characters. */
export function findCell(terminal: TerminalSession, text: string) {
  const row = terminal.lines.findLastIndex((line) => line.includes(text));
  const cell = terminal.emulator.buffer.active.getLine(row)?.getCell(terminal.lines[row].indexOf(text));
  if (!cell) throw new Error(`"${text}" is not on the screen:\n${terminal.screen}`);
  return cell;
}
