/** Joins the user's annotations to the sessions of an open index. */
import { type Annotation, type Annotations, readAnnotations } from "../core/annotations.ts";
import { getSessionKey } from "../core/session-key.ts";
import type { IndexContext } from "../store/context.ts";
import type { Store } from "../store/database.ts";
import type { SessionId } from "../store/ids.ts";
import { findSessionIdByKey, type SessionRow } from "../store/sessions.ts";

/** The file is read once for each open index. */
const annotationsByStore = new WeakMap<Store, Annotations>();

export function getAnnotations({ store, environment }: IndexContext): Annotations {
  return annotationsByStore.getOrInsertComputed(store, () => readAnnotations(environment));
}

/** Call after a write, so that an index that stays open shows it. */
export function invalidateAnnotations({ store }: IndexContext): void {
  annotationsByStore.delete(store);
}

export function getRowKey({ harness, nativeId, identity }: SessionRow): string {
  return getSessionKey(harness, { id: nativeId, identity });
}

export function findAnnotation(context: IndexContext, row: SessionRow): Annotation | undefined {
  return getAnnotations(context).get(getRowKey(row));
}

/** The user's name for the session, or else the stored title. */
export function getSessionTitle(context: IndexContext, row: SessionRow): string {
  return findAnnotation(context, row)?.title || (row.title ?? "");
}

/** Skips the annotations whose sessions are not in the index. */
export function findAnnotatedSessionIds(store: Store, annotations: Annotation[]): SessionId[] {
  return annotations.flatMap(
    ({ harness, id, identity = "" }) => findSessionIdByKey(store, harness, id, identity) ?? [],
  );
}

export function findStarredSessionIds(context: IndexContext): SessionId[] {
  return findAnnotatedSessionIds(
    context.store,
    [...getAnnotations(context).values()].filter(({ starred }) => starred),
  );
}
