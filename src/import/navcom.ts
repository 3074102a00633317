/** navcom has an FTS5 index of every turn, keyed by path or by `database#session`, and gzip copies of some transcripts. */
import type { Database } from "bun:sqlite";
import { existsSync, readdirSync, statSync } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";
import { toExternalTurn } from "../adapters/external-turns.ts";
import { getAdapter } from "../adapters/registry.ts";
import { type Environment, expandHome } from "../core/environment.ts";
import { asText, asTime, type JsonObject } from "../lib/json.ts";
import { type ExternalSession, inferSessionFromPath, listTableRows, toHarnessName } from "./external-session.ts";
import { getNavcomPaths } from "./paths.ts";

/** navcom archives only these by default, and only their copies always preserve the transcript's whole path. */
const ARCHIVED_HARNESSES = ["claude", "gemini"];

interface IndexedFile {
  provider: string;
  rowidsByTurnNumber: Map<number, number>;
}

function parseFileKey(harness: string, fileKey: string): Pick<ExternalSession, "path" | "isSharedSource" | "info"> {
  const [, path, rowKey] = /^(.*)#([^#/\\]+)$/.exec(fileKey) ?? [];
  if (path === undefined || rowKey === undefined)
    return { path: fileKey, info: inferSessionFromPath(harness, fileKey) };
  // Aider's sessions are numbered within each directory's history file, and are deleted only with that file.
  if (harness === "aider") return { path, info: { id: Bun.hash.xxHash3(fileKey).toString(16) } };
  return { path, isSharedSource: true, info: { id: rowKey } };
}

/** Scans every turn, since older versions of the index have no table that maps a file to its rows. */
function listIndexedFiles(db: Database): Map<string, IndexedFile> {
  const filesByKey = new Map<string, IndexedFile>();
  const turnRows = db.query<{ rowid: number; fileKey: string; provider: string; turnNumber: number }, []>(
    "SELECT rowid, file AS fileKey, provider, msg_index AS turnNumber FROM session_fts",
  );
  for (const { rowid, fileKey, provider, turnNumber } of turnRows.iterate()) {
    const indexedFile = filesByKey.get(fileKey) ?? { provider, rowidsByTurnNumber: new Map() };
    indexedFile.rowidsByTurnNumber.set(Number(turnNumber), rowid);
    filesByKey.set(fileKey, indexedFile);
  }
  return filesByKey;
}

function loadRowsByFileKey(db: Database, table: string): Map<unknown, JsonObject> {
  return new Map(listTableRows(db, table).map((row) => [row.file, row]));
}

function listIndexedSessions(db: Database, { home }: Environment): ExternalSession[] {
  const stateRows = loadRowsByFileKey(db, "file_state");
  const metadataRows = loadRowsByFileKey(db, "file_meta");
  const ancestryRows = loadRowsByFileKey(db, "session_ancestry");
  const archiveRows = loadRowsByFileKey(db, "archive_state");
  // Transcripts with the same name can overwrite each other's copy, whose owner is then unknown.
  const ownersByCopyPath = Map.groupBy(archiveRows.values(), ({ path }) => path);
  const turnQuery = db.query<JsonObject, [number]>("SELECT role, text, ts FROM session_fts WHERE rowid = ?");

  return Array.from(listIndexedFiles(db), ([fileKey, { provider, rowidsByTurnNumber }]): ExternalSession => {
    const harness = toHarnessName(provider);
    const location = parseFileKey(harness, fileKey);
    const metadata = metadataRows.get(fileKey);
    const project = expandHome(asText(metadata?.project) ?? "", home.directory);
    const copyPath = asText(archiveRows.get(fileKey)?.path);
    const hasUsableCopy = copyPath && ownersByCopyPath.get(copyPath)?.length === 1 && existsSync(copyPath);
    return {
      harness,
      ...location,
      info: {
        ...location.info,
        parent: asText(ancestryRows.get(fileKey)?.parent_id) ?? location.info.parent,
        // If navcom could not determine the directory, it stores the encoded name from the transcript's path.
        project: isAbsolute(project) ? project : undefined,
        title: asText(metadata?.title),
      },
      modified: asTime(stateRows.get(fileKey)?.mtime),
      copyPath: hasUsableCopy ? copyPath : undefined,
      *readTurns() {
        for (const [, rowid] of [...rowidsByTurnNumber].sort(([a], [b]) => a - b)) {
          const { role, text, ts } = turnQuery.get(rowid) ?? {};
          yield toExternalTurn(role, text, asTime(ts));
        }
      },
    };
  });
}

/** The archive mirrors each harness's transcript directory as `<harness>/<relative path>.gz`. */
function listArchivedSessions(environment: Environment): ExternalSession[] {
  const { archiveDirectory } = getNavcomPaths(environment);
  if (!existsSync(archiveDirectory)) return [];
  const sessions: ExternalSession[] = [];
  for (const entry of readdirSync(archiveDirectory, { recursive: true, withFileTypes: true })) {
    const copyPath = join(entry.parentPath, entry.name);
    const [harness = "", ...pathComponents] = relative(archiveDirectory, copyPath).split(sep);
    if (!ARCHIVED_HARNESSES.includes(harness) || !entry.isFile() || !entry.name.endsWith(".gz")) continue;
    const [transcriptDirectory] = getAdapter(harness).transcripts.getTranscriptDirectories(environment.home);
    if (!transcriptDirectory) continue;
    const path = join(transcriptDirectory, ...pathComponents).slice(0, -".gz".length);
    const info = inferSessionFromPath(harness, path);
    sessions.push({ harness, path, info, modified: statSync(copyPath).mtimeMs, copyPath, readTurns: () => [] });
  }
  return sessions;
}

function getLocationKey({ path, info }: ExternalSession): string {
  return `${path}\0${info.id}`;
}

/** Without `db`, only the archive is read. */
export function listNavcomSessions(db: Database | undefined, environment: Environment): ExternalSession[] {
  const indexedSessions = db ? listIndexedSessions(db, environment) : [];
  const sessionsByLocation = new Map(indexedSessions.map((session) => [getLocationKey(session), session]));
  const referencedCopyPaths = new Set(sessionsByLocation.values().map(({ copyPath }) => copyPath));
  for (const session of listArchivedSessions(environment)) {
    if (referencedCopyPaths.has(session.copyPath)) continue;
    const locationKey = getLocationKey(session);
    sessionsByLocation.set(locationKey, {
      ...(sessionsByLocation.get(locationKey) ?? session),
      copyPath: session.copyPath,
    });
  }
  return [...sessionsByLocation.values()];
}
