/** Converts between in-memory property names and the keys of a stored JSON format. */

/** Maps a property name to its stored key. Other properties are stored under their own name. */
export type StoredKeys<Value> = Partial<Record<keyof Value, string>>;

function renameKeys(value: object, newKeys: Map<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [newKeys.get(key) ?? key, item]));
}

export interface KeyMapping<Value> {
  toStored(value: Value): Record<string, unknown>;
  fromStored(storedValue: object): Value;
}

export function createKeyMapping<Value extends object>(storedKeys: StoredKeys<Value>): KeyMapping<Value> {
  const keysByName = new Map(Object.entries(storedKeys));
  const namesByKey = new Map([...keysByName].map(([name, key]) => [key as string, name]));
  return {
    toStored: (value) => renameKeys(value, keysByName),
    fromStored: (storedValue) => renameKeys(storedValue, namesByKey) as Value,
  };
}
