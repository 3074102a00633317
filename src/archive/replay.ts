/**
 * Runs an adapter on a stored copy of a transcript. Adapters derive meaning from directory names, so the copy is
 * extracted to its original path below a temporary root directory.
 */
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, utimesSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { getAdapter } from "../adapters/registry.ts";
import type { Adapter, Sink, Source } from "../adapters/types.ts";
import type { Environment } from "../core/environment.ts";
import type { SessionInfo } from "../core/session.ts";
import { getErrorCode } from "../lib/errors.ts";
import { logDebug } from "../lib/log.ts";
import {
  type Archive,
  type Generation,
  type Manifest,
  sortGenerationsForRestore,
  type TranscriptManifest,
} from "./manifest.ts";
import { CorruptArchiveError, extractGeneration } from "./members.ts";

export interface ReplayOptions {
  archive: Archive;
  /** The directory in which the temporary root is created. */
  tempDirectory: string;
  /** Generations to read instead of the preferred ones, by original path. */
  generationOverrides?: Map<string, Generation>;
}

/** Returns what was recorded about a session while its transcript was at its original path. */
type FindRecordedSession = (info: SessionInfo) => Pick<SessionInfo, "project" | "parent"> | undefined;

export function getTempDirectory({ dataDirectory }: Environment): string {
  return join(dataDirectory, "scratch");
}

function isProcessRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return getErrorCode(error) === "EPERM";
  }
}

/** Removes the temporary roots of processes that were killed. */
export function removeStaleTempDirectories(environment: Environment): void {
  const tempDirectory = getTempDirectory(environment);
  if (!existsSync(tempDirectory)) return;
  for (const rootName of readdirSync(tempDirectory)) {
    const ownerPid = Number(rootName.split("-")[1]);
    if (!isProcessRunning(ownerPid)) rmSync(join(tempDirectory, rootName), { recursive: true, force: true });
  }
}

/** Runs `callback` with a new, private directory in `tempDirectory`, and then removes it. */
export async function withTempRoot<Result>(
  tempDirectory: string,
  callback: (root: string) => Promise<Result>,
): Promise<Result> {
  mkdirSync(tempDirectory, { recursive: true, mode: 0o700 });
  const root = mkdtempSync(join(tempDirectory, `hark-${process.pid}-`));
  try {
    return await callback(root);
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

/** Returns the location of `originalPath` below `root`, after creating its parent directories. */
export function preparePathUnderRoot(root: string, originalPath: string): string {
  // Resolving first keeps `..` from escaping `root`. A drive letter, or a URL's host, becomes a directory.
  const path = join(root, resolve(originalPath.replace(/^https:/, "")).replace(/^(\w):/, "$1"));
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  return path;
}

/** Returns a sink that ignores every call for which `handlers` has no method. */
export function createPartialSink(handlers: Partial<Sink>): Sink {
  const ignoreCall = (): void => {};
  return {
    selectSession: ignoreCall,
    addTurn: ignoreCall,
    setTitleByTurnId: ignoreCall,
    markDeleted: ignoreCall,
    reportProblem: ignoreCall,
    markContinuation: ignoreCall,
    saveCheckpoint: async () => {},
    ...handlers,
  };
}

/** Forwards sessions and turns, but no cursor or problem: those describe a temporary file. */
function createReplaySink(targetSink: Sink, root: string, findRecordedSession: FindRecordedSession): Sink {
  return createPartialSink({
    selectSession(info) {
      // Some adapters derive the project or the parent from the file's location, or from files that were not copied.
      const recorded = findRecordedSession(info);
      const project = info.project && !info.project.startsWith(root) ? info.project : recorded?.project;
      targetSink.selectSession({ ...info, project, parent: recorded?.parent ?? info.parent });
    },
    addTurn: (turn) => targetSink.addTurn(turn),
    setTitleByTurnId: (turnId, title) => targetSink.setTitleByTurnId(turnId, title),
    saveCheckpoint: () => targetSink.saveCheckpoint(undefined),
  });
}

/** Reads the whole of `source`, a transcript that was extracted below `root`. */
export async function readUnpackedTranscript(
  adapter: Adapter,
  source: Source,
  root: string,
  targetSink: Sink,
  findRecordedSession: FindRecordedSession,
): Promise<void> {
  const sink = createReplaySink(targetSink, root, findRecordedSession);
  await adapter.transcripts.readSource({ source, cursor: undefined, fullScan: true }, sink);
}

function extractUnderRoot({ archive, generationOverrides }: ReplayOptions, manifest: Manifest, root: string): string {
  const generation = generationOverrides?.get(manifest.path) ?? sortGenerationsForRestore(manifest)[0];
  if (!generation) throw new CorruptArchiveError(`${archive.getManifestPath(manifest)} lists no readable generation`);
  const path = preparePathUnderRoot(root, manifest.path);
  extractGeneration(archive.getGenerationPath(manifest, generation), generation, path);
  utimesSync(path, new Date(), new Date(generation.modifiedMs));
  return path;
}

function extractSidecars(options: ReplayOptions, manifest: TranscriptManifest, root: string): void {
  for (const sidecar of options.archive.listSidecarManifests(manifest)) {
    try {
      extractUnderRoot(options, sidecar, root);
    } catch (error) {
      // A sidecar is optional, unless the caller selected one of its generations.
      if (!(error instanceof CorruptArchiveError) || options.generationOverrides?.has(sidecar.path)) throw error;
      logDebug(`skipping the archived sidecar ${sidecar.path}`, error);
    }
  }
}

export async function readArchivedTranscript(
  options: ReplayOptions,
  manifest: TranscriptManifest,
  targetSink: Sink,
): Promise<void> {
  const adapter = getAdapter(manifest.harness);
  const { sourceMetadata: metadata, sessions } = manifest.transcript;
  const sessionsById = Map.groupBy(sessions, ({ id }) => id);
  const findRecordedSession: FindRecordedSession = ({ id }) => sessionsById.get(id)?.[0];
  await withTempRoot(options.tempDirectory, async (root) => {
    const path = extractUnderRoot(options, manifest, root);
    extractSidecars(options, manifest, root);
    if (manifest.rowKey === undefined) {
      await readUnpackedTranscript(adapter, { path, metadata }, root, targetSink, findRecordedSession);
      return;
    }
    const databaseSource = { path: manifest.path, metadata };
    const rows = JSON.parse(readFileSync(path, "utf8"));
    const sink = createReplaySink(targetSink, root, findRecordedSession);
    adapter.transcripts.getDatabaseFormat?.(databaseSource)?.parseRows(rows, databaseSource, sink);
  });
}
