/** Checks the integrity of the index and the archive, and repairs neither. */

import { existsSync } from "node:fs";
import { Archive } from "../archive/manifest.ts";
import { listMirroredMachines, openMirror } from "../archive/mirrors.ts";
import { type IntegrityError, verifyArchive } from "../archive/verify.ts";
import type { Environment } from "../core/environment.ts";
import { createNotice, type Notice } from "../core/notice.ts";
import type { ProgressCallback } from "../core/progress.ts";
import { withLock } from "../lib/lock.ts";
import { findIndexIntegrityErrors, listQuarantinedIndexes } from "./recovery.ts";

export interface VerifyResult {
  ok: boolean;
  archived_files: number;
  faults: IntegrityError[];
  notes: Notice[];
}

/** A concurrent write would look like corruption. A lock file that does not exist is not created. */
async function withOptionalLock<Result>(lockPath: string, check: () => Result): Promise<Result> {
  return existsSync(lockPath) ? withLock(lockPath, { skipIfUnwritable: true }, check) : check();
}

export async function verifyStorage(environment: Environment, onProgress?: ProgressCallback): Promise<VerifyResult> {
  const { indexPath, lockPaths } = environment;
  const indexErrors = await withOptionalLock(lockPaths.index, () => findIndexIntegrityErrors(environment));
  const archiveResults = await withOptionalLock(lockPaths.archive, () => [
    verifyArchive(new Archive(environment), onProgress),
    ...listMirroredMachines(environment).map((machine) => {
      const { files, faults } = verifyArchive(openMirror(environment, machine), onProgress);
      return {
        files,
        faults: faults.map((fault) => ({ ...fault, remedy: createNotice("remedy.pullAgain", { machine }) })),
      };
    }),
  ]);
  const faults = archiveResults.flatMap((result) => result.faults);
  const fileCount = archiveResults.reduce((sum, { files }) => sum + files, 0);
  if (indexErrors.length > 0)
    faults.unshift({
      path: indexPath,
      problem: indexErrors.join("; "),
      remedy: createNotice("remedy.rebuildIndex", {}),
    });
  const notes = listQuarantinedIndexes(environment).map(({ path }) =>
    createNotice("maintenance.indexQuarantined", { path }),
  );
  if (!existsSync(indexPath)) notes.push(createNotice("maintenance.indexMissing", {}));
  return { ok: faults.length === 0, archived_files: fileCount, faults, notes };
}
