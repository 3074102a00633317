/** goose: one database since 1.10. Earlier releases wrote one JSONL file per session, which the import does not delete. */
import { isAbsolute, join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { getSharedSkillsDirectory, getXdgConfigHome, getXdgDataHome } from "../../readers/directories.ts";
import { findDatabaseSource } from "../../readers/sqlite.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";

const loadDatabase = (): typeof import("./database.ts") => require("./database.ts");
const loadReaders = (): typeof import("./readers.ts") => require("./readers.ts");

const DATABASE_FILE = "sessions.db";

const isLegacyFile = (path: string): boolean => path.endsWith(".jsonl");
const getUnixDataDirectory = (home: Home): string => join(getXdgDataHome(home), "goose");
const getWindowsRootDirectory = (home: Home): string =>
  join(home.env.APPDATA || join(home.directory, "AppData", "Roaming"), "Block", "goose");

function listSessionsDirectories(home: Home): string[] {
  const customRoot = home.env.GOOSE_PATH_ROOT;
  const macosRoot = join(home.directory, "Library", "Application Support", "Block", "goose");
  const dataDirectories = [
    ...(customRoot && isAbsolute(customRoot) ? [join(customRoot, "data")] : []),
    getUnixDataDirectory(home),
    join(getWindowsRootDirectory(home), "data"),
    macosRoot,
    join(macosRoot, "data"),
  ];
  return dataDirectories.map((directory) => join(directory, "sessions"));
}

function findSources(discovery: DiscoveryContext): Source[] {
  const includeFile = (name: string): boolean => name === DATABASE_FILE || isLegacyFile(name);
  return listSessionsDirectories(discovery)
    .flatMap((directory) => walkFiles(discovery, directory, { maxDepth: 0, includeFile }))
    .flatMap((path) => (isLegacyFile(path) ? [{ path }] : findDatabaseSource(path)));
}

export const goose: Adapter = {
  name: "goose",
  label: "goose",
  aliases: ["block-goose", "goose-cli"],
  version: 2,
  verification: { basis: "sourceCode", versions: "1.50, and the JSONL of 1.9 and earlier" },
  directoryNames: ["goose", "Block"],
  environmentVariables: ["GOOSE_PATH_ROOT", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "APPDATA"],
  transcripts: {
    getTranscriptDirectories: listSessionsDirectories,
    findSources,
    readSource: (request, sink) =>
      isLegacyFile(request.source.path)
        ? loadReaders().readLegacyFile(request, sink)
        : loadReaders().readDatabase(request, sink),
    getDatabaseFormat: ({ path }) => (isLegacyFile(path) ? undefined : loadDatabase().gooseDatabaseFormat),
  },
  resume: {
    promptArgv: ["goose", "run", "--interactive", "-t"],
    getResumeArgv: ({ id, path }) => [
      "goose",
      "session",
      "--resume",
      ...(isLegacyFile(path) ? ["--path", path] : ["--session-id", id]),
    ],
  },
  caller: { sessionVariables: ["AGENT_SESSION_ID"] },
  integration: {
    getInstallDirectory: (home) =>
      home.platform === "win32" ? getWindowsRootDirectory(home) : getUnixDataDirectory(home),
    getSkillDirectories: (home) => [getSharedSkillsDirectory(home), join(getXdgConfigHome(home), "goose", "skills")],
  },
};
