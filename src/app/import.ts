/** Imports from navcom or recall the sessions that exist only there. Their files are opened read-only. */
import type { Database } from "bun:sqlite";
import { existsSync } from "node:fs";
import { findAdapter } from "../adapters/registry.ts";
import type { Environment } from "../core/environment.ts";
import { createNotice, type Notice, NoticeError } from "../core/notice.ts";
import type { ProgressCallback } from "../core/progress.ts";
import { importArchives } from "../import/archives.ts";
import type { ExternalSession } from "../import/external-session.ts";
import { IndexImporter, mayBeDeleted } from "../import/importer.ts";
import { listNavcomSessions } from "../import/navcom.ts";
import { getExternalToolPaths, getNavcomPaths, getRecallPaths, listImportableTools } from "../import/paths.ts";
import { listRecallSessions } from "../import/recall.ts";
import { FULL_REFRESH, refreshIndex } from "../ingest/refresh.ts";
import { getErrorMessage } from "../lib/errors.ts";
import { openReadOnly } from "../lib/sqlite.ts";
import { listSessionRows } from "../store/sessions.ts";
import { type RefreshedIndex, withIndex } from "./with-index.ts";

/** Printed by `--json`: fields are added, never changed. */
export interface ImportResult {
  tool: string;
  /** The number of transcripts and database sessions in the tool's data. */
  examined: number;
  /** The number of sessions that are new to hark, in total and by harness. */
  imported: number;
  harnesses: Record<string, number>;
  /** The number of whole transcripts added to hark's archive. */
  archived: number;
  notes: Notice[];
}

function countByHarness(sessions: { harness: string }[]): Record<string, number> {
  const groups = [...Map.groupBy(sessions, ({ harness }) => harness)].sort(([a], [b]) => a.localeCompare(b));
  return Object.fromEntries(groups.map(([harness, group]) => [harness, group.length]));
}

function createUnsupportedHarnessNotes(sessions: ExternalSession[]): Notice[] {
  const skippedSessions = sessions.filter((session) => !findAdapter(session.harness) && !mayBeDeleted(session));
  return Object.entries(countByHarness(skippedSessions)).map(([harness, sessionCount]) =>
    createNotice("import.harnessUnsupported", { harness, sessionCount }),
  );
}

async function importSessions(
  index: RefreshedIndex,
  sessions: ExternalSession[],
  progress?: ProgressCallback,
): Promise<Omit<ImportResult, "tool">> {
  const { store, environment, refreshResult } = index;
  // A session on disk that the refresh could not read would be imported as if it were deleted.
  if (!refreshResult.complete || store.writeError) {
    throw new NoticeError(createNotice("import.indexIncomplete", { causes: refreshResult.notes }), "failure");
  }
  const deletedSessions = sessions.filter(mayBeDeleted);
  const importer = new IndexImporter(index, progress);
  const newRows = await store.withWriteLock(async () => {
    const previousIds = new Set(listSessionRows(store, {}).map(({ id }) => id));
    await importer.importSessions(deletedSessions);
    return listSessionRows(store, {}).filter(({ id }) => !previousIds.has(id));
  });
  await refreshIndex(store, environment, { ...FULL_REFRESH, progress });
  const archiveResult = await importArchives(index, deletedSessions);
  return {
    examined: sessions.length,
    imported: newRows.length,
    harnesses: countByHarness(newRows),
    archived: archiveResult.fileCount,
    notes: [...importer.notes, ...archiveResult.notes, ...createUnsupportedHarnessNotes(sessions)],
  };
}

/** The sessions read their turns lazily, so the caller closes `db` after importing them. */
function openExternalIndex(tool: string, environment: Environment): { db?: Database; sessions: ExternalSession[] } {
  const candidatePaths = tool === "navcom" ? [getNavcomPaths(environment).indexPath] : getRecallPaths(environment);
  const indexPath = candidatePaths.find((path) => existsSync(path));
  if (!indexPath) return { sessions: listNavcomSessions(undefined, environment) };
  try {
    const db = openReadOnly(indexPath);
    // One snapshot for the whole import, since the tool may write meanwhile.
    db.run("BEGIN");
    return { db, sessions: tool === "navcom" ? listNavcomSessions(db, environment) : listRecallSessions(db) };
  } catch (cause) {
    throw new Error(`${indexPath} cannot be read as ${tool}'s index: ${getErrorMessage(cause)}`, { cause });
  }
}

export async function importFromTool(
  tool: string,
  environment: Environment,
  progress?: ProgressCallback,
): Promise<ImportResult> {
  if (!listImportableTools(environment).includes(tool)) {
    const searchedPaths = getExternalToolPaths(environment)[tool] ?? [];
    throw new Error(`found no ${tool} data to import at ${searchedPaths.join(" or ")}`);
  }
  const { db, sessions } = openExternalIndex(tool, environment);
  try {
    const options = { ...FULL_REFRESH, progress };
    return { tool, ...(await withIndex(environment, options, (index) => importSessions(index, sessions, progress))) };
  } finally {
    db?.close();
  }
}
