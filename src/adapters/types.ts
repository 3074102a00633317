/** The interface of a harness adapter. An adapter parses its harness's format, and does not depend on the index. */

import type { Database } from "bun:sqlite";
import type { Home } from "../core/environment.ts";
import type { SessionInfo } from "../core/session.ts";
import type { Turn } from "../core/turn.ts";
import type { DirectoryCache, DirectoryEntry } from "../lib/directory-cache.ts";

/** The results of earlier walks that a file watcher has shown to be current. */
export interface WalkCache {
  /** Returns undefined if `directory` cannot be watched. */
  listEntries(directory: string): DirectoryEntry[] | undefined;
  /** `options` is compared by identity. `walk` must list each directory through `listEntries`. */
  memoizeWalk(root: string, options: object, walk: () => string[]): string[];
}

export interface DiscoveryContext extends Home {
  /** True in `--maintain` and on a first index, when slow searches for sources are allowed. */
  fullScan: boolean;
  /** Absent in a full scan, which lists every directory. */
  directoryCache?: DirectoryCache;
  /** Present in a long-lived process only. */
  walkCache?: WalkCache;
  /** The working directory and the projects of all indexed sessions. Runs a query: call it only when needed. */
  listProjects(): string[];
  /** Paths of this harness's sources that were read before. Also runs a query. */
  listKnownPaths(): string[];
  /** Reports an unreadable `path`, for `--where`. A missing directory is not reported. */
  reportSkipped(path: string, reason: string): void;
}

/** One unit of reading. It is read again whenever `path`, a watched sidecar or `metadata` changes. */
export interface Source {
  path: string;
  /** Optional files whose changes also trigger a read, such as a `-wal`. Each costs a stat on every invocation. */
  watchedSidecars?: string[];
  /** Data from `findSources` that the file itself lacks, such as its working directory. */
  metadata?: string;
  /** Set for an input history shared by all sessions. It is not archived, since it also holds excluded sessions. */
  isPromptLog?: boolean;
}

/** Receives a source's content. A turn with the ID of an earlier turn replaces that turn. */
export interface Sink {
  /** Selects the session of the following turns. Omitted fields keep their previous value. */
  selectSession(info: SessionInfo): void;
  /** The sink drops blank turns, truncates long text and removes base64. */
  addTurn(turn: Turn): void;
  /** Sets the title of the session that contains `turnId`, whichever file that is in. */
  setTitleByTurnId(turnId: string, title: string): void;
  /** Records that the harness deleted `session` from a source that still exists. */
  markDeleted(session: Pick<SessionInfo, "id" | "identity">): void;
  /** Reports unreadable content, for `--where`. Each read replaces the source's previous problems. */
  reportProblem(reason: string): void;
  /** Declares that the following turns come after those of the previous read, and do not restart the session. */
  markContinuation(): void;
  /**
   * Declares that a later read may start from `cursor`. Call it every few MB, so that the sink can flush its buffer.
   * Only a flush serializes `cursor`, with JSON.stringify, so a `toJSON` method can defer or omit that cost.
   */
  saveCheckpoint(cursor: unknown): Promise<void>;
}

export interface ReadRequest {
  source: Source;
  /** The cursor that the previous read returned or checkpointed, after JSON serialization; undefined to read everything. */
  cursor: unknown;
  /** True in `--maintain`: check every session for changes, not only the recent ones. */
  fullScan: boolean;
}

/** Reads a source and returns its next cursor. An error affects only this source; see `SourceBusyError`. */
export type SourceReader = (request: ReadRequest, sink: Sink) => Promise<unknown>;

/** Thrown when a source is locked: the next invocation retries it, even if it is unchanged. */
export class SourceBusyError extends Error {}

/** One session's rows, by table, as plain JSON. The archive stores these in place of the database. */
export type SessionRows = Record<string, Record<string, unknown>[]>;

/** A harness database, seen as sessions that can be fingerprinted and fetched one at a time. */
export interface DatabaseFormat {
  /** Lists every session with a fingerprint of its own row. Throws on an unknown schema. */
  listSessions(db: Database): { id: string; rowFingerprint: string; updated: number }[];
  /** A costlier fingerprint that also changes with the session's messages. */
  getFingerprint(db: Database, id: string): string;
  readRows(db: Database, id: string): SessionRows;
  parseRows(rows: SessionRows, source: Source, sink: Sink): void;
}

/** A JSON or TOML setting that stops a harness from deleting old sessions. */
export interface RetentionSetting {
  file: string;
  /** Any value under this key is the user's own choice. */
  key: string[];
  keepForeverValue: unknown;
  /** The retention period under `value`, which is undefined if the key is unset. Infinity means no deletion. */
  getRetentionDays(value: unknown): number;
  /** Set where the harness accepts comments in that file. */
  allowsComments?: boolean;
  /** The other files whose cleanup the setting also stops, for the announcement. */
  alsoKeeps?: string;
}

/** The location and format of a harness's user-level MCP configuration. */
export interface McpConfig {
  /** JSON, or TOML if it has that extension. */
  file: string;
  /** Set where the harness accepts comments in that file. */
  allowsComments?: boolean;
  /** A file that the harness reads only while `file` does not exist. */
  fallbackFile?: string;
  /** The top-level key that holds the servers, by name. */
  key: string;
  /** Builds the entry that runs `command`; absent if the file is not JSON. */
  buildEntry?(command: string[]): object;
  /** The harness's own commands for changing the list, which are preferred to editing its file. */
  cli?: { getAddArgv(name: string, command: string[]): string[]; getRemoveArgv(name: string): string[] };
}

/** The steps, besides writing the bytes, that let a harness resume a restored transcript and not delete it again. */
export interface RestoreHooks {
  /** Edits `tempPath` before its rename to `path`, if the harness's cleanup would delete it under `setting`. */
  resetExpiry?(path: string, tempPath: string, setting: unknown): void;
  /** Set if a transcript without turns must not be restored. */
  requiresTurns?: boolean;
  /** Native IDs of other sessions whose files this one depends on. */
  listDependencies?(source: Source): Promise<string[] | undefined>;
  /** A path that is unchanged when the harness moves or compresses the file, so that no duplicate is restored. */
  getCanonicalPath?(path: string): string;
  /** Sources outside the transcript directories. */
  listExternalFiles?(home: Home): string[];
}

/** How to discover and parse a harness's transcripts. */
export interface TranscriptSupport {
  /** The directories that hold its transcripts, whether or not they exist. A restore writes nowhere else. */
  getTranscriptDirectories(home: Home): string[];
  /** Runs on every invocation, so it lists directories and reads no transcript. */
  findSources(context: DiscoveryContext): Source[];
  readSource: SourceReader;
  /** A key shared by the files of one session. Those are read together, in file name order. */
  getGroupKey?(source: Source): string | undefined;
  /** The format of a source that is a database; undefined for a plain file. */
  getDatabaseFormat?(source: Source): DatabaseFormat | undefined;
}

export interface ResumeSupport {
  /** Followed by a prompt, it starts a new interactive session with that prompt. Absent if the harness has no such form. */
  promptArgv?: string[];
  /** The argv that reopens a session from its project directory; undefined if there is none. */
  getResumeArgv(session: { id: string; parent: string | null; path: string }): string[] | undefined;
}

/** How to detect that hark was started from the harness's shell tool. */
export interface CallerDetection {
  /** Environment variables that hold the calling session's ID. */
  sessionVariables?: string[];
  /** A variable that identifies only the harness; its newest session in the working directory is then assumed. */
  callerFlagVariable?: string;
  /** Variables of other harnesses that also set `callerFlagVariable`. If one is set, the flag is ignored. */
  overridingVariables?: string[];
}

export interface ArchiveSupport {
  /** Files to archive besides `source.path` and its watched sidecars, because a read or a resume needs them. */
  listSidecars?(source: Source): string[];
  restoreHooks?: RestoreHooks;
}

/** The harness's own configuration files, which hark's setup edits. */
export interface IntegrationSupport {
  /** The directory that exists if the harness is installed. Runs on every invocation, so it reads nothing. */
  getInstallDirectory?(home: Home): string;
  getMcpConfig?(home: Home): McpConfig;
  /** The files that can define the slash command `name`, the skill file first. */
  listSlashCommandFiles?(home: Home, name: string): [skill: string, ...others: string[]];
  /** The user-level skill directories that it reads, its own first. */
  getSkillDirectories?(home: Home): string[];
  getRetention?(home: Home): RetentionSetting;
}

/** The evidence for an adapter's format, as docs/harnesses.md shows it. */
export interface Verification {
  /** The strongest evidence: files that the harness wrote, its source or shipped program, or only other readers. */
  basis: "realRun" | "sourceCode" | "otherReaders";
  versions?: string;
  /** For `realRun`: the layouts and records that no run produced, in Markdown. */
  notObserved?: string;
}

export interface Adapter {
  /** Lower case; also the flag, as in `--claude`. */
  name: string;
  label: string;
  aliases?: string[];
  /** Increment it when the emitted turns or the cursor's shape change: stored sources are then read again. */
  version: number;
  verification: Verification;
  /**
   * A search skips discovery unless one of these exists or one of the harness's own variables is set. A name with a
   * leading dot is in the home, any other in `listBaseDirectories`. Omit it if sources can be anywhere, as in projects.
   */
  directoryNames?: string[];
  /** Every variable of `home.env` that the adapter reads. Scheduled jobs get a copy, so none may hold a secret. */
  environmentVariables: string[];
  transcripts: TranscriptSupport;
  resume: ResumeSupport;
  caller?: CallerDetection;
  archive?: ArchiveSupport;
  integration?: IntegrationSupport;
  /** A fact that `--where` prints for this harness's users. */
  statusNote?: string;
}
