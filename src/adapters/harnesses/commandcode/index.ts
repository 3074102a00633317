/** Command Code: one JSONL file per session, in one directory per project. */
import { join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { createJsonMcpConfig } from "../../formats/mcp-config.ts";
import { getSharedSkillsDirectory } from "../../readers/directories.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";
import { getMetaPath } from "./paths.ts";

const loadRecords = (): typeof import("./records.ts") => require("./records.ts");

/** Excludes `<id>.checkpoints.jsonl` and `<id>.prompts.jsonl`. */
const TRANSCRIPT_NAME = /^[^.]+\.jsonl$/;

const getRootDirectory = (home: Home): string => join(home.directory, ".commandcode");
const getProjectsDirectory = (home: Home): string => join(getRootDirectory(home), "projects");

function findSources(discovery: DiscoveryContext): Source[] {
  const includeFile = (name: string, depth: number): boolean => depth === 1 && TRANSCRIPT_NAME.test(name);
  return walkFiles(discovery, getProjectsDirectory(discovery), { maxDepth: 1, includeFile }).map((path) => ({
    path,
    watchedSidecars: [getMetaPath(path)],
  }));
}

export const commandCode: Adapter = {
  name: "commandcode",
  label: "Command Code",
  aliases: ["command-code"],
  version: 1,
  verification: { basis: "sourceCode", versions: "1.100.1" },
  directoryNames: [".commandcode"],
  environmentVariables: [],
  transcripts: {
    getTranscriptDirectories: (home) => [getProjectsDirectory(home)],
    findSources,
    readSource: (request, sink) => loadRecords().readTranscript(request, sink),
  },
  // Its usual name, `cmd`, is the system's shell on Windows.
  resume: { getResumeArgv: ({ id }) => ["command-code", "--resume", id] },
  integration: {
    getInstallDirectory: getRootDirectory,
    getMcpConfig: (home) => createJsonMcpConfig(join(getRootDirectory(home), "mcp.json"), { transport: "stdio" }),
    getSkillDirectories: (home) => [join(getRootDirectory(home), "skills"), getSharedSkillsDirectory(home)],
  },
};
