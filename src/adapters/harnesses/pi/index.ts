/** pi: one JSONL file per session, in one directory per project. */
import { join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { createJsonMcpConfig } from "../../formats/mcp-config.ts";
import { getSharedSkillsDirectory } from "../../readers/directories.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, IntegrationSupport, Source } from "../../types.ts";
import {
  findSessionFiles,
  listPiAgentDirectories,
  listPiOwnedDirectories,
  listPiSessionDirectories,
} from "./directories.ts";

const loadRecords = (): typeof import("./records.ts") => require("./records.ts");

/** For pi or a fork of it. `listAgentDirectories` returns the active directory first. */
export function createPiIntegration(listAgentDirectories: (home: Home) => string[]): IntegrationSupport {
  const getAgentDirectory = (home: Home): string => listAgentDirectories(home)[0] as string;
  return {
    getInstallDirectory: getAgentDirectory,
    getMcpConfig: (home) => createJsonMcpConfig(join(getAgentDirectory(home), "mcp.json")),
    getSkillDirectories: (home) => [join(getAgentDirectory(home), "skills"), getSharedSkillsDirectory(home)],
  };
}

function findSources(discovery: DiscoveryContext): Source[] {
  // Release 0.30.0 wrote sessions directly into the agent directory.
  const legacyFiles = listPiAgentDirectories(discovery).flatMap((directory) =>
    walkFiles(discovery, directory, { maxDepth: 0, includeFile: (name) => name.endsWith(".jsonl") }),
  );
  return [...findSessionFiles(discovery, listPiOwnedDirectories(discovery)), ...legacyFiles.map((path) => ({ path }))];
}

export const pi: Adapter = {
  name: "pi",
  label: "pi",
  aliases: ["pi-dev", "pi-agent", "pi-coding-agent"],
  version: 2,
  verification: { basis: "realRun", versions: "1.12.0, 0.74.2", notObserved: "Session format 1" },
  directoryNames: [".pi"],
  environmentVariables: ["PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"],
  transcripts: {
    getTranscriptDirectories: (home) => [...listPiSessionDirectories(home), ...listPiAgentDirectories(home)],
    findSources,
    readSource: (request, sink) => loadRecords().readSession(request, sink),
  },
  resume: {
    promptArgv: ["pi"],
    // Given the ID of a session of another project, pi offers to fork it instead of resuming it.
    getResumeArgv: ({ path }) => ["pi", "--session", path],
  },
  caller: { sessionVariables: ["PI_SESSION_ID"], callerFlagVariable: "PI_CODING_AGENT" },
  integration: createPiIntegration(listPiAgentDirectories),
};
