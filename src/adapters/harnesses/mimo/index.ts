/** MiMo Code: a fork of opencode 1.x. */
import { join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { getSharedSkillsDirectory, getXdgConfigHome, getXdgDataHome } from "../../readers/directories.ts";
import type { Adapter } from "../../types.ts";
import { createOpencodeStorage } from "../opencode/index.ts";

const loadDatabase = (): typeof import("./database.ts") => require("./database.ts");

const getDataDirectory = (home: Home): string =>
  home.env.MIMOCODE_HOME ? join(home.env.MIMOCODE_HOME, "data") : join(getXdgDataHome(home), "mimocode");
const getConfigDirectory = (home: Home): string =>
  home.env.MIMOCODE_HOME ? join(home.env.MIMOCODE_HOME, "config") : join(getXdgConfigHome(home), "mimocode");

const storage = createOpencodeStorage("mimocode", "MIMOCODE_DB", {
  getDatabaseFormat: () => loadDatabase().mimoDatabaseFormat,
  getDataDirectory,
  getConfigDirectory,
});

export const mimo: Adapter = {
  name: "mimo",
  label: "MiMo Code",
  aliases: ["mimocode", "mimo-code"],
  version: 1,
  verification: { basis: "realRun", versions: "0.1.15", notObserved: "Subagents, and its internal sessions" },
  directoryNames: ["mimocode"],
  environmentVariables: ["MIMOCODE_HOME", "MIMOCODE_DB", "XDG_DATA_HOME", "XDG_CONFIG_HOME"],
  transcripts: storage.transcripts,
  resume: { getResumeArgv: ({ id, parent }) => ["mimo", "--session", parent ?? id] },
  caller: { callerFlagVariable: "MIMOCODE" },
  integration: {
    ...storage.integration,
    getSkillDirectories: (home) => [join(getConfigDirectory(home), "skills"), getSharedSkillsDirectory(home)],
  },
};
