/** CodeBuddy Code and its desktop app WorkBuddy: Claude Code's directory layout, with records of their own. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { createJsonMcpConfig } from "../../formats/mcp-config.ts";
import { getSharedSkillsDirectory } from "../../readers/directories.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { Adapter, McpConfig } from "../../types.ts";
import { listSidecars, TRANSCRIPT_FILES } from "../claude/sidecars.ts";

const loadRecords = (): typeof import("./records.ts") => require("./records.ts");

const getConfigDirectory = (home: Home): string => home.env.CODEBUDDY_CONFIG_DIR || join(home.directory, ".codebuddy");

function getTranscriptDirectories(home: Home): string[] {
  const workBuddyDirectories = home.env.WORKBUDDY_CONFIG_DIR
    ? [home.env.WORKBUDDY_CONFIG_DIR]
    : [join(home.directory, ".workbuddy"), join(home.directory, ".workbuddy-ai")];
  return [...new Set([getConfigDirectory(home), ...workBuddyDirectories])].map((directory) =>
    join(directory, "projects"),
  );
}

/** CodeBuddy reads only the first of these files that exists. */
function getMcpConfig(home: Home): McpConfig {
  const preferredFile = join(getConfigDirectory(home), ".mcp.json");
  const files = [preferredFile, join(getConfigDirectory(home), "mcp.json"), join(home.directory, ".codebuddy.json")];
  return createJsonMcpConfig(files.find((file) => existsSync(file)) ?? preferredFile, { type: "stdio" });
}

export const codebuddy: Adapter = {
  name: "codebuddy",
  label: "CodeBuddy Code",
  aliases: ["codebuddy-code", "workbuddy"],
  version: 1,
  verification: {
    basis: "realRun",
    versions: "2.192.0",
    notObserved: "Titles, answers, subagents, model-written summaries, WorkBuddy",
  },
  directoryNames: [".codebuddy", ".workbuddy", ".workbuddy-ai"],
  environmentVariables: ["CODEBUDDY_CONFIG_DIR", "WORKBUDDY_CONFIG_DIR"],
  transcripts: {
    getTranscriptDirectories,
    findSources: (discovery) =>
      getTranscriptDirectories(discovery).flatMap((directory) =>
        walkFiles(discovery, directory, TRANSCRIPT_FILES).map((path) => ({ path })),
      ),
    readSource: (request, sink) => loadRecords().readSession(request, sink),
  },
  resume: {
    promptArgv: ["codebuddy"],
    getResumeArgv: ({ id, parent, path }) =>
      path.includes(".workbuddy") ? undefined : ["codebuddy", "-r", parent ?? id],
  },
  caller: { sessionVariables: ["CODEBUDDY_SESSION_ID"] },
  archive: { listSidecars: ({ path }) => listSidecars(path) },
  integration: {
    getInstallDirectory: getConfigDirectory,
    getMcpConfig,
    getSkillDirectories: (home) => [join(getConfigDirectory(home), "skills"), getSharedSkillsDirectory(home)],
  },
};
