/** Junie, in its CLI and in JetBrains IDEs: one event log per session. */
import { join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { createJsonMcpConfig } from "../../formats/mcp-config.ts";
import { getSharedSkillsDirectory } from "../../readers/directories.ts";
import { findFileInSubdirectories } from "../../readers/session-directories.ts";
import type { Adapter } from "../../types.ts";
import { getStatePath } from "./paths.ts";

const loadEvents = (): typeof import("./events.ts") => require("./events.ts");

const getRootDirectory = (home: Home): string => home.env.JUNIE_HOME || join(home.directory, ".junie");
const getSessionsDirectory = (home: Home): string => join(getRootDirectory(home), "sessions");

export const junie: Adapter = {
  name: "junie",
  label: "Junie",
  version: 1,
  verification: { basis: "otherReaders", versions: "CLI 3110.7" },
  directoryNames: [".junie"],
  environmentVariables: ["JUNIE_HOME"],
  transcripts: {
    getTranscriptDirectories: (home) => [getSessionsDirectory(home)],
    findSources: (discovery) =>
      findFileInSubdirectories(discovery, getSessionsDirectory(discovery), "events.jsonl").map((path) => ({
        path,
        watchedSidecars: [getStatePath(path)],
      })),
    readSource: (request, sink) => loadEvents().readEventLog(request, sink),
  },
  resume: { getResumeArgv: ({ id }) => ["junie", "--session-id", id, "--resume"] },
  integration: {
    getInstallDirectory: getRootDirectory,
    getMcpConfig: (home) => createJsonMcpConfig(join(getRootDirectory(home), "mcp", "mcp.json")),
    getSkillDirectories: (home) => [join(getRootDirectory(home), "skills"), getSharedSkillsDirectory(home)],
  },
};
