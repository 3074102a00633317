/**
 * Lets a full scan skip a source when neither it nor its archived files have changed since a full scan examined them.
 * That takes one `stat` for each archived file, where an examination reads and parses the manifest.
 */
import { statSync } from "node:fs";
import type { Adapter, Source } from "../adapters/types.ts";
import { getNumericFileFingerprint } from "../lib/fs.ts";
import { logDebug } from "../lib/log.ts";
import { type Archive, getFileStem } from "./manifest.ts";

interface ScannedSource {
  adapter: Adapter;
  source: Source;
  fingerprint: number;
}

const FINGERPRINT_MODULUS = 2 ** 52;

/** Returns, by file stem, a fingerprint of the manifest and of all generations. */
function fingerprintArchivedFiles(archive: Archive): Map<string, number> {
  const fingerprintsByStem = new Map<string, number>();
  for (const path of archive.iterateFiles()) {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) continue;
    const fileStem = archive.toFileStem(path);
    const fingerprint = (fingerprintsByStem.get(fileStem) ?? 0) + getNumericFileFingerprint(stats);
    fingerprintsByStem.set(fileStem, fingerprint % FINGERPRINT_MODULUS);
  }
  return fingerprintsByStem;
}

/**
 * Returns a fingerprint of each source together with its archived files. An excluded source has none. It omits a
 * database and an archived source with sidecars, since sessions and sidecars have their own manifests.
 */
export function fingerprintWithCopies<Scanned extends ScannedSource>(
  archive: Archive,
  sources: Scanned[],
): Map<Scanned, number> {
  const fingerprintsByStem = fingerprintArchivedFiles(archive);
  const fingerprintsBySource = new Map<Scanned, number>();
  for (const scannedSource of sources) {
    const { adapter, source, fingerprint } = scannedSource;
    const copyFingerprint = fingerprintsByStem.get(getFileStem({ harness: adapter.name, path: source.path }));
    if (adapter.transcripts.getDatabaseFormat?.(source)) continue;
    if (copyFingerprint !== undefined && mayHaveSidecars(adapter, source)) continue;
    fingerprintsBySource.set(scannedSource, (fingerprint + (copyFingerprint ?? 0)) % FINGERPRINT_MODULUS);
  }
  return fingerprintsBySource;
}

function mayHaveSidecars(adapter: Adapter, source: Source): boolean {
  try {
    return Boolean(source.watchedSidecars?.length || adapter.archive?.listSidecars?.(source).length);
  } catch (error) {
    // The archiver reports the error when it examines the source.
    logDebug(`cannot list the sidecars of ${source.path}`, error);
    return true;
  }
}
