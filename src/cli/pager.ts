/** Sends output that is longer than the screen to the pager. Shorter output is printed as it is. */
import type { Home } from "../core/environment.ts";
import { logDebug, logMessage } from "../lib/log.ts";
import { findProgram } from "../lib/programs.ts";
import { STDOUT, writeToStream } from "../lib/stdio.ts";
import { type OutputSink, setOutputSink } from "./terminal.ts";

const DEFAULT_PAGER = "less -RFX";
/** The shell's prompt follows the output. */
const PROMPT_ROWS = 1;

function countRows(text: string, columns: number, maxRows: number): number {
  const lines = text.trimEnd().split("\n", maxRows + 1);
  return lines.reduce((rowCount, line) => rowCount + Math.max(1, Math.ceil(Bun.stringWidth(line) / columns)), 0);
}

/** Returns undefined if paging is off, or the pager is not installed. */
function findPagerArgv(env: Home["env"]): string[] | undefined {
  const command = (env.PAGER ?? DEFAULT_PAGER).trim();
  // A command with shell syntax in its first word cannot be checked.
  const program = /^[\w./-]+(?=\s|$)/.exec(command)?.[0];
  if (program && !findProgram({ env }, program)) {
    if (env.PAGER) logMessage("warn", `PAGER names ${program}, which is not on the PATH`);
    return undefined;
  }
  if (command === "") return undefined;
  return process.platform === "win32" ? ["cmd.exe", "/c", command] : ["/bin/sh", "-c", command];
}

class PagerSink implements OutputSink {
  /** The output so far, until it is known to exceed the screen. */
  private bufferedText: string | undefined = "";
  private pager?: Bun.Subprocess<"pipe">;
  private pendingWrite?: Promise<unknown>;
  private isClosed = false;

  constructor(private readonly env: Home["env"]) {}

  write(data: string | Uint8Array): boolean {
    if (this.bufferedText === undefined) return this.forwardOutput(data);
    const text = this.bufferedText + (typeof data === "string" ? data : Buffer.from(data).toString());
    const { rows, columns } = process.stdout;
    this.bufferedText = text;
    if (rows > 0 && countRows(text, columns, rows) <= rows - PROMPT_ROWS) return true;
    this.bufferedText = undefined;
    if (rows > 0) this.startPager();
    return this.forwardOutput(text);
  }

  async drain(): Promise<void> {
    await this.pendingWrite;
  }

  /** Returns when the pager has exited. */
  async close(): Promise<void> {
    if (this.bufferedText) writeToStream(STDOUT, this.bufferedText);
    await this.drain();
    await this.pager?.stdin.end();
    await this.pager?.exited;
  }

  private startPager(): void {
    const argv = findPagerArgv(this.env);
    if (!argv) return;
    // Ctrl-C reaches both processes, and only the pager should handle it.
    process.on("SIGINT", () => {});
    // Without -R, `PAGER=less` would print the colors' escape sequences.
    const env = { ...this.env, LESS: `${this.env.LESS ?? "-FX"} -R` };
    this.pager = Bun.spawn(argv, { env, stdio: ["pipe", "inherit", "inherit"] });
  }

  private forwardOutput(data: string | Uint8Array): boolean {
    const { pager } = this;
    if (!pager) return writeToStream(STDOUT, data);
    if (this.isClosed || pager.exitCode !== null) return false;
    this.pendingWrite = Promise.try(() => pager.stdin.write(data)).catch((error) => {
      logDebug("the pager closed its input", error);
      this.isClosed = true;
    });
    return true;
  }
}

export async function withPager<Result>(env: Home["env"], callback: () => Promise<Result>): Promise<Result> {
  const sink = new PagerSink(env);
  setOutputSink(sink);
  try {
    return await callback();
  } finally {
    setOutputSink(undefined);
    await sink.close();
  }
}
