/** Antigravity's IDE and CLI: the JSONL logs that each conversation has beside its protobuf store. */
import { existsSync } from "node:fs";
import { basename, extname, join, sep } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { formatCount } from "../../../lib/text.ts";
import { listSubdirectories } from "../../readers/session-directories.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";
import { COMPACT_LOG, FULL_LOG, listChunks } from "./paths.ts";

const loadLogs = (): typeof import("./logs.ts") => require("./logs.ts");

const APPS = ["antigravity", "antigravity-ide", "antigravity-cli"];
const LOGS_DIRECTORY = `${sep}.system_generated${sep}logs${sep}`;
const listAppDirectories = (home: Home): string[] => APPS.map((app) => join(home.directory, ".gemini", app));

function reportConversationsWithoutLog(
  discovery: DiscoveryContext,
  appDirectory: string,
  loggedIds: Set<string>,
): void {
  const directory = join(appDirectory, "conversations");
  const includeFile = (name: string): boolean =>
    /\.(?:pb|db)$/.test(name) && !loggedIds.has(basename(name, extname(name)));
  const { length } = walkFiles(discovery, directory, { maxDepth: 0, includeFile });
  if (length === 0) return;
  const reason = "no JSONL log, and the store is encrypted or has no published schema";
  discovery.reportSkipped(directory, `${formatCount(length, "Antigravity conversation")} not read: ${reason}`);
}

function findLogs(discovery: DiscoveryContext, appDirectory: string): Source[] {
  const loggedIds = new Set<string>();
  const sources = listSubdirectories(discovery, join(appDirectory, "brain")).flatMap((directory) => {
    const [path, ...watchedSidecars] = [FULL_LOG, COMPACT_LOG]
      .map((name) => directory + LOGS_DIRECTORY + name)
      .filter((logPath) => existsSync(logPath));
    if (!path) return [];
    loggedIds.add(basename(directory));
    return { path, watchedSidecars };
  });
  reportConversationsWithoutLog(discovery, appDirectory, loggedIds);
  return sources;
}

export const antigravity: Adapter = {
  name: "antigravity",
  label: "Antigravity",
  aliases: ["agy"],
  version: 1,
  verification: { basis: "otherReaders", versions: "CLI 1.1.7 to 1.3.1" },
  directoryNames: [".gemini/antigravity", ".gemini/antigravity-ide", ".gemini/antigravity-cli"],
  environmentVariables: [],
  transcripts: {
    getTranscriptDirectories: (home) => listAppDirectories(home).map((directory) => join(directory, "brain")),
    findSources: (discovery) =>
      listAppDirectories(discovery)
        .filter((directory) => existsSync(directory))
        .flatMap((directory) => findLogs(discovery, directory)),
    readSource: (request, sink) => loadLogs().readSource(request, sink),
  },
  resume: {
    // The IDE's conversations can be resumed only in the IDE.
    getResumeArgv: ({ id, path }) =>
      /[/\\]antigravity(?:-ide)?[/\\]brain[/\\]/.test(path) ? undefined : ["agy", "--conversation", id],
    promptArgv: ["agy", "-i"],
  },
  archive: { listSidecars: listChunks },
  integration: {
    getInstallDirectory: (home) => join(home.directory, ".gemini", "config"),
    getSkillDirectories: (home) => [join(home.directory, ".gemini", "config", "skills")],
  },
};
