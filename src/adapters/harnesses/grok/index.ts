/** Grok Build: one directory per session, inside one directory per project. */
import { join, sep } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { createMcpCliCommands } from "../../formats/mcp-config.ts";
import { getSharedSkillsDirectory } from "../../readers/directories.ts";
import { listSubdirectories } from "../../readers/session-directories.ts";
import { findPromptLog, listDirectoryEntries } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";
import { CHAT_HISTORY_FILE, PROMPT_LOG_FILE, SUMMARY_FILE, UPDATES_FILE } from "./paths.ts";

const loadPromptLog = (): typeof import("./prompt-log.ts") => require("./prompt-log.ts");
const loadSession = (): typeof import("./session.ts") => require("./session.ts");

/** Some releases apply this if `cleanup_ttl_days` is unset or 0; others then keep everything. */
const DEFAULT_RETENTION_DAYS = 30;

const getRootDirectory = (home: Home): string => home.env.GROK_HOME || join(home.directory, ".grok");
const getSessionsDirectory = (home: Home): string => join(getRootDirectory(home), "sessions");
const isPromptLog = (path: string): boolean => path.endsWith(PROMPT_LOG_FILE);

/** The chat history duplicates part of the updates, so it is read only if they are missing or empty. */
function findSessionLog(discovery: DiscoveryContext, sessionDirectory: string): Source[] {
  const watchedSidecars = [sessionDirectory + sep + SUMMARY_FILE];
  const updatesPath = sessionDirectory + sep + UPDATES_FILE;
  if (Bun.file(updatesPath).size > 0) return [{ path: updatesPath, watchedSidecars }];
  const names = listDirectoryEntries(discovery, sessionDirectory).map(({ name }) => name);
  const logName = [CHAT_HISTORY_FILE, UPDATES_FILE].find((name) => names.includes(name));
  return logName ? [{ path: sessionDirectory + sep + logName, watchedSidecars }] : [];
}

function findSources(discovery: DiscoveryContext): Source[] {
  return listSubdirectories(discovery, getSessionsDirectory(discovery)).flatMap((projectDirectory) => [
    ...listSubdirectories(discovery, projectDirectory).flatMap((directory) => findSessionLog(discovery, directory)),
    ...findPromptLog(projectDirectory + sep + PROMPT_LOG_FILE),
  ]);
}

export const grok: Adapter = {
  name: "grok",
  label: "Grok Build",
  aliases: ["grok-build", "grok-cli", "xai"],
  version: 2,
  verification: { basis: "realRun", versions: "1.0.41", notObserved: "Chat format 0" },
  directoryNames: [".grok"],
  environmentVariables: ["GROK_HOME"],
  transcripts: {
    getTranscriptDirectories: (home) => [getSessionsDirectory(home)],
    findSources,
    readSource: (request, sink) =>
      isPromptLog(request.source.path)
        ? loadPromptLog().readPromptLog(request, sink)
        : loadSession().readSessionLog(request, sink),
  },
  resume: {
    promptArgv: ["grok"],
    getResumeArgv: ({ id, path }) => (isPromptLog(path) ? undefined : ["grok", "--resume", id]),
  },
  caller: { sessionVariables: ["GROK_SESSION_ID"] },
  archive: { listSidecars: (source) => (isPromptLog(source.path) ? [] : loadSession().listSessionSidecars(source)) },
  integration: {
    getInstallDirectory: getRootDirectory,
    getMcpConfig: (home) => ({
      file: join(getRootDirectory(home), "config.toml"),
      key: "mcp_servers",
      cli: createMcpCliCommands("grok"),
    }),
    getSkillDirectories: (home) => [
      join(getRootDirectory(home), "skills"),
      getSharedSkillsDirectory(home),
      join(home.directory, ".claude", "skills"),
    ],
    getRetention: (home) => ({
      file: join(getRootDirectory(home), "config.toml"),
      key: ["storage", "cleanup_ttl_days"],
      keepForeverValue: 36500,
      getRetentionDays: (value) => (typeof value === "number" && value > 0 ? value : DEFAULT_RETENTION_DAYS),
    }),
  },
};
