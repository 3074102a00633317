import { createNotice, NoticeError } from "../core/notice.ts";
import { normalizeRef } from "../core/session-ref.ts";
import { type Filters, findLatestSession, resolveScope } from "../sessions/scope.ts";
import type { IndexContext } from "../store/context.ts";
import { findSessionsByRefOrId, listSessionRows } from "../store/sessions.ts";
import type { AppContext } from "./context.ts";
import { withAppIndex } from "./with-index.ts";

/** Names one session: by `ref`, or without it, as the newest that passes `filters`. */
export interface SessionSelector {
  ref?: string;
  filters?: Filters;
}

export function resolveSelectedRef(index: IndexContext, { ref, filters }: SessionSelector): string {
  if (ref !== undefined) return ref;
  const sessionId = findLatestSession(index, resolveScope(index, { ...filters, latest: false }));
  const [row] = listSessionRows(index.store, { ids: sessionId ? [sessionId] : [] });
  if (!row) throw new NoticeError(createNotice("app.noLatestSession", {}));
  return row.ref;
}

/** Whether `input` names a session of the index as it stands. A prefix counts only with a digit: "add" may be one. */
export function isIndexedRef(context: AppContext, input: string): Promise<boolean> {
  const match = /\d/.test(input) ? "prefix" : "exact";
  return withAppIndex(
    { ...context, refreshPolicy: "none" },
    [],
    ({ store }) => findSessionsByRefOrId(store, normalizeRef(input), match).length > 0,
  );
}
