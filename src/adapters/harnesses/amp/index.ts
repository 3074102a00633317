/** Amp: one JSON document per thread, written by the builds that still stored threads on disk. */
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { asObject, readJson } from "../../../lib/json.ts";
import { createJsonMcpConfig } from "../../formats/mcp-config.ts";
import { getSharedSkillsDirectory, getXdgConfigHome, getXdgDataHome } from "../../readers/directories.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, McpConfig, Source } from "../../types.ts";

const loadRecords = (): typeof import("./records.ts") => require("./records.ts");

const getThreadsDirectory = (home: Home): string => join(getXdgDataHome(home), "amp", "threads");

function findSources(discovery: DiscoveryContext): Source[] {
  const includeFile = (name: string): boolean => name.startsWith("T-") && name.endsWith(".json");
  return walkFiles(discovery, getThreadsDirectory(discovery), { maxDepth: 0, includeFile }).map((path) => ({ path }));
}

/** Amp does not merge its settings files: it reads `settings.jsonc` only if there is no `settings.json`. */
function getMcpConfig(home: Home): McpConfig {
  const jsonPath = join(getXdgConfigHome(home), "amp", "settings.json");
  const jsoncPath = `${jsonPath}c`;
  const file = home.env.AMP_SETTINGS_FILE || (!existsSync(jsonPath) && existsSync(jsoncPath) ? jsoncPath : jsonPath);
  return {
    ...createJsonMcpConfig(file),
    key: "amp.mcpServers",
    allowsComments: file.endsWith(".jsonc"),
    fallbackFile: file === jsonPath ? jsoncPath : undefined,
  };
}

export const amp: Adapter = {
  name: "amp",
  label: "Amp",
  aliases: ["ampcode"],
  version: 2,
  verification: { basis: "otherReaders" },
  directoryNames: ["amp"],
  environmentVariables: ["AMP_SETTINGS_FILE", "XDG_DATA_HOME", "XDG_CONFIG_HOME"],
  transcripts: {
    getTranscriptDirectories: (home) => [getThreadsDirectory(home)],
    findSources,
    // Not `createJsonFileReader`, which would report a thread with no messages as an unknown format.
    readSource: async ({ source: { path } }, sink) =>
      loadRecords().parseThread(basename(path, ".json"), asObject(readJson(path)), sink),
  },
  resume: { getResumeArgv: ({ id }) => ["amp", "threads", "continue", id] },
  caller: { sessionVariables: ["AMP_CURRENT_THREAD_ID"] },
  integration: {
    getInstallDirectory: (home) => join(getXdgDataHome(home), "amp"),
    getMcpConfig,
    getSkillDirectories: (home) => [getSharedSkillsDirectory(home), join(home.directory, ".claude", "skills")],
  },
  statusNote: "Amp builds from 2026-03-31 on keep threads on Amp's server only, so only older threads are on disk.",
};
