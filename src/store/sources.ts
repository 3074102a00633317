/** The read state of each transcript or database: how far it was read, and which problems occurred. */
import type { Store } from "./database.ts";

export interface SourceRow {
  id: number;
  harness: string;
  path: string;
  fingerprint: number;
  size: number;
  /** The adapter version that last read the source. */
  version: number;
  /** One problem on each line. */
  problems: string | null;
  /** 1 if the last read ended in an error. */
  readFailed: number;
}

const SELECT_SOURCES =
  "SELECT id, harness, path, fingerprint, size, version, problems, read_failed AS readFailed FROM sources";

/** Returns the fingerprints of all sources. A fingerprint covers the path, so no path needs to be loaded. */
export function loadFingerprints(store: Store): Set<number> {
  return new Set(JSON.parse(store.queryValue<string>("SELECT json_group_array(fingerprint) FROM sources") as string));
}

export function hasFingerprint(store: Store, fingerprint: number): boolean {
  return store.queryValue("SELECT 1 FROM sources WHERE fingerprint = ?", fingerprint) !== undefined;
}

export function listSources(store: Store): SourceRow[] {
  return store.queryRows(SELECT_SOURCES);
}

/** Lists the sources of `harness` that an adapter version below `currentVersion` read. */
export function listOutdatedSources(store: Store, harness: string, currentVersion: number): SourceRow[] {
  return store.queryRows(`${SELECT_SOURCES} WHERE harness = ? AND version < ?`, harness, currentVersion);
}

export function listSourcesWithSessions(store: Store): Pick<SourceRow, "harness" | "path" | "version">[] {
  return store.queryRows("SELECT harness, path, version FROM sources WHERE id IN (SELECT source FROM session_sources)");
}

export function listSourcePaths(store: Store, harness: string): string[] {
  return store.queryColumn("SELECT path FROM sources WHERE harness = ?", harness);
}

export function findSource(store: Store, harness: string, path: string): SourceRow | undefined {
  return store.queryRow(`${SELECT_SOURCES} WHERE harness = ? AND path = ?`, harness, path);
}

/**
 * A cursor holds serialized parser state, so only the adapter `version` that wrote it may resume from it. A corrupt
 * cursor is ignored too, which only causes a read from the start.
 */
export function findCursor(store: Store, harness: string, path: string, version: number): string | undefined {
  const sql = "SELECT cursor FROM sources WHERE harness = ? AND path = ? AND version = ? AND json_valid(cursor)";
  return store.queryValue(sql, harness, path, version);
}

export function getOrCreateSourceId(store: Store, harness: string, path: string, version: number): number {
  const sql = "INSERT INTO sources (harness, path, version) VALUES (?, ?, ?)";
  return findSource(store, harness, path)?.id ?? store.insert(sql, harness, path, version);
}

/** Marks the source as unfinished. The next read resumes from `cursor`, or from the start if it is undefined. */
export function saveCursor(store: Store, id: number, cursor: string | undefined, version: number): void {
  const sql = "UPDATE sources SET fingerprint = 0, cursor = ?1, version = iif(?1 IS NULL, version, ?2) WHERE id = ?3";
  store.run(sql, cursor ?? null, version, id);
}

export function markUnfinished(store: Store, id: number): void {
  store.run("UPDATE sources SET fingerprint = 0 WHERE id = ? AND fingerprint != 0", id);
}

export function saveReadResult(
  store: Store,
  id: number,
  result: { fingerprint: number; size: number; problems: string[]; readFailed: boolean },
): void {
  const sql = "UPDATE sources SET fingerprint = ?, size = ?, problems = ?, read_failed = ? WHERE id = ?";
  store.run(sql, result.fingerprint, result.size, result.problems.join("\n") || null, result.readFailed, id);
}

/** Records that adapter `version` has handled the source. A cursor of another version is dropped. */
export function setSourceVersion(store: Store, id: number, version: number): void {
  store.run("UPDATE sources SET version = ?1, cursor = NULL WHERE id = ?2 AND version != ?1", version, id);
}

/** Makes the next refresh read the source from its start, with adapter `version`. */
export function markForReingest(store: Store, id: number, version: number): void {
  store.run("UPDATE sources SET fingerprint = 0, size = 0, cursor = NULL, version = ? WHERE id = ?", version, id);
}
