/** JetBrains AI Assistant: each project's chats are one component of its workspace file, in every IDE's settings. */
import { existsSync } from "node:fs";
import { join, sep } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { readOptionalText } from "../../../lib/json.ts";
import { listAppDataDirectories } from "../../readers/directories.ts";
import { listSubdirectories } from "../../readers/session-directories.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";
import { CHATS_COMPONENT } from "./paths.ts";

const loadChats = (): typeof import("./chats.ts") => require("./chats.ts");

const listRootDirectories = (home: Home): string[] =>
  listAppDataDirectories(home).map((appData) => `${appData}${sep}JetBrains`);

function scanWorkspaceFiles(discovery: DiscoveryContext, root: string): string[] {
  const options = { maxDepth: 0, includeFile: (name: string): boolean => name.endsWith(".xml") };
  return listSubdirectories(discovery, root)
    .flatMap((ide) => walkFiles(discovery, join(ide, "workspace"), options))
    .filter((path) => readOptionalText(path)?.includes(CHATS_COMPONENT));
}

/** Most workspace files hold no chat, so only a full scan opens them all. The metadata is the value of `$USER_HOME$`. */
function findSources(discovery: DiscoveryContext): Source[] {
  return listRootDirectories(discovery)
    .filter((root) => existsSync(root))
    .flatMap((root) =>
      discovery.fullScan
        ? scanWorkspaceFiles(discovery, root)
        : discovery.listKnownPaths().filter((path) => path.startsWith(root + sep)),
    )
    .map((path) => ({ path, metadata: discovery.directory }));
}

export const jetbrains: Adapter = {
  name: "jetbrains",
  label: "JetBrains AI Assistant",
  aliases: ["ai-assistant"],
  version: 1,
  verification: { basis: "otherReaders", versions: "2025.1 to 2026.2" },
  directoryNames: ["JetBrains"],
  environmentVariables: ["XDG_CONFIG_HOME", "APPDATA"],
  transcripts: {
    getTranscriptDirectories: listRootDirectories,
    findSources,
    readSource: (request, sink) => loadChats().readChats(request, sink),
  },
  resume: { getResumeArgv: () => undefined },
  archive: { listSidecars: (source) => loadChats().listTaskFiles(source) },
  statusNote: "The first chat of a project is found by hark --maintain, or by the daily job.",
};
