/** oh-my-pi: a fork of pi with profiles, subagents in a directory per session, and a gzip archive. */
import { existsSync } from "node:fs";
import { join, sep } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { getXdgDataHome } from "../../readers/directories.ts";
import { listSubdirectories } from "../../readers/session-directories.ts";
import { type WalkOptions, walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";
import { createPiIntegration } from "../pi/index.ts";

const loadRecords = (): typeof import("./records.ts") => require("./records.ts");

const ARCHIVED_SESSIONS = `archive${sep}sessions`;
const SESSION_FILES: WalkOptions = {
  maxDepth: 5,
  includeFile: (name) => name !== "changes.jsonl" && (name.endsWith(".jsonl") || name.endsWith(".jsonl.gz")),
};

const getConfigDirectory = (home: Home): string => join(home.directory, home.env.PI_CONFIG_DIR || ".omp");
const getXdgDirectory = (home: Home): string => join(getXdgDataHome(home), "omp");

/** `agentSubpath` is the path from `root`, and from each of its profiles, to the parent of `sessions`. */
function findSourcesInRoot(discovery: DiscoveryContext, root: string, agentSubpath: string): Source[] {
  if (!existsSync(root)) return [];
  return [root, ...listSubdirectories(discovery, join(root, "profiles"))]
    .flatMap((profile) => ["sessions", ARCHIVED_SESSIONS].map((name) => join(profile, agentSubpath, name)))
    .flatMap((directory) => walkFiles(discovery, directory, SESSION_FILES))
    .map((path) => ({ path }));
}

export const omp: Adapter = {
  name: "omp",
  label: "oh-my-pi",
  aliases: ["oh-my-pi"],
  version: 1,
  verification: {
    basis: "realRun",
    versions: "19.9.4",
    notObserved: "Titles, edits, answers, subagents, compaction, profiles, archived sessions",
  },
  directoryNames: [".omp", "omp"],
  environmentVariables: ["PI_CONFIG_DIR", "XDG_DATA_HOME"],
  transcripts: {
    getTranscriptDirectories: (home) => [getConfigDirectory(home), getXdgDirectory(home)],
    findSources: (discovery) => [
      ...findSourcesInRoot(discovery, getConfigDirectory(discovery), "agent"),
      ...findSourcesInRoot(discovery, getXdgDirectory(discovery), ""),
    ],
    readSource: (request, sink) => loadRecords().readSession(request, sink),
  },
  resume: {
    promptArgv: ["omp"],
    getResumeArgv({ id, parent, path }) {
      if (path.endsWith(".gz")) return undefined;
      const profile = /[/\\]profiles[/\\]([\w.-]+)[/\\](?:agent[/\\])?sessions[/\\]/.exec(path)?.[1];
      return ["omp", ...(profile ? ["--profile", profile] : []), "--resume", parent ?? id];
    },
  },
  caller: { sessionVariables: ["PI_SESSION_ID"] },
  archive: {
    restoreHooks: { getCanonicalPath: (path) => path.replace(ARCHIVED_SESSIONS, "sessions").replace(/\.gz$/, "") },
  },
  integration: createPiIntegration((home) => [join(getConfigDirectory(home), "agent")]),
};
