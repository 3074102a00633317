/** DeepSeek Harness: a directory per session, with an event log that grows by whole zstd frames. */
import { dirname, join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { getSharedSkillsDirectory } from "../../readers/directories.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";

const loadRecords = (): typeof import("./records.ts") => require("./records.ts");

const LOG_FILE_NAME = /(?:^|[/\\])session(?:\.v(\d+))?\.jsonl(?:\.zstd)?$/;

const getRootDirectory = (home: Home): string => home.env.DSH_HOME || join(home.directory, ".dsh");
const getSessionsDirectory = (home: Home): string => join(getRootDirectory(home), "sessions");
const getFormatVersion = (path: string): number => Number(LOG_FILE_NAME.exec(path)?.[1] ?? 0);

/** A migration leaves the older logs of a session beside the new one. */
function findSources(discovery: DiscoveryContext): Source[] {
  const paths = walkFiles(discovery, getSessionsDirectory(discovery), {
    maxDepth: 2,
    includeFile: (name) => LOG_FILE_NAME.test(name),
  });
  const newestPaths = new Map<string, string>();
  for (const path of paths) {
    const otherPath = newestPaths.get(dirname(path));
    if (!otherPath || getFormatVersion(path) > getFormatVersion(otherPath)) newestPaths.set(dirname(path), path);
  }
  return Array.from(newestPaths.values(), (path) => ({ path }));
}

export const dsh: Adapter = {
  name: "dsh",
  label: "DeepSeek Harness",
  aliases: ["deepseek", "deepseek-harness"],
  version: 1,
  verification: { basis: "sourceCode", versions: "Log formats 0 to 4, and the recorded sessions in its repository" },
  directoryNames: [".dsh"],
  environmentVariables: ["DSH_HOME"],
  transcripts: {
    getTranscriptDirectories: (home) => [getSessionsDirectory(home)],
    findSources,
    readSource: (request, sink) => loadRecords().readSession(request, sink),
  },
  resume: { getResumeArgv: ({ id, parent }) => ["dsh", "tui", "--resume", parent ?? id] },
  caller: { sessionVariables: ["DSH_SESSION_ID"] },
  integration: {
    getInstallDirectory: getRootDirectory,
    getSkillDirectories: (home) => [join(getRootDirectory(home), "skills"), getSharedSkillsDirectory(home)],
  },
};
