/** The file names and paths that both discovery and parsing use. */
import { basename, dirname } from "node:path";
import type { SessionInfo } from "../../../core/session.ts";
import type { WalkOptions } from "../../readers/walk.ts";

export const TITLE_SUFFIX = ".title.json";
export const METADATA_SUFFIX = ".meta.json";

export function getSidecarPath(transcriptPath: string, suffix: string): string {
  return transcriptPath.slice(0, -".jsonl".length) + suffix;
}

/** A subagent's records have its parent's session ID, so the path determines the session. */
export function parseTranscriptPath(path: string): SessionInfo {
  const name = basename(path, ".jsonl");
  if (basename(dirname(dirname(path))) !== "subagents") return { id: name };
  const parent = basename(dirname(path));
  return { id: name.replace(/^agent-/, ""), identity: parent, parent };
}

export const isJsonFile = (path: string): boolean => path.endsWith(".json");

export const PROJECT_FILES: WalkOptions = {
  maxDepth: 3,
  includeDirectory: (name, depth) => depth !== 1 || name === "chats" || name === "subagents",
  includeFile: (name, depth) =>
    depth > 1 && ((name.endsWith(".jsonl") && !name.endsWith(".ledger.jsonl")) || name.endsWith(TITLE_SUFFIX)),
};
export const LEGACY_CHAT_FILES: WalkOptions = { maxDepth: 0, includeFile: isJsonFile };
