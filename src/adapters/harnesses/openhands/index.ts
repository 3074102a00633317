/**
 * OpenHands: a directory per conversation, with one file per event. `base_state.json` holds credentials, so a source is
 * the file of the first message, and the other events are its sidecars.
 */
import { statSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { createJsonMcpConfig } from "../../formats/mcp-config.ts";
import { getSharedSkillsDirectory } from "../../readers/directories.ts";
import { listSubdirectories } from "../../readers/session-directories.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";

const loadFiles = (): typeof import("./files.ts") => require("./files.ts");
const loadEvents = (): typeof import("./events.ts") => require("./events.ts");

const getRootDirectory = (home: Home): string =>
  home.env.OPENHANDS_PERSISTENCE_DIR || join(home.directory, ".openhands");
const getConversationsDirectory = (home: Home): string =>
  home.env.OPENHANDS_CONVERSATIONS_DIR || join(getRootDirectory(home), "conversations");

function findSources(discovery: DiscoveryContext): Source[] {
  const directories = listSubdirectories(discovery, getConversationsDirectory(discovery));
  if (directories.length === 0) return [];
  // Reusing the known paths avoids listing every event on every search.
  const knownPaths = new Map(discovery.fullScan ? [] : discovery.listKnownPaths().map((path) => [dirname(path), path]));
  return directories
    .flatMap((directory) => [directory, ...listSubdirectories(discovery, `${directory}${sep}subagents`)])
    .flatMap((directory) => {
      const eventsDirectory = `${directory}${sep}events`;
      const stats = statSync(eventsDirectory, { throwIfNoEntry: false });
      const path =
        stats && (knownPaths.get(eventsDirectory) ?? loadFiles().findFirstMessageFile(discovery, eventsDirectory));
      // Each new event changes the directory's mtime.
      return path ? { path, metadata: `${stats.mtimeMs}` } : [];
    });
}

export const openhands: Adapter = {
  name: "openhands",
  label: "OpenHands",
  version: 1,
  verification: { basis: "realRun", versions: "CLI 1.16.0", notObserved: "Condensation, rejected actions, subagents" },
  directoryNames: [".openhands"],
  environmentVariables: ["OPENHANDS_PERSISTENCE_DIR", "OPENHANDS_CONVERSATIONS_DIR"],
  transcripts: {
    getTranscriptDirectories: (home) => [getConversationsDirectory(home)],
    findSources,
    readSource: (request, sink) => loadEvents().readConversation(request, sink),
  },
  resume: {
    promptArgv: ["openhands", "-t"],
    getResumeArgv: ({ id, parent }) => ["openhands", "--resume", parent ?? id],
  },
  archive: { listSidecars: ({ path }) => loadFiles().listArchivableEventFiles(dirname(path)) },
  integration: {
    getInstallDirectory: getRootDirectory,
    getMcpConfig: (home) => createJsonMcpConfig(join(getRootDirectory(home), "mcp.json")),
    getSkillDirectories: (home) => [getSharedSkillsDirectory(home), join(home.directory, ".openhands", "skills")],
  },
};
