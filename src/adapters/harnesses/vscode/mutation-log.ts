/** Replays a `.jsonl` chat, which is a log of changes to one JSON object. */
import { asObject, type JsonObject } from "../../../lib/json.ts";
import { forEachJsonlRecord, InvalidRecordError } from "../../readers/jsonl.ts";
import type { Sink } from "../../types.ts";

const MUTATION = { initial: 0, set: 1, push: 2, delete: 3 };

/** Only own properties are followed, so that no key reaches a prototype, and no array becomes sparse. */
function findContainer(root: JsonObject, keyPath: string[]): JsonObject {
  let container: unknown = root;
  for (const key of keyPath.slice(0, -1)) {
    container = Object.hasOwn(Object(container), key) ? (container as JsonObject)[key] : undefined;
  }
  const lastKey = keyPath.at(-1);
  const isValidKey = Array.isArray(container) ? Number(lastKey) <= container.length : lastKey !== "__proto__";
  if (typeof container !== "object" || container === null || !isValidKey)
    throw new InvalidRecordError("the key path of a mutation does not exist");
  return container as JsonObject;
}

function applyMutation(root: JsonObject, { kind, k: keys, v: value, i: keptLength }: JsonObject): void {
  if (!Array.isArray(keys)) throw new InvalidRecordError('"k" of a mutation is not an array');
  const keyPath = keys.map(String);
  const key = keyPath.at(-1);
  if (key === undefined) return;
  const container = findContainer(root, keyPath);
  if (kind === MUTATION.set) container[key] = value;
  else if (kind === MUTATION.delete) container[key] = undefined;
  else if (kind === MUTATION.push) {
    const items = Array.isArray(container[key]) ? container[key] : [];
    if (typeof keptLength === "number") items.splice(keptLength);
    for (const item of Array.isArray(value) ? value : []) items.push(item);
    container[key] = items;
  }
}

export async function replayMutationLog(path: string, sink: Sink): Promise<JsonObject> {
  let root: JsonObject = {};
  await forEachJsonlRecord(path, sink, (mutation) => {
    if (mutation.kind === MUTATION.initial) root = { ...asObject(mutation.v) };
    else applyMutation(root, mutation);
  });
  return root;
}
