/** Reads tool outputs that are stored without their middle from the transcript, or else from the archive. */

import { tmpdir } from "node:os";
import { findAdapter } from "../adapters/registry.ts";
import type { Sink } from "../adapters/types.ts";
import { Archive, isTranscriptManifest, type Manifest, sortGenerationsForRestore } from "../archive/manifest.ts";
import { getMirrorSourcePath, openMirror } from "../archive/mirrors.ts";
import { createPartialSink, readArchivedTranscript } from "../archive/replay.ts";
import { parseRemotePath } from "../core/machine.ts";
import { getTurnKey, KEYED_OUTPUT_LIMITS, normalizeText } from "../ingest/normalize.ts";
import { logDebug } from "../lib/log.ts";
import type { IndexContext } from "../store/context.ts";
import { listSessionSources, type SessionRow } from "../store/sessions.ts";

/** A sink for one file. It adds the outputs of `row` whose key is in `turnKeys` to `textByKey`. */
function createOutputSink(row: SessionRow, turnKeys: Set<number>, textByKey: Map<number, string>): Sink {
  let isInSession = false;
  let part: string | undefined;
  return createPartialSink({
    selectSession(info) {
      isInSession = info.id === row.nativeId;
      part = info.part ?? part;
    },
    addTurn(turn) {
      if (!isInSession || turn.role !== "tool" || turn.text.length <= KEYED_OUTPUT_LIMITS.headChars) return;
      const key = getTurnKey(turn, undefined, part);
      if (!turnKeys.has(key)) return;
      const text = normalizeText(turn.text);
      // A harness may have truncated an output in a later version of its file.
      if (text.length > (textByKey.get(key)?.length ?? 0)) textByKey.set(key, text);
    },
  });
}

function listSessionManifests(archive: Archive, { harness, nativeId }: SessionRow, paths: string[]): Manifest[] {
  const isDatabase = paths.some((path) => findAdapter(harness)?.transcripts.getDatabaseFormat?.({ path }));
  if (!isDatabase) return paths.flatMap((path) => archive.findManifest({ harness, path }) ?? []);
  const containsSession = ({ transcript }: Manifest): unknown => transcript?.sessions.some(({ id }) => id === nativeId);
  return [...archive.iterateManifests(harness).filter(containsSession)];
}

async function readArchivedCopies(archive: Archive, manifests: Manifest[], createSink: () => Sink): Promise<void> {
  for (const manifest of manifests.filter(isTranscriptManifest)) {
    for (const generation of sortGenerationsForRestore(manifest)) {
      // The data directory may be read-only, so copies are unpacked in the system's temporary directory.
      const options = { archive, tempDirectory: tmpdir(), generationOverrides: new Map([[manifest.path, generation]]) };
      await readArchivedTranscript(options, manifest, createSink()).catch((error: unknown) =>
        logDebug(`cannot read an archived copy of ${manifest.path}`, error),
      );
    }
  }
}

/** Returns the full text of each output in `turnKeys` that can still be read. The others are shown as stored. */
export async function readFullOutputs(
  { store, environment }: IndexContext,
  row: SessionRow,
  turnKeys: Set<number>,
): Promise<Map<number, string>> {
  const textByKey = new Map<number, string>();
  const adapter = findAdapter(row.harness);
  const paths = listSessionSources(store, row.id).map(({ path }) => path);
  const createSink = (): Sink => createOutputSink(row, turnKeys, textByKey);
  for (const path of paths) {
    await adapter?.transcripts
      .readSource({ source: { path }, cursor: undefined, fullScan: true }, createSink())
      .catch((error: unknown) => logDebug(`cannot read ${path}`, error));
  }
  // Even a file that still exists may have been rewritten, or have lost a sidecar.
  try {
    const archive = new Archive(environment);
    await readArchivedCopies(archive, listSessionManifests(archive, row, paths), createSink);
    for (const machine of new Set(paths.flatMap((path) => parseRemotePath(path)?.machine ?? []))) {
      const mirror = openMirror(environment, machine);
      const isSource = (manifest: Manifest): boolean => paths.includes(getMirrorSourcePath(machine, manifest));
      await readArchivedCopies(mirror, [...mirror.iterateManifests(row.harness).filter(isSource)], createSink);
    }
  } catch (error) {
    logDebug("cannot read the archive", error);
  }
  return textByKey;
}
