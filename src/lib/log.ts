/** The process's one logger. It writes to standard error, or to a file after `redirectLogToFile`. */
import { appendFileSync, renameSync, statSync } from "node:fs";
import type { ConsolaInstance, LogObject } from "consola/core";
import { getErrorCode, getErrorMessage } from "./errors.ts";
import { collapseWhitespace, stripControlCharacters } from "./sanitize.ts";
import { isColorEnabled, STDERR, writeToStream } from "./stdio.ts";

export type LogLevel = "debug" | "info" | "warn" | "error";
type LogWriter = (level: LogLevel, message: string) => void;

/** A log file past this size is renamed to `PATH.1`, replacing the previous one. */
export const MAX_LOG_FILE_BYTES = 256 * 1024;
const MAX_ERROR_CHARS = 400;
const LEVEL_COLORS = { debug: "gray", info: "cyan", warn: "yellow", error: "red" } as const;

const isDebugEnabled = process.env.HARK_LOG === "debug";
let logger: ConsolaInstance | undefined;
let writeLogLine: LogWriter = writeToStderr;

function writeToStderr(level: LogLevel, message: string): void {
  let prefix = level === "debug" ? "hark debug:" : "hark:";
  if (isColorEnabled(STDERR)) {
    const { createColors }: typeof import("picocolors") = require("picocolors");
    prefix = createColors(true)[LEVEL_COLORS[level]](prefix);
  }
  writeToStream(STDERR, `${prefix} ${stripControlCharacters(message)}\n`);
}

/** `require` keeps logging synchronous, and consola unloaded until the first message. */
function getLogger(): ConsolaInstance {
  if (logger) return logger;
  const { createConsola, LogLevels }: typeof import("consola/core") = require("consola/core");
  // consola's built-in reporters write to standard output, and parse backticks and underscores as markup.
  const reporter = { log: ({ type, args }: LogObject): void => writeLogLine(type as LogLevel, args.join(" ")) };
  const level = isDebugEnabled ? LogLevels.debug : LogLevels.info;
  logger = createConsola({ level, throttle: 0, reporters: [reporter] });
  return logger;
}

/** Describes `error` in one line, without the input that caused it: that input may be transcript text. */
export function formatErrorForLog(error: unknown): string {
  if (!(error instanceof Error)) return `non-Error value of type ${typeof error}`;
  const errorKind = getErrorCode(error) || error.name;
  // JSON, YAML, TOML and RegExp parsers quote their input, and an HTTP server may echo the request.
  if (error instanceof SyntaxError) return errorKind;
  if ("status" in error) return `${errorKind}: HTTP status ${Number(error.status)}`;
  const message = collapseWhitespace(getErrorMessage(error).slice(0, MAX_ERROR_CHARS)).replace(/"(?:.*"|.*)/, '"…"');
  return message.startsWith(errorKind) ? message : `${errorKind}: ${message}`;
}

/** Logs `message`, followed by a description of `error` if given. `message` must hold no transcript text. */
export function logMessage(level: LogLevel, message: string, error?: unknown): void {
  getLogger()[level](error === undefined ? message : `${message}: ${formatErrorForLog(error)}`);
}

/** For an error that is handled and otherwise dropped. Returns at once unless `HARK_LOG=debug`. */
export function logDebug(message: string, error?: unknown): void {
  if (isDebugEnabled) logMessage("debug", message, error);
}

/** Appends all later messages to `path`, one timestamped line each. */
export function redirectLogToFile(path: string): void {
  writeLogLine = (level, message) => {
    const line = `${new Date().toISOString()} ${process.pid} ${level} ${collapseWhitespace(message)}\n`;
    try {
      const fileBytes = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
      if (fileBytes + Buffer.byteLength(line) > MAX_LOG_FILE_BYTES) renameSync(path, `${path}.1`);
      appendFileSync(path, line, { mode: 0o600 });
    } catch (error) {
      // A full disk must not abort the task that is being logged.
      writeToStderr("warn", `cannot write to ${path}: ${formatErrorForLog(error)}`);
    }
  };
}
