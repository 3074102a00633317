/** Changes one key in another program's settings file. Each edit is parsed and compared before it is written. */
import { lstatSync } from "node:fs";
import { updateFile } from "./file-update.ts";
import { asObject, type JsonObject } from "./json.ts";
import { removeJsonKey, setJsonKey } from "./json-edit.ts";
import {
  decodeSettings,
  getValueAtPath,
  isTomlFile,
  parseSettingsText,
  type SettingsLocation,
} from "./settings-file.ts";
import { listTomlInsertions } from "./toml-edit.ts";

/** The file cannot be edited safely. The message is phrased to follow the file's name. */
export class SettingsEditError extends Error {}

const BYTE_ORDER_MARK = "\uFEFF";

/** Returns a copy of `data` with `keyPath` set to `value`. Undefined removes the key and any parent left empty. */
function copyWithValue(data: JsonObject, [key = "", ...childPath]: string[], value: unknown): JsonObject {
  const child = childPath.length > 0 ? copyWithValue(asObject(data[key]), childPath, value) : value;
  const isRemoved = value === undefined && Object.keys(asObject(child)).length === 0;
  const copy = { ...data, [key]: child };
  if (isRemoved) delete copy[key];
  return copy;
}

function listEditedTexts(location: SettingsLocation, text: string, keyPath: string[], value: unknown): string[] {
  if (isTomlFile(location)) return listTomlInsertions(text, keyPath, value);
  return [value === undefined ? removeJsonKey(text, keyPath) : setJsonKey(text, keyPath, value)];
}

/** Returns the edited text of `content`. Throws SettingsEditError if it would differ in more than `keyPath`. */
function editSettingsText(
  location: SettingsLocation,
  keyPath: string[],
  content: Buffer | undefined,
  computeValue: (currentValue: unknown) => unknown,
): string {
  const { text, data, editError } = decodeSettings(location, keyPath, content);
  if (!data || editError) throw new SettingsEditError(editError);
  const currentValue = getValueAtPath(data, keyPath);
  const value = computeValue(currentValue);
  if (Bun.deepEquals(value, currentValue)) return text;

  const expectedData = copyWithValue(data, keyPath, value);
  const prefix = text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
  const editedText = listEditedTexts(location, text.slice(prefix.length), keyPath, value).find((candidate) => {
    const candidateData = parseSettingsText(location, candidate);
    if (!candidateData || !Bun.deepEquals(getValueAtPath(candidateData, keyPath), value)) return false;
    // A parent that holds only a comment stays in the text.
    return Bun.deepEquals(copyWithValue(candidateData, keyPath, value), expectedData);
  });
  if (editedText === undefined) throw new SettingsEditError(`has a repeated or unusual "${keyPath[0]}" key`);
  return prefix + editedText;
}

/** Sets `keyPath` to the result of `computeValue`, which runs again if the file changes during the edit. */
export function updateSetting(
  location: SettingsLocation,
  keyPath: string[],
  computeValue: (currentValue: unknown) => unknown,
): void {
  updateFile(location.file, (content) => editSettingsText(location, keyPath, content, computeValue));
}

/** Whether `text` is a JSON object with neither a key nor a comment. */
export function isEmptyJsonObject(text: string): boolean {
  return /^\s*\{\s*\}\s*$/.test(text);
}

/** Whether `path` is a regular file that is neither a symbolic link nor one of several hard links. */
export function isStandaloneFile(path: string): boolean {
  const stats = lstatSync(path);
  return stats.isFile() && stats.nlink === 1;
}

/** Removes `keyPath` from a JSON file. With `deleteIfEmpty`, deletes a file that is left empty and is not a link. */
export function removeSetting(location: SettingsLocation, keyPath: string[], deleteIfEmpty: boolean): void {
  updateFile(location.file, (content) => {
    if (!content) return undefined;
    const text = editSettingsText(location, keyPath, content, () => undefined);
    return deleteIfEmpty && isEmptyJsonObject(text) && isStandaloneFile(location.file) ? undefined : text;
  });
}

/** Replaces the text of a JSON file with the result of `editText`, and returns whether it changed. See `removeSetting`. */
export function editJsonSettings(
  location: SettingsLocation,
  editText: (text: string) => string,
  deleteIfEmpty = false,
): boolean {
  let isChanged = false;
  updateFile(location.file, (content) => {
    const { text, editError } = decodeSettings(location, [], content);
    if (editError) throw new SettingsEditError(editError);
    const prefix = text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
    const editedText = prefix + editText(text.slice(prefix.length));
    if (!parseSettingsText(location, editedText)) throw new SettingsEditError("has unusual syntax");
    isChanged = editedText !== text;
    return deleteIfEmpty && isEmptyJsonObject(editedText) && isStandaloneFile(location.file) ? undefined : editedText;
  });
  return isChanged;
}
