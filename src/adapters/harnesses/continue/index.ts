/** Continue's CLI and editor extensions: one JSON document per session, with no timestamps. */
import { join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";
import { SESSION_LIST_FILE } from "./paths.ts";

const loadSession = (): typeof import("./session.ts") => require("./session.ts");

const getRootDirectory = (home: Home): string => home.env.CONTINUE_GLOBAL_DIR || join(home.directory, ".continue");
const getSessionsDirectory = (home: Home): string => join(getRootDirectory(home), "sessions");

function findSources(discovery: DiscoveryContext): Source[] {
  const includeFile = (name: string): boolean => name.endsWith(".json") && name !== SESSION_LIST_FILE;
  return walkFiles(discovery, getSessionsDirectory(discovery), { maxDepth: 0, includeFile }).map((path) => ({ path }));
}

export const continueDev: Adapter = {
  name: "continue",
  label: "Continue",
  aliases: ["continue-dev", "cn"],
  version: 2,
  verification: { basis: "realRun", versions: "CLI 1.5.47", notObserved: "The editor extensions' sessions" },
  directoryNames: [".continue"],
  environmentVariables: ["CONTINUE_GLOBAL_DIR"],
  transcripts: {
    getTranscriptDirectories: (home) => [getSessionsDirectory(home)],
    findSources,
    readSource: (request, sink) => loadSession().readSession(request, sink),
  },
  resume: {
    promptArgv: ["cn"],
    // `cn --resume` takes no ID, so a fork is the only way to continue a given session.
    getResumeArgv: ({ id }) => ["cn", "--fork", id],
  },
  integration: {
    getInstallDirectory: getRootDirectory,
    getSkillDirectories: (home) => [join(getRootDirectory(home), "skills")],
  },
  statusNote:
    "Its CLI overwrites a session's earlier turns at each compaction, automatic ones too. hark keeps the turns that it had read by then.",
};
