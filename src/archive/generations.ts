/** Removes an earlier generation once a rewritten file's newest generation contains all of its turns. */
import { getSessionKey } from "../core/session-key.ts";
import { logDebug } from "../lib/log.ts";
import { assertFreeSpace } from "./disk-space.ts";
import type { Generation, Manifest, TranscriptManifest } from "./manifest.ts";
import { createPartialSink, type ReplayOptions, readArchivedTranscript } from "./replay.ts";

/** Number of preceding generations compared with the newest one. Generations outside this window are kept. */
const MAX_COMPARED_GENERATIONS = 3;

interface TurnFingerprint {
  length: number;
  hash: bigint;
}

/** Calls `onTurn` with each turn's text and a key that is equal in every generation. */
async function readKeyedTurns(
  options: ReplayOptions,
  manifest: TranscriptManifest,
  onTurn: (turnKey: string, text: string) => void,
): Promise<void> {
  const occurrenceCounts = new Map<string, number>();
  let sessionKey = "";
  const sink = createPartialSink({
    selectSession(info) {
      sessionKey = getSessionKey(manifest.harness, info);
    },
    addTurn({ id, role, text, isPlaceholder }) {
      if (text.trim() === "") return;
      if (id) {
        // The empty string is a prefix of whichever turn replaces the placeholder.
        onTurn(`${sessionKey}\0${id}`, isPlaceholder ? "" : text);
        return;
      }
      const textKey = `${sessionKey}\0${role}\0${Bun.hash.xxHash3(text)}`;
      const occurrence = (occurrenceCounts.get(textKey) ?? 0) + 1;
      occurrenceCounts.set(textKey, occurrence);
      onTurn(`${textKey}\0${occurrence}`, text);
    },
  });
  await readArchivedTranscript(options, manifest, sink);
}

async function readTurnFingerprints(
  options: ReplayOptions,
  manifest: TranscriptManifest,
): Promise<Map<string, TurnFingerprint>> {
  const fingerprints = new Map<string, TurnFingerprint>();
  try {
    await readKeyedTurns(options, manifest, (turnKey, text) => {
      fingerprints.set(turnKey, { length: text.length, hash: Bun.hash.xxHash3(text) });
    });
  } catch (error) {
    // A JSON file that was copied in the middle of a write has no turns.
    if (!(error instanceof SyntaxError)) throw error;
  }
  return fingerprints;
}

/** Whether each turn of `older` is a prefix of the same turn in `newer`. Reading `newer` also verifies its hash. */
async function containsAllTurns(
  options: ReplayOptions,
  owner: TranscriptManifest,
  path: string,
  newer: Generation,
  older: Generation,
): Promise<boolean> {
  const overrideGeneration = (generation: Generation): ReplayOptions => ({
    ...options,
    generationOverrides: new Map([[path, generation]]),
  });
  let newerHasTurns = false;
  try {
    assertFreeSpace(options.tempDirectory, Math.max(newer.contentBytes, older.contentBytes));
    const unmatchedTurns = await readTurnFingerprints(overrideGeneration(older), owner);
    await readKeyedTurns(overrideGeneration(newer), owner, (turnKey, text) => {
      newerHasTurns = true;
      const expected = unmatchedTurns.get(turnKey);
      if (expected && expected.hash === Bun.hash.xxHash3(text.slice(0, expected.length)))
        unmatchedTurns.delete(turnKey);
    });
    return newerHasTurns && unmatchedTurns.size === 0;
  } catch (error) {
    logDebug(`cannot compare generations ${older.number} and ${newer.number} of ${path}, so both are kept`, error);
    return false;
  }
}

/** `manifest` is `owner` or one of its sidecars. The caller saves it afterwards. */
export async function removeSupersededGenerations(
  options: ReplayOptions,
  owner: TranscriptManifest,
  manifest: Manifest,
): Promise<void> {
  const newest = manifest.generations.at(-1);
  // An emptied sidecar can leave every turn unchanged, although its content is lost.
  if (!newest || newest.contentBytes === 0) return;
  for (const older of manifest.generations.slice(-1 - MAX_COMPARED_GENERATIONS, -1)) {
    const isSuperseded = await containsAllTurns(options, owner, manifest.path, newest, older);
    if (isSuperseded) options.archive.removeGeneration(manifest, older);
  }
}
