/** Aider: one Markdown file per project holds all of its runs, and there is no list of projects. */
import { existsSync, statSync } from "node:fs";
import { basename, isAbsolute, resolve, sep } from "node:path";
import { asText } from "../../../lib/json.ts";
import { listWithAncestors } from "../../readers/ancestors.ts";
import { readOptionalYaml } from "../../readers/config-files.ts";
import { listDirectoryEntries } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";

const loadHistory = (): typeof import("./history.ts") => require("./history.ts");

const HISTORY_FILE = ".aider.chat.history.md";
const CONFIG_FILE = ".aider.conf.yml";
const MAX_WALK_DEPTH = 4;
const MAX_WALKED_DIRECTORIES = 20_000;
const SKIPPED_DIRECTORIES = new Set([
  "node_modules",
  "Library",
  "AppData",
  "vendor",
  "venv",
  "target",
  "build",
  "dist",
  "__pycache__",
]);

/** Searches the home breadth-first for directories with an Aider file. Symbolic links may leave it, and are skipped. */
function findProjectDirectories(discovery: DiscoveryContext): string[] {
  // An unreadable directory is not known to hold a transcript, so it is not reported.
  const silentDiscovery: DiscoveryContext = { ...discovery, reportSkipped() {} };
  const queue = [{ directory: discovery.directory, depth: 0 }];
  const projects: string[] = [];
  for (const { directory, depth } of queue) {
    for (const entry of listDirectoryEntries(silentDiscovery, directory)) {
      const { name } = entry;
      if (name === HISTORY_FILE || name === CONFIG_FILE) projects.push(directory);
      if (!entry.isDirectory() || name.startsWith(".") || SKIPPED_DIRECTORIES.has(name)) continue;
      if (depth < MAX_WALK_DEPTH && queue.length < MAX_WALKED_DIRECTORIES) {
        queue.push({ directory: directory + sep + name, depth: depth + 1 });
      }
    }
  }
  return projects;
}

function readHistoryFileSetting(directory: string): string | undefined {
  return asText(readOptionalYaml(directory + sep + CONFIG_FILE)["chat-history-file"]);
}

function findSources(discovery: DiscoveryContext): Source[] {
  const { fullScan } = discovery;
  const projects = [...discovery.listProjects(), ...(fullScan ? findProjectDirectories(discovery) : [])];
  // The history file is in the git root, which may be an ancestor of a session's working directory.
  const directories = new Set([discovery.directory, ...listWithAncestors(projects.filter(isAbsolute))]);
  const globalSetting = discovery.env.AIDER_CHAT_HISTORY_FILE || readHistoryFileSetting(discovery.directory);
  const defaultPaths = new Set(discovery.listKnownPaths());
  const configuredPaths = new Set<string>();
  for (const directory of directories) {
    defaultPaths.add(directory.endsWith(sep) ? directory + HISTORY_FILE : directory + sep + HISTORY_FILE);
    for (const setting of [globalSetting, fullScan && readHistoryFileSetting(directory)]) {
      if (setting) configuredPaths.add(resolve(directory, setting));
    }
  }
  const defaultFiles = [...defaultPaths].filter((path) => existsSync(path));
  // The setting may name the null device, to disable the history.
  const configuredFiles = [...configuredPaths].filter(
    (path) => !defaultPaths.has(path) && existsSync(path) && statSync(path).isFile(),
  );
  return [...defaultFiles, ...configuredFiles].map((path) => ({ path }));
}

export const aider: Adapter = {
  name: "aider",
  label: "Aider",
  version: 2,
  verification: { basis: "sourceCode", versions: "0.86" },
  environmentVariables: ["AIDER_CHAT_HISTORY_FILE"],
  transcripts: {
    getTranscriptDirectories: () => [],
    findSources,
    readSource: (request, sink) => loadHistory().readSource(request, sink),
  },
  resume: {
    // Aider cannot resume a single run: this loads every run of the project.
    getResumeArgv: ({ path }) => [
      "aider",
      "--restore-chat-history",
      ...(basename(path) === HISTORY_FILE ? [] : ["--chat-history-file", path]),
    ],
  },
  statusNote: `Aider keeps ${HISTORY_FILE} in each project. To find a new one, run hark in that project, or hark --maintain.`,
};
