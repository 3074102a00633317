/** Factory Droid: one JSONL file per session. */
import { join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { createJsonMcpConfig } from "../../formats/mcp-config.ts";
import { getSharedSkillsDirectory } from "../../readers/directories.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";

const loadRecords = (): typeof import("./records.ts") => require("./records.ts");

const getRootDirectory = (home: Home): string => join(home.env.FACTORY_HOME_OVERRIDE || home.directory, ".factory");
const getSessionsDirectory = (home: Home): string => join(getRootDirectory(home), "sessions");

function findSources(discovery: DiscoveryContext): Source[] {
  const includeFile = (name: string): boolean => name.endsWith(".jsonl");
  return walkFiles(discovery, getSessionsDirectory(discovery), { maxDepth: 1, includeFile }).map((path) => ({ path }));
}

export const droid: Adapter = {
  name: "droid",
  label: "Factory Droid",
  aliases: ["factory", "factory-droid"],
  version: 2,
  verification: { basis: "sourceCode", versions: "The program shipped as 0.215.0" },
  directoryNames: [".factory"],
  environmentVariables: ["FACTORY_HOME_OVERRIDE"],
  transcripts: {
    getTranscriptDirectories: (home) => [getSessionsDirectory(home)],
    findSources,
    readSource: (request, sink) => loadRecords().readSessionFile(request, sink),
  },
  resume: {
    promptArgv: ["droid"],
    getResumeArgv: ({ id, parent }) => ["droid", "--resume", parent ?? id],
  },
  archive: { listSidecars: ({ path }) => [path.replace(/\.jsonl$/, ".settings.json")] },
  integration: {
    getInstallDirectory: getRootDirectory,
    getMcpConfig: (home) => createJsonMcpConfig(join(getRootDirectory(home), "mcp.json"), { type: "stdio" }),
    getSkillDirectories: (home) => [join(getRootDirectory(home), "skills"), getSharedSkillsDirectory(home)],
  },
};
