/** Reads another program's settings file: JSON, JSON with comments, or TOML. `settings-edit.ts` writes it. */
import { readFileSync, statSync } from "node:fs";
import { getErrorCode } from "./errors.ts";
import { getUnwritableReason } from "./fs.ts";
import { asObject, isObject, type JsonObject } from "./json.ts";
import { logDebug } from "./log.ts";

export interface SettingsLocation {
  /** TOML if it has that extension, else JSON. */
  file: string;
  /** Set if the program accepts comments in a JSON file. */
  allowsComments?: boolean;
}

export interface SettingsFile {
  /** The file's text, including any byte order mark. An empty document if the file is missing or blank. */
  text: string;
  /** Undefined if the text cannot be parsed. */
  data?: JsonObject;
  /** Why the file must not be edited, phrased to follow its name. */
  editError?: string;
}

export function isTomlFile({ file }: SettingsLocation): boolean {
  return file.endsWith(".toml");
}

export function getValueAtPath(data: unknown, keyPath: string[]): unknown {
  return keyPath.reduce((parent, key) => asObject(parent)[key], data);
}

/** Returns undefined unless `text` is an object in the syntax that the program accepts. */
export function parseSettingsText(location: SettingsLocation, text: string): JsonObject | undefined {
  const jsonParser = location.allowsComments ? Bun.JSONC : JSON;
  try {
    const data = (isTomlFile(location) ? Bun.TOML : jsonParser).parse(text.replace(/^\uFEFF/, ""));
    return isObject(data) ? data : undefined;
  } catch (error) {
    logDebug(`cannot parse ${location.file}`, error);
    return undefined;
  }
}

function describeSyntaxError(location: SettingsLocation): string {
  if (isTomlFile(location)) return "is not valid TOML";
  return location.allowsComments ? "is not a valid JSON object" : "is not plain JSON";
}

function findNonObjectParent(data: JsonObject, keyPath: string[]): string | undefined {
  for (let depth = 1; depth < keyPath.length; depth++) {
    const parentPath = keyPath.slice(0, depth);
    const parent = getValueAtPath(data, parentPath);
    if (parent !== undefined && !isObject(parent)) return `has a "${parentPath.join(".")}" that is not an object`;
  }
  return undefined;
}

/** Decodes `content`, which is undefined for a missing file, and checks that `keyPath` can be set in it. */
export function decodeSettings(location: SettingsLocation, keyPath: string[], content?: Uint8Array): SettingsFile {
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(content);
  } catch (error) {
    logDebug(`cannot decode ${location.file}`, error);
    return { text: "", editError: "is not UTF-8" };
  }
  if (text.trim() === "") text = isTomlFile(location) ? "" : "{}\n";
  const data = parseSettingsText(location, text);
  if (!data) return { text, editError: describeSyntaxError(location) };
  return { text, data, editError: findNonObjectParent(data, keyPath) ?? getUnwritableReason(location.file) };
}

export function readSettings(location: SettingsLocation, keyPath: string[]): SettingsFile {
  try {
    const stats = statSync(location.file, { throwIfNoEntry: false });
    if (stats && !stats.isFile()) return { text: "", editError: "is not a regular file" };
    return decodeSettings(location, keyPath, stats && readFileSync(location.file));
  } catch (error) {
    return { text: "", editError: `cannot be read (${getErrorCode(error)})` };
  }
}
