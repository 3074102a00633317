/** Hermes Agent: one database per profile, for CLI, chat-gateway, scheduled and subagent sessions. */
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { getWindowsLocalAppData } from "../../readers/directories.ts";
import { listSubdirectories } from "../../readers/session-directories.ts";
import { createDatabaseSupport, findDatabaseSource } from "../../readers/sqlite.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";

const loadDatabase = (): typeof import("./database.ts") => require("./database.ts");

const PROFILES_DIRECTORY = "profiles";

function listRootDirectories(home: Home): string[] {
  if (home.env.HERMES_HOME) return [home.env.HERMES_HOME];
  const directories = [join(home.directory, ".hermes"), join(getWindowsLocalAppData(home), "hermes")];
  return home.platform === "win32" ? directories.reverse() : directories;
}

const getRootDirectory = (home: Home): string => listRootDirectories(home)[0] as string;

function findSources(discovery: DiscoveryContext): Source[] {
  return listRootDirectories(discovery)
    .filter((root) => existsSync(root))
    .flatMap((root) => [root, ...listSubdirectories(discovery, join(root, PROFILES_DIRECTORY))])
    .flatMap((profile) => findDatabaseSource(join(profile, "state.db")));
}

export const hermes: Adapter = {
  name: "hermes",
  label: "Hermes Agent",
  aliases: ["hermes-agent"],
  version: 1,
  verification: {
    basis: "realRun",
    versions: "0.19.0",
    notObserved: "Compaction, injected notes, answers, subagents, profiles",
  },
  directoryNames: [".hermes", "hermes"],
  environmentVariables: ["HERMES_HOME", "LOCALAPPDATA"],
  transcripts: {
    getTranscriptDirectories: listRootDirectories,
    findSources,
    ...createDatabaseSupport(() => loadDatabase().databaseFormat),
  },
  resume: {
    getResumeArgv({ id, parent, path }) {
      const directory = dirname(path);
      const profile = basename(dirname(directory)) === PROFILES_DIRECTORY ? ["-p", basename(directory)] : [];
      return ["hermes", ...profile, "--resume", parent ?? id];
    },
  },
  caller: { sessionVariables: ["HERMES_SESSION_ID"] },
  integration: {
    getInstallDirectory: getRootDirectory,
    getSkillDirectories: (home) => [join(getRootDirectory(home), "skills")],
  },
  statusNote: "It deletes sessions after 90 days if sessions.auto_prune is on in its config.yaml.",
};
