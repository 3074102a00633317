/** gptme: a directory per conversation, whose name is its ID. */
import { existsSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import type { Home } from "../../../core/environment.ts";
import {
  getMacApplicationSupport,
  getSharedSkillsDirectory,
  getWindowsLocalAppData,
  getXdgConfigHome,
  getXdgDataHome,
} from "../../readers/directories.ts";
import { findFileInSubdirectories } from "../../readers/session-directories.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";

const loadRecords = (): typeof import("./records.ts") => require("./records.ts");

const getConfigDirectory = (home: Home): string => join(getXdgConfigHome(home), "gptme");

function getTranscriptDirectories(home: Home): string[] {
  if (home.env.GPTME_LOGS_HOME) return [home.env.GPTME_LOGS_HOME];
  const dataDirectories = [
    getXdgDataHome(home),
    getMacApplicationSupport(home),
    join(getWindowsLocalAppData(home), "gptme"),
  ];
  return dataDirectories.map((directory) => join(directory, "gptme", "logs"));
}

/** After a manual compaction, only `lossless.jsonl` has the whole history. */
function createSource(discovery: DiscoveryContext, conversationPath: string): Source {
  const configPath = `${dirname(conversationPath)}${sep}config.toml`;
  const losslessPath = `${dirname(conversationPath)}${sep}lossless.jsonl`;
  const paths = existsSync(losslessPath)
    ? { path: losslessPath, watchedSidecars: [configPath, conversationPath] }
    : { path: conversationPath, watchedSidecars: [configPath] };
  // The workspace in `config.toml` may start with `~`.
  return { ...paths, metadata: discovery.directory };
}

export const gptme: Adapter = {
  name: "gptme",
  label: "gptme",
  version: 1,
  verification: {
    basis: "realRun",
    versions: "0.41.1",
    notObserved: "The Markdown and XML tool formats, compaction, subagents",
  },
  directoryNames: ["gptme"],
  environmentVariables: ["GPTME_LOGS_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "LOCALAPPDATA"],
  transcripts: {
    getTranscriptDirectories,
    findSources: (discovery) =>
      getTranscriptDirectories(discovery)
        .flatMap((directory) => findFileInSubdirectories(discovery, directory, "conversation.jsonl"))
        .map((path) => createSource(discovery, path)),
    readSource: (request, sink) => loadRecords().readConversation(request, sink),
  },
  resume: { promptArgv: ["gptme"], getResumeArgv: ({ id, parent }) => ["gptme", "--name", parent ?? id] },
  archive: {
    listSidecars: ({ path }) => [join(dirname(path), "subagent-meta.json")].filter((sidecar) => existsSync(sidecar)),
  },
  integration: {
    getInstallDirectory: getConfigDirectory,
    getSkillDirectories: (home) => [
      join(getConfigDirectory(home), "skills"),
      join(home.directory, ".claude", "skills"),
      getSharedSkillsDirectory(home),
    ],
  },
};
