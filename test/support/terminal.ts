/** Runs a program on a pseudo-terminal, behind a terminal emulator. */
import { Terminal } from "@xterm/headless";

export const KEY = {
  enter: "\r",
  escape: "\x1b",
  tab: "\t",
  shiftTab: "\x1b[Z",
  backspace: "\x7f",
  up: "\x1b[A",
  down: "\x1b[B",
  right: "\x1b[C",
  left: "\x1b[D",
  home: "\x1b[H",
  end: "\x1b[F",
  pageUp: "\x1b[5~",
  pageDown: "\x1b[6~",
  f1: "\x1bOP",
  f2: "\x1bOQ",
  wheelUp: "\x1b[<64;10;5M",
  wheelDown: "\x1b[<65;10;5M",
};

export const toControlKey = (letter: string) => String.fromCharCode(letter.toUpperCase().charCodeAt(0) - 64);
export const toPaste = (text: string) => `\x1b[200~${text}\x1b[201~`;

export interface TerminalOptions {
  env: Record<string, string | undefined>;
  cwd: string;
  columns?: number;
  rows?: number;
}

type ScreenCondition = string | RegExp | ((screen: string) => unknown);

export class TerminalSession {
  readonly emulator: Terminal;
  readonly child: Bun.Subprocess;
  /** When the program was started, by `performance.now()`. */
  readonly startTime: number;
  readonly pty: Bun.Terminal;
  /** The texts that the program copied with OSC 52. */
  readonly copiedTexts: string[] = [];
  /** When the output that is now on the screen arrived, by `performance.now()`. */
  lastOutputTime = 0;
  private readonly chunks: Buffer[] = [];
  private readonly listeners = new Set<() => void>();

  constructor(argv: string[], { env, cwd, columns = 100, rows = 30 }: TerminalOptions) {
    this.emulator = new Terminal({ cols: columns, rows, allowProposedApi: true });
    this.emulator.parser.registerOscHandler(52, (data) => {
      this.copiedTexts.push(Buffer.from(data.slice(data.indexOf(";") + 1), "base64").toString());
      return true;
    });
    const terminal = { cols: columns, rows, data: (_: unknown, chunk: Uint8Array) => this.handleOutput(chunk) };
    this.startTime = performance.now();
    this.child = Bun.spawn(argv, { env: { TERM: "xterm-256color", ...env }, cwd, terminal });
    this.pty = this.child.terminal as Bun.Terminal;
    // The emulator answers the program's queries, as a real terminal does.
    this.emulator.onData((reply) => this.pty.closed || this.pty.write(reply));
  }

  /** Everything that the program wrote, with its escape sequences. */
  get rawOutput() {
    return Buffer.concat(this.chunks).toString();
  }

  get lines() {
    const { active } = this.emulator.buffer;
    return Array.from({ length: this.emulator.rows }, (_, row) =>
      (active.getLine(active.baseY + row)?.translateToString(true) ?? "").trimEnd(),
    );
  }

  get screen() {
    return this.lines.join("\n");
  }

  sendKeys(...keys: string[]) {
    this.pty.write(keys.join(""));
  }

  resize(columns: number, rows: number) {
    this.emulator.resize(columns, rows);
    this.pty.resize(columns, rows);
  }

  /** Returns the first screen that meets `condition`. Throws, with the screen, after `timeoutMs`. */
  waitForScreen(condition: ScreenCondition, timeoutMs = 30_000) {
    return new Promise<string>((resolve, reject) => {
      const checkScreen = () => {
        const { screen } = this;
        const isMet =
          typeof condition === "function"
            ? condition(screen)
            : condition instanceof RegExp
              ? condition.test(screen)
              : screen.includes(condition);
        // A frame may arrive in several chunks.
        if (!isMet || this.emulator.modes.synchronizedOutputMode) return;
        clearTimeout(timer);
        this.listeners.delete(checkScreen);
        resolve(screen);
      };
      const timer = setTimeout(() => {
        this.listeners.delete(checkScreen);
        reject(new Error(`timed out after ${timeoutMs} ms waiting for ${condition}; the screen is:\n${this.screen}`));
      }, timeoutMs);
      this.listeners.add(checkScreen);
      checkScreen();
    });
  }

  async close() {
    this.child.kill("SIGKILL");
    await this.child.exited;
    this.pty.close();
  }

  private handleOutput(chunk: Uint8Array) {
    const arrivalTime = performance.now();
    const bytes = Buffer.from(chunk);
    this.chunks.push(bytes);
    this.emulator.write(bytes, () => {
      this.lastOutputTime = arrivalTime;
      for (const listener of this.listeners) listener();
    });
  }
}
