/** The semantic index's part in maintenance and in forgetting sessions. */
import { existsSync } from "node:fs";
import { createNotice, type Notice } from "../core/notice.ts";
import { withLock } from "../lib/lock.ts";
import { logDebug } from "../lib/log.ts";
import type { IndexContext } from "../store/context.ts";
import type { Store } from "../store/database.ts";
import { findSessionsByRef } from "../store/embedding-checkpoint.ts";
import { VectorStore } from "../store/vectors.ts";
import { formatSemanticError, isPersistentIndex, withSemanticIndex } from "./semantic-index.ts";
import { type SyncOptions, syncEmbeddings } from "./sync.ts";

function removeOrphanedSessions(store: Store, vectors: VectorStore): void {
  const refs = vectors.listAllRefs();
  const sessionsByRef = findSessionsByRef(store, refs);
  vectors.removeSessions(refs.filter((ref) => !sessionsByRef.get(ref)?.turnCount));
}

/** Never throws: a failure is returned as a notice. */
export async function embedPendingSessions(context: IndexContext, options: SyncOptions): Promise<Notice[]> {
  const { store, environment } = context;
  if (!existsSync(environment.vectorsPath) || !isPersistentIndex(context)) return [];
  try {
    await withSemanticIndex(context, (semanticIndex) => {
      removeOrphanedSessions(store, semanticIndex.vectors);
      return withLock(environment.lockPaths.vectors, {}, () => syncEmbeddings(store, semanticIndex, options));
    });
    return [];
  } catch (error) {
    return [createNotice("semantic.embeddingFailed", { reason: formatSemanticError(error) })];
  }
}

/** Overwrites the vectors of the sessions that are no longer in the index. */
export async function purgeOrphanedVectors(context: IndexContext): Promise<void> {
  const { vectorsPath } = context.environment;
  if (!existsSync(vectorsPath) || !isPersistentIndex(context)) return;
  try {
    await withSemanticIndex(context, ({ vectors }) => removeOrphanedSessions(context.store, vectors));
  } catch (error) {
    // A file that cannot be edited may still contain them. It is derived data, and `--setup` recreates it.
    logDebug(`deleting ${vectorsPath}`, error);
    VectorStore.remove(vectorsPath);
  }
}
