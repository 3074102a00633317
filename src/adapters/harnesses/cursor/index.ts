/** Cursor: the CLI's stores, the editor's databases, and the transcripts that both write in addition. */
import { existsSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import type { Home } from "../../../core/environment.ts";
import { createJsonMcpConfig } from "../../formats/mcp-config.ts";
import { getSharedSkillsDirectory, getXdgConfigHome, listAppDataDirectories } from "../../readers/directories.ts";
import { listSubdirectories } from "../../readers/session-directories.ts";
import { createDatabaseReader, findDatabaseSource } from "../../readers/sqlite.ts";
import { walkFiles } from "../../readers/walk.ts";
import type { Adapter, DatabaseFormat, DiscoveryContext, Source } from "../../types.ts";
import { getTranscriptId, getTranscriptParentId, STATE_FILE } from "./paths.ts";
import type { TranscriptMetadata } from "./transcripts.ts";

const loadEditor = (): typeof import("./editor.ts") => require("./editor.ts");
const loadStore = (): typeof import("./store.ts") => require("./store.ts");
const loadTranscripts = (): typeof import("./transcripts.ts") => require("./transcripts.ts");
const loadWorkspaces = (): typeof import("./workspaces.ts") => require("./workspaces.ts");

const STORE_FILE = "store.db";

const getRootDirectory = (home: Home): string => join(home.directory, ".cursor");
const toProjectSlug = (path: string): string => path.replace(/[^A-Za-z0-9]+/g, "-").replace(/^-|-$/g, "");

function listConfigDirectories(home: Home): string[] {
  const root = getRootDirectory(home);
  return [...new Set([home.env.CURSOR_CONFIG_DIR || root, join(getXdgConfigHome(home), "cursor"), root])];
}

function listProjectsDirectories(home: Home): string[] {
  const root = getRootDirectory(home);
  return [...new Set([home.env.CURSOR_DATA_DIR || root, root])].map((directory) => join(directory, "projects"));
}

function listEditorDirectories(home: Home): string[] {
  return listAppDataDirectories(home).map((directory) => join(directory, "Cursor", "User"));
}

function findCliStores(discovery: DiscoveryContext): Source[] {
  return listConfigDirectories(discovery)
    .filter((directory) => existsSync(directory))
    .flatMap((directory) => [
      ...listSubdirectories(discovery, join(directory, "chats")),
      join(directory, "acp-sessions"),
    ])
    .flatMap((directory) => listSubdirectories(discovery, directory))
    .flatMap((chatDirectory) => findDatabaseSource(chatDirectory + sep + STORE_FILE));
}

/** The editor no longer writes legacy chats, so only a full scan opens every workspace database. */
function findLegacyChats(discovery: DiscoveryContext, editorDirectories: string[]): Source[] {
  const storagePrefixes = editorDirectories.map((directory) => join(directory, "workspaceStorage") + sep);
  if (storagePrefixes.length === 0) return [];
  const knownPaths = discovery
    .listKnownPaths()
    .filter((path) => storagePrefixes.some((prefix) => path.startsWith(prefix)));
  const scannedPaths = discovery.fullScan
    ? storagePrefixes.flatMap(loadWorkspaces().listWorkspaceDatabases).filter(loadWorkspaces().hasLegacyChats)
    : [];
  return [...new Set([...knownPaths, ...scannedPaths])].flatMap((path) => findDatabaseSource(path));
}

function findTranscripts(
  discovery: DiscoveryContext,
  cliStores: Source[],
  editorDatabase: string | undefined,
): Source[] {
  const storedIds = new Set(cliStores.map(({ path }) => basename(dirname(path))));
  const includeFile = (name: string): boolean => name.endsWith(".jsonl") || name.endsWith(".txt");
  const slugDirectories = listProjectsDirectories(discovery).flatMap((root) => listSubdirectories(discovery, root));
  let projectsBySlug: Map<string, string[]> | undefined;
  return slugDirectories.flatMap((directory) => {
    // A subagent's transcript is read even if it has a store, because only its path names the parent.
    const paths = walkFiles(discovery, join(directory, "agent-transcripts"), { maxDepth: 2, includeFile }).filter(
      (path) => !storedIds.has(getTranscriptId(path)) || getTranscriptParentId(path),
    );
    if (paths.length === 0) return [];
    // A slug is not reversible, so it is resolved only if exactly one known project has it.
    projectsBySlug ??= Map.groupBy(new Set(discovery.listProjects()), toProjectSlug);
    const projects = projectsBySlug.get(toProjectSlug(basename(directory)));
    const metadata: TranscriptMetadata = {
      project: projects?.length === 1 ? projects[0] : undefined,
      editor: editorDatabase,
    };
    return paths.map((path) => ({ path, metadata: JSON.stringify(metadata) }));
  });
}

function findSources(discovery: DiscoveryContext): Source[] {
  const editorDirectories = listEditorDirectories(discovery).filter((directory) => existsSync(directory));
  const editorDatabases = editorDirectories.flatMap((directory) =>
    findDatabaseSource(join(directory, "globalStorage", STATE_FILE)),
  );
  const cliStores = findCliStores(discovery);
  return [
    ...cliStores,
    ...editorDatabases,
    ...findLegacyChats(discovery, editorDirectories),
    ...findTranscripts(discovery, cliStores, editorDatabases[0]?.path),
  ];
}

function getDatabaseFormat({ path }: Source): DatabaseFormat | undefined {
  if (path.endsWith(STORE_FILE)) return loadStore().cliStoreFormat;
  if (!path.endsWith(STATE_FILE)) return undefined;
  return basename(dirname(path)) === "globalStorage"
    ? loadEditor().editorDatabaseFormat
    : loadWorkspaces().legacyChatsFormat;
}

export const cursor: Adapter = {
  name: "cursor",
  label: "Cursor",
  aliases: ["cursor-agent", "cursor-cli"],
  version: 2,
  verification: { basis: "otherReaders", versions: "CLI 2026.09, editor 2.x and 3.x" },
  directoryNames: ["Cursor", ".cursor", "cursor"],
  environmentVariables: ["CURSOR_CONFIG_DIR", "CURSOR_DATA_DIR", "XDG_CONFIG_HOME", "APPDATA"],
  transcripts: {
    getTranscriptDirectories: (home) => [
      ...listConfigDirectories(home).flatMap((directory) => [
        join(directory, "chats"),
        join(directory, "acp-sessions"),
      ]),
      ...listProjectsDirectories(home),
      ...listEditorDirectories(home),
    ],
    findSources,
    readSource(request, sink) {
      const format = getDatabaseFormat(request.source);
      return format ? createDatabaseReader(format)(request, sink) : loadTranscripts().readTranscript(request, sink);
    },
    getDatabaseFormat,
  },
  resume: {
    promptArgv: ["cursor-agent"],
    // The editor's chats can be resumed only in the editor.
    getResumeArgv: ({ id, parent, path }) =>
      path.endsWith(STATE_FILE) ? undefined : ["cursor-agent", "--resume", parent ?? id],
  },
  caller: { callerFlagVariable: "CURSOR_AGENT" },
  integration: {
    getInstallDirectory: getRootDirectory,
    getMcpConfig: (home) => createJsonMcpConfig(join(getRootDirectory(home), "mcp.json")),
    getSkillDirectories: (home) => [
      join(getRootDirectory(home), "skills"),
      getSharedSkillsDirectory(home),
      join(home.directory, ".claude", "skills"),
    ],
  },
};
