/** User settings: `$HARK_HOME/config.toml`, and the variables that disable automatic setup and maintenance. */

import { lstatSync } from "node:fs";
import { posix, win32 } from "node:path";
import { getErrorCode, getErrorMessage } from "../lib/errors.ts";
import { readText } from "../lib/json.ts";
import { findMachineNameError } from "./machine.ts";

/** Set by the daily job for its own run, whose standard error nobody reads. */
export const SCHEDULED_VARIABLE = "HARK_SCHEDULED";

export const ENV_FLAG_NAMES = [
  "CI",
  "HARK_NO_SKILLS",
  "HARK_NO_RETENTION_FIX",
  "HARK_NO_DAILY",
  SCHEDULED_VARIABLE,
] as const;

export function isEnvFlagSet(
  { env }: { env: Record<string, string | undefined> },
  name: (typeof ENV_FLAG_NAMES)[number],
): boolean {
  return Boolean(env[name]) && env[name] !== "0";
}

/** The values as written: `~` is not expanded. A key that the file does not set is undefined. */
export interface Config {
  exclude?: string[];
  roots?: string[];
  machines?: string[];
  archive?: string[];
}

const ARCHIVE_KEYWORDS = new Map<unknown, string>([
  [true, "all"],
  [false, "off"],
]);

/** Whether `path` is independent of the working directory, on any operating system. */
export function isAnchoredPath(path: string): boolean {
  return /^~(?:$|[/\\])/.test(path) || posix.isAbsolute(path) || win32.isAbsolute(path);
}

export function hasGlobSyntax(pattern: string): boolean {
  return /[*?[{]/.test(pattern);
}

/** Returns why `pattern` is not a valid entry of `exclude`, or undefined. */
export function findPatternError(pattern: string): string | undefined {
  // In a TOML string in double quotes, the `\t` of `C:\temp` is a tab.
  if (/\p{Cc}/u.test(pattern)) return "contains a control character; write a path with backslashes in single quotes";
  if (isAnchoredPath(pattern) || (hasGlobSyntax(pattern) && !/^(?:\.{1,2}[/\\]|[~$%!])/.test(pattern)))
    return undefined;
  return `must be an absolute path, a path that starts with ~/, or a glob such as "*${posix.basename(pattern)}*"`;
}

const ENTRY_VALIDATORS: Record<keyof Config, (entry: string) => string | undefined> = {
  exclude: findPatternError,
  roots: (path) => (isAnchoredPath(path) ? undefined : "must be an absolute path, or start with ~/"),
  machines: findMachineNameError,
  archive: () => undefined,
};

function isConfigKey(key: string): key is keyof Config {
  return Object.hasOwn(ENTRY_VALIDATORS, key);
}

/** `require` keeps the parser that reports positions unloaded for a valid file. */
function loadConfigSyntax(): typeof import("./config-syntax.ts") {
  return require("./config-syntax.ts");
}

function createConfigError(location: string, reason: string): Error {
  return new Error(`${location}: ${reason}. Nothing is indexed, archived or searched until this is fixed`);
}

function parseToml(path: string, text: string): object {
  try {
    return Bun.TOML.parse(text);
  } catch (error) {
    const line = loadConfigSyntax().findSyntaxErrorLine(text);
    throw createConfigError(line ? `${path}, line ${line}` : path, getErrorMessage(error));
  }
}

export function parseConfig(path: string, text: string): Config {
  const config: Config = {};
  for (const [key, value] of Object.entries(parseToml(path, text))) {
    const createKeyError = (reason: string, entryIndex?: number): Error =>
      createConfigError(`${path}, line ${loadConfigSyntax().findKeyLine(text, key, entryIndex)}`, reason);
    if (!isConfigKey(key)) {
      throw createKeyError(`unknown key "${key}" (expected ${Object.keys(ENTRY_VALIDATORS).join(", ")})`);
    }
    const entries: unknown[] = [key === "archive" ? (ARCHIVE_KEYWORDS.get(value) ?? value) : value].flat();
    config[key] = entries.map((entry, index) => {
      if (typeof entry !== "string") throw createKeyError(`${key} must be a string or an array of strings`, index);
      const reason = ENTRY_VALIDATORS[key](entry);
      if (reason) throw createKeyError(`${key} entry ${JSON.stringify(entry)} ${reason}`, index);
      return entry;
    });
  }
  return config;
}

/** Returns undefined if there is no such file. A broken link or an unreadable file throws, since it may hold rules. */
export function readConfigText(path: string): string | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) && readText(path);
  } catch (error) {
    if (getErrorCode(error) === "ENOTDIR") return undefined;
    throw createConfigError(path, `cannot be read (${getErrorMessage(error)})`);
  }
}

/**
 * Returns undefined if there is no such file, and throws for an invalid one: ignoring a misspelled rule would expose
 * its project. The result is not cached, so that a long-running process sees an edit.
 */
export function readConfig(path: string): Config | undefined {
  const text = readConfigText(path);
  return text === undefined ? undefined : parseConfig(path, text);
}
