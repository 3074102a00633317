/** Adds hark's handlers to a JSON settings file, after the user's own, and removes them without a trace. */
import { existsSync } from "node:fs";
import { asObject, isObject, type JsonObject } from "../../lib/json.ts";
import { type JsonPath, removeJsonNode, setJsonKey } from "../../lib/json-edit.ts";
import { editJsonSettings, SettingsEditError } from "../../lib/settings-edit.ts";
import { getValueAtPath, readSettings, type SettingsLocation } from "../../lib/settings-file.ts";
import {
  buildHandler,
  buildListItem,
  type CommandHookHarness,
  type HookLauncher,
  hasFlatLayout,
  isHarkHandler,
  SUBSCRIPTIONS,
} from "./handlers.ts";

export interface HookSettings extends SettingsLocation {
  harness: CommandHookHarness;
}

/** jsonc-parser's index for the end of a list. */
const APPEND_INDEX = -1;

const parseJsonc = (text: string): JsonObject => asObject(Bun.JSONC.parse(text));
const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
/** Identifies a file, or a key in it, in `IntegrationState.createdHookKeys`. */
const toCreatedKey = ({ file }: HookSettings, keyPath: string[]): string => JSON.stringify([file, ...keyPath]);

/** `itemPath` is the whole group if that holds nothing else. */
function findHandler(
  { harness }: HookSettings,
  data: unknown,
  harnessEvent: string,
): { handler: JsonObject; handlerPath: JsonPath; itemPath: JsonPath } | undefined {
  for (const [itemIndex, item] of asList(getValueAtPath(data, ["hooks", harnessEvent])).entries()) {
    const itemPath = ["hooks", harnessEvent, itemIndex];
    const handlers = (hasFlatLayout(harness) ? [item] : asList(asObject(item).hooks)).map(asObject);
    const handlerIndex = handlers.findIndex((handler) => isHarkHandler(harness, handler));
    const handler = handlers[handlerIndex];
    if (!handler) continue;
    const handlerPath = hasFlatLayout(harness) ? itemPath : [...itemPath, "hooks", handlerIndex];
    return { handler, handlerPath, itemPath: handlers.length === 1 ? itemPath : handlerPath };
  }
  return undefined;
}

function countHandlers(settings: HookSettings, data: unknown): number {
  return SUBSCRIPTIONS[settings.harness].filter(([harnessEvent]) => findHandler(settings, data, harnessEvent)).length;
}

export function hasSettingsHooks(settings: HookSettings): boolean {
  return countHandlers(settings, readSettings({ ...settings, allowsComments: true }, []).data) > 0;
}

/** Returns whether the file changed. Adds the file and the keys that did not exist to `createdKeys`. */
export function addSettingsHooks(settings: HookSettings, launcher: HookLauncher, createdKeys: Set<string>): boolean {
  const { harness, file } = settings;
  const isNewFile = !existsSync(file);
  return editJsonSettings(settings, (originalText) => {
    let text = originalText;
    const createKey = (keyPath: string[], value: unknown): void => {
      if (getValueAtPath(parseJsonc(text), keyPath) !== undefined) return;
      text = setJsonKey(text, keyPath, value);
      createdKeys.add(toCreatedKey(settings, keyPath));
    };
    if (isNewFile) createdKeys.add(toCreatedKey(settings, []));
    if (hasFlatLayout(harness)) createKey(["version"], 1);
    createKey(["hooks"], {});
    if (!isObject(parseJsonc(text).hooks)) throw new SettingsEditError('has a "hooks" that is not an object');
    for (const subscription of SUBSCRIPTIONS[harness]) {
      const [harnessEvent] = subscription;
      const listPath = ["hooks", harnessEvent];
      createKey(listPath, []);
      const data = parseJsonc(text);
      if (!Array.isArray(getValueAtPath(data, listPath)))
        throw new SettingsEditError(`has a "${listPath.join(".")}" that is not a list`);
      const existing = findHandler(settings, data, harnessEvent);
      if (!existing) {
        text = setJsonKey(text, [...listPath, APPEND_INDEX], buildListItem(harness, subscription, launcher));
        continue;
      }
      // The position and any edited timeout stay.
      for (const [key, value] of Object.entries(buildHandler(harness, subscription, launcher))) {
        if (typeof value === "string" && existing.handler[key] !== value)
          text = setJsonKey(text, [...existing.handlerPath, key], value);
      }
    }
    // An edit changes the first of two equal keys, and the harness reads the last.
    if (countHandlers(settings, parseJsonc(text)) < SUBSCRIPTIONS[harness].length)
      throw new SettingsEditError("has a repeated key");
    return text;
  });
}

/** Also removes each of the file's `createdKeys` that is left empty. */
export function removeSettingsHooks(settings: HookSettings, createdKeys: Set<string>): void {
  const wasCreated = (keyPath: string[]): boolean => createdKeys.has(toCreatedKey(settings, keyPath));
  const listPaths = SUBSCRIPTIONS[settings.harness].map(([harnessEvent]) => ["hooks", harnessEvent]);
  const removeHandlers = (originalText: string): string => {
    let text = originalText;
    for (const [harnessEvent] of SUBSCRIPTIONS[settings.harness].toReversed()) {
      const existing = findHandler(settings, parseJsonc(text), harnessEvent);
      if (existing) text = removeJsonNode(text, existing.itemPath);
    }
    for (const keyPath of [...listPaths.toReversed(), ["hooks"]]) {
      const isEmpty = Object.keys(getValueAtPath(parseJsonc(text), keyPath) ?? {}).length === 0;
      if (isEmpty && wasCreated(keyPath)) text = removeJsonNode(text, keyPath);
    }
    if (countHandlers(settings, parseJsonc(text)) > 0) throw new SettingsEditError("has a repeated key or handler");
    const needsVersion = Object.keys(asObject(parseJsonc(text).hooks)).length > 0 && wasCreated(["hooks"]);
    return wasCreated(["version"]) && !needsVersion ? removeJsonNode(text, ["version"]) : text;
  };
  editJsonSettings(settings, removeHandlers, wasCreated([]));
  for (const keyPath of [[], ["version"], ["hooks"], ...listPaths]) createdKeys.delete(toCreatedKey(settings, keyPath));
}
