/** Mistral Vibe: a directory per session, which is a chunked store since 3.0 and held a JSONL file before. */
import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, sep } from "node:path";
import { expandHome, type Home } from "../../../core/environment.ts";
import { asObject, asText } from "../../../lib/json.ts";
import { readOptionalToml } from "../../readers/config-files.ts";
import { getSharedSkillsDirectory } from "../../readers/directories.ts";
import { findFileInSubdirectories } from "../../readers/session-directories.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";

const loadStore = (): typeof import("./store.ts") => require("./store.ts");
const loadLegacy = (): typeof import("./legacy.ts") => require("./legacy.ts");

const STORE_FILE = "CURRENT";
const LEGACY_FILE = "messages.jsonl";

const getRootDirectory = (home: Home): string => home.env.VIBE_HOME || join(home.directory, ".vibe");
const isStorePath = (path: string): boolean => basename(path) === STORE_FILE;
const getMetadataPath = (path: string): string => `${dirname(path)}${sep}meta.json`;

function getTranscriptDirectories(home: Home): string[] {
  const root = getRootDirectory(home);
  const setting = asText(asObject(readOptionalToml(join(root, "config.toml")).session_logging).save_dir);
  const directories = [join(root, "logs", "session"), expandHome(setting ?? "", home.directory)];
  return [...new Set(directories.filter((directory) => isAbsolute(directory)))];
}

function findSourcesInDirectory(discovery: DiscoveryContext, directory: string): Source[] {
  const stores = findFileInSubdirectories(discovery, join(directory, "unified"), STORE_FILE).map((path) => {
    const journals = walkFiles(discovery, `${dirname(path)}${sep}journal`, {
      maxDepth: 0,
      includeFile: (name) => name.endsWith(".jsonl"),
    });
    return { path, watchedSidecars: [getMetadataPath(path), ...journals] };
  });
  // A subagent's directory is in `agents` in that of its parent.
  const legacyPaths = walkFiles(discovery, directory, {
    maxDepth: 3,
    includeFile: (name) => name === LEGACY_FILE,
    includeDirectory: (name, depth) => (depth === 1 ? name === "agents" : name !== "unified" && name !== "plugins"),
  });
  return [...stores, ...legacyPaths.map((path) => ({ path, watchedSidecars: [getMetadataPath(path)] }))];
}

function findSources(discovery: DiscoveryContext): Source[] {
  if (!existsSync(getRootDirectory(discovery))) return [];
  return getTranscriptDirectories(discovery).flatMap((directory) => findSourcesInDirectory(discovery, directory));
}

export const vibe: Adapter = {
  name: "vibe",
  label: "Mistral Vibe",
  aliases: ["mistral-vibe"],
  version: 1,
  verification: {
    basis: "realRun",
    versions: "3.0.2",
    notObserved: "The journal of a running session, compaction, answers, subagents, `messages.jsonl`",
  },
  directoryNames: [".vibe"],
  environmentVariables: ["VIBE_HOME"],
  transcripts: {
    getTranscriptDirectories,
    findSources,
    readSource: (request, sink) =>
      (isStorePath(request.source.path) ? loadStore().readStore : loadLegacy().readMessages)(request, sink),
  },
  resume: { promptArgv: ["vibe"], getResumeArgv: ({ id, parent }) => ["vibe", "--resume", parent ?? id] },
  archive: { listSidecars: ({ path }) => (isStorePath(path) ? loadStore().listStoreFiles(path) : []) },
  integration: {
    getInstallDirectory: getRootDirectory,
    getSkillDirectories: (home) => [join(getRootDirectory(home), "skills"), getSharedSkillsDirectory(home)],
  },
};
