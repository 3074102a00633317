/** Kiro's CLI and IDE, in four layouts, and the database of its predecessor, the Amazon Q Developer CLI. */
import { existsSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { createJsonMcpConfig } from "../../formats/mcp-config.ts";
import {
  getMacApplicationSupport,
  getWindowsLocalAppData,
  getXdgDataHome,
  listAppDataDirectories,
} from "../../readers/directories.ts";
import { createDatabaseReader, findDatabaseSource } from "../../readers/sqlite.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source, SourceReader } from "../../types.ts";
import { findLegacyChats, getCliHeaderPath, getSessionFilePath, MESSAGES_FILE, SUBAGENTS_DIRECTORY } from "./paths.ts";

const loadCliLog = (): typeof import("./cli-log.ts") => require("./cli-log.ts");
const loadDatabase = (): typeof import("./database.ts") => require("./database.ts");
const loadLegacyIde = (): typeof import("./legacy-ide.ts") => require("./legacy-ide.ts");
const loadSessionLog = (): typeof import("./session-log.ts") => require("./session-log.ts");

const DATABASE_FILE = "data.sqlite3";
const SKIPPED_DIRECTORIES = [".history", "snapshots"];

const getRootDirectory = (home: Home): string => home.env.KIRO_HOME || join(home.directory, ".kiro");
const getSessionsDirectory = (home: Home): string => join(getRootDirectory(home), "sessions");
const isDatabase = (path: string): boolean => path.endsWith(DATABASE_FILE);
const isCliLog = (path: string): boolean => basename(dirname(path)) === "cli";
const isLegacyChat = (path: string): boolean => path.endsWith(".json") || path.endsWith(".chat");

function listDatabaseDirectories(home: Home): string[] {
  return [getXdgDataHome(home), getMacApplicationSupport(home), getWindowsLocalAppData(home)].flatMap((directory) => [
    `${directory}${sep}kiro-cli`,
    `${directory}${sep}amazon-q`,
  ]);
}

function listLegacyDirectories(home: Home): string[] {
  return listAppDataDirectories(home).map((appData) =>
    join(appData, "Kiro", "User", "globalStorage", "kiro.kiroagent"),
  );
}

function findLogs(discovery: DiscoveryContext): Source[] {
  const paths = walkFiles(discovery, getSessionsDirectory(discovery), {
    maxDepth: 3,
    includeFile: (name) => name.endsWith(".jsonl"),
    includeDirectory: (name, depth) =>
      depth === 0 ? !SKIPPED_DIRECTORIES.includes(name) : name.startsWith("sess_") || name === SUBAGENTS_DIRECTORY,
  });
  return paths.flatMap((path): Source | [] => {
    if (isCliLog(path)) return { path, watchedSidecars: [getCliHeaderPath(path)] };
    if (basename(path) === MESSAGES_FILE) return { path, watchedSidecars: [getSessionFilePath(path)] };
    return basename(dirname(path)) === SUBAGENTS_DIRECTORY ? { path } : [];
  });
}

function findSources(discovery: DiscoveryContext): Source[] {
  return [
    ...findLogs(discovery),
    ...listDatabaseDirectories(discovery).flatMap((directory) => findDatabaseSource(directory + sep + DATABASE_FILE)),
    ...listLegacyDirectories(discovery)
      .filter((directory) => existsSync(directory))
      .flatMap((directory) => findLegacyChats(discovery, directory)),
  ];
}

function selectReader(path: string): SourceReader {
  if (isDatabase(path)) return createDatabaseReader(loadDatabase().kiroDatabaseFormat);
  if (isLegacyChat(path)) return loadLegacyIde().readLegacyChat;
  return isCliLog(path) ? loadCliLog().readCliLog : loadSessionLog().readSessionLog;
}

export const kiro: Adapter = {
  name: "kiro",
  label: "Kiro",
  aliases: ["kiro-cli", "amazon-q"],
  version: 1,
  verification: { basis: "otherReaders", versions: "CLI 2.22 to 2.34" },
  directoryNames: [".kiro", "kiro-cli", "amazon-q", "Kiro"],
  environmentVariables: ["KIRO_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "APPDATA", "LOCALAPPDATA"],
  transcripts: {
    getTranscriptDirectories: (home) => [
      getSessionsDirectory(home),
      ...listDatabaseDirectories(home),
      ...listLegacyDirectories(home),
    ],
    findSources,
    readSource: (request, sink) => selectReader(request.source.path)(request, sink),
    getDatabaseFormat: ({ path }) => (isDatabase(path) ? loadDatabase().kiroDatabaseFormat : undefined),
  },
  resume: {
    getResumeArgv({ id, parent, path }) {
      if (isLegacyChat(path) || basename(dirname(path)) === "amazon-q") return undefined;
      const sessionId = parent ?? id;
      return ["kiro-cli", ...(sessionId.startsWith("sess_") ? ["--v3"] : []), "chat", "--resume-id", sessionId];
    },
  },
  archive: { listSidecars: ({ path }) => (path.endsWith(".json") ? loadLegacyIde().listExecutionLogs(path) : []) },
  integration: {
    getInstallDirectory: getRootDirectory,
    getMcpConfig: (home) => createJsonMcpConfig(join(getRootDirectory(home), "settings", "mcp.json")),
    getSkillDirectories: (home) => [join(getRootDirectory(home), "skills")],
  },
};
