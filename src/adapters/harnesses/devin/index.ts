/** Devin CLI: one database for all sessions. */
import { join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { getSharedSkillsDirectory, getWindowsAppData, getXdgDataHome } from "../../readers/directories.ts";
import { createDatabaseSupport, findDatabaseSource } from "../../readers/sqlite.ts";
import type { Adapter } from "../../types.ts";

const loadDatabase = (): typeof import("./database.ts") => require("./database.ts");

const getUnixDirectory = (home: Home): string => join(getXdgDataHome(home), "devin", "cli");
const getWindowsDirectory = (home: Home): string => join(getWindowsAppData(home), "devin", "cli");
const listDataDirectories = (home: Home): string[] => [getUnixDirectory(home), getWindowsDirectory(home)];

export const devin: Adapter = {
  name: "devin",
  label: "Devin CLI",
  aliases: ["devin-cli"],
  version: 1,
  verification: { basis: "otherReaders", versions: "3000.11" },
  directoryNames: ["devin"],
  environmentVariables: ["XDG_DATA_HOME", "APPDATA"],
  transcripts: {
    getTranscriptDirectories: listDataDirectories,
    findSources: (discovery) =>
      listDataDirectories(discovery).flatMap((directory) => findDatabaseSource(join(directory, "sessions.db"))),
    ...createDatabaseSupport(() => loadDatabase().devinDatabaseFormat),
  },
  resume: { getResumeArgv: ({ id, parent }) => ["devin", "--resume", parent ?? id] },
  integration: {
    getInstallDirectory: (home) => (home.platform === "win32" ? getWindowsDirectory(home) : getUnixDirectory(home)),
    getSkillDirectories: (home) => [getSharedSkillsDirectory(home)],
  },
};
