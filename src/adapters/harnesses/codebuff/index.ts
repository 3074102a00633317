/** Codebuff and its free edition, Freebuff: one directory per chat, named after its start time. */
import { join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { createJsonMcpConfig } from "../../formats/mcp-config.ts";
import { getSharedSkillsDirectory } from "../../readers/directories.ts";
import { findFileInSubdirectories, listSubdirectories } from "../../readers/session-directories.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";
import { getRunStatePath } from "./paths.ts";

const loadChat = (): typeof import("./chat.ts") => require("./chat.ts");

const getRootDirectory = (home: Home): string =>
  home.env.FREEBUFF_CONFIG_DIR || join(home.directory, ".config", "manicode");
const getProjectsDirectory = (home: Home): string => join(getRootDirectory(home), "projects");

function findSources(discovery: DiscoveryContext): Source[] {
  return listSubdirectories(discovery, getProjectsDirectory(discovery))
    .flatMap((project) => findFileInSubdirectories(discovery, join(project, "chats"), "chat-messages.json"))
    .map((path) => ({ path, watchedSidecars: [getRunStatePath(path)] }));
}

export const codebuff: Adapter = {
  name: "codebuff",
  label: "Codebuff",
  aliases: ["freebuff"],
  version: 1,
  verification: { basis: "sourceCode", versions: "as of 2026-10" },
  directoryNames: ["manicode"],
  environmentVariables: ["FREEBUFF_CONFIG_DIR"],
  transcripts: {
    getTranscriptDirectories: (home) => [getProjectsDirectory(home)],
    findSources,
    readSource: (request, sink) => loadChat().readSource(request, sink),
  },
  resume: { getResumeArgv: ({ id, parent }) => ["codebuff", "--continue", parent ?? id] },
  integration: {
    getInstallDirectory: getRootDirectory,
    getMcpConfig: (home) => createJsonMcpConfig(join(home.directory, ".agents", "mcp.json")),
    getSkillDirectories: (home) => [getSharedSkillsDirectory(home), join(home.directory, ".claude", "skills")],
  },
};
