/** Verifies every generation in the archive against its hash. */
import { existsSync } from "node:fs";
import { createNotice, type Notice } from "../core/notice.ts";
import type { ProgressCallback } from "../core/progress.ts";
import { getErrorMessage } from "../lib/errors.ts";
import type { Archive, Generation, Manifest } from "./manifest.ts";
import { getFileSize, readMembers } from "./members.ts";

/** Printed as JSON, so its field names are public. */
export interface IntegrityError {
  path: string;
  problem: string;
  remedy: Notice;
}

function verifyGeneration(archive: Archive, manifest: Manifest, generation: Generation): IntegrityError | undefined {
  const path = archive.getGenerationPath(manifest, generation);
  const canCopyAgain = generation === manifest.generations.at(-1) && existsSync(manifest.path);
  try {
    if (generation.compressedBytes > 0) readMembers(path, generation);
  } catch (error) {
    const problem = `the copy of ${manifest.path} ${getErrorMessage(error).replace(`${path} `, "")}`;
    return {
      path,
      problem,
      remedy: canCopyAgain ? createNotice("remedy.copyAgain", {}) : createNotice("remedy.useBackup", {}),
    };
  }
  const isComplete = !generation.isPartial && getFileSize(path) === generation.compressedBytes;
  if (isComplete || !canCopyAgain) return undefined;
  return { path, problem: `copying ${manifest.path} was interrupted`, remedy: createNotice("remedy.finishCopy", {}) };
}

function describeOrphanFile(path: string): IntegrityError | undefined {
  if (path.endsWith(".json"))
    return { path, problem: "this manifest cannot be read", remedy: createNotice("remedy.rewriteManifest", {}) };
  if (!path.endsWith(".gz")) return undefined;
  const problem = "no manifest lists this file, so it cannot be verified or restored";
  return { path, problem, remedy: createNotice("remedy.moveOrphan", {}) };
}

export function verifyArchive(
  archive: Archive,
  progress?: ProgressCallback,
): { files: number; faults: IntegrityError[] } {
  const orphanFiles = new Set(archive.iterateFiles());
  const totalFileCount = orphanFiles.size;
  const faults: IntegrityError[] = [];
  let manifestCount = 0;
  for (const manifest of archive.iterateManifests()) {
    manifestCount++;
    orphanFiles.delete(archive.getManifestPath(manifest));
    for (const generation of manifest.generations) {
      orphanFiles.delete(archive.getGenerationPath(manifest, generation));
      const integrityError = verifyGeneration(archive, manifest, generation);
      if (integrityError) faults.push(integrityError);
    }
    progress?.("checking the archive", totalFileCount - orphanFiles.size, totalFileCount);
  }
  for (const path of orphanFiles) {
    const integrityError = describeOrphanFile(path);
    if (integrityError) faults.push(integrityError);
  }
  return { files: manifestCount, faults };
}
