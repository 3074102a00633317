/** One empty file for each text that a hook has added to a session, so that parallel hooks add it only once. */
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../core/environment.ts";
import { hashKey } from "../../core/labeled-hash-set.ts";
import { DAY_MS } from "../../lib/time.ts";

/** A session may be resumed, so its end does not remove its markers. */
const MAX_MARKER_AGE_MS = 30 * DAY_MS;

const getMarkerDirectory = ({ dataDirectory }: Environment): string => join(dataDirectory, "injected");

/** Returns false if any of `keys` has a marker. Throws if another process creates one of them first. */
export function createInjectionMarkers(environment: Environment, keys: string[]): boolean {
  const directory = getMarkerDirectory(environment);
  const paths = keys.map((key) => join(directory, hashKey(key)));
  if (paths.some((path) => existsSync(path))) return false;
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  for (const path of paths) writeFileSync(path, "", { flag: "wx", mode: 0o600 });
  return true;
}

export function pruneInjectionMarkers(environment: Environment): void {
  const directory = getMarkerDirectory(environment);
  for (const name of existsSync(directory) ? readdirSync(directory) : []) {
    const path = join(directory, name);
    if (Date.now() - Bun.file(path).lastModified > MAX_MARKER_AGE_MS) rmSync(path, { force: true });
  }
}
