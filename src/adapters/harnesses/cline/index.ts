/** Cline's CLI sessions, and the task directories of the Cline and Roo Code editor extensions. */
import { existsSync } from "node:fs";
import { join, sep } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { asText } from "../../../lib/json.ts";
import { createJsonMcpConfig } from "../../formats/mcp-config.ts";
import { readOptionalJsonc } from "../../readers/config-files.ts";
import { getSharedSkillsDirectory, listAppDataDirectories } from "../../readers/directories.ts";
import { findFileInSubdirectories } from "../../readers/session-directories.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { Adapter, DiscoveryContext, Source } from "../../types.ts";
import { COMPACTION_SUFFIX, getCompactionPath, getManifestPath, TRANSCRIPT_SUFFIX } from "./paths.ts";

const loadTasks = (): typeof import("./tasks.ts") => require("./tasks.ts");
const loadRecords = (): typeof import("./records.ts") => require("./records.ts");

const EDITORS = ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"];
const CLINE_EXTENSION_ID = "saoudrizwan.claude-dev";
const ROO_EXTENSION_ID = "rooveterinaryinc.roo-cline";

const getRootDirectory = (home: Home): string => home.env.CLINE_DIR || join(home.directory, ".cline");
const getDataDirectory = (home: Home): string => home.env.CLINE_DATA_DIR || join(getRootDirectory(home), "data");
const getCliTasksDirectory = (home: Home): string => join(getDataDirectory(home), "tasks");
const getSessionsDirectory = (home: Home): string =>
  home.env.CLINE_SESSION_DATA_DIR || join(getDataDirectory(home), "sessions");
const isTranscript = (path: string): boolean => path.endsWith(TRANSCRIPT_SUFFIX);

function listStorageDirectories(userDirectory: string): string[] {
  const rooStorage = join(userDirectory, "globalStorage", ROO_EXTENSION_ID);
  const directories = [join(userDirectory, "globalStorage", CLINE_EXTENSION_ID), rooStorage];
  if (!existsSync(rooStorage)) return directories;
  const customStorage = asText(readOptionalJsonc(join(userDirectory, "settings.json"))["roo-cline.customStoragePath"]);
  return customStorage ? [...directories, customStorage] : directories;
}

/** `includeDirectory` lets discovery stop at the first missing ancestor. */
function listEditorTaskDirectories(
  home: Home,
  includeDirectory: (directory: string) => boolean = () => true,
): string[] {
  const storageDirectories = listAppDataDirectories(home)
    .filter(includeDirectory)
    .flatMap((appData) => EDITORS.map((editor) => `${appData}${sep}${editor}${sep}User`))
    .filter(includeDirectory)
    .flatMap(listStorageDirectories);
  return [...new Set(storageDirectories)].map((storage) => join(storage, "tasks"));
}

function findTasks(discovery: DiscoveryContext, directory: string): Source[] {
  return findFileInSubdirectories(discovery, directory, "ui_messages.json").map((path) => ({ path }));
}

function findTranscripts(discovery: DiscoveryContext): Source[] {
  const includeFile = (name: string): boolean => isTranscript(name) || name.endsWith(COMPACTION_SUFFIX);
  const paths = new Set(walkFiles(discovery, getSessionsDirectory(discovery), { maxDepth: 1, includeFile }));
  return [...paths].filter(isTranscript).map((path) => {
    const watchedSidecars = [getManifestPath(path)];
    if (paths.has(getCompactionPath(path))) watchedSidecars.push(getCompactionPath(path));
    return { path, watchedSidecars };
  });
}

function findSources(discovery: DiscoveryContext): Source[] {
  const editorTasks = listEditorTaskDirectories(discovery, existsSync).flatMap((directory) =>
    findTasks(discovery, directory),
  );
  if (!discovery.env.CLINE_SESSION_DATA_DIR && !existsSync(getDataDirectory(discovery))) return editorTasks;
  return [...findTranscripts(discovery), ...findTasks(discovery, getCliTasksDirectory(discovery)), ...editorTasks];
}

export const cline: Adapter = {
  name: "cline",
  label: "Cline and Roo Code",
  aliases: ["roo", "roo-code"],
  version: 2,
  verification: {
    basis: "realRun",
    versions: "Cline CLI 3.0.76",
    notObserved: "The CLI's compaction file; task directories, so both editor extensions",
  },
  directoryNames: ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf", ".cline"],
  environmentVariables: [
    "CLINE_DIR",
    "CLINE_DATA_DIR",
    "CLINE_SESSION_DATA_DIR",
    "CLINE_MCP_SETTINGS_PATH",
    "XDG_CONFIG_HOME",
    "APPDATA",
  ],
  transcripts: {
    getTranscriptDirectories: (home) => [
      getSessionsDirectory(home),
      getCliTasksDirectory(home),
      ...listEditorTaskDirectories(home),
    ],
    findSources,
    readSource: async (request, sink) =>
      isTranscript(request.source.path)
        ? loadRecords().readTranscript(request, sink)
        : loadTasks().readTask(request.source.path, sink),
  },
  resume: {
    promptArgv: ["cline", "-i"],
    getResumeArgv: ({ id, parent, path }) => (isTranscript(path) ? ["cline", "--id", parent ?? id] : undefined),
  },
  archive: { listSidecars: ({ path }) => (isTranscript(path) ? [] : loadTasks().listTaskSidecars(path)) },
  integration: {
    getInstallDirectory: getRootDirectory,
    getMcpConfig: (home) =>
      createJsonMcpConfig(
        home.env.CLINE_MCP_SETTINGS_PATH || join(getDataDirectory(home), "settings", "cline_mcp_settings.json"),
      ),
    getSkillDirectories: (home) => [join(getRootDirectory(home), "skills"), getSharedSkillsDirectory(home)],
  },
};
