/** Crush: one database per project, and a list of those projects in its global data directory. */
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { asObjects, asText, readOptionalJson } from "../../../lib/json.ts";
import { createJsonMcpConfig } from "../../formats/mcp-config.ts";
import {
  getSharedSkillsDirectory,
  getWindowsLocalAppData,
  getXdgConfigHome,
  getXdgDataHome,
} from "../../readers/directories.ts";
import { createDatabaseSupport, findDatabaseSource } from "../../readers/sqlite.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";

const loadDatabase = (): typeof import("./database.ts") => require("./database.ts");

const DATABASE_FILE = "crush.db";

const getUnixDataDirectory = (home: Home): string => join(getXdgDataHome(home), "crush");
const getWindowsDataDirectory = (home: Home): string => join(getWindowsLocalAppData(home), "crush");
const getDatabasePath = (project: string): string => join(project, ".crush", DATABASE_FILE);

function listDataDirectories(home: Home): string[] {
  const defaults = [getUnixDataDirectory(home), getWindowsDataDirectory(home)];
  return home.env.CRUSH_GLOBAL_DATA ? [home.env.CRUSH_GLOBAL_DATA, ...defaults] : defaults;
}

/** Maps each listed database to its project. If several projects share a database, the outermost one is used. */
function readProjectsByDatabase(dataDirectories: string[]): Map<string, string> {
  const entries = dataDirectories
    .map((directory) => join(directory, "projects.json"))
    .filter((path) => existsSync(path))
    .flatMap((path) => asObjects(readOptionalJson(path).projects));
  const projectsByDatabase = new Map<string, string>();
  for (const entry of entries) {
    const project = asText(entry.path);
    if (!project) continue;
    const databasePath = resolve(project, asText(entry.data_dir) ?? ".crush", DATABASE_FILE);
    const otherProject = projectsByDatabase.get(databasePath);
    if (!otherProject || project.length < otherProject.length) projectsByDatabase.set(databasePath, project);
  }
  return projectsByDatabase;
}

function findSources(discovery: DiscoveryContext): Source[] {
  const dataDirectories = listDataDirectories(discovery).filter((directory) => existsSync(directory));
  const projectsByDatabase = readProjectsByDatabase(dataDirectories);
  // Databases of releases that predate `projects.json` are found only by probing each known project.
  const isListMissing = dataDirectories.length > 0 && projectsByDatabase.size === 0;
  const probedProjects = discovery.fullScan || isListMissing ? discovery.listProjects() : [];
  const paths = new Set([
    ...projectsByDatabase.keys(),
    ...[...dataDirectories, ...probedProjects].map(getDatabasePath),
    ...discovery.listKnownPaths(),
  ]);
  return [...paths].flatMap((path) => findDatabaseSource(path, projectsByDatabase.get(path)));
}

export const crush: Adapter = {
  name: "crush",
  label: "Crush",
  aliases: ["charm-crush"],
  version: 2,
  verification: { basis: "sourceCode", versions: "0.90" },
  environmentVariables: [
    "CRUSH_GLOBAL_DATA",
    "CRUSH_GLOBAL_CONFIG",
    "CRUSH_SKILLS_DIR",
    "XDG_DATA_HOME",
    "XDG_CONFIG_HOME",
    "LOCALAPPDATA",
  ],
  transcripts: {
    getTranscriptDirectories(home) {
      const dataDirectories = listDataDirectories(home);
      return [...dataDirectories, ...[...readProjectsByDatabase(dataDirectories).keys()].map(dirname)];
    },
    findSources,
    ...createDatabaseSupport(() => loadDatabase().crushDatabaseFormat),
  },
  resume: { getResumeArgv: ({ id, parent }) => ["crush", "--session", parent ?? id] },
  caller: { callerFlagVariable: "CRUSH" },
  integration: {
    getInstallDirectory: (home) =>
      home.env.CRUSH_GLOBAL_DATA ||
      (home.platform === "win32" ? getWindowsDataDirectory(home) : getUnixDataDirectory(home)),
    getMcpConfig(home) {
      const configDirectory = home.env.CRUSH_GLOBAL_CONFIG || join(getXdgConfigHome(home), "crush");
      return { ...createJsonMcpConfig(join(configDirectory, "crush.json"), { type: "stdio" }), key: "mcp" };
    },
    getSkillDirectories(home) {
      if (home.env.CRUSH_SKILLS_DIR) return [home.env.CRUSH_SKILLS_DIR];
      const configSkills = ["crush", "agents"].map((name) => join(getXdgConfigHome(home), name, "skills"));
      return [...configSkills, getSharedSkillsDirectory(home), join(home.directory, ".claude", "skills")];
    },
  },
  statusNote: "Its history is stored in each project's .crush directory, and is deleted with that directory.",
};
