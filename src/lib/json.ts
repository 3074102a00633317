/** Tolerant access to parsed JSON: a field of the wrong type reads as missing. */
import { readFileSync, statSync } from "node:fs";
import { getErrorCode } from "./errors.ts";
import { logDebug } from "./log.ts";

export type JsonObject = Record<string, unknown>;

/** Maximum size of one JSON value: a JSONL line, or a whole JSON file. */
export const MAX_RECORD_BYTES = 256 * 1024 * 1024;

const EMPTY_OBJECT: JsonObject = Object.freeze({});

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : EMPTY_OBJECT;
}

export function asObjects(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

/** Returns `value` if it is a non-empty string. */
export function asText(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** Milliseconds from an ISO date, or from an epoch number in seconds or milliseconds. */
export function asTime(value: unknown): number | undefined {
  const time = typeof value === "string" ? Date.parse(value) : typeof value === "number" ? value : Number.NaN;
  if (!(time > 0 && time < 1e14)) return undefined;
  return Math.round(typeof value === "number" && time < 1e10 ? time * 1000 : time);
}

/** The text of a content field: a string, or a list of parts with `text`. */
export function getContentText(content: unknown): string {
  if (typeof content === "string") return content;
  return asObjects(content)
    .flatMap((part) => asText(part.text) ?? [])
    .join("\n");
}

/** JSON nested in a string, such as a call's arguments; undefined where it does not parse. */
export function tryParseJson(value: unknown): unknown {
  if (typeof value !== "string") return value;
  try {
    return JSON.parse(value);
  } catch (error) {
    logDebug(`ignoring a string of ${value.length} characters that is not JSON`, error);
    return undefined;
  }
}

/** A whole file as text. Throws, naming the cause, when it cannot be read. */
export function readText(path: string): string {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Error("not a regular file");
  if (stats.size > MAX_RECORD_BYTES) throw new Error("larger than the limit of 256 MB for a file read whole");
  return new TextDecoder().decode(readFileSync(path));
}

export function readJson(path: string): unknown {
  return JSON.parse(readText(path));
}

/** Returns undefined if the file is missing or unreadable. For sidecars, which a session does not require. */
export function readOptionalText(path: string): string | undefined {
  try {
    return readText(path);
  } catch (error) {
    if (getErrorCode(error) !== "ENOENT") logDebug(`cannot read ${path}`, error);
    return undefined;
  }
}

export function readOptionalJson(path: string): JsonObject {
  return asObject(tryParseJson(readOptionalText(path)));
}
