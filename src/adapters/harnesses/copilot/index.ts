/** GitHub Copilot CLI: one event log per session, and the legacy chat files that preceded it. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { createJsonMcpConfig, createMcpCliCommands } from "../../formats/mcp-config.ts";
import { getSharedSkillsDirectory } from "../../readers/directories.ts";
import { findFileInSubdirectories } from "../../readers/session-directories.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";
import { EVENTS_FILE, getWorkspacePath } from "./paths.ts";

const loadEvents = (): typeof import("./events.ts") => require("./events.ts");
const loadLegacy = (): typeof import("./legacy.ts") => require("./legacy.ts");

const getRootDirectory = (home: Home): string => home.env.COPILOT_HOME || join(home.directory, ".copilot");
const getLogsDirectory = (home: Home): string => join(getRootDirectory(home), "session-state");
const getLegacyChatsDirectory = (home: Home): string => join(getRootDirectory(home), "history-session-state");

function findSources(discovery: DiscoveryContext): Source[] {
  if (!existsSync(getRootDirectory(discovery))) return [];
  const logsDirectory = getLogsDirectory(discovery);
  const eventLogs = findFileInSubdirectories(discovery, logsDirectory, EVENTS_FILE);
  const legacyFiles = [
    ...walkFiles(discovery, logsDirectory, { maxDepth: 0, includeFile: (name) => name.endsWith(".jsonl") }),
    ...walkFiles(discovery, getLegacyChatsDirectory(discovery), {
      maxDepth: 0,
      includeFile: (name) => name.endsWith(".json"),
    }),
  ];
  return [
    ...eventLogs.map((path) => ({ path, watchedSidecars: [getWorkspacePath(path)] })),
    ...legacyFiles.map((path) => ({ path })),
  ];
}

export const copilot: Adapter = {
  name: "copilot",
  label: "GitHub Copilot CLI",
  aliases: ["copilot-cli", "github-copilot"],
  version: 2,
  verification: {
    basis: "realRun",
    versions: "1.0.102",
    notObserved: "Flat `<id>.jsonl` logs, `history-session-state`",
  },
  directoryNames: [".copilot"],
  environmentVariables: ["COPILOT_HOME"],
  transcripts: {
    getTranscriptDirectories: (home) => [getLogsDirectory(home), getLegacyChatsDirectory(home)],
    findSources,
    readSource: async (request, sink) =>
      request.source.path.endsWith(".json")
        ? loadLegacy().readLegacyChat(request.source.path, sink)
        : loadEvents().readEventLog(request, sink),
  },
  resume: {
    promptArgv: ["copilot", "-i"],
    getResumeArgv: ({ id, parent }) => ["copilot", `--resume=${parent ?? id}`],
  },
  caller: { sessionVariables: ["COPILOT_AGENT_SESSION_ID"] },
  integration: {
    getInstallDirectory: getRootDirectory,
    getMcpConfig: (home) => ({
      ...createJsonMcpConfig(join(getRootDirectory(home), "mcp-config.json"), { type: "local", tools: ["*"] }),
      cli: createMcpCliCommands("copilot"),
    }),
    getSkillDirectories: (home) => [
      join(getRootDirectory(home), "skills"),
      ...(home.env.COPILOT_HOME ? [] : [getSharedSkillsDirectory(home)]),
    ],
  },
};
