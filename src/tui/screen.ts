/** Owns the terminal while the picker runs, and restores it on every exit. */
import { constants } from "node:os";
import {
  type Component,
  matchesKey,
  ProcessTerminal,
  setCapabilities,
  TuiAltScreen,
  type TuiMouseEvent,
} from "@earendil-works/pi-tui";

/** What fills the screen, or a part of it. */
export interface View {
  /** Returns at most `height` lines of at most `width` columns. */
  render(width: number, height: number): string[];
  handleInput(data: string): void;
  handleMouse?(event: TuiMouseEvent): void;
}

export interface Screen<Result> {
  /** Draws a frame after the current task. Input is followed by a frame without this call. */
  requestRender(): void;
  /** Uses OSC 52, which also works over ssh. */
  copyToClipboard(text: string): void;
  close(result?: Result): void;
}

const TERMINATION_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;
const ERROR_EVENTS = ["uncaughtException", "unhandledRejection"] as const;
/** Key releases and replies to terminal queries that are still in transit would reach the shell. */
const MAX_DRAIN_MS = 300;
const DRAIN_IDLE_MS = 20;

/** Shows the view on the alternate screen until it calls `close`. Rethrows an uncaught error after restoring. */
export async function runScreen<Result>(createView: (screen: Screen<Result>) => View): Promise<Result | undefined> {
  // Detection would start tmux in a subprocess, and a link's target must be visible.
  setCapabilities({ images: null, trueColor: false, hyperlinks: false });
  const terminal = new ProcessTerminal();
  const tui = new TuiAltScreen(terminal, true);
  const { promise: closed, resolve, reject } = Promise.withResolvers<Result | undefined>();
  let isRenderQueued = false;

  const view = createView({
    requestRender() {
      if (isRenderQueued) return;
      isRenderQueued = true;
      // `tui.requestRender` would delay the frame by up to 16 ms.
      setImmediate(() => {
        isRenderQueued = false;
        tui.renderNow();
      });
    },
    copyToClipboard: (text) => terminal.write(`\x1b]52;c;${Buffer.from(text).toString("base64")}\x07`),
    close: resolve,
  });

  const stopScreen = (): void => tui.stop({ preserveScreen: true });
  const exitOnSignal = (signal: NodeJS.Signals): void => {
    try {
      stopScreen();
    } finally {
      process.exit(128 + constants.signals[signal]);
    }
  };
  const suspendProcess = (): void => {
    stopScreen();
    // Returns after SIGCONT.
    process.kill(process.pid, "SIGTSTP");
    tui.start();
  };
  const root: Component = {
    capturesViewportInput: true,
    render: (width) => view.render(width, terminal.rows),
    invalidate() {},
    handleInput(data) {
      if (matchesKey(data, "ctrl+c")) resolve(undefined);
      else if (matchesKey(data, "ctrl+z") && process.platform !== "win32") suspendProcess();
      else view.handleInput(data);
    },
    handleMouse(event) {
      // The library selects and copies text on a drag.
      if (event.type !== "wheel" && event.type !== "click") return undefined;
      view.handleMouse?.(event);
      return { handled: true, render: true };
    },
  };
  tui.setLayoutRoot(root);
  tui.setFocus(root);
  tui.setSuspendSignalHandler(suspendProcess);
  for (const signal of TERMINATION_SIGNALS) process.on(signal, exitOnSignal);
  for (const event of ERROR_EVENTS) process.on(event, reject);
  try {
    tui.start();
    tui.renderNow();
    return await closed;
  } finally {
    await terminal.drainInput(MAX_DRAIN_MS, DRAIN_IDLE_MS);
    stopScreen();
    for (const signal of TERMINATION_SIGNALS) process.off(signal, exitOnSignal);
    for (const event of ERROR_EVENTS) process.off(event, reject);
  }
}
