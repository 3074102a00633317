/** Augment's Auggie CLI: one JSON file per session, rewritten on every save. */
import { join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { createJsonMcpConfig } from "../../formats/mcp-config.ts";
import { getSharedSkillsDirectory } from "../../readers/directories.ts";
import { type WalkOptions, walkFiles } from "../../readers/walk.ts";
import type { Adapter } from "../../types.ts";

const loadRecords = (): typeof import("./records.ts") => require("./records.ts");

/** A backup is a copy from before a rewind. */
const SESSION_FILES: WalkOptions = {
  maxDepth: 0,
  includeFile: (name) => name.endsWith(".json") && !/-backup\d*\.json$/.test(name),
};

const getRootDirectory = (home: Home): string => join(home.directory, ".augment");
const getSessionsDirectory = (home: Home): string => join(getRootDirectory(home), "sessions");

export const auggie: Adapter = {
  name: "auggie",
  label: "Auggie",
  aliases: ["augment"],
  version: 1,
  verification: {
    basis: "realRun",
    versions: "0.36.0",
    notObserved: "Replacements, thinking, titles, answers, summaries, subagents",
  },
  directoryNames: [".augment"],
  environmentVariables: [],
  transcripts: {
    getTranscriptDirectories: (home) => [getSessionsDirectory(home)],
    findSources: (discovery) =>
      walkFiles(discovery, getSessionsDirectory(discovery), SESSION_FILES).map((path) => ({ path })),
    readSource: (request, sink) => loadRecords().readSession(request, sink),
  },
  resume: { promptArgv: ["auggie"], getResumeArgv: ({ id, parent }) => ["auggie", "--resume", parent ?? id] },
  caller: { callerFlagVariable: "AUGMENT_AGENT" },
  integration: {
    getInstallDirectory: getRootDirectory,
    getMcpConfig: (home) => createJsonMcpConfig(join(getRootDirectory(home), "settings.json")),
    getSkillDirectories: (home) => [
      join(getRootDirectory(home), "skills"),
      join(home.directory, ".claude", "skills"),
      getSharedSkillsDirectory(home),
    ],
  },
};
