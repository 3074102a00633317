/** Claude Desktop's Cowork mode: a Claude Code directory for each session, and a JSON file beside it. */
import { join } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { getWindowsLocalAppData, listAppDataDirectories } from "../../readers/directories.ts";
import { listSubdirectories } from "../../readers/session-directories.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";
import { isInSubagentsDirectory, listSidecars, TRANSCRIPT_FILES } from "../claude/sidecars.ts";

const loadRecords = (): typeof import("./records.ts") => require("./records.ts");

const STORE_PACKAGE_DATA = "Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming";

function getTranscriptDirectories(home: Home): string[] {
  const appDataDirectories = [...listAppDataDirectories(home), join(getWindowsLocalAppData(home), STORE_PACKAGE_DATA)];
  return appDataDirectories.map((directory) => join(directory, "Claude", "local-agent-mode-sessions"));
}

/** The rest of `sessionDirectory` holds the session's output files, and is not listed. */
function findSessionSources(discovery: DiscoveryContext, sessionDirectory: string): Source[] {
  // A rename changes only the JSON file.
  const watchedSidecars = [`${sessionDirectory}.json`];
  const paths = walkFiles(discovery, join(sessionDirectory, ".claude", "projects"), TRANSCRIPT_FILES);
  return paths.map((path) => (isInSubagentsDirectory(path) ? { path } : { path, watchedSidecars }));
}

/** `<organization>/<workspace>/local_<uuid>`. */
function findSources(discovery: DiscoveryContext): Source[] {
  const listChildren = (directory: string): string[] => listSubdirectories(discovery, directory);
  return getTranscriptDirectories(discovery)
    .flatMap(listChildren)
    .filter((directory) => !directory.endsWith("skills-plugin"))
    .flatMap(listChildren)
    .flatMap(listChildren)
    .flatMap((sessionDirectory) => findSessionSources(discovery, sessionDirectory));
}

export const cowork: Adapter = {
  name: "cowork",
  label: "Claude Desktop (Cowork)",
  aliases: ["claude-desktop", "claude-cowork"],
  version: 1,
  verification: { basis: "otherReaders" },
  directoryNames: ["Claude", "Packages/Claude_pzs8sxrjxfjjc"],
  environmentVariables: ["XDG_CONFIG_HOME", "APPDATA", "LOCALAPPDATA"],
  transcripts: {
    getTranscriptDirectories,
    findSources,
    readSource: (request, sink) => loadRecords().readTranscript(request, sink),
  },
  // A session reopens only in the app.
  resume: { getResumeArgv: () => undefined },
  archive: { listSidecars: ({ path }) => listSidecars(path) },
};
