/** The file names and paths that both discovery and parsing use. */

import { basename, dirname } from "node:path";
import type { WalkOptions } from "../../readers/walk.ts";

export const PROMPT_LOG_FILE = "logs.json";

export const SHORT_ID_IN_NAME = /-(\w{8})\.jsonl?$/;
/** Sessions, and one level below them their subagents. */
export const CHAT_FILES: WalkOptions = {
  maxDepth: 1,
  includeFile: (name) => name.endsWith(".jsonl") || name.endsWith(".json"),
};

/** Returns the project's directory in `tmp`, and for a subagent the ID of its parent. */
export function parseChatPath(path: string): { projectDirectory: string; parent?: string } {
  const directory = dirname(path);
  if (basename(directory) === "chats") return { projectDirectory: dirname(directory) };
  return { projectDirectory: dirname(dirname(directory)), parent: basename(directory) };
}
