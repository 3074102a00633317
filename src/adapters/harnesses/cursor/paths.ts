/** The file names and paths that both discovery and parsing use. */
import { basename, dirname, extname } from "node:path";

export const STATE_FILE = "state.vscdb";
export const getTranscriptId = (path: string): string => basename(path, extname(path));

export function getTranscriptParentId(path: string): string | undefined {
  const directory = dirname(path);
  return basename(directory) === "subagents" ? basename(dirname(directory)) : undefined;
}
