/** The command line's standard streams, and its progress bar. */
import { fstatSync } from "node:fs";
import { isatty } from "node:tty";
import { stringifySafeJson, stripControlCharacters } from "../lib/sanitize.ts";
import { isColorEnabled, type OutputStream, STDERR, STDOUT, writeToStream } from "../lib/stdio.ts";
import type { Colors } from "../render/options.ts";

export const STDIN = 0;
const PROGRESS_BAR_CELLS = 24;
const PROGRESS_REDRAW_MS = 80;
const ERASE_LINE = "\r\x1b[K";

/** When the progress bar was last drawn; undefined while it is not on the screen. */
let progressDrawnAt: number | undefined;

/** Replaces standard output. */
export interface OutputSink {
  /** Returns false once the reader has exited. */
  write(data: string | Uint8Array): boolean;
  drain(): Promise<void>;
}

let outputSink: OutputSink | undefined;

export function setOutputSink(sink: OutputSink | undefined): void {
  outputSink = sink;
}

/** A command that streams its output awaits this between writes, so that a slow pager does not fill the memory. */
export async function drainOutput(): Promise<void> {
  await outputSink?.drain();
}

export const isTerminal = (stream: typeof STDIN | OutputStream): boolean => isatty(stream);

/** The width of the terminal on standard output; undefined in a pipe, which is never wrapped. */
export function getTerminalColumns(): number | undefined {
  return (isTerminal(STDOUT) && process.stdout.columns) || undefined;
}

/** Whether standard output and error are one terminal, pipe or file, as under `2>&1`. */
export function areOutputStreamsMerged(): boolean {
  if (isTerminal(STDOUT) && isTerminal(STDERR)) return true;
  const stdout = fstatSync(STDOUT, { bigint: true });
  const stderr = fstatSync(STDERR, { bigint: true });
  // An inode number of 0 means that the platform has none for this kind of stream.
  return stdout.ino !== 0n && stdout.ino === stderr.ino && stdout.dev === stderr.dev;
}

/** The colors for standard output; undefined if it takes none. */
export async function getColors(): Promise<Colors | undefined> {
  return isColorEnabled(STDOUT) ? (await import("picocolors")).default.createColors(true) : undefined;
}

/** Writes to standard output. Returns false once the reader has closed the pipe, as under `| head`. */
export function printOutput(data: string | Uint8Array): boolean {
  clearProgress();
  return outputSink ? outputSink.write(data) : writeToStream(STDOUT, data);
}

/** Strips control characters, colors included. */
export function printLines(...lines: string[]): void {
  printOutput(`${stripControlCharacters(lines.join("\n"))}\n`);
}

export function printJson(value: unknown): void {
  printOutput(`${stringifySafeJson(value)}\n`);
}

/** Draws a progress bar on standard error, if that is a terminal. */
export function showProgress(step: string, doneCount: number, totalCount: number): void {
  const isThrottled = progressDrawnAt !== undefined && performance.now() - progressDrawnAt < PROGRESS_REDRAW_MS;
  if (isThrottled || !isTerminal(STDERR) || process.env.TERM === "dumb") return;
  progressDrawnAt = performance.now();
  const fraction = Math.min(1, doneCount / Math.max(1, totalCount));
  const bar = "█".repeat(Math.round(fraction * PROGRESS_BAR_CELLS)).padEnd(PROGRESS_BAR_CELLS, "░");
  writeToStream(STDERR, `${ERASE_LINE}${bar} ${String(Math.floor(fraction * 100)).padStart(3)}%  ${step}`);
}

export function clearProgress(): void {
  if (progressDrawnAt !== undefined) writeToStream(STDERR, ERASE_LINE);
  progressDrawnAt = undefined;
}
