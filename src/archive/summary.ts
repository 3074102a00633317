/** The archive's totals, for `--where`. */

import { existsSync } from "node:fs";
import { isChatExport } from "../adapters/chat-exports/index.ts";
import { ALL_ADAPTERS } from "../adapters/registry.ts";
import type { Environment } from "../core/environment.ts";
import { getSessionKey } from "../core/session-key.ts";
import { getErrorMessage } from "../lib/errors.ts";
import { Archive } from "./manifest.ts";
import { getArchiveSelection } from "./selection.ts";

/** Printed as JSON, so its field names are public. */
export interface ArchiveSummary {
  path: string;
  /** The harnesses that are selected for archiving. */
  harnesses: string[];
  files: number;
  sessions: number;
  /** Sessions none of whose files exists any more. Those in databases and imported chats are not counted. */
  deleted: number;
  /** Before and after compression. */
  original_bytes: number;
  bytes: number;
  problems: string[];
}

function addArchiveTotals(summary: ArchiveSummary, archive: Archive): void {
  const sessionKeys = new Set<string>();
  const onDiskSessionKeys = new Set<string>();
  for (const { harness, path, rowKey, generations, transcript } of archive.iterateManifests()) {
    summary.files++;
    for (const { contentBytes, compressedBytes } of generations) {
      summary.original_bytes += contentBytes;
      summary.bytes += compressedBytes;
    }
    if (!transcript) continue;
    const isOnDisk = rowKey !== undefined || isChatExport(harness) || existsSync(path);
    for (const session of transcript.sessions.filter(({ hasTurns }) => hasTurns)) {
      const sessionKey = getSessionKey(harness, session);
      sessionKeys.add(sessionKey);
      if (isOnDisk) onDiskSessionKeys.add(sessionKey);
    }
  }
  summary.sessions = sessionKeys.size;
  summary.deleted = sessionKeys.size - onDiskSessionKeys.size;
}

/** `lastFailure` is the reason why the latest archiving pass stopped, if it did. */
export function getArchiveSummary(environment: Environment, lastFailure?: string): ArchiveSummary {
  const selection = getArchiveSelection(environment);
  const summary: ArchiveSummary = {
    path: environment.archiveDirectory,
    harnesses: ALL_ADAPTERS.map(({ name }) => name).filter(selection.includes),
    files: 0,
    sessions: 0,
    deleted: 0,
    original_bytes: 0,
    bytes: 0,
    problems: selection.unknown.map((name) => `HARK_ARCHIVE or archive in config.toml names no harness with ${name}`),
  };
  try {
    addArchiveTotals(summary, new Archive(environment));
    if (lastFailure) summary.problems.push(lastFailure);
  } catch (error) {
    summary.problems.push(getErrorMessage(error));
  }
  return summary;
}
