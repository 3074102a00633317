/** The editors whose history is encrypted. They have no adapter; only `--where` looks for them. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Home } from "../core/environment.ts";
import { formatCount } from "../lib/text.ts";
import { listAppDataDirectories } from "./readers/directories.ts";
import { walkFiles } from "./readers/walk.ts";

interface SkippedStore {
  harness: string;
  path: string;
  reason: string;
}

const TRAE_EDITORS = ["Trae", "Trae CN"];

function findWindsurfStores(home: Home): SkippedStore[] {
  const stores: SkippedStore[] = [];
  const reportSkipped = (path: string, reason: string): void => void stores.push({ harness: "windsurf", path, reason });
  const directory = join(home.directory, ".codeium", "windsurf", "cascade");
  const files = walkFiles({ reportSkipped }, directory, { maxDepth: 0, includeFile: (name) => name.endsWith(".pb") });
  if (files.length > 0)
    reportSkipped(directory, `${formatCount(files.length, "Windsurf conversation")} not read: encrypted`);
  return stores;
}

/** The conversations cannot be counted, since the whole database is encrypted. */
function findTraeStores(home: Home): SkippedStore[] {
  return listAppDataDirectories(home)
    .flatMap((appData) => TRAE_EDITORS.map((editor) => join(appData, editor, "ModularData", "ai-agent", "database.db")))
    .filter((path) => existsSync(path))
    .map((path) => ({ harness: "trae-ide", path, reason: "1 Trae chat database not read: encrypted" }));
}

export function listEncryptedStores(home: Home): SkippedStore[] {
  return [...findWindsurfStores(home), ...findTraeStores(home)];
}
