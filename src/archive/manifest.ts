/** The archive's layout: for each archived file, a JSON manifest and one gzip file per generation of its content. */
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Environment } from "../core/environment.ts";
import { getErrorCode } from "../lib/errors.ts";
import { writeFileAtomic } from "../lib/fs.ts";
import { logDebug } from "../lib/log.ts";
import { parseManifest, toStoredManifest } from "./manifest-format.ts";
import { type EntryPaths, MAX_STAGED_BYTES, StagedEntries } from "./staged-entries.ts";

export const ARCHIVE_FORMAT_VERSION = 1;
const FORMAT_FILE_NAME = "format.json";
const MAX_READABLE_NAME_CHARS = 72;

/** One version of a file's content. Appends extend it; a rewrite starts the next generation. */
export interface Generation {
  number: number;
  /** Length and hash of the uncompressed content. */
  contentBytes: number;
  sha256: string;
  /** Total length of the complete gzip members. Bytes past it are from an interrupted write. */
  compressedBytes: number;
  modifiedMs: number;
  /** Set until the whole file has been copied once. */
  isPartial?: boolean;
  /** Set for a rewrite from which the adapter reads no turn. */
  hasNoTurns?: boolean;
}

export interface ArchivedSession {
  id: string;
  identity?: string;
  parent?: string;
  project?: string;
  ref?: string;
  /** False if the file only refers to the session, as a title list does. */
  hasTurns: boolean;
}

export interface TranscriptDetails {
  sourceMetadata?: string;
  sidecarPaths: string[];
  sessions: ArchivedSession[];
  /** Native IDs of other sessions whose files are required to resume this one. */
  dependencyIds?: string[];
  /** The adapter version and the cursor up to which `sessions` was read. */
  readState?: { version: number; cursor: unknown };
}

export interface Manifest {
  harness: string;
  /** The source file's original path. */
  path: string;
  /** The user's home directory at archive time, if `path` is inside it. */
  homeDirectory?: string;
  /** For a database: the key of the one session whose rows are archived. */
  rowKey?: string;
  /** The time of the last complete copy, and the source's fingerprint at that time. */
  copiedAtMs?: number;
  fingerprint?: string;
  /** Oldest first. */
  generations: Generation[];
  /** Absent for a sidecar. */
  transcript?: TranscriptDetails;
}

export type TranscriptManifest = Manifest & { transcript: TranscriptDetails };
export type ManifestKey = Pick<Manifest, "harness" | "path" | "rowKey">;

export function isTranscriptManifest(manifest: Manifest): manifest is TranscriptManifest {
  return manifest.transcript !== undefined;
}

/** Returns the common prefix of the manifest's and the generations' paths, relative to the archive directory. */
export function getFileStem({ harness, path, rowKey }: ManifestKey): string {
  const hash = createHash("sha256")
    .update(`${path}\0${rowKey ?? ""}`)
    .digest("hex");
  const readableName = (rowKey ?? basename(path)).replace(/[^\w.-]|^\./g, "_").slice(-MAX_READABLE_NAME_CHARS);
  return join(harness, `${readableName}-${hash.slice(0, 16)}`);
}

function getRestorePenalty({ isPartial, hasNoTurns, contentBytes }: Generation): number {
  return (isPartial ? 1 : 0) + (hasNoTurns || contentBytes === 0 ? 2 : 0);
}

/** Returns the readable generations, newest first, but partial ones after complete ones and empty ones last. */
export function sortGenerationsForRestore({ generations }: Manifest): Generation[] {
  return generations
    .filter(({ compressedBytes }) => compressedBytes > 0)
    .reverse()
    .sort((a, b) => getRestorePenalty(a) - getRestorePenalty(b));
}

/** Whether `path` is a temporary file in an archive. Such a file is flushed before it is renamed, not when it is written. */
export function isTempPath(path: string): boolean {
  return path.endsWith(".tmp");
}

function readManifest(manifestPath: string): Manifest | undefined {
  try {
    const manifest = parseManifest(readFileSync(manifestPath, "utf8"));
    return manifestPath.endsWith(`${getFileStem(manifest)}.json`) ? manifest : undefined;
  } catch (error) {
    // Its gzip files are then orphans, which `verifyArchive` reports.
    if (getErrorCode(error) !== "ENOENT") logDebug(`cannot read the manifest ${manifestPath}`, error);
    return undefined;
  }
}

/** Returns 0 for an archive that does not exist yet. */
export function readArchiveFormat({ archiveDirectory }: Environment): number {
  const formatPath = join(archiveDirectory, FORMAT_FILE_NAME);
  const formatText = existsSync(formatPath) ? readFileSync(formatPath, "utf8") : "";
  return Number(/"format":\s*(\d+)/.exec(formatText)?.[1] ?? 0);
}

/** Throws if the archive's format version is newer than ARCHIVE_FORMAT_VERSION. */
export function assertSupportedArchiveFormat(environment: Environment): void {
  const formatVersion = readArchiveFormat(environment);
  if (formatVersion > ARCHIVE_FORMAT_VERSION) {
    throw new Error(
      `${environment.archiveDirectory} has format ${formatVersion}, from a newer hark (this one reads ${ARCHIVE_FORMAT_VERSION}); upgrade hark`,
    );
  }
}

/** The archive directory. Methods that write require the archive lock. */
export class Archive {
  readonly directory: string;
  /** Shared by all atomic writes, so the next write replaces the leftover of a crash. */
  private readonly tempPath: string;
  private readonly formatPath: string;
  private stagedEntries?: StagedEntries;

  constructor(environment: Environment) {
    const { archiveDirectory } = environment;
    assertSupportedArchiveFormat(environment);
    this.directory = archiveDirectory;
    this.tempPath = join(archiveDirectory, "draft.tmp");
    this.formatPath = join(archiveDirectory, FORMAT_FILE_NAME);
  }

  getGenerationPath(key: ManifestKey, { number }: Pick<Generation, "number">): string {
    return this.resolvePath(`${getFileStem(key)}.${number}.gz`);
  }

  getManifestPath(key: ManifestKey): string {
    return this.resolvePath(`${getFileStem(key)}.json`);
  }

  findManifest(key: ManifestKey): Manifest | undefined {
    const path = this.getManifestPath(key);
    return isTempPath(path) && existsSync(path) ? parseManifest(readFileSync(path, "utf8")) : readManifest(path);
  }

  /** Yields the path of every manifest and gzip file, of one harness or of all. */
  *iterateFiles(harness?: string): Generator<string> {
    if (!existsSync(this.directory)) return;
    for (const entry of readdirSync(this.directory, { withFileTypes: true })) {
      if (!entry.isDirectory() || (harness !== undefined && entry.name !== harness)) continue;
      const harnessDirectory = join(this.directory, entry.name);
      for (const fileName of readdirSync(harnessDirectory)) yield join(harnessDirectory, fileName);
    }
  }

  /** Returns the file stem of a path that `iterateFiles` yielded. */
  toFileStem(path: string): string {
    return path.slice(this.directory.length + 1).replace(/\.(?:json|\d+\.gz)$/, "");
  }

  /** Reads one manifest at a time, so memory use does not include them all. Those in `skippedStems` are not read. */
  *iterateManifests(harness?: string, skippedStems?: Set<string>): Generator<Manifest> {
    for (const path of this.iterateFiles(harness)) {
      if (!path.endsWith(".json") || skippedStems?.has(this.toFileStem(path))) continue;
      const manifest = readManifest(path);
      if (manifest) yield manifest;
    }
  }

  *iterateTranscriptManifests(harness?: string, skippedStems?: Set<string>): Generator<TranscriptManifest> {
    for (const manifest of this.iterateManifests(harness, skippedStems)) {
      if (isTranscriptManifest(manifest)) yield manifest;
    }
  }

  listSidecarManifests({ harness, transcript }: TranscriptManifest): Manifest[] {
    return transcript.sidecarPaths.flatMap((path) => this.findManifest({ harness, path }) ?? []);
  }

  writeJson(path: string, value: unknown): void {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    if (path !== this.formatPath && !existsSync(this.formatPath)) {
      this.writeJson(this.formatPath, { format: ARCHIVE_FORMAT_VERSION });
    }
    const text = `${JSON.stringify(value)}\n`;
    if (isTempPath(path)) {
      // A failed write must not leave a truncated manifest to be published.
      writeFileSync(this.tempPath, text, { mode: 0o600 });
      renameSync(this.tempPath, path);
    } else writeFileAtomic(path, text, this.tempPath);
  }

  saveManifest(manifest: Manifest): void {
    this.writeJson(this.getManifestPath(manifest), toStoredManifest(manifest));
  }

  /** Deletes the gzip file and updates `manifest`, which the caller then saves. */
  removeGeneration(manifest: Manifest, generation: Generation): void {
    rmSync(this.getGenerationPath(manifest, generation), { force: true });
    manifest.generations = manifest.generations.filter((candidate) => candidate !== generation);
  }

  /** Matches by file name, so it also removes generations whose manifest is lost. Manifests are removed last. */
  removeEntries(keys: ManifestKey[]): void {
    const stemPaths = new Set(keys.map((key) => join(this.directory, getFileStem(key))));
    for (const path of this.iterateFiles()) {
      if (stemPaths.has(path.replace(/\.\d+\.gz$/, ""))) rmSync(path);
    }
    for (const stemPath of stemPaths) rmSync(`${stemPath}.json`, { force: true });
  }

  /** Removes the leftovers of a crash, which may hold transcript text. */
  removeTempFiles(): void {
    const fileNames = existsSync(this.directory) ? readdirSync(this.directory) : [];
    for (const fileName of fileNames.filter(isTempPath)) rmSync(join(this.directory, fileName), { force: true });
  }

  /** Stages the new entries that `write` adds. They are published when it ends, even if it throws. */
  async withStaging(write: () => Promise<void>): Promise<void> {
    this.removeTempFiles();
    this.stagedEntries = new StagedEntries(this.directory);
    try {
      await write();
    } finally {
      await this.publishStagedEntries().finally(() => {
        this.stagedEntries = undefined;
        this.removeTempFiles();
      });
    }
  }

  /**
   * Call before adding a generation to `manifest`. Returns whether the entry was staged, which requires it to be new.
   * Otherwise the staged entries are published, since one may be this entry, or a transcript that lists it as a sidecar.
   */
  async tryStageEntry(manifest: Manifest, contentBytes: number): Promise<boolean> {
    const { stagedEntries } = this;
    if (!stagedEntries) return false;
    const paths: EntryPaths = [this.getManifestPath(manifest), this.getGenerationPath(manifest, { number: 1 })];
    const isNew = manifest.generations.length === 0 && !paths.some((path) => isTempPath(path) || existsSync(path));
    const canStage = isNew && contentBytes <= MAX_STAGED_BYTES;
    if (!canStage || !stagedEntries.hasCapacity(contentBytes)) await stagedEntries.publishEntries();
    if (canStage) stagedEntries.addEntry(paths, contentBytes);
    return canStage;
  }

  async publishStagedEntries(): Promise<void> {
    await this.stagedEntries?.publishEntries();
  }

  private resolvePath(relativePath: string): string {
    const path = join(this.directory, relativePath);
    return this.stagedEntries?.resolvePath(path) ?? path;
  }
}
