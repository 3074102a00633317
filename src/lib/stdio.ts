/** Synchronous standard output and error. `process.stdout` is avoided: initializing it costs more than a search. */
import { writeSync } from "node:fs";
import { isatty } from "node:tty";
import { getErrorCode } from "./errors.ts";

export const STDOUT = 1;
export const STDERR = 2;
export type OutputStream = typeof STDOUT | typeof STDERR;

const closedStreams = new Set<OutputStream>();

/** Returns false once the reader has closed the pipe, as under `| head`, which is not an error. */
export function writeToStream(stream: OutputStream, data: string | Uint8Array): boolean {
  const bytes = typeof data === "string" ? Buffer.from(data) : data;
  let offset = 0;
  while (offset < bytes.length && !closedStreams.has(stream)) {
    try {
      offset += writeSync(stream, bytes, offset);
    } catch (error) {
      const code = getErrorCode(error);
      if (code === "EAGAIN") Bun.sleepSync(1);
      else if (code === "EPIPE" || code === "EOF" || stream === STDERR) closedStreams.add(stream);
      else throw error;
    }
  }
  return !closedStreams.has(stream);
}

/** picocolors would enable color in a pipe under CI, so its own detection is not used. */
export function isColorEnabled(stream: OutputStream): boolean {
  return isatty(stream) && !process.env.NO_COLOR && process.env.TERM !== "dumb";
}
