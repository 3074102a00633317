import { readSync } from "node:fs";
import { getErrorCode } from "./errors.ts";

const STDIN_POLL_MS = 5;

/** Reads standard input to its end, or until it has `maxBytes`. */
export function readStdin(maxBytes: number): Buffer {
  const buffer = Buffer.allocUnsafe(maxBytes);
  let length = 0;
  while (length < maxBytes) {
    try {
      const readBytes = readSync(0, buffer, length, maxBytes - length, null);
      if (readBytes === 0) break;
      length += readBytes;
    } catch (error) {
      // On Windows, the end of a pipe can be reported as an error.
      if (getErrorCode(error) === "EOF") break;
      if (getErrorCode(error) !== "EAGAIN") throw error;
      Bun.sleepSync(STDIN_POLL_MS);
    }
  }
  return buffer.subarray(0, length);
}
