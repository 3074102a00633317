/** The JSON form of a manifest. Its keys belong to archive format 1, and do not follow renames in the code. */
import { createKeyMapping } from "../lib/key-mapping.ts";
import type { Generation, Manifest, TranscriptDetails } from "./manifest.ts";

const MANIFEST_KEYS = createKeyMapping<Manifest>({
  homeDirectory: "home",
  rowKey: "row",
  copiedAtMs: "copied",
  fingerprint: "mark",
});

const GENERATION_KEYS = createKeyMapping<Generation>({
  contentBytes: "bytes",
  compressedBytes: "stored",
  modifiedMs: "modified",
  isPartial: "partial",
  hasNoTurns: "blank",
});

const TRANSCRIPT_KEYS = createKeyMapping<TranscriptDetails>({
  sourceMetadata: "hint",
  sidecarPaths: "sides",
  dependencyIds: "needs",
  readState: "reading",
});

export function toStoredManifest(manifest: Manifest): object {
  return {
    ...MANIFEST_KEYS.toStored(manifest),
    generations: manifest.generations.map(GENERATION_KEYS.toStored),
    transcript: manifest.transcript && TRANSCRIPT_KEYS.toStored(manifest.transcript),
  };
}

/** Throws if `text` is not a JSON object with a `generations` array. */
export function parseManifest(text: string): Manifest {
  const manifest = MANIFEST_KEYS.fromStored(JSON.parse(text));
  manifest.generations = manifest.generations.map(GENERATION_KEYS.fromStored);
  manifest.transcript &&= TRANSCRIPT_KEYS.fromStored(manifest.transcript);
  return manifest;
}
