/** Deep Agents Code (`dcode`), formerly the Deep Agents CLI: one LangGraph checkpoint database for all threads. */
import { join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { createJsonMcpConfig } from "../../formats/mcp-config.ts";
import { getSharedSkillsDirectory } from "../../readers/directories.ts";
import { createDatabaseSupport, findDatabaseSource } from "../../readers/sqlite.ts";
import type { Adapter } from "../../types.ts";

const loadDatabase = (): typeof import("./database.ts") => require("./database.ts");

const getRootDirectory = (home: Home): string => join(home.directory, ".deepagents");
/** Older releases keep the database in the root. */
const listDataDirectories = (home: Home): string[] => [join(getRootDirectory(home), ".state"), getRootDirectory(home)];

export const deepAgents: Adapter = {
  name: "deepagents",
  label: "Deep Agents",
  aliases: ["dcode", "deepagents-code"],
  version: 1,
  verification: { basis: "sourceCode", versions: "0.1.57" },
  directoryNames: [".deepagents"],
  environmentVariables: [],
  transcripts: {
    getTranscriptDirectories: listDataDirectories,
    findSources: (discovery) =>
      listDataDirectories(discovery).flatMap((directory) => findDatabaseSource(join(directory, "sessions.db"))),
    ...createDatabaseSupport(() => loadDatabase().checkpointDatabaseFormat),
  },
  resume: { getResumeArgv: ({ id, parent }) => ["dcode", "--resume", parent ?? id], promptArgv: ["dcode", "-m"] },
  integration: {
    getInstallDirectory: getRootDirectory,
    getMcpConfig: (home) => createJsonMcpConfig(join(getRootDirectory(home), ".mcp.json")),
    getSkillDirectories: (home) => [getSharedSkillsDirectory(home), join(home.directory, ".claude", "skills")],
  },
};
