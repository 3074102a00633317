/** The file names and paths that both discovery and parsing use. */
import { basename, dirname, join } from "node:path";

export const TRANSCRIPT_SUFFIX = ".messages.json";
export const COMPACTION_SUFFIX = ".compaction.json";

export const getManifestPath = (path: string): string => join(dirname(path), `${basename(dirname(path))}.json`);
export const getCompactionPath = (path: string): string => path.slice(0, -TRANSCRIPT_SUFFIX.length) + COMPACTION_SUFFIX;
