/** opencode: one database per release channel, and the legacy JSON files that preceded it. */
import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { getSharedSkillsDirectory, getXdgConfigHome, getXdgDataHome } from "../../readers/directories.ts";
import { createDatabaseReader, findDatabaseSource } from "../../readers/sqlite.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { Adapter, DatabaseFormat, DiscoveryContext, Source } from "../../types.ts";
import { findSessionFiles } from "./paths.ts";

const loadDatabase = (): typeof import("./database.ts") => require("./database.ts");
const loadFiles = (): typeof import("./files.ts") => require("./files.ts");

type OpencodeStorage = Required<Pick<Adapter, "transcripts" | "archive" | "integration">>;

interface ForkOverrides {
  getDatabaseFormat?(): DatabaseFormat;
  getDataDirectory?(home: Home): string;
  getConfigDirectory?(home: Home): string;
}

const isDatabase = ({ path }: Source): boolean => !path.endsWith(".json");

/** For opencode or a fork of it. `name` names its directories, and `databaseVariable` overrides its database's path. */
export function createOpencodeStorage(
  name: string,
  databaseVariable: string,
  overrides: ForkOverrides = {},
): OpencodeStorage {
  const {
    getDatabaseFormat = (): DatabaseFormat => loadDatabase().opencodeDatabaseFormat,
    getDataDirectory = (home: Home): string => join(getXdgDataHome(home), name),
    getConfigDirectory = (home: Home): string => join(getXdgConfigHome(home), name),
  } = overrides;
  const isChannelDatabase = (fileName: string): boolean =>
    fileName.endsWith(".db") && (fileName.startsWith(name) || fileName.startsWith("opencode"));

  function getTranscriptDirectories(home: Home): string[] {
    const customPath = home.env[databaseVariable];
    return customPath && isAbsolute(customPath)
      ? [getDataDirectory(home), dirname(customPath)]
      : [getDataDirectory(home)];
  }

  function findSources(discovery: DiscoveryContext): Source[] {
    const dataDirectory = getDataDirectory(discovery);
    const customPath = discovery.env[databaseVariable];
    if (!customPath && !existsSync(dataDirectory)) return [];
    const databasePaths = new Set(walkFiles(discovery, dataDirectory, { maxDepth: 0, includeFile: isChannelDatabase }));
    if (customPath && customPath !== ":memory:") databasePaths.add(resolve(dataDirectory, customPath));
    return [
      ...[...databasePaths].flatMap((path) => findDatabaseSource(path)),
      ...findSessionFiles(discovery, dataDirectory),
    ];
  }

  return {
    transcripts: {
      getTranscriptDirectories,
      findSources,
      readSource: (request, sink) =>
        isDatabase(request.source)
          ? createDatabaseReader(getDatabaseFormat())(request, sink)
          : loadFiles().readSessionFiles(request, sink),
      getDatabaseFormat: (source) => (isDatabase(source) ? getDatabaseFormat() : undefined),
    },
    archive: { listSidecars: (source) => (isDatabase(source) ? [] : loadFiles().listSessionSidecars(source)) },
    integration: {
      getInstallDirectory: getDataDirectory,
      getMcpConfig(home) {
        const jsonPath = join(getConfigDirectory(home), `${name}.json`);
        const jsoncPath = `${jsonPath}c`;
        const file = !existsSync(jsonPath) && existsSync(jsoncPath) ? jsoncPath : jsonPath;
        return {
          file,
          allowsComments: true,
          key: "mcp",
          buildEntry: (command) => ({ type: "local", command, enabled: true }),
        };
      },
    },
  };
}

const storage = createOpencodeStorage("opencode", "OPENCODE_DB");

export const opencode: Adapter = {
  name: "opencode",
  label: "opencode",
  aliases: ["opencode-ai", "open-code"],
  version: 2,
  verification: {
    basis: "realRun",
    versions: "2.2.5 and 1.19.5 (SQLite), 1.1.65 (JSON)",
    notObserved: "The layout before 0.6",
  },
  directoryNames: ["opencode"],
  environmentVariables: ["OPENCODE_DB", "XDG_DATA_HOME", "XDG_CONFIG_HOME"],
  transcripts: storage.transcripts,
  resume: {
    promptArgv: ["opencode", "--prompt"],
    getResumeArgv: ({ id }) => ["opencode", "--session", id],
  },
  caller: { sessionVariables: ["OPENCODE_SESSION_ID"], callerFlagVariable: "OPENCODE", overridingVariables: ["KILO"] },
  archive: storage.archive,
  integration: {
    ...storage.integration,
    getSkillDirectories: (home) => [
      join(getXdgConfigHome(home), "opencode", "skills"),
      getSharedSkillsDirectory(home),
      join(home.directory, ".claude", "skills"),
    ],
  },
};
