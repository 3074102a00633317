/** Qoder CLI and QoderWork: Claude Code's records, in slightly different directories. */
import { join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { createJsonMcpConfig } from "../../formats/mcp-config.ts";
import { getSharedSkillsDirectory, listAppDataDirectories } from "../../readers/directories.ts";
import { type WalkOptions, walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";
import { isInSubagentsDirectory, listSidecars } from "../claude/sidecars.ts";
import { getMetadataPath } from "./paths.ts";

const loadRecords = (): typeof import("./records.ts") => require("./records.ts");

/** A transcript is in the root, in a project's directory, or in its `transcript` or `<session>/subagents`. */
const TRANSCRIPT_FILES: WalkOptions = {
  maxDepth: 3,
  includeFile: (name) => name.endsWith(".jsonl"),
  includeDirectory: (name, depth) => (depth === 2 ? name === "subagents" : name !== "memory"),
};

const getConfigDirectory = (home: Home): string => home.env.QODER_CONFIG_DIR || join(home.directory, ".qoder");

function getTranscriptDirectories(home: Home): string[] {
  return [
    join(getConfigDirectory(home), "projects"),
    join(home.directory, ".qoderwork", "projects"),
    ...listAppDataDirectories(home).map((directory) =>
      join(directory, "Qoder", "SharedClientCache", "cli", "projects"),
    ),
  ];
}

function findSources(discovery: DiscoveryContext): Source[] {
  return getTranscriptDirectories(discovery)
    .flatMap((directory) => walkFiles(discovery, directory, TRANSCRIPT_FILES))
    .map((path) => (isInSubagentsDirectory(path) ? { path } : { path, watchedSidecars: [getMetadataPath(path)] }));
}

export const qoder: Adapter = {
  name: "qoder",
  label: "Qoder",
  aliases: ["qodercli", "qoderwork"],
  version: 1,
  verification: { basis: "sourceCode", versions: "The CLI shipped as 1.2.11" },
  directoryNames: [".qoder", ".qoderwork", "Qoder"],
  environmentVariables: ["QODER_CONFIG_DIR", "XDG_CONFIG_HOME", "APPDATA"],
  transcripts: {
    getTranscriptDirectories,
    findSources,
    readSource: (request, sink) => loadRecords().readTranscript(request, sink),
  },
  resume: {
    getResumeArgv: ({ id, parent, path }) =>
      /\.qoderwork|SharedClientCache/.test(path) ? undefined : ["qodercli", "--resume", parent ?? id],
  },
  caller: { callerFlagVariable: "QODER_CLI" },
  archive: { listSidecars: ({ path }) => listSidecars(path) },
  integration: {
    getInstallDirectory: getConfigDirectory,
    getMcpConfig: (home) => createJsonMcpConfig(join(getConfigDirectory(home), "settings.json")),
    getSkillDirectories: (home) => [join(getConfigDirectory(home), "skills"), getSharedSkillsDirectory(home)],
  },
};
