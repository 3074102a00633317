/** Looks a session up in the JSON array or JSONL file that a harness keeps beside its transcripts. */
import { statSync } from "node:fs";
import { asObject, asObjects, type JsonObject, readOptionalText, tryParseJson } from "../../lib/json.ts";

/** Every session reads the same list. Without this cache, a first index would take quadratic time. */
let cache: { fingerprint: string; entries: Map<unknown, JsonObject> } | undefined;

function readSessionList(path: string): unknown {
  const text = readOptionalText(path);
  return path.endsWith(".jsonl") ? text?.split("\n").map(tryParseJson) : tryParseJson(text);
}

/** Returns the entry whose `idField` is `id`; empty if that entry or the list is missing. */
export function getSessionListEntry(path: string, idField: string, id: string): JsonObject {
  const stats = statSync(path, { throwIfNoEntry: false });
  const fingerprint = `${path}:${idField}:${stats?.size}:${stats?.mtimeMs}`;
  if (cache?.fingerprint !== fingerprint) {
    const entries = asObjects(stats && readSessionList(path));
    // Reversed, so that the first of several entries with one ID is kept.
    cache = { fingerprint, entries: new Map(entries.reverse().map((entry) => [entry[idField], entry])) };
  }
  return asObject(cache.entries.get(id));
}
