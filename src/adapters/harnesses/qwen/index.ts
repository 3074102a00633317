/** Qwen Code: one JSONL file per session and per subagent. Its first releases stored Gemini CLI's chat format. */
import { existsSync } from "node:fs";
import { basename, isAbsolute, join, sep } from "node:path";
import { expandHome, type Home } from "../../../core/environment.ts";
import { asObject, asText, readOptionalText } from "../../../lib/json.ts";
import { logDebug } from "../../../lib/log.ts";
import { createJsonMcpConfig } from "../../formats/mcp-config.ts";
import { getSharedSkillsDirectory } from "../../readers/directories.ts";
import { listSubdirectories } from "../../readers/session-directories.ts";
import { findPromptLog, walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";
import { PROMPT_LOG_FILE } from "../gemini/paths.ts";
import { createProjectHashResolver } from "../gemini/projects.ts";
import {
  getSidecarPath,
  isJsonFile,
  LEGACY_CHAT_FILES,
  METADATA_SUFFIX,
  PROJECT_FILES,
  parseTranscriptPath,
  TITLE_SUFFIX,
} from "./paths.ts";

const loadReaders = (): typeof import("./readers.ts") => require("./readers.ts");

const DEFAULT_RETENTION_DAYS = 30;
const ARCHIVED_SEGMENT = `${sep}chats${sep}archive${sep}`;

const getConfigDirectory = (home: Home): string => home.env.QWEN_HOME || join(home.directory, ".qwen");
const getSettingsPath = (home: Home): string => join(getConfigDirectory(home), "settings.json");

/** Returns `advanced.runtimeOutputDir`, which may be relative to each project. */
function readRuntimeDirectorySetting(home: Home): string | undefined {
  const path = getSettingsPath(home);
  const text = existsSync(path) ? readOptionalText(path) : undefined;
  if (!text?.includes("runtimeOutputDir")) return undefined;
  try {
    const directory = asText(asObject(asObject(Bun.JSONC.parse(text)).advanced).runtimeOutputDir);
    return directory && expandHome(directory, home.directory);
  } catch (error) {
    logDebug(`cannot parse ${path}`, error);
    return undefined;
  }
}

/** Includes the default directory beside a configured one, for the sessions from before the setting was made. */
function listRuntimeDirectories(home: Home, listProjects: () => string[] = () => []): string[] {
  if (home.env.QWEN_RUNTIME_DIR) return [home.env.QWEN_RUNTIME_DIR];
  const setting = readRuntimeDirectorySetting(home);
  if (!setting) return [getConfigDirectory(home)];
  const configuredDirectories = isAbsolute(setting)
    ? [join(setting)]
    : listProjects().map((project) => join(project, setting));
  return [...new Set([...configuredDirectories, getConfigDirectory(home)])];
}

function findTranscripts(context: DiscoveryContext, runtimeDirectory: string): Source[] {
  const paths = walkFiles(context, join(runtimeDirectory, "projects"), PROJECT_FILES);
  const titlePaths = new Set(paths.filter((path) => path.endsWith(TITLE_SUFFIX)));
  return paths
    .filter((path) => !titlePaths.has(path))
    .map((path) => {
      const titlePath = getSidecarPath(path, TITLE_SUFFIX);
      return titlePaths.has(titlePath) ? { path, watchedSidecars: [titlePath] } : { path };
    });
}

/** Finds legacy chats and prompt logs, whose directories are named by a hash of the project's path. */
function findTmpSources(context: DiscoveryContext, runtimeDirectory: string): Source[] {
  const resolveProjectHash = createProjectHashResolver(() => context.listProjects());
  return listSubdirectories(context, join(runtimeDirectory, "tmp")).flatMap((directory) => [
    ...walkFiles(context, `${directory}${sep}chats`, LEGACY_CHAT_FILES).map((path) => ({
      path,
      metadata: resolveProjectHash(basename(directory)),
    })),
    // Most logs add no session, which does not justify a query for the projects on every invocation.
    ...findPromptLog(directory + sep + PROMPT_LOG_FILE),
  ]);
}

export const qwen: Adapter = {
  name: "qwen",
  label: "Qwen Code",
  aliases: ["qwen-code"],
  version: 2,
  verification: {
    basis: "realRun",
    versions: "0.35.1",
    notObserved: "Archived chats, the Gemini-style chats in `tmp`",
  },
  directoryNames: [".qwen"],
  environmentVariables: ["QWEN_HOME", "QWEN_RUNTIME_DIR"],
  transcripts: {
    getTranscriptDirectories: (home) =>
      listRuntimeDirectories(home).flatMap((directory) => [join(directory, "projects"), join(directory, "tmp")]),
    findSources: (context) =>
      listRuntimeDirectories(context, () => context.listProjects())
        .filter((directory) => existsSync(directory))
        .flatMap((directory) => [...findTranscripts(context, directory), ...findTmpSources(context, directory)]),
    readSource(request, sink) {
      const { path } = request.source;
      if (basename(path) === PROMPT_LOG_FILE) return loadReaders().readPromptLog(request, sink);
      return isJsonFile(path)
        ? loadReaders().readLegacyChat(request, sink)
        : loadReaders().readTranscript(request, sink);
    },
  },
  resume: {
    promptArgv: ["qwen", "-i"],
    // Qwen Code does not find an archived session, and has no command to unarchive one.
    getResumeArgv: ({ id, parent, path }) =>
      isJsonFile(path) || path.includes(ARCHIVED_SEGMENT) ? undefined : ["qwen", "--resume", parent ?? id],
  },
  caller: { sessionVariables: ["QWEN_CODE_SESSION_ID"] },
  archive: {
    listSidecars: ({ path }) =>
      isJsonFile(path) ? [] : [getSidecarPath(path, parseTranscriptPath(path).parent ? METADATA_SUFFIX : ".cwd.json")],
  },
  integration: {
    getInstallDirectory: getConfigDirectory,
    getMcpConfig: (home) => ({ ...createJsonMcpConfig(getSettingsPath(home)), allowsComments: true }),
    getSkillDirectories: (home) => [join(getConfigDirectory(home), "skills"), getSharedSkillsDirectory(home)],
    getRetention: (home) => ({
      file: getSettingsPath(home),
      key: ["general", "cleanupPeriodDays"],
      // 0 means about an hour, not "never".
      keepForeverValue: 36500,
      allowsComments: true,
      alsoKeeps: "file backups and debug logs",
      getRetentionDays: (value) => (typeof value === "number" ? value : DEFAULT_RETENTION_DAYS),
    }),
  },
  statusNote: "Qwen Code's cleanup deletes only the transcripts of background subagents; its main sessions stay.",
};
