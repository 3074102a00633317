/** OpenClaw: pi's entries, in one database per agent. Older releases and deleted sessions have JSONL files. */
import { existsSync } from "node:fs";
import { basename, join, sep } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { getSharedSkillsDirectory } from "../../readers/directories.ts";
import { listSubdirectories } from "../../readers/session-directories.ts";
import { findDatabaseSource } from "../../readers/sqlite.ts";
import { type WalkOptions, walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";

const loadRecords = (): typeof import("./records.ts") => require("./records.ts");
const loadDatabase = (): typeof import("./database.ts") => require("./database.ts");

const DATABASE_FILE = "openclaw-agent.sqlite";
const PROFILE_PREFIX = ".openclaw-";
const SESSION_FILES: WalkOptions = {
  maxDepth: 0,
  includeFile: (name) =>
    /\.jsonl(?:\.(?:reset|deleted)\..+)?$/.test(name) && !/\.(?:checkpoint|trajectory|bak)\b/.test(name),
};

const isDatabasePath = (path: string): boolean => path.endsWith(DATABASE_FILE);
const getBaseDirectory = (home: Home): string => home.env.OPENCLAW_HOME || home.directory;
const getStateDirectory = (home: Home): string =>
  home.env.OPENCLAW_STATE_DIR || join(getBaseDirectory(home), ".openclaw");
/** The second belongs to the fork QClaw. */
const listStateDirectories = (home: Home): string[] => [getStateDirectory(home), join(home.directory, ".qclaw")];

/** Listing the home directory is slow, so a search looks only at the profiles that a full scan has found. */
function listProfileDirectories(discovery: DiscoveryContext): string[] {
  const baseDirectory = getBaseDirectory(discovery);
  const prefix = join(baseDirectory, PROFILE_PREFIX);
  const paths = discovery.fullScan ? listSubdirectories(discovery, baseDirectory) : discovery.listKnownPaths();
  return paths
    .filter((path) => path.startsWith(prefix))
    .map((path) => prefix + path.slice(prefix.length).split(sep)[0]);
}

function findSources(discovery: DiscoveryContext): Source[] {
  const stateDirectories = new Set([...listStateDirectories(discovery), ...listProfileDirectories(discovery)]);
  return [...stateDirectories]
    .flatMap((directory) => listSubdirectories(discovery, join(directory, "agents")))
    .flatMap((agentDirectory) => [
      ...findDatabaseSource(join(agentDirectory, "agent", DATABASE_FILE)),
      ...walkFiles(discovery, join(agentDirectory, "sessions"), SESSION_FILES).map((path) => ({ path })),
    ]);
}

export const openclaw: Adapter = {
  name: "openclaw",
  label: "OpenClaw",
  aliases: ["qclaw"],
  version: 1,
  verification: {
    basis: "realRun",
    versions: "2026.9.6",
    notObserved: "Compressed rows, subagents, chat channels, JSONL files, QClaw",
  },
  environmentVariables: ["OPENCLAW_STATE_DIR", "OPENCLAW_HOME"],
  transcripts: {
    getTranscriptDirectories: (home) => listStateDirectories(home).map((directory) => join(directory, "agents")),
    findSources,
    readSource: (request, sink) =>
      (isDatabasePath(request.source.path) ? loadDatabase().readDatabase : loadRecords().readSession)(request, sink),
    getDatabaseFormat: ({ path }) => (isDatabasePath(path) ? loadDatabase().databaseFormat : undefined),
  },
  resume: {
    getResumeArgv({ id, parent, path }) {
      const key = isDatabasePath(path) && existsSync(path) && loadDatabase().findSessionKey(path, parent ?? id);
      if (!key) return undefined;
      const stateName = basename(join(path, "..", "..", "..", ".."));
      const profile = stateName.startsWith(PROFILE_PREFIX) ? ["--profile", stateName.slice(PROFILE_PREFIX.length)] : [];
      return ["openclaw", ...profile, "chat", `--session=${key}`];
    },
  },
  caller: { callerFlagVariable: "OPENCLAW_SHELL" },
  integration: {
    getInstallDirectory: getStateDirectory,
    getSkillDirectories: (home) => [join(getStateDirectory(home), "skills"), getSharedSkillsDirectory(home)],
  },
  statusNote: "It deletes automation sessions after 30 days, and the oldest history past 10 GB (session.maintenance).",
};
