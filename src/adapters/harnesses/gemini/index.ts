/** Gemini CLI: chats under `tmp/<project>/chats/`. One session may span several files, which are merged by message ID. */
import { existsSync } from "node:fs";
import { join, sep } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { createJsonMcpConfig } from "../../formats/mcp-config.ts";
import { getSharedSkillsDirectory, SUMMARIZER_DIRECTORY } from "../../readers/directories.ts";
import { findPromptLog, listDirectoryEntries, walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";
import { CHAT_FILES, PROMPT_LOG_FILE, parseChatPath, SHORT_ID_IN_NAME } from "./paths.ts";
import {
  createProjectHashResolver,
  HASHED_DIRECTORY_NAME,
  PROJECT_MARKER_FILE,
  readProjectMarker,
  readProjectRegistry,
} from "./projects.ts";
import { getRetentionDays, resetLastUpdated } from "./retention.ts";

const loadReaders = (): typeof import("./readers.ts") => require("./readers.ts");

function getConfigDirectory(home: Home): string {
  return join(home.env.GEMINI_CLI_HOME || home.directory, ".gemini");
}

function getTranscriptDirectories(home: Home): string[] {
  // The macOS sandbox writes to the second.
  return [join(getConfigDirectory(home), "tmp"), join(home.directory, ".cache", ".gemini", "tmp")];
}

function findSourcesInTmp(context: DiscoveryContext, tmpDirectory: string): Source[] {
  if (!existsSync(tmpDirectory)) return [];
  const names = listDirectoryEntries(context, tmpDirectory).map((entry) => entry.name);
  const resolveProjectHash = createProjectHashResolver(
    () => readProjectRegistry(tmpDirectory).map(([project]) => project),
    () =>
      names
        .filter((name) => !HASHED_DIRECTORY_NAME.test(name))
        .flatMap((name) => readProjectMarker(tmpDirectory + sep + name) ?? []),
    () => context.listProjects(),
  );
  return names.flatMap((name) => {
    if (name.startsWith(SUMMARIZER_DIRECTORY)) return [];
    const directory = tmpDirectory + sep + name;
    const chats = walkFiles(context, `${directory}${sep}chats`, CHAT_FILES).map((path) => ({ path }));
    const sources = [...chats, ...findPromptLog(directory + sep + PROMPT_LOG_FILE)];
    const metadata = sources.length > 0 && HASHED_DIRECTORY_NAME.test(name) ? resolveProjectHash(name) : undefined;
    return sources.map((source) => ({ ...source, metadata }));
  });
}

const isPromptLogPath = (path: string): boolean => path.endsWith(sep + PROMPT_LOG_FILE);

export const gemini: Adapter = {
  name: "gemini",
  label: "Gemini CLI",
  aliases: ["gemini-cli"],
  version: 2,
  verification: { basis: "realRun", versions: "0.72.0, 0.45.2, 0.27.4", notObserved: "The macOS sandbox's directory" },
  directoryNames: [".gemini", ".cache/.gemini"],
  environmentVariables: ["GEMINI_CLI_HOME"],
  transcripts: {
    getTranscriptDirectories,
    findSources: (context) =>
      getTranscriptDirectories(context).flatMap((directory) => findSourcesInTmp(context, directory)),
    readSource(request, sink) {
      const { path } = request.source;
      if (isPromptLogPath(path)) return loadReaders().readPromptLog(request, sink);
      return path.endsWith(".json")
        ? loadReaders().readJsonChat(request, sink)
        : loadReaders().readJsonlChat(request, sink);
    },
    getGroupKey: ({ path }) => SHORT_ID_IN_NAME.exec(path)?.[1],
  },
  resume: {
    promptArgv: ["gemini", "-i"],
    getResumeArgv: ({ id, parent, path }) => (isPromptLogPath(path) ? undefined : ["gemini", "--resume", parent ?? id]),
  },
  caller: { sessionVariables: ["GEMINI_SESSION_ID"], callerFlagVariable: "GEMINI_CLI" },
  archive: {
    listSidecars: ({ path }) =>
      [join(parseChatPath(path).projectDirectory, PROJECT_MARKER_FILE)].filter((marker) => existsSync(marker)),
    restoreHooks: {
      resetExpiry(path, tempPath, setting) {
        if (!parseChatPath(path).parent) resetLastUpdated(path, tempPath, setting);
      },
      // The cleanup deletes a file without a conversation, and with it every other file of its session.
      requiresTurns: true,
    },
  },
  integration: {
    getInstallDirectory: getConfigDirectory,
    getMcpConfig: (home) => ({
      ...createJsonMcpConfig(join(getConfigDirectory(home), "settings.json")),
      allowsComments: true,
    }),
    getSkillDirectories: (home) => [join(getConfigDirectory(home), "skills"), getSharedSkillsDirectory(home)],
    getRetention: (home) => ({
      file: join(getConfigDirectory(home), "settings.json"),
      key: ["general", "sessionRetention"],
      keepForeverValue: { enabled: false },
      getRetentionDays,
      allowsComments: true,
    }),
  },
};
