/** The file names and paths that both discovery and parsing use. */
import { basename, dirname, join } from "node:path";
import { walkFiles } from "../../readers/walk.ts";
import type { DiscoveryContext, Source } from "../../types.ts";

export const getCliHeaderPath = (logPath: string): string => logPath.slice(0, -1);

export const MESSAGES_FILE = "messages.jsonl";
export const SUBAGENTS_DIRECTORY = "sub-executions";
export const getSessionFilePath = (logPath: string): string => join(dirname(logPath), "session.json");

const SESSIONS_DIRECTORY = "workspace-sessions";
export const hashProject = (project: string): string => Bun.SHA256.hash(project, "hex").slice(0, 32);

export function findLegacyChats(discovery: DiscoveryContext, directory: string): Source[] {
  const sessionPaths = walkFiles(discovery, join(directory, SESSIONS_DIRECTORY), {
    maxDepth: 1,
    includeFile: (name) => name.endsWith(".json") && name !== "sessions.json",
  });
  const chatPaths = walkFiles(discovery, directory, { maxDepth: 1, includeFile: (name) => name.endsWith(".chat") });
  const projects = chatPaths.length > 0 ? discovery.listProjects() : [];
  const projectsByHash = new Map(projects.map((project) => [hashProject(project), project]));
  return [
    ...sessionPaths.map((path) => ({ path })),
    ...chatPaths.map((path) => ({ path, metadata: projectsByHash.get(basename(dirname(path))) })),
  ];
}
