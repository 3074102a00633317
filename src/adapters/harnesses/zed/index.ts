/** Zed's built-in agent: one database, with a compressed JSON document for each thread. */
import { join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { createJsonMcpConfig } from "../../formats/mcp-config.ts";
import {
  getMacApplicationSupport,
  getSharedSkillsDirectory,
  getWindowsAppData,
  getWindowsLocalAppData,
  getXdgConfigHome,
  getXdgDataHome,
} from "../../readers/directories.ts";
import { createDatabaseSupport, findDatabaseSource } from "../../readers/sqlite.ts";
import type { Adapter } from "../../types.ts";

const loadDatabase = (): typeof import("./database.ts") => require("./database.ts");

function listThreadsDirectories(home: Home): string[] {
  return [
    join(getXdgDataHome(home), "zed", "threads"),
    join(getMacApplicationSupport(home), "Zed", "threads"),
    join(getWindowsLocalAppData(home), "Zed", "threads"),
    join(home.directory, ".var", "app", "dev.zed.Zed", "data", "zed", "threads"),
  ];
}

function getConfigDirectory(home: Home): string {
  if (home.platform === "win32") return join(getWindowsAppData(home), "Zed");
  return join(home.platform === "darwin" ? join(home.directory, ".config") : getXdgConfigHome(home), "zed");
}

export const zed: Adapter = {
  name: "zed",
  label: "Zed",
  version: 1,
  verification: { basis: "sourceCode", versions: "thread formats 0.2.0 and 0.3.0" },
  directoryNames: ["zed", "Zed", ".var"],
  environmentVariables: ["XDG_DATA_HOME", "XDG_CONFIG_HOME", "APPDATA", "LOCALAPPDATA"],
  transcripts: {
    getTranscriptDirectories: listThreadsDirectories,
    findSources: (discovery) =>
      listThreadsDirectories(discovery).flatMap((directory) => findDatabaseSource(join(directory, "threads.db"))),
    ...createDatabaseSupport(() => loadDatabase().zedDatabaseFormat),
  },
  resume: { getResumeArgv: () => undefined },
  integration: {
    getInstallDirectory: getConfigDirectory,
    getMcpConfig: (home) => ({
      ...createJsonMcpConfig(join(getConfigDirectory(home), "settings.json")),
      key: "context_servers",
      allowsComments: true,
    }),
    getSkillDirectories: (home) => [getSharedSkillsDirectory(home)],
  },
};
