/** Kimi Code, which writes one event log per agent of a session, and the legacy Kimi CLI. */
import { basename, join, sep } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { createJsonMcpConfig } from "../../formats/mcp-config.ts";
import { getSharedSkillsDirectory } from "../../readers/directories.ts";
import { findFileInSubdirectories, listSubdirectories } from "../../readers/session-directories.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";
import { findLegacySources, getLegacySessionsDirectory, isMainAgentLog, WIRE_FILE } from "./paths.ts";

const loadLegacy = (): typeof import("./legacy.ts") => require("./legacy.ts");
const loadWire = (): typeof import("./wire.ts") => require("./wire.ts");

const getRootDirectory = (home: Home): string => home.env.KIMI_CODE_HOME || join(home.directory, ".kimi-code");
const getSessionsDirectory = (home: Home): string => join(getRootDirectory(home), "sessions");
const isWireLog = (path: string): boolean => basename(path) === WIRE_FILE;

function findWireLogs(discovery: DiscoveryContext): Source[] {
  return listSubdirectories(discovery, getSessionsDirectory(discovery))
    .filter((workspaceDirectory) => !basename(workspaceDirectory).startsWith("."))
    .flatMap((workspaceDirectory) => listSubdirectories(discovery, workspaceDirectory))
    .flatMap((sessionDirectory) =>
      findFileInSubdirectories(discovery, `${sessionDirectory}${sep}agents`, WIRE_FILE).map((path) =>
        isMainAgentLog(path) ? { path, watchedSidecars: [`${sessionDirectory}${sep}state.json`] } : { path },
      ),
    );
}

export const kimi: Adapter = {
  name: "kimi",
  label: "Kimi Code",
  aliases: ["kimi-code", "kimi-cli"],
  version: 2,
  verification: {
    basis: "realRun",
    versions: "Kimi Code 2.12.0",
    notObserved: "Kimi CLI (from the source of 1.49.0); imported sessions",
  },
  directoryNames: [".kimi-code", ".kimi"],
  environmentVariables: ["KIMI_CODE_HOME", "KIMI_SHARE_DIR"],
  transcripts: {
    getTranscriptDirectories: (home) => [getSessionsDirectory(home), getLegacySessionsDirectory(home)],
    findSources: (discovery) => [...findWireLogs(discovery), ...findLegacySources(discovery)],
    readSource: (request, sink) =>
      isWireLog(request.source.path)
        ? loadWire().readWireLog(request, sink)
        : loadLegacy().readLegacySession(request, sink),
  },
  resume: { getResumeArgv: ({ id, parent, path }) => ["kimi", isWireLog(path) ? "-S" : "--session", parent ?? id] },
  caller: { sessionVariables: ["KIMI_CODE_SESSION_ID"] },
  archive: { listSidecars: ({ path }) => (isWireLog(path) ? [] : loadLegacy().listRotatedContextFiles(path)) },
  integration: {
    getInstallDirectory: getRootDirectory,
    getMcpConfig: (home) => createJsonMcpConfig(join(getRootDirectory(home), "mcp.json")),
    getSkillDirectories: (home) => [join(getRootDirectory(home), "skills"), getSharedSkillsDirectory(home)],
  },
};
