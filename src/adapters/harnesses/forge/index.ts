/** Forge (ForgeCode): one database, with each conversation's current model context as a JSON document. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { createJsonMcpConfig } from "../../formats/mcp-config.ts";
import { getSharedSkillsDirectory } from "../../readers/directories.ts";
import { createDatabaseSupport, findDatabaseSource } from "../../readers/sqlite.ts";
import type { Adapter } from "../../types.ts";

const loadDatabase = (): typeof import("./database.ts") => require("./database.ts");

const DATABASE_FILE = ".forge.db";

function listBaseDirectories(home: Home): string[] {
  return [home.env.FORGE_CONFIG || join(home.directory, ".forge"), join(home.directory, "forge")];
}

/** Forge prefers the legacy `~/forge`. That name is common, so it counts only if it holds the database. */
function getBaseDirectory(home: Home): string {
  const [directory = "", legacyDirectory = ""] = listBaseDirectories(home);
  return !home.env.FORGE_CONFIG && existsSync(join(legacyDirectory, DATABASE_FILE)) ? legacyDirectory : directory;
}

export const forge: Adapter = {
  name: "forge",
  label: "Forge",
  aliases: ["forgecode"],
  version: 1,
  verification: { basis: "sourceCode", versions: "as of 2026-10" },
  environmentVariables: ["FORGE_CONFIG"],
  transcripts: {
    getTranscriptDirectories: listBaseDirectories,
    findSources: (discovery) =>
      listBaseDirectories(discovery).flatMap((directory) => findDatabaseSource(join(directory, DATABASE_FILE))),
    ...createDatabaseSupport(() => loadDatabase().forgeDatabaseFormat),
  },
  resume: { getResumeArgv: ({ id }) => ["forge", "--conversation-id", id] },
  integration: {
    getInstallDirectory: getBaseDirectory,
    getMcpConfig: (home) => createJsonMcpConfig(join(getBaseDirectory(home), ".mcp.json")),
    getSkillDirectories: (home) => [join(getBaseDirectory(home), "skills"), getSharedSkillsDirectory(home)],
  },
  statusNote:
    "Forge replaces a conversation's earlier turns at each compaction. hark keeps the turns that it had read by then.",
};
