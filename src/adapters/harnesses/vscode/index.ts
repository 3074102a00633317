/** Copilot Chat in VS Code: one file per chat, in the storage directory of its workspace. */
import { existsSync } from "node:fs";
import { join, sep } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { createJsonMcpConfig } from "../../formats/mcp-config.ts";
import { getAppDataDirectory, getSharedSkillsDirectory, listAppDataDirectories } from "../../readers/directories.ts";
import { listSubdirectories } from "../../readers/session-directories.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";
import { getWorkspaceFile } from "./paths.ts";

const loadChat = (): typeof import("./chat.ts") => require("./chat.ts");

const EDITORS = ["Code", "Code - Insiders", "VSCodium", "Positron"];

const getStableUserDirectory = (home: Home): string => join(getAppDataDirectory(home), "Code", "User");
const listUserDirectories = (appData: string): string[] =>
  EDITORS.map((editor) => `${appData}${sep}${editor}${sep}User`);

function findChats(discovery: DiscoveryContext, directory: string): Source[] {
  const includeFile = (name: string): boolean => name.endsWith(".jsonl") || name.endsWith(".json");
  const paths = new Set(walkFiles(discovery, directory, { maxDepth: 0, includeFile }));
  // A `.json` chat remains on disk after its conversion to `.jsonl`.
  return [...paths].filter((path) => !paths.has(`${path}l`)).map((path) => ({ path }));
}

function findSources(discovery: DiscoveryContext): Source[] {
  return listAppDataDirectories(discovery)
    .filter((appData) => existsSync(appData))
    .flatMap(listUserDirectories)
    .filter((userDirectory) => existsSync(userDirectory))
    .flatMap((userDirectory) => [
      join(userDirectory, "globalStorage", "emptyWindowChatSessions"),
      ...listSubdirectories(discovery, join(userDirectory, "workspaceStorage")).map(
        (workspace) => `${workspace}${sep}chatSessions`,
      ),
    ])
    .flatMap((directory) => findChats(discovery, directory));
}

export const vscode: Adapter = {
  name: "vscode",
  label: "VS Code Copilot Chat",
  aliases: ["copilot-chat", "vscode-copilot"],
  version: 1,
  verification: { basis: "sourceCode" },
  directoryNames: ["Code", "Code - Insiders", "VSCodium", "Positron"],
  environmentVariables: ["XDG_CONFIG_HOME", "APPDATA"],
  transcripts: {
    getTranscriptDirectories: (home) => listAppDataDirectories(home).flatMap(listUserDirectories),
    findSources,
    readSource: (request, sink) => loadChat().readSource(request, sink),
  },
  resume: { getResumeArgv: () => undefined },
  archive: { listSidecars: ({ path }) => [getWorkspaceFile(path)] },
  integration: {
    getInstallDirectory: (home) => join(getStableUserDirectory(home), "globalStorage", "github.copilot-chat"),
    getMcpConfig: (home) => ({
      ...createJsonMcpConfig(join(getStableUserDirectory(home), "mcp.json"), { type: "stdio" }),
      key: "servers",
      allowsComments: true,
    }),
    getSkillDirectories: (home) => [getSharedSkillsDirectory(home), join(home.directory, ".claude", "skills")],
  },
  statusNote: "VS Code lists at most 400 chats per workspace, and has no setting for that limit.",
};
